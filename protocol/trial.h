/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Times a data path's cipher alone, under a key that is then thrown away. */
#ifndef SPDM_TRIAL_H
#define SPDM_TRIAL_H

#include "endpoint.h"
#include "lone_stream.h"

#define SPDM_MAX_TRIAL_MS	2000

struct spdm_trial {
	size_t payload_size;
	struct spdm_stream *sealer;
	struct spdm_stream *opener;
	/* The caller's, of SPDM_MAX_RECORD bytes. */
	uint8_t *record;
};

/* The same bytes were sealed and opened. */
struct spdm_trial_result {
	uint64_t bytes;
	uint64_t seal_ns;
	uint64_t open_ns;
};

/* Seals a record and opens it, and adds what that took to @result. */
typedef bool spdm_trial_round(struct spdm_trial *trial, struct spdm_trial_result *result);

/* The one for the paths that run on this CPU. */
spdm_trial_round spdm_trial_round_on_cpu;

static inline bool spdm_trial_is_valid(uint64_t payload_size, uint64_t milliseconds)
{
	return payload_size && payload_size <= SPDM_MAX_PAYLOAD &&
	       milliseconds && milliseconds <= SPDM_MAX_TRIAL_MS;
}

/* Makes streams like that endpoint's. Call spdm_trial_end() even if it fails. */
bool spdm_trial_begin(struct spdm_trial *trial, const struct spdm_endpoint_config *config);
bool spdm_trial_run(struct spdm_trial *trial, spdm_trial_round *round, unsigned int milliseconds,
		    struct spdm_trial_result *result);
void spdm_trial_end(struct spdm_trial *trial);

#endif
