# SPDX-License-Identifier: GPL-2.0-or-later
# What both ends compile. SPDM_TOP is a folder with protocol/, libspdm/ and mbedtls/ in it.

spdm_objects_in = $(patsubst $(SPDM_TOP)/%.c,%.o,$(sort $(wildcard $(1:%=$(SPDM_TOP)/%))))

SPDM_PROTOCOL_OBJECTS := $(call spdm_objects_in,protocol/*.c)
# For whatever has a C library: the responder, and the RNG's requester.
SPDM_HOSTED_OBJECTS := $(call spdm_objects_in,protocol/hosted/*.c)
SPDM_STEP_OBJECTS := $(call spdm_objects_in,protocol/requester/*.c)

SPDM_UPSTREAM_OBJECTS := $(call spdm_objects_in, \
	$(patsubst %,libspdm/library/spdm_%_lib/*.c,common crypt secured_message transport_mctp) \
	libspdm/os_stub/memlib/*.c \
	$(patsubst %,libspdm/os_stub/cryptlib_mbedtls/%.c,cipher/aead_aes_gcm \
		cipher/aead_chacha20_poly1305 der/der hash/sha \
		hmac/hmac_sha kdf/hkdf_sha pk/ec pk/rsa_basic pk/rsa_ext pk/x509 rand/rand) \
	$(patsubst %,mbedtls/library/%.c,aes asn1parse asn1write bignum bignum_core block_cipher \
		chacha20 chachapoly poly1305 \
		constant_time ecdh ecdsa ecp ecp_curves gcm hkdf md oid pk pk_ecc pk_wrap pkparse \
		pkwrite platform platform_util rsa rsa_alt_helpers sha256 sha512 x509 x509_create \
		x509_crt x509_csr x509write x509write_csr))

SPDM_REQUESTER_OBJECTS := $(call spdm_objects_in,libspdm/library/spdm_requester_lib/*.c)
SPDM_RESPONDER_OBJECTS := $(call spdm_objects_in,$(patsubst %,libspdm/library/spdm_%_lib/*.c, \
	responder transport_pcidoe))

SPDM_CPPFLAGS := -I$(SPDM_TOP) -I$(SPDM_TOP)/protocol/config \
	$(addprefix -I$(SPDM_TOP)/,mbedtls/include libspdm/include libspdm/include/hal \
		libspdm/os_stub libspdm/os_stub/include libspdm/os_stub/cryptlib_mbedtls) \
	-DLIBSPDM_CONFIG='<libspdm_config.h>' -DMBEDTLS_CONFIG_FILE='<spdm_mbedtls_config.h>'

# libspdm's MbedTLS back end reads MbedTLS's private fields, and drops a const that GCC 14 insists on.
SPDM_UPSTREAM_FLAGS := -w -DMBEDTLS_ALLOW_PRIVATE_ACCESS= -Wno-incompatible-pointer-types
