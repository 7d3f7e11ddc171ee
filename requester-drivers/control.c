// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/random.h>
#include <linux/slab.h>

#include "library/spdm_crypt_lib.h"
#include "library/spdm_requester_lib.h"

#include "control.h"
#include "protocol/algorithms.h"

#define SLOT		0
#define ALL_MEASURED	SPDM_CHALLENGE_REQUEST_ALL_MEASUREMENTS_HASH

static bool exchange(struct spdm_endpoint *endpoint, const void *message, size_t size)
{
	struct spdm_requester *requester = container_of(endpoint, typeof(*requester), endpoint);
	ssize_t result = requester->ops->exchange(requester, message, size, endpoint->inbox);

	requester->transport_error = min_t(ssize_t, result, 0);
	endpoint->inbox_size = max_t(ssize_t, result, 0);
	return result > 0;
}

static const char *describe(const struct spdm_requester *requester, libspdm_return_t status)
{
	if (requester->endpoint.refusal)
		return requester->endpoint.refusal;
	if (requester->endpoint.peer_refused)
		return "the device refused (its log says why)";
	switch (status) {
	case LIBSPDM_STATUS_SEND_FAIL:
		return requester->transport_error == -ETIMEDOUT ?
		       "the device did not answer in time" :
		       "the device gave no SPDM response (is its SPDM switch on?)";
	case LIBSPDM_STATUS_VERIF_FAIL:
		return "a signature or MAC is wrong";
	case LIBSPDM_STATUS_NEGOTIATION_FAIL:
		return "no version or algorithm in common";
	case LIBSPDM_STATUS_UNSUPPORTED_CAP:
		return "the device lacks a capability";
	case LIBSPDM_STATUS_INVALID_MSG_SIZE:
	case LIBSPDM_STATUS_INVALID_MSG_FIELD:
		return "the response is malformed";
	case LIBSPDM_STATUS_CRYPTO_ERROR:
		return "a cryptographic operation failed";
	default:
		return "libspdm failed";
	}
}

/* Only exact success passes: libspdm reports some faults as warnings. */
static const char *check(struct spdm_requester *requester, const char *step,
			 libspdm_return_t status)
{
	if (status == LIBSPDM_STATUS_SUCCESS)
		return NULL;
	snprintf(requester->failure_text, sizeof(requester->failure_text),
		 "%s: %s (status %#x)", step, describe(requester, status), status);
	return requester->failure_text;
}

static const char *get_certificate(struct spdm_requester *requester)
{
	void *context = requester->endpoint.context;
	void *buffer __free(kfree) = kmalloc(SPDM_MAX_CHAIN, GFP_KERNEL);
	size_t size = SPDM_MAX_CHAIN;
	u8 slots;

	if (!buffer)
		return "out of memory";
	return check(requester, "digests", libspdm_get_digest(context, NULL, &slots, buffer)) ?:
	       check(requester, "certificate",
		     libspdm_get_certificate(context, NULL, SLOT, &size, buffer));
}

static const char *get_measurements(struct spdm_requester *requester)
{
	const u8 sign = SPDM_GET_MEASUREMENTS_REQUEST_ATTRIBUTES_GENERATE_SIGNATURE;
	const u8 all = SPDM_GET_MEASUREMENTS_REQUEST_MEASUREMENT_OPERATION_ALL_MEASUREMENTS;
	u8 blocks;

	requester->measurements_size = sizeof(requester->measurements);
	return check(requester, "measurements",
		     libspdm_get_measurement(requester->endpoint.context, NULL, sign, all, SLOT,
					     NULL, &blocks, &requester->measurements_size,
					     requester->measurements));
}

/* Ties the measurements that we show to the device that signed @summary. */
static const char *check_summary(const struct spdm_requester *requester, const u8 *summary)
{
	u8 expected[SPDM_HASH_SIZE];

	if (!libspdm_hash_all(SPDM_HASH, requester->measurements, requester->measurements_size,
			      expected) ||
	    memcmp(expected, summary, sizeof(expected)))
		return "the device's measurements changed during the handshake";
	return NULL;
}

static const char *start_session(struct spdm_requester *requester, unsigned int index)
{
	struct spdm_endpoint *endpoint = &requester->endpoint;
	u8 summary[LIBSPDM_MAX_HASH_SIZE];
	u8 heartbeat_period;
	u32 session_id;

	return check(requester, "key exchange",
		     libspdm_start_session(endpoint->context, false, NULL, 0, ALL_MEASURED, SLOT,
					   0, &session_id, &heartbeat_period, summary)) ?:
	       check_summary(requester, summary) ?:
	       spdm_endpoint_bind(endpoint, index);
}

const char *spdm_handshake(struct spdm_requester *requester)
{
	struct spdm_endpoint *endpoint = &requester->endpoint;
	u8 summary[LIBSPDM_MAX_HASH_SIZE];
	const char *cause;

	endpoint->send = exchange;
	if (wait_for_random_bytes())
		return "interrupted";

	cause = check(requester, "version, capabilities and algorithms",
		      libspdm_init_connection(endpoint->context, false)) ?:
		get_certificate(requester) ?:
		check(requester, "challenge",
		      libspdm_challenge(endpoint->context, NULL, SLOT, ALL_MEASURED, summary,
					NULL)) ?:
		get_measurements(requester) ?:
		check_summary(requester, summary);

	for (unsigned int i = 0; !cause && i < endpoint->session_count; i++) {
		cause = start_session(requester, i);
		requester->handshakes += !cause;
	}
	return cause;
}

const char *spdm_update_keys(struct spdm_requester *requester, unsigned int index)
{
	struct spdm_endpoint *endpoint = &requester->endpoint;
	u32 session_id = endpoint->sessions[index].tx.session_id;
	const char *cause;

	cause = check(requester, "key update",
		      libspdm_key_update(endpoint->context, session_id, false)) ?:
		spdm_endpoint_bind(endpoint, index);
	requester->key_updates += !cause;
	return cause;
}

/* The device is reset next, so an END_SESSION that is lost does no harm. */
void spdm_end_sessions(struct spdm_requester *requester)
{
	struct spdm_endpoint *endpoint = &requester->endpoint;

	for (unsigned int i = 0; i < endpoint->session_count; i++) {
		spdm_endpoint_unbind(endpoint, i);
		if (libspdm_stop_session(endpoint->context, endpoint->sessions[i].tx.session_id,
					 0) != LIBSPDM_STATUS_SUCCESS)
			break;
	}
}
