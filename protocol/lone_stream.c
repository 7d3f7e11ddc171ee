// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "internal/libspdm_secured_message_lib.h"

#include "lone_stream.h"

struct lone_stream {
	struct spdm_stream stream;
	libspdm_secured_message_context_t session;
};

struct spdm_stream *spdm_lone_stream_new(enum spdm_data_path path, const struct spdm_key *key)
{
	libspdm_secured_message_context_t *session;
	struct lone_stream *lone;

	if (key->cipher != SPDM_AES_128_GCM && key->cipher != SPDM_AES_256_GCM &&
	    key->cipher != SPDM_CHACHA20_POLY1305)
		return NULL;
	lone = spdm_calloc(1, sizeof(*lone));
	if (!lone)
		return NULL;

	session = &lone->session;
	libspdm_secured_message_set_algorithms(session,
					       SPDM_MESSAGE_VERSION_13 << SPDM_VERSION_NUMBER_SHIFT_BIT,
					       SECURED_SPDM_VERSION_12 << SPDM_VERSION_NUMBER_SHIFT_BIT,
					       0, 0, key->cipher,
					       SPDM_ALGORITHMS_KEY_SCHEDULE_HMAC_HASH);
	session->session_type = LIBSPDM_SESSION_TYPE_ENC_MAC;
	session->session_state = LIBSPDM_SESSION_STATE_ESTABLISHED;
	session->max_spdm_session_sequence_number = ~0ULL;
	memcpy(session->application_secret.request_data_encryption_key, key->key, sizeof(key->key));
	memcpy(session->application_secret.request_data_salt, key->salt, sizeof(key->salt));

	if (spdm_stream_init(&lone->stream, path, key->cipher, true) &&
	    spdm_stream_bind(&lone->stream, session, key->session_id))
		return &lone->stream;
	spdm_lone_stream_free(&lone->stream);
	return NULL;
}

void spdm_lone_stream_free(struct spdm_stream *stream)
{
	if (!stream)
		return;
	spdm_stream_destroy(stream);
	libspdm_zero_mem(stream, sizeof(struct lone_stream));
	spdm_free(stream);
}
