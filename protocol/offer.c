// SPDX-License-Identifier: GPL-2.0-or-later
#include "internal/libspdm_secured_message_lib.h"

#include "offer.h"

/* A signature may take 2^this microseconds, which allows for emulation. */
#define CRYPTO_TIMEOUT_EXPONENT	22

/* These have the same bits in a request and in a response. */
#define CAPABILITY(name)	SPDM_GET_CAPABILITIES_REQUEST_FLAGS_##name##_CAP
#define RESPONDER_FLAG(name)	SPDM_GET_CAPABILITIES_RESPONSE_FLAGS_##name

struct setting {
	libspdm_data_type_t type;
	size_t size;
	uint64_t value;
};

static uint32_t capabilities(const struct spdm_endpoint_config *config)
{
	uint32_t kinds = spdm_chosen(&config->policy, SESSION);
	uint32_t flags = CAPABILITY(CERT) | CAPABILITY(CHAL) | CAPABILITY(ENCRYPT) |
			 CAPABILITY(MAC) | CAPABILITY(KEY_UPD) | CAPABILITY(HBEAT);

	if (kinds & SPDM_BY_CERTIFICATE) {
		flags |= CAPABILITY(KEY_EX);
		if (spdm_chosen(&config->policy, MUTUAL_AUTH))
			flags |= CAPABILITY(MUT_AUTH) | CAPABILITY(ENCAP);
	}
	/* With the responder's context, a recorded PSK session cannot be played to it again. */
	if (kinds & SPDM_BY_PSK)
		flags |= config->is_requester ?
			 SPDM_GET_CAPABILITIES_REQUEST_FLAGS_PSK_CAP_REQUESTER :
			 RESPONDER_FLAG(PSK_CAP_RESPONDER_WITH_CONTEXT);
	return config->is_requester ? flags : flags | RESPONDER_FLAG(MEAS_CAP_SIG);
}

static bool set(void *context, libspdm_data_type_t type, void *value, size_t size)
{
	const libspdm_data_parameter_t local = { LIBSPDM_DATA_LOCATION_LOCAL };

	return libspdm_set_data(context, type, &local, value, size) == LIBSPDM_STATUS_SUCCESS;
}

static bool apply(void *context, struct setting *setting)
{
	for (; setting->type != LIBSPDM_DATA_MAX; setting++) {
		if (!set(context, setting->type, &setting->value, setting->size))
			return false;
	}
	return true;
}

bool spdm_make_offer(struct spdm_endpoint *endpoint)
{
	const struct spdm_endpoint_config *config = &endpoint->config;
	const struct spdm_policy *policy = &config->policy;
	struct setting common[] = {
		{ LIBSPDM_DATA_APP_CONTEXT_DATA, sizeof(endpoint), (size_t)endpoint },
		{ LIBSPDM_DATA_IS_REQUESTER, sizeof(bool), config->is_requester },
		{ LIBSPDM_DATA_SPDM_VERSION, 2,
		  spdm_chosen(policy, VERSION) << SPDM_VERSION_NUMBER_SHIFT_BIT },
		{ LIBSPDM_DATA_CAPABILITY_FLAGS, 4, capabilities(config) },
		{ LIBSPDM_DATA_CAPABILITY_CT_EXPONENT, 1, CRYPTO_TIMEOUT_EXPONENT },
		{ LIBSPDM_DATA_MEASUREMENT_SPEC, 1, SPDM_MEASUREMENT_SPECIFICATION_DMTF },
		{ LIBSPDM_DATA_BASE_ASYM_ALGO, 4, spdm_chosen(policy, RESPONDER_SIGNATURE) },
		{ LIBSPDM_DATA_REQ_BASE_ASYM_ALG, 2, spdm_chosen(policy, REQUESTER_SIGNATURE) },
		{ LIBSPDM_DATA_BASE_HASH_ALGO, 4, spdm_chosen(policy, HASH) },
		{ LIBSPDM_DATA_DHE_NAME_GROUP, 2, spdm_chosen(policy, KEY_EXCHANGE) },
		{ LIBSPDM_DATA_AEAD_CIPHER_SUITE, 2, spdm_chosen(policy, AEAD) },
		{ LIBSPDM_DATA_KEY_SCHEDULE, 2, SPDM_ALGORITHMS_KEY_SCHEDULE_HMAC_HASH },
		{ LIBSPDM_DATA_OTHER_PARAMS_SUPPORT, 1, SPDM_ALGORITHMS_OPAQUE_DATA_FORMAT_1 },
		{ LIBSPDM_DATA_LOCAL_SUPPORTED_SLOT_MASK, 1, 1 },
		{ LIBSPDM_DATA_MAX_SPDM_SESSION_SEQUENCE_NUMBER, 8, SPDM_RECORDS_PER_KEY },
		/* The byte order in which record.c makes its nonces. */
		{ LIBSPDM_DATA_SEQUENCE_NUMBER_ENDIAN, 1,
		  LIBSPDM_DATA_SESSION_SEQ_NUM_ENC_LITTLE_DEC_LITTLE },
		{ LIBSPDM_DATA_MAX },
	};
	struct setting responder[] = {
		/* Measurement hashes are numbered like base hashes, one bit higher. */
		{ LIBSPDM_DATA_MEASUREMENT_HASH_ALGO, 4, spdm_chosen(policy, HASH) << 1 },
		{ LIBSPDM_DATA_HEARTBEAT_PERIOD, 1, config->heartbeat_seconds },
		{ LIBSPDM_DATA_MUT_AUTH_REQUESTED, 1,
		  SPDM_KEY_EXCHANGE_RESPONSE_MUT_AUTH_REQUESTED_WITH_GET_DIGESTS },
		{ LIBSPDM_DATA_MAX },
	};

	return apply(endpoint->context, common) &&
	       (config->is_requester || apply(endpoint->context, responder));
}

bool spdm_offer_chain(struct spdm_endpoint *endpoint)
{
	return set(endpoint->context, LIBSPDM_DATA_LOCAL_PUBLIC_CERT_CHAIN,
		   endpoint->identity.chain, endpoint->identity.chain_size);
}

const char *spdm_session_weakness(const struct spdm_endpoint *endpoint, unsigned int index)
{
	const struct spdm_policy *policy = &endpoint->config.policy;
	const libspdm_context_t *context = endpoint->context;
	const libspdm_device_algorithm_t *agreed = &context->connection_info.algorithm;
	const libspdm_session_info_t *info = &context->session_info[index];
	const libspdm_secured_message_context_t *keys = info->secured_message_context;
	bool mutual = !info->use_psk && spdm_chosen(policy, MUTUAL_AUTH);

	if (!(spdm_chosen(policy, SESSION) & (info->use_psk ? SPDM_BY_PSK : SPDM_BY_CERTIFICATE)))
		return "the peer chose another kind of session";
	/* libspdm does without either of these if the peer does not offer it. */
	if (mutual && !info->mut_auth_requested)
		return "the peer omitted mutual authentication";
	if (keys->session_type != LIBSPDM_SESSION_TYPE_ENC_MAC)
		return "the peer omitted encryption";
	if (agreed->base_hash_algo != spdm_chosen(policy, HASH) ||
	    agreed->aead_cipher_suite != spdm_chosen(policy, AEAD) ||
	    (mutual && agreed->req_base_asym_alg != spdm_chosen(policy, REQUESTER_SIGNATURE)) ||
	    (!info->use_psk &&
	     (agreed->base_asym_algo != spdm_chosen(policy, RESPONDER_SIGNATURE) ||
	      agreed->dhe_named_group != spdm_chosen(policy, KEY_EXCHANGE))))
		return "the peer chose other algorithms";
	return NULL;
}
