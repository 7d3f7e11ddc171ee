/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/hosted/meter.h"
#include "trace.h"

typedef struct Bytes {
    size_t size;
    uint8_t data[SPDM_MAX_RECORD];
} Bytes;

struct SpdmTrace {
    struct spdm_tap tap;
    FILE *file;
    /* Nothing is written until the response is ready, so as not to delay it. */
    uint64_t request_time;
    Bytes wire;
    Bytes clear;
    Bytes clear_response;
    Bytes dhe_secret;
};

static void keep(Bytes *bytes, const void *data, size_t size)
{
    bytes->size = size < sizeof(bytes->data) ? size : sizeof(bytes->data);
    memcpy(bytes->data, data, bytes->size);
}

static void write_hex(FILE *file, const char *key, const uint8_t *data,
                      size_t size)
{
    fprintf(file, ", \"%s\": \"", key);
    for (size_t i = 0; i < size; i++) {
        fprintf(file, "%02x", data[i]);
    }
    fputc('"', file);
}

static void end_line(FILE *file)
{
    fputs("}\n", file);
    fflush(file);
}

static void write_message(SpdmTrace *trace, uint64_t time, bool is_response,
                          const char *kind, const Bytes *clear)
{
    fprintf(trace->file, "{\"event\": \"message\", \"time_ns\": %" PRIu64
            ", \"from\": \"%s\", \"kind\": \"%s\"",
            time, is_response ? "responder" : "requester", kind);
    write_hex(trace->file, "wire", trace->wire.data, trace->wire.size);
    write_hex(trace->file, "clear", clear->data, clear->size);
    end_line(trace->file);
}

static void write_secret(SpdmTrace *trace, const char *event,
                         const uint8_t *secret, size_t size)
{
    fprintf(trace->file, "{\"event\": \"%s\"", event);
    write_hex(trace->file, "secret", secret, size);
    end_line(trace->file);
}

static void received(struct spdm_tap *tap, const void *message, size_t size)
{
    keep(&((SpdmTrace *)tap)->clear, message, size);
}

static void sending(struct spdm_tap *tap, const void *message, size_t size)
{
    keep(&((SpdmTrace *)tap)->clear_response, message, size);
}

static void dhe_secret(struct spdm_tap *tap, const void *secret, size_t size)
{
    keep(&((SpdmTrace *)tap)->dhe_secret, secret, size);
}

SpdmTrace *spdm_trace_open(const char *path, struct spdm_endpoint *endpoint)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    SpdmTrace *trace = file ? calloc(1, sizeof(*trace)) : NULL;

    if (trace) {
        trace->tap = (struct spdm_tap) { received, sending, dhe_secret };
        trace->file = file;
        endpoint->tap = &trace->tap;
    }
    return trace;
}

void spdm_trace_close(SpdmTrace *trace)
{
    if (trace) {
        fclose(trace->file);
        explicit_bzero(trace, sizeof(*trace));
        free(trace);
    }
}

void spdm_trace_request(SpdmTrace *trace, const uint8_t *wire, size_t size)
{
    if (trace) {
        trace->request_time = spdm_wall_ns();
        keep(&trace->wire, wire, size);
        trace->clear.size = 0;
        trace->dhe_secret.size = 0;
    }
}

void spdm_trace_response(SpdmTrace *trace, const uint8_t *wire, size_t size)
{
    uint64_t now;

    if (!trace) {
        return;
    }
    now = spdm_wall_ns();
    write_message(trace, trace->request_time, false, "control", &trace->clear);
    if (trace->dhe_secret.size) {
        write_secret(trace, "dhe_secret", trace->dhe_secret.data,
                     trace->dhe_secret.size);
    }
    if (size) {
        keep(&trace->wire, wire, size);
        write_message(trace, now, true, "control", &trace->clear_response);
    }
}

static void keep_data(SpdmTrace *trace, bool is_clear, const uint8_t *record,
                      size_t size)
{
    if (is_clear) {
        keep(&trace->clear, record + SPDM_PAYLOAD_OFFSET, size);
    } else {
        keep(&trace->wire, record, size);
    }
}

void spdm_trace_data_before(SpdmTrace *trace, bool seal, const uint8_t *record,
                            size_t size)
{
    if (trace) {
        keep_data(trace, seal, record, size);
    }
}

void spdm_trace_data_after(SpdmTrace *trace, bool seal, const uint8_t *record,
                           size_t size)
{
    if (trace) {
        keep_data(trace, !seal, record, size);
        write_message(trace, spdm_wall_ns(), seal, "data", &trace->clear);
    }
}

void spdm_trace_psk(SpdmTrace *trace, const struct spdm_identity *identity)
{
    if (trace) {
        write_secret(trace, "psk", identity->psk, identity->psk_size);
    }
}
