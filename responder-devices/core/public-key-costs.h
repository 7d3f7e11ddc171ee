/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The floor under a responder's steps: MbedTLS alone, with no libspdm. */
#ifndef SPDM_PUBLIC_KEY_COSTS_H
#define SPDM_PUBLIC_KEY_COSTS_H

#include "protocol/hosted/meter.h"
#include "protocol/identity.h"

/* One signature with @key, which is the content of key.der. */
bool spdm_time_signature(const struct spdm_policy *policy,
                         const struct spdm_blob *key, struct spdm_cost *cost);

/* Making a key pair, and a shared secret from it. */
bool spdm_time_key_exchange(const struct spdm_policy *policy,
                            struct spdm_cost *cost);

#endif
