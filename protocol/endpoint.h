/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A libspdm context, set up the same way for a requester and for a responder. */
#ifndef SPDM_ENDPOINT_H
#define SPDM_ENDPOINT_H

#include "identity.h"
#include "record.h"

/* A session's two directions, as one end sees them. */
struct spdm_session {
	struct spdm_stream tx;
	struct spdm_stream rx;
};

struct spdm_endpoint {
	void *context;
	void *scratch;
	struct spdm_identity identity;
	/* Why the peer's chain was last refused. */
	const char *refusal;
	/* Whether the last message received was an ERROR. */
	bool peer_refused;

	unsigned int session_count;
	struct spdm_session sessions[SPDM_MAX_SESSIONS];

	/*
	 * libspdm's sending calls @send. Its receiving takes what that, or
	 * the owner, has put in @inbox.
	 */
	bool (*send)(struct spdm_endpoint *endpoint, const void *message,
		     size_t size);
	uint8_t inbox[SPDM_MAX_CONTROL];
	size_t inbox_size;
	uint8_t outbox[SPDM_MAX_CONTROL];
};

/* Sums over all sessions, of data records and their payloads. */
struct spdm_traffic {
	uint64_t records_sealed;
	uint64_t records_opened;
	uint64_t bytes_sealed;
	uint64_t bytes_opened;
};

/*
 * @endpoint starts zeroed, and is destroyed even if this fails. Returns the
 * cause of a failure, or NULL.
 */
const char *spdm_endpoint_init(struct spdm_endpoint *endpoint, bool is_requester,
			       const struct spdm_blob *credentials,
			       enum spdm_data_path path,
			       unsigned int session_count);
void spdm_endpoint_destroy(struct spdm_endpoint *endpoint);
struct spdm_endpoint *spdm_endpoint_of(void *context);

/* Forgets the connection and wipes every session's keys. */
void spdm_endpoint_reset(struct spdm_endpoint *endpoint);

/* Sessions are numbered in the order in which they were opened. */
bool spdm_endpoint_is_established(const struct spdm_endpoint *endpoint,
				  unsigned int index);

/*
 * Lets data use an established session's current keys, if the session is as
 * strong as we require. Returns the cause of a refusal, or NULL.
 */
const char *spdm_endpoint_bind(struct spdm_endpoint *endpoint, unsigned int index);
void spdm_endpoint_unbind(struct spdm_endpoint *endpoint, unsigned int index);

struct spdm_traffic spdm_endpoint_traffic(const struct spdm_endpoint *endpoint);

#endif
