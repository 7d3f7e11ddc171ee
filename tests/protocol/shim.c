// SPDX-License-Identifier: GPL-2.0-or-later
/* What the tests cannot do through ctypes alone. */
#include <stdlib.h>
#include <string.h>

#include "internal/libspdm_secured_message_lib.h"
#include "library/spdm_requester_lib.h"

#include "protocol/algorithms.h"
#include "responder.h"

void libspdm_sleep(uint64_t microseconds)
{
	abort();
}

/* A stream of requests in a session with a chosen key, salt and counter. */
struct spdm_stream *stream_new(enum spdm_data_path path, uint32_t session_id,
			       const uint8_t *key, const uint8_t *salt, uint64_t sequence)
{
	libspdm_secured_message_context_t *session = calloc(1, sizeof(*session));
	struct spdm_stream *stream = calloc(1, sizeof(*stream));

	libspdm_secured_message_set_algorithms(session, 0x1300, 0x1200, SPDM_HASH, SPDM_DHE,
					       SPDM_AEAD, SPDM_ALGORITHMS_KEY_SCHEDULE_HMAC_HASH);
	session->session_type = LIBSPDM_SESSION_TYPE_ENC_MAC;
	session->session_state = LIBSPDM_SESSION_STATE_ESTABLISHED;
	session->max_spdm_session_sequence_number = UINT64_MAX;
	memcpy(session->application_secret.request_data_encryption_key, key, SPDM_KEY_SIZE);
	memcpy(session->application_secret.request_data_salt, salt, SPDM_IV_SIZE);
	session->application_secret.request_data_sequence_number = sequence;
	if (!spdm_stream_init(stream, path, true) || !spdm_stream_bind(stream, session, session_id))
		abort();
	return stream;
}

void stream_free(struct spdm_stream *stream)
{
	void *session = stream->session;

	spdm_stream_destroy(stream);
	free(session);
	free(stream);
}

/* A requester wired straight to a responder. */
struct link {
	struct spdm_endpoint requester;
	SpdmResponder *responder;
	uint8_t record[SPDM_MAX_RECORD];
};

static bool exchange(struct spdm_endpoint *requester, const void *message, size_t size)
{
	memcpy(requester->inbox, message, size);
	requester->inbox_size = spdm_responder_control(((struct link *)requester)->responder,
						       requester->inbox, size);
	return requester->inbox_size;
}

static void ignore(void *opaque, const char *cause)
{
}

const char *link_new(struct link **result, const struct spdm_blob *device,
		     const struct spdm_blob *guest)
{
	SpdmResponderConfig config = { .path = SPDM_PATH_SECURE, .session_count = 1, .log = ignore };
	struct link *link = *result = calloc(1, sizeof(*link));
	const char *cause;

	memcpy(config.credentials, device, sizeof(config.credentials));
	link->responder = spdm_responder_new(&config, &cause);
	link->requester.send = exchange;
	return cause ?: spdm_endpoint_init(&link->requester, true, guest, SPDM_PATH_SECURE, 1);
}

/* True if the requester, not offering the @omitted capabilities, gets its session. */
bool link_connect(struct link *link, uint32_t omitted)
{
	libspdm_context_t *context = link->requester.context;
	uint8_t chain[SPDM_MAX_CHAIN], byte;
	size_t size = sizeof(chain);
	uint32_t session_id;

	context->local_context.capability.flags &= ~omitted;
	return !libspdm_init_connection(context, false) &&
	       !libspdm_get_digest(context, NULL, &byte, chain) &&
	       !libspdm_get_certificate(context, NULL, 0, &size, chain) &&
	       !libspdm_start_session(context, false, NULL, 0, 0, 0, 0, &session_id, &byte, NULL) &&
	       (omitted || !spdm_endpoint_bind(&link->requester, 0));
}

bool link_update_keys(struct link *link)
{
	return !libspdm_key_update(link->requester.context,
				   link->requester.sessions[0].tx.session_id, false) &&
	       !spdm_endpoint_bind(&link->requester, 0);
}

uint64_t link_session(struct link *link)
{
	return spdm_responder_session(link->responder, 0);
}

/* Sends a data record, and has the responder answer it as part of @session. */
bool link_round_trip(struct link *link, uint64_t session)
{
	struct spdm_session *ours = &link->requester.sessions[0];
	size_t size, payload;

	return !spdm_stream_seal(&ours->tx, link->record, 100, &size) &&
	       spdm_responder_open(link->responder, link_session(link), link->record, size,
				   &payload) &&
	       spdm_responder_seal(link->responder, session, link->record, payload, &size) &&
	       !spdm_stream_open(&ours->rx, link->record, size, &payload);
}

size_t link_control(struct link *link, uint8_t *message, size_t size)
{
	return spdm_responder_control(link->responder, message, size);
}

const char *link_device_error(struct link *link)
{
	return spdm_responder_status(link->responder).last_error;
}

const char *link_guest_error(struct link *link)
{
	return link->requester.refusal;
}
