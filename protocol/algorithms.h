/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The only algorithms that either end offers: Table 1 of the paper. */
#ifndef SPDM_ALGORITHMS_H
#define SPDM_ALGORITHMS_H

#include "library/spdm_common_lib.h"

#define SPDM_PROTOCOL_VERSION	SPDM_MESSAGE_VERSION_13
#define SPDM_RESPONDER_ASYM	SPDM_ALGORITHMS_BASE_ASYM_ALGO_TPM_ALG_ECDSA_ECC_NIST_P384
#define SPDM_REQUESTER_ASYM	SPDM_ALGORITHMS_BASE_ASYM_ALGO_TPM_ALG_RSAPSS_3072
#define SPDM_HASH		SPDM_ALGORITHMS_BASE_HASH_ALGO_TPM_ALG_SHA_384
#define SPDM_MEASUREMENT_HASH	SPDM_ALGORITHMS_MEASUREMENT_HASH_ALGO_TPM_ALG_SHA_384
#define SPDM_DHE		SPDM_ALGORITHMS_DHE_NAMED_GROUP_SECP_384_R1
#define SPDM_AEAD		SPDM_ALGORITHMS_AEAD_CIPHER_SUITE_AES_256_GCM

#define SPDM_HASH_SIZE		48

/* A session is used only if it negotiated exactly these. */
#define SPDM_ALGORITHMS_TEXT			\
	"version: 1.3\n"			\
	"responder signature: ECDSA P-384\n"	\
	"requester signature: RSA-PSS 3072\n"	\
	"hash: SHA-384\n"			\
	"key exchange: ECDHE P-384\n"		\
	"aead: AES-256-GCM\n"			\
	"mutual authentication: yes\n"

#endif
