/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * MbedTLS for both ends. AES-NI stays off: these ciphers are the portable path,
 * in plain C as the paper built it. The secure path does not use them for data.
 */
#include <stddef.h>

/* As in platform.h, which is not included so that editing it rebuilds little. */
void *spdm_calloc(size_t count, size_t size);
void spdm_free(void *memory);
long spdm_time(long *unused);

#define MBEDTLS_PLATFORM_C
#define MBEDTLS_PLATFORM_MEMORY
#define MBEDTLS_PLATFORM_CALLOC_MACRO spdm_calloc
#define MBEDTLS_PLATFORM_FREE_MACRO spdm_free
#define MBEDTLS_HAVE_TIME
#define MBEDTLS_HAVE_TIME_DATE
#define MBEDTLS_PLATFORM_TIME_TYPE_MACRO long
#define MBEDTLS_PLATFORM_TIME_MACRO spdm_time
#define MBEDTLS_PLATFORM_MS_TIME_ALT
#define MBEDTLS_NO_PLATFORM_ENTROPY

#ifdef __KERNEL__
#define MBEDTLS_PLATFORM_GMTIME_R_ALT
/* The kernel has no helper for 128-bit division. */
#define MBEDTLS_NO_UDBL_DIVISION
#endif

/* Big-number arithmetic only, so this speeds up the handshake and no record. */
#define MBEDTLS_HAVE_ASM

#define MBEDTLS_AES_C
/* Tables that are filled on first use would race between CPUs. */
#define MBEDTLS_AES_ROM_TABLES
#define MBEDTLS_CHACHA20_C
#define MBEDTLS_CHACHAPOLY_C
#define MBEDTLS_GCM_C
#define MBEDTLS_POLY1305_C
#define MBEDTLS_HKDF_C
#define MBEDTLS_MD_C
#define MBEDTLS_SHA256_C
#define MBEDTLS_SHA384_C
#define MBEDTLS_SHA512_C

#define MBEDTLS_BIGNUM_C
#define MBEDTLS_ECDH_C
#define MBEDTLS_ECDSA_C
#define MBEDTLS_ECP_C
#define MBEDTLS_ECP_DP_SECP256R1_ENABLED
#define MBEDTLS_ECP_DP_SECP384R1_ENABLED
#define MBEDTLS_ECP_NIST_OPTIM
/* This selects the layout of the ECDH context that libspdm reaches into. */
#define MBEDTLS_ECP_RESTARTABLE
#define MBEDTLS_GENPRIME
#define MBEDTLS_PKCS1_V15
#define MBEDTLS_PKCS1_V21
#define MBEDTLS_RSA_C

#define MBEDTLS_ASN1_PARSE_C
#define MBEDTLS_OID_C
#define MBEDTLS_PK_C
#define MBEDTLS_PK_PARSE_C
#define MBEDTLS_X509_CRT_PARSE_C
#define MBEDTLS_X509_RSASSA_PSS_SUPPORT
#define MBEDTLS_X509_USE_C

/* Never called, but libspdm's X.509 file does not link without them. */
#define MBEDTLS_ASN1_WRITE_C
#define MBEDTLS_PK_WRITE_C
#define MBEDTLS_X509_CREATE_C
#define MBEDTLS_X509_CSR_PARSE_C
#define MBEDTLS_X509_CSR_WRITE_C
