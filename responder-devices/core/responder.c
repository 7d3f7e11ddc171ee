/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "internal/libspdm_common_lib.h"
#include "hal/library/responder/watchdoglib.h"
#include "library/spdm_responder_lib.h"

#include "protocol/offer.h"
#include "responder.h"
#include "trace.h"

/* Far longer than an emulated requester takes to sign. */
#define HANDSHAKE_SECONDS 60

struct SpdmResponder {
    struct spdm_endpoint endpoint;
    SpdmResponderConfig config;
    pthread_mutex_t lock;

    /* By queue. A reference is its queue's number modulo SPDM_MAX_SESSIONS. */
    SpdmSessionRef live[SPDM_MAX_SESSIONS];
    unsigned silent_seconds[SPDM_MAX_SESSIONS];
    uint8_t peer_chain[SPDM_MAX_CHAIN];
    const void *response;
    size_t response_size;
    SpdmTrace *trace;

    bool failed;
    const char *last_error;
    uint64_t handshakes;
    uint64_t key_updates;
    uint64_t failures;
};

static SpdmResponder *responder_of(struct spdm_endpoint *endpoint)
{
    return (void *)((char *)endpoint - offsetof(SpdmResponder, endpoint));
}

const SpdmMeasurements *spdm_measurements_of(void *context)
{
    return &responder_of(spdm_endpoint_of(context))->config.measurements;
}

static bool keep_response(struct spdm_endpoint *endpoint, const void *message,
                          size_t size)
{
    SpdmResponder *responder = responder_of(endpoint);

    responder->response = message;
    responder->response_size = size;
    return true;
}

static void count_key_update(void *context, uint32_t session_id,
                             libspdm_key_update_operation_t operation,
                             libspdm_key_update_action_t direction)
{
    if (operation == LIBSPDM_KEY_UPDATE_OPERATION_COMMIT_UPDATE &&
        direction == LIBSPDM_KEY_UPDATE_ACTION_REQUESTER) {
        responder_of(spdm_endpoint_of(context))->key_updates++;
    }
}

static void note_connection(void *context, libspdm_connection_state_t state)
{
    if (state == LIBSPDM_CONNECTION_STATE_NOT_STARTED) {
        spdm_endpoint_forget_peer(spdm_endpoint_of(context));
    }
}

static void note_session(void *context, uint32_t session_id,
                         libspdm_session_state_t state)
{
    const libspdm_session_info_t *info =
        libspdm_get_session_info_via_session_id(context, session_id);
    struct spdm_endpoint *endpoint = spdm_endpoint_of(context);
    size_t queue = info - ((libspdm_context_t *)context)->session_info;

    responder_of(endpoint)->silent_seconds[queue] = 0;
    /* Else a requester that withholds its chain is held to the last one's. */
    if (state == LIBSPDM_SESSION_STATE_HANDSHAKING &&
        info->mut_auth_requested) {
        spdm_endpoint_forget_key(endpoint);
    }
}

SpdmResponder *spdm_responder_new(const SpdmResponderConfig *config,
                                  const char **cause)
{
    SpdmResponder *responder = calloc(1, sizeof(*responder));
    struct spdm_endpoint *endpoint;

    if (!responder) {
        *cause = "out of memory";
        return NULL;
    }
    pthread_mutex_init(&responder->lock, NULL);
    responder->config = *config;
    endpoint = &responder->endpoint;
    endpoint->send = keep_response;
    endpoint->identity.is_impostor = config->is_impostor;
    *cause = spdm_endpoint_init(endpoint, &config->endpoint);
    if (*cause) {
        spdm_responder_free(responder);
        return NULL;
    }
    libspdm_register_cert_chain_buffer(endpoint->context, responder->peer_chain,
                                       sizeof(responder->peer_chain));
    libspdm_register_key_update_callback_func(endpoint->context,
                                              count_key_update);
    libspdm_register_connection_state_callback_func(endpoint->context,
                                                    note_connection);
    libspdm_register_session_state_callback_func(endpoint->context,
                                                 note_session);
    return responder;
}

const SpdmResponderConfig *spdm_responder_config(SpdmResponder *responder)
{
    return &responder->config;
}

const char *spdm_responder_load(SpdmResponder *responder,
                                const struct spdm_blob *credentials)
{
    return spdm_endpoint_load(&responder->endpoint, credentials);
}

bool spdm_responder_trace(SpdmResponder *responder, const char *path)
{
    responder->trace = spdm_trace_open(path, &responder->endpoint);
    return responder->trace;
}

void spdm_responder_free(SpdmResponder *responder)
{
    spdm_trace_close(responder->trace);
    spdm_endpoint_destroy(&responder->endpoint);
    pthread_mutex_destroy(&responder->lock);
    free(responder);
}

static void end_sessions(SpdmResponder *responder)
{
    spdm_endpoint_reset(&responder->endpoint);
    memset(responder->live, 0, sizeof(responder->live));
}

static void count_failure(SpdmResponder *responder, const char *cause)
{
    if (cause != responder->last_error) {
        responder->config.log(responder->config.opaque, cause);
    }
    responder->last_error = cause;
    responder->failures++;
}

static void fail(SpdmResponder *responder, const char *cause)
{
    count_failure(responder, cause);
    end_sessions(responder);
    responder->failed = true;
}

void spdm_responder_reset(SpdmResponder *responder)
{
    pthread_mutex_lock(&responder->lock);
    end_sessions(responder);
    pthread_mutex_unlock(&responder->lock);
}

void spdm_responder_refuse(SpdmResponder *responder, const char *cause)
{
    pthread_mutex_lock(&responder->lock);
    count_failure(responder, cause);
    pthread_mutex_unlock(&responder->lock);
}

void spdm_responder_fail(SpdmResponder *responder, const char *cause)
{
    pthread_mutex_lock(&responder->lock);
    fail(responder, cause);
    pthread_mutex_unlock(&responder->lock);
}

/* libspdm's watchdog would not see data records, so the tick does its job. */

bool libspdm_start_watchdog(uint32_t session_id, uint16_t timeout)
{
    return true;
}

bool libspdm_stop_watchdog(uint32_t session_id)
{
    return true;
}

bool libspdm_reset_watchdog(uint32_t session_id)
{
    return true;
}

static bool is_half_open(const libspdm_session_info_t *info)
{
    return libspdm_secured_message_get_session_state(
        info->secured_message_context) == LIBSPDM_SESSION_STATE_HANDSHAKING;
}

void spdm_responder_tick(SpdmResponder *responder)
{
    const libspdm_context_t *context = responder->endpoint.context;

    pthread_mutex_lock(&responder->lock);
    for (unsigned queue = 0; queue < SPDM_MAX_SESSIONS; queue++) {
        const libspdm_session_info_t *info = &context->session_info[queue];
        unsigned period = info->heartbeat_period;

        if (responder->live[queue] && period &&
            ++responder->silent_seconds[queue] > 2 * period) {
            fail(responder, "a session missed its heartbeats");
        } else if (is_half_open(info) &&
                   ++responder->silent_seconds[queue] > HANDSHAKE_SECONDS) {
            fail(responder, "a handshake was never finished");
        }
    }
    pthread_mutex_unlock(&responder->lock);
}

/* Any control message may have opened a session, ended it or changed a key. */
static const char *follow_sessions(SpdmResponder *responder)
{
    struct spdm_endpoint *endpoint = &responder->endpoint;
    const libspdm_context_t *context = endpoint->context;

    for (unsigned queue = 0; queue < endpoint->config.session_count; queue++) {
        const libspdm_session_info_t *info = &context->session_info[queue];
        SpdmSessionRef *live = &responder->live[queue];

        if (context->last_spdm_request_session_id_valid &&
            context->last_spdm_request_session_id == info->session_id) {
            responder->silent_seconds[queue] = 0;
        }
        if (spdm_endpoint_is_established(endpoint, queue)) {
            const char *cause = spdm_endpoint_bind(endpoint, queue);

            if (cause) {
                return cause;
            }
            if (!*live) {
                *live = ++responder->handshakes * SPDM_MAX_SESSIONS + queue;
                responder->failed = false;
                /* A driver sends no heartbeat until its last session opens. */
                memset(responder->silent_seconds, 0,
                       sizeof(responder->silent_seconds));
                if (info->use_psk) {
                    spdm_trace_psk(responder->trace, &endpoint->identity);
                }
            }
        } else if (is_half_open(info)) {
            const char *cause = spdm_session_weakness(endpoint, queue);

            if (cause) {
                return cause;
            }
        } else if (*live) {
            spdm_endpoint_unbind(endpoint, queue);
            *live = 0;
        }
    }
    return NULL;
}

/* libspdm gives no answer to a request that it was not shown. */
static void report_objection(SpdmResponder *responder)
{
    struct spdm_endpoint *endpoint = &responder->endpoint;
    libspdm_context_t *context = endpoint->context;
    void *error = endpoint->outbox + endpoint->config.transport->header_size;
    size_t size = sizeof(spdm_error_response_t);
    size_t framed_size = sizeof(endpoint->outbox);
    void *framed = endpoint->outbox;
    uint8_t code = endpoint->objection->error_code;

    /* Before 1.2 there is no RequestTooLarge. */
    if (code == SPDM_ERROR_CODE_REQUEST_TOO_LARGE &&
        libspdm_get_connection_version(context) < SPDM_MESSAGE_VERSION_12) {
        code = SPDM_ERROR_CODE_INVALID_REQUEST;
    }
    libspdm_generate_error_response(context, code, 0, &size, error);
    if (!context->transport_encode_message(context, NULL, false, false, size,
                                           error, &framed_size, &framed)) {
        keep_response(endpoint, framed, framed_size);
    }
}

/* libspdm would keep the session, and let its requester try again. */
static bool finish_was_refused(libspdm_context_t *context)
{
    const spdm_message_header_t *request = context->last_spdm_request;
    uint32_t id = context->last_spdm_request_session_id;
    const libspdm_session_info_t *info =
        libspdm_get_session_info_via_session_id(context, id);

    return (request->request_response_code == SPDM_FINISH ||
            request->request_response_code == SPDM_PSK_FINISH) &&
           info && is_half_open(info);
}

static size_t answer(SpdmResponder *responder, uint8_t *message, size_t size)
{
    struct spdm_endpoint *endpoint = &responder->endpoint;
    libspdm_context_t *context = endpoint->context;
    bool is_record = spdm_is_record(endpoint->config.transport, message, size);
    const char *cause;

    memcpy(endpoint->inbox, message, size);
    endpoint->inbox_size = size;
    endpoint->refusal = NULL;
    responder->response_size = 0;
    libspdm_responder_dispatch_message(context);
    if (endpoint->objection && !is_record) {
        report_objection(responder);
    }
    if (responder->response_size) {
        memcpy(message, responder->response, responder->response_size);
    }

    cause = follow_sessions(responder);
    if (cause) {
        /* Withhold the response that opens a session that we will not serve. */
        fail(responder, cause);
        return 0;
    }
    if (endpoint->refusal) {
        fail(responder, endpoint->refusal);
    } else if (is_record && !context->last_spdm_request_session_id_valid) {
        fail(responder, "a control record could not be opened");
    } else if (is_record && finish_was_refused(context)) {
        fail(responder, "the peer's FINISH did not authenticate it");
    } else if (endpoint->objection) {
        count_failure(responder, endpoint->objection->cause);
    } else if (!responder->response_size) {
        count_failure(responder, "a control message is malformed");
    }
    return responder->response_size;
}

size_t spdm_responder_control(SpdmResponder *responder, uint8_t *message,
                              size_t size)
{
    if (!size || size > SPDM_MAX_CONTROL) {
        spdm_responder_refuse(responder, "a control message has a bad length");
        return 0;
    }
    pthread_mutex_lock(&responder->lock);
    spdm_trace_request(responder->trace, message, size);
    size = answer(responder, message, size);
    spdm_trace_response(responder->trace, message, size);
    pthread_mutex_unlock(&responder->lock);
    return size;
}

SpdmSessionRef spdm_responder_session(SpdmResponder *responder, unsigned queue)
{
    SpdmSessionRef session;

    pthread_mutex_lock(&responder->lock);
    session = queue < SPDM_MAX_SESSIONS ? responder->live[queue] : 0;
    pthread_mutex_unlock(&responder->lock);
    return session;
}

static bool pass_record(SpdmResponder *responder, SpdmSessionRef ref, bool seal,
                        uint8_t *record, size_t size, size_t *result_size)
{
    unsigned queue = ref % SPDM_MAX_SESSIONS;
    struct spdm_session *session = &responder->endpoint.sessions[queue];
    bool passed = false;

    pthread_mutex_lock(&responder->lock);
    if (ref && ref == responder->live[queue]) {
        const char *cause;

        spdm_trace_data_before(responder->trace, seal, record, size);
        cause = seal ? spdm_stream_seal(&session->tx, record, size, result_size)
                     : spdm_stream_open(&session->rx, record, size, result_size);
        spdm_trace_data_after(responder->trace, seal, record,
                              cause ? 0 : *result_size);
        if (cause) {
            fail(responder, cause);
        } else if (!seal) {
            responder->silent_seconds[queue] = 0;
        }
        passed = !cause;
    } else if (!seal && !responder->failed) {
        count_failure(responder, "a record came without a session");
    }
    pthread_mutex_unlock(&responder->lock);
    return passed;
}

bool spdm_responder_open(SpdmResponder *responder, SpdmSessionRef session,
                         uint8_t *record, size_t size, size_t *payload_size)
{
    return pass_record(responder, session, false, record, size, payload_size);
}

bool spdm_responder_seal(SpdmResponder *responder, SpdmSessionRef session,
                         uint8_t *record, size_t payload_size, size_t *size)
{
    return pass_record(responder, session, true, record, payload_size, size);
}

SpdmResponderStatus spdm_responder_status(SpdmResponder *responder)
{
    SpdmResponderStatus status;

    pthread_mutex_lock(&responder->lock);
    status = (SpdmResponderStatus) {
        .state = responder->live[0] ? "established" :
                 responder->failed ? "failed" : "idle",
        .cipher = spdm_stream_cipher(&responder->endpoint.sessions[0].tx),
        .last_error = responder->last_error ?: "",
        .handshakes = responder->handshakes,
        .key_updates = responder->key_updates,
        .failures = responder->failures,
        .traffic = spdm_endpoint_traffic(&responder->endpoint),
    };
    pthread_mutex_unlock(&responder->lock);
    return status;
}
