/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <string.h>

#include "engine-key.h"

#define OUT_OF_REACH "a command names memory that does not exist"

struct SpdmEngineKey {
    struct spdm_stream *stream;
    struct spdm_batch batch;
    uint8_t staging[SPDM_MAX_RECORD];
};

void spdm_engine_wipe(SpdmEngineKey **key)
{
    if (*key) {
        spdm_lone_stream_free((*key)->stream);
        explicit_bzero(*key, sizeof(**key));
        spdm_free(*key);
        *key = NULL;
    }
}

static const char *load(SpdmEngineKey **key,
                        const struct spdm_engine_command *command,
                        spdm_mover *move)
{
    struct spdm_stream *stream = NULL;
    struct spdm_key secret;

    spdm_engine_wipe(key);
    if (move(command->operand, &secret, sizeof(secret), false)) {
        stream = spdm_lone_stream_new(SPDM_PATH_SECURE, &secret);
    }
    explicit_bzero(&secret, sizeof(secret));
    *key = stream ? spdm_calloc(1, sizeof(**key)) : NULL;
    if (!*key) {
        spdm_lone_stream_free(stream);
        return "the crypto engine cannot take that key";
    }
    *stream->sequence = command->sequence;
    (*key)->stream = stream;
    return NULL;
}

static size_t at_most(size_t count, size_t limit)
{
    return count < limit ? count : limit;
}

/* Moves the head of a batch, and the jobs that it has. */
static bool move_jobs(spdm_mover *move, uint64_t address,
                      struct spdm_batch *batch, bool stores)
{
    size_t head = offsetof(struct spdm_batch, jobs);

    return move(address, batch, head, stores) &&
           move(address + head, batch->jobs,
                at_most(batch->job_count, SPDM_BATCH_JOBS) *
                sizeof(*batch->jobs), stores);
}

static bool fetch_batch(spdm_mover *move, uint64_t address,
                        struct spdm_batch *batch)
{
    return move_jobs(move, address, batch, false) &&
           move(address + offsetof(struct spdm_batch, segments),
                batch->segments,
                at_most(batch->segment_count, SPDM_BATCH_SEGMENTS) *
                sizeof(*batch->segments), false);
}

static const char *run(SpdmEngineKey *key,
                       const struct spdm_engine_command *command,
                       spdm_mover *move, SpdmEngineWork *work)
{
    struct spdm_stream *stream = key->stream;
    const char *cause;

    if (command->sequence < *stream->sequence) {
        return "the crypto engine will not use a nonce again";
    }
    if (!fetch_batch(move, command->operand, &key->batch)) {
        return OUT_OF_REACH;
    }

    *stream->sequence = command->sequence;
    stream->records = stream->bytes = 0;
    stream->cipher_ticks = stream->copy_ticks = 0;
    cause = spdm_run_batch(stream, &key->batch, key->staging, move);
    *work = (SpdmEngineWork) {
        .seals = key->batch.seals,
        .records = stream->records,
        .bytes = stream->bytes,
        .cipher_ns = spdm_ticks_to_ns(stream->cipher_ticks),
        .copy_ns = spdm_ticks_to_ns(stream->copy_ticks),
    };
    return move_jobs(move, command->operand, &key->batch, true) ? cause :
                                                                  OUT_OF_REACH;
}

const char *spdm_engine_execute(SpdmEngineKey **key,
                                const struct spdm_engine_command *command,
                                spdm_mover *move, SpdmEngineWork *work)
{
    switch (command->operation) {
    case SPDM_ENGINE_LOAD_KEY:
        return load(key, command, move);
    case SPDM_ENGINE_WIPE_KEY:
        spdm_engine_wipe(key);
        return NULL;
    case SPDM_ENGINE_RUN_BATCH:
        return *key ? run(*key, command, move, work) : SPDM_ENGINE_NO_SUCH_KEY;
    default:
        return "the crypto engine has no such operation";
    }
}
