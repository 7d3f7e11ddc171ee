/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who this end is, and whom it trusts. */
#ifndef SPDM_IDENTITY_H
#define SPDM_IDENTITY_H

#include "policy.h"

#define SPDM_MAX_CHAIN		8192
#define SPDM_MAX_NAME		256
#define SPDM_MIN_PSK		8
#define SPDM_MAX_PSK		64

struct spdm_blob {
	const uint8_t *data;
	size_t size;
};

enum spdm_credential {
	SPDM_CHAIN,	/* this end's certificates, root first */
	SPDM_KEY,	/* the private key of the last of them */
	SPDM_ROOT,	/* the root that the peer's chain must start from */
	SPDM_PSK,	/* the pre-shared key */
	SPDM_REFERENCE,	/* what a requester expects its devices to measure */
	SPDM_CREDENTIAL_COUNT,
	SPDM_FIRST_OPTIONAL = SPDM_PSK,
};

extern const char *const spdm_credential_files[SPDM_CREDENTIAL_COUNT];

struct spdm_identity {
	bool is_requester;
	/* Set before loading, this lets the key be another than the chain's. */
	bool is_impostor;
	uint32_t hash;
	uint32_t signature;
	uint32_t peer_signature;
	void *key;
	uint8_t psk[SPDM_MAX_PSK];
	size_t psk_size;
	uint8_t chain[SPDM_MAX_CHAIN];	/* as CERTIFICATE carries it */
	size_t chain_size;
	uint8_t root[SPDM_MAX_CHAIN];
	size_t root_size;
	char peer_subject[SPDM_MAX_NAME];
	char peer_issuer[SPDM_MAX_NAME];
};

/* These two return the cause of a failure, or NULL. */
const char *spdm_identity_load(struct spdm_identity *identity, bool is_requester,
			       const struct spdm_policy *policy,
			       const struct spdm_blob *credentials);
const char *spdm_identity_verify_peer(struct spdm_identity *identity,
				      const uint8_t *chain, size_t size);

void spdm_identity_destroy(struct spdm_identity *identity);

/* spdm_random(), in the form that MbedTLS takes. */
int spdm_mbedtls_random(void *unused, unsigned char *buffer, size_t size);

#endif
