/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One key of the crypto engine, and what commands do with it. */
#ifndef SPDM_ENGINE_KEY_H
#define SPDM_ENGINE_KEY_H

#include "protocol/engine.h"

#define SPDM_ENGINE_NO_SUCH_KEY "the crypto engine has no such key"

/* A pointer to one is NULL while no key is loaded. */
typedef struct SpdmEngineKey SpdmEngineKey;

/* What one batch came to. */
typedef struct SpdmEngineWork {
    bool seals;
    uint64_t records;
    uint64_t bytes;
    uint64_t cipher_ns;
    uint64_t copy_ns;
} SpdmEngineWork;

/*
 * Returns the cause of a failure, or NULL. It sets @work if it gets as far as
 * a batch's records. One thread at a time may use a key.
 */
const char *spdm_engine_execute(SpdmEngineKey **key,
                                const struct spdm_engine_command *command,
                                spdm_mover *move, SpdmEngineWork *work);

void spdm_engine_wipe(SpdmEngineKey **key);

#endif
