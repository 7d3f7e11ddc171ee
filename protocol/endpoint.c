// SPDX-License-Identifier: GPL-2.0-or-later
#include "internal/libspdm_secured_message_lib.h"
#include "library/spdm_transport_mctp_lib.h"

#include "algorithms.h"
#include "endpoint.h"

#define MAX_MESSAGE	(SPDM_MAX_CONTROL - LIBSPDM_MCTP_TRANSPORT_HEADER_SIZE - \
			 LIBSPDM_MCTP_TRANSPORT_TAIL_SIZE)

/* A signature may take 2^this microseconds, which allows for emulation. */
#define CRYPTO_TIMEOUT_EXPONENT	22

/* These have the same bits in a request and in a response. */
#define COMMON_CAPABILITIES	(SPDM_GET_CAPABILITIES_REQUEST_FLAGS_CERT_CAP |	\
				 SPDM_GET_CAPABILITIES_REQUEST_FLAGS_CHAL_CAP |	\
				 SPDM_GET_CAPABILITIES_REQUEST_FLAGS_ENCRYPT_CAP | \
				 SPDM_GET_CAPABILITIES_REQUEST_FLAGS_MAC_CAP |	\
				 SPDM_GET_CAPABILITIES_REQUEST_FLAGS_MUT_AUTH_CAP | \
				 SPDM_GET_CAPABILITIES_REQUEST_FLAGS_KEY_EX_CAP | \
				 SPDM_GET_CAPABILITIES_REQUEST_FLAGS_ENCAP_CAP | \
				 SPDM_GET_CAPABILITIES_REQUEST_FLAGS_KEY_UPD_CAP)

struct setting {
	libspdm_data_type_t type;
	size_t size;
	uint64_t value;
};

static const struct setting common_settings[] = {
	{ LIBSPDM_DATA_SPDM_VERSION, 2,
	  SPDM_PROTOCOL_VERSION << SPDM_VERSION_NUMBER_SHIFT_BIT },
	{ LIBSPDM_DATA_CAPABILITY_CT_EXPONENT, 1, CRYPTO_TIMEOUT_EXPONENT },
	{ LIBSPDM_DATA_MEASUREMENT_SPEC, 1, SPDM_MEASUREMENT_SPECIFICATION_DMTF },
	{ LIBSPDM_DATA_BASE_ASYM_ALGO, 4, SPDM_RESPONDER_ASYM },
	{ LIBSPDM_DATA_REQ_BASE_ASYM_ALG, 2, SPDM_REQUESTER_ASYM },
	{ LIBSPDM_DATA_BASE_HASH_ALGO, 4, SPDM_HASH },
	{ LIBSPDM_DATA_DHE_NAME_GROUP, 2, SPDM_DHE },
	{ LIBSPDM_DATA_AEAD_CIPHER_SUITE, 2, SPDM_AEAD },
	{ LIBSPDM_DATA_KEY_SCHEDULE, 2, SPDM_ALGORITHMS_KEY_SCHEDULE_HMAC_HASH },
	{ LIBSPDM_DATA_OTHER_PARAMS_SUPPORT, 1, SPDM_ALGORITHMS_OPAQUE_DATA_FORMAT_1 },
	{ LIBSPDM_DATA_LOCAL_SUPPORTED_SLOT_MASK, 1, 1 },
	{ LIBSPDM_DATA_MAX_SPDM_SESSION_SEQUENCE_NUMBER, 8, SPDM_RECORDS_PER_KEY },
	/* The byte order in which record.c makes its nonces. */
	{ LIBSPDM_DATA_SEQUENCE_NUMBER_ENDIAN, 1,
	  LIBSPDM_DATA_SESSION_SEQ_NUM_ENC_LITTLE_DEC_LITTLE },
	{ LIBSPDM_DATA_MAX },
};

static const struct setting requester_settings[] = {
	{ LIBSPDM_DATA_IS_REQUESTER, sizeof(bool), true },
	{ LIBSPDM_DATA_CAPABILITY_FLAGS, 4, COMMON_CAPABILITIES },
	{ LIBSPDM_DATA_MAX },
};

static const struct setting responder_settings[] = {
	{ LIBSPDM_DATA_CAPABILITY_FLAGS, 4,
	  COMMON_CAPABILITIES | SPDM_GET_CAPABILITIES_RESPONSE_FLAGS_MEAS_CAP_SIG },
	{ LIBSPDM_DATA_MEASUREMENT_HASH_ALGO, 4, SPDM_MEASUREMENT_HASH },
	{ LIBSPDM_DATA_MUT_AUTH_REQUESTED, 1,
	  SPDM_KEY_EXCHANGE_RESPONSE_MUT_AUTH_REQUESTED_WITH_GET_DIGESTS },
	{ LIBSPDM_DATA_MAX },
};

struct spdm_endpoint *spdm_endpoint_of(void *context)
{
	return ((libspdm_context_t *)context)->app_context_data_ptr;
}

static bool set(void *context, libspdm_data_type_t type, void *value, size_t size)
{
	const libspdm_data_parameter_t local = { LIBSPDM_DATA_LOCATION_LOCAL };

	return libspdm_set_data(context, type, &local, value, size) ==
	       LIBSPDM_STATUS_SUCCESS;
}

static bool apply(void *context, const struct setting *setting)
{
	for (; setting->type != LIBSPDM_DATA_MAX; setting++) {
		uint64_t value = setting->value;

		if (!set(context, setting->type, &value, setting->size))
			return false;
	}
	return true;
}

static libspdm_return_t acquire_outbox(void *context, void **buffer)
{
	*buffer = spdm_endpoint_of(context)->outbox;
	return LIBSPDM_STATUS_SUCCESS;
}

static libspdm_return_t acquire_inbox(void *context, void **buffer)
{
	*buffer = spdm_endpoint_of(context)->inbox;
	return LIBSPDM_STATUS_SUCCESS;
}

/* Both boxes are the endpoint's own, so there is nothing to give back. */
static void release_box(void *context, const void *buffer)
{
}

static libspdm_return_t send_message(void *context, size_t size,
				     const void *message, uint64_t timeout)
{
	struct spdm_endpoint *endpoint = spdm_endpoint_of(context);

	return endpoint->send(endpoint, message, size) ?
	       LIBSPDM_STATUS_SUCCESS : LIBSPDM_STATUS_SEND_FAIL;
}

static libspdm_return_t receive_message(void *context, size_t *size,
					void **message, uint64_t timeout)
{
	struct spdm_endpoint *endpoint = spdm_endpoint_of(context);

	*message = endpoint->inbox;
	*size = endpoint->inbox_size;
	return LIBSPDM_STATUS_SUCCESS;
}

static libspdm_return_t decode_message(void *context, uint32_t **session_id,
				       bool *is_app_message, bool is_request,
				       size_t transport_size, void *transport_message,
				       size_t *size, void **message)
{
	libspdm_return_t status;

	status = libspdm_transport_mctp_decode_message(context, session_id, is_app_message,
						       is_request, transport_size,
						       transport_message, size, message);
	/* libspdm would copy it into MAX_MESSAGE bytes, unchecked. */
	if (status == LIBSPDM_STATUS_SUCCESS && *size > MAX_MESSAGE)
		status = LIBSPDM_STATUS_INVALID_MSG_SIZE;
	/* In an encapsulated exchange, libspdm reports an ERROR as a malformed message. */
	spdm_endpoint_of(context)->peer_refused =
		status == LIBSPDM_STATUS_SUCCESS && *size >= sizeof(spdm_message_header_t) &&
		((spdm_message_header_t *)*message)->request_response_code == SPDM_ERROR;
	return status;
}

static bool verify_peer(void *opaque, uint8_t slot, size_t size,
			const void *chain, const void **anchor, size_t *anchor_size)
{
	struct spdm_endpoint *endpoint = spdm_endpoint_of(opaque);
	libspdm_context_t *context = opaque;
	void **old_key = &context->connection_info.peer_used_cert_chain[slot].leaf_cert_public_key;

	/* libspdm is about to overwrite the key from the last chain, unfreed. */
	if (*old_key)
		libspdm_asym_free(endpoint->identity.is_requester ?
				  SPDM_RESPONDER_ASYM : SPDM_REQUESTER_ASYM, *old_key);
	*old_key = NULL;

	endpoint->refusal = spdm_identity_verify_peer(&endpoint->identity, chain, size);
	return !endpoint->refusal;
}

static const char *init_context(struct spdm_endpoint *endpoint)
{
	struct spdm_identity *identity = &endpoint->identity;
	void *context = spdm_calloc(1, libspdm_get_context_size());
	size_t scratch_size;

	if (!context)
		return "out of memory";
	libspdm_init_context(context);
	endpoint->context = context;

	libspdm_register_device_io_func(context, send_message, receive_message);
	libspdm_register_transport_layer_func(context, MAX_MESSAGE,
					      LIBSPDM_MCTP_TRANSPORT_HEADER_SIZE,
					      LIBSPDM_MCTP_TRANSPORT_TAIL_SIZE,
					      libspdm_transport_mctp_encode_message,
					      decode_message);
	libspdm_register_device_buffer_func(context, SPDM_MAX_CONTROL,
					    SPDM_MAX_CONTROL, acquire_outbox,
					    release_box, acquire_inbox, release_box);
	libspdm_register_verify_spdm_cert_chain_func(context, verify_peer);

	scratch_size = libspdm_get_sizeof_required_scratch_buffer(context);
	endpoint->scratch = spdm_calloc(1, scratch_size);
	if (!endpoint->scratch)
		return "out of memory";
	libspdm_set_scratch_buffer(context, endpoint->scratch, scratch_size);

	if (!set(context, LIBSPDM_DATA_APP_CONTEXT_DATA, &endpoint, sizeof(endpoint)) ||
	    !apply(context, common_settings) ||
	    !apply(context, identity->is_requester ? requester_settings : responder_settings) ||
	    !set(context, LIBSPDM_DATA_LOCAL_PUBLIC_CERT_CHAIN, identity->chain,
		 identity->chain_size))
		return "libspdm refused its settings";
	return NULL;
}

const char *spdm_endpoint_init(struct spdm_endpoint *endpoint, bool is_requester,
			       const struct spdm_blob *credentials,
			       enum spdm_data_path path,
			       unsigned int session_count)
{
	const char *cause = spdm_identity_load(&endpoint->identity, is_requester,
					       credentials);

	if (cause)
		return cause;
	endpoint->session_count = session_count;
	for (unsigned int i = 0; i < session_count; i++) {
		struct spdm_session *session = &endpoint->sessions[i];

		if (!spdm_stream_init(&session->tx, path, is_requester) ||
		    !spdm_stream_init(&session->rx, path, !is_requester))
			return "the cipher could not be set up";
	}
	return init_context(endpoint);
}

void spdm_endpoint_reset(struct spdm_endpoint *endpoint)
{
	libspdm_context_t *context = endpoint->context;

	for (unsigned int i = 0; i < endpoint->session_count; i++)
		spdm_endpoint_unbind(endpoint, i);
	/* GET_VERSION clears these, and libspdm needs them to free the peer's key. */
	context->connection_info.algorithm.base_asym_algo = SPDM_RESPONDER_ASYM;
	context->connection_info.algorithm.req_base_asym_alg = SPDM_REQUESTER_ASYM;
	libspdm_deinit_context(context);
	libspdm_reset_context(context);
	if (endpoint->scratch)
		libspdm_zero_mem(endpoint->scratch, context->scratch_buffer_size);
}

void spdm_endpoint_destroy(struct spdm_endpoint *endpoint)
{
	if (endpoint->context)
		spdm_endpoint_reset(endpoint);
	for (unsigned int i = 0; i < endpoint->session_count; i++) {
		spdm_stream_destroy(&endpoint->sessions[i].tx);
		spdm_stream_destroy(&endpoint->sessions[i].rx);
	}
	spdm_free(endpoint->scratch);
	spdm_free(endpoint->context);
	spdm_identity_destroy(&endpoint->identity);
}

bool spdm_endpoint_is_established(const struct spdm_endpoint *endpoint,
				  unsigned int index)
{
	const libspdm_context_t *context = endpoint->context;
	void *session = context->session_info[index].secured_message_context;

	return libspdm_secured_message_get_session_state(session) ==
	       LIBSPDM_SESSION_STATE_ESTABLISHED;
}

const char *spdm_endpoint_bind(struct spdm_endpoint *endpoint, unsigned int index)
{
	const libspdm_context_t *context = endpoint->context;
	const libspdm_device_algorithm_t *chosen = &context->connection_info.algorithm;
	const libspdm_session_info_t *info = &context->session_info[index];
	libspdm_secured_message_context_t *secured = info->secured_message_context;
	struct spdm_session *session = &endpoint->sessions[index];

	/* libspdm does without either of these if the peer does not offer it. */
	if (!info->mut_auth_requested)
		return "the peer omitted mutual authentication";
	if (secured->session_type != LIBSPDM_SESSION_TYPE_ENC_MAC)
		return "the peer omitted encryption";
	if (chosen->base_asym_algo != SPDM_RESPONDER_ASYM ||
	    chosen->req_base_asym_alg != SPDM_REQUESTER_ASYM ||
	    chosen->base_hash_algo != SPDM_HASH ||
	    chosen->dhe_named_group != SPDM_DHE ||
	    chosen->aead_cipher_suite != SPDM_AEAD)
		return "the peer chose other algorithms";

	if (!spdm_stream_bind(&session->tx, secured, info->session_id) ||
	    !spdm_stream_bind(&session->rx, secured, info->session_id))
		return "the cipher refused a key";
	return NULL;
}

void spdm_endpoint_unbind(struct spdm_endpoint *endpoint, unsigned int index)
{
	spdm_stream_unbind(&endpoint->sessions[index].tx);
	spdm_stream_unbind(&endpoint->sessions[index].rx);
}

struct spdm_traffic spdm_endpoint_traffic(const struct spdm_endpoint *endpoint)
{
	struct spdm_traffic traffic = { 0 };

	for (unsigned int i = 0; i < endpoint->session_count; i++) {
		const struct spdm_session *session = &endpoint->sessions[i];

		traffic.records_sealed += session->tx.records;
		traffic.records_opened += session->rx.records;
		traffic.bytes_sealed += session->tx.bytes;
		traffic.bytes_opened += session->rx.bytes;
	}
	return traffic;
}
