// SPDX-License-Identifier: GPL-2.0-or-later
#include "trial.h"

#define NS_PER_MS	1000000ULL

/* Enough to fill the caches, and for TCG to translate the cipher. */
#define WARM_UP_ROUNDS	2

bool spdm_trial_begin(struct spdm_trial *trial, const struct spdm_endpoint_config *config)
{
	struct spdm_key key = { .cipher = spdm_chosen(&config->policy, AEAD) };

	if (!spdm_random(key.key, sizeof(key.key)))
		return false;
	trial->sealer = spdm_lone_stream_new(config->path, &key);
	trial->opener = spdm_lone_stream_new(config->path, &key);
	return trial->sealer && trial->opener;
}

void spdm_trial_end(struct spdm_trial *trial)
{
	spdm_lone_stream_free(trial->sealer);
	spdm_lone_stream_free(trial->opener);
}

bool spdm_trial_round_on_cpu(struct spdm_trial *trial, struct spdm_trial_result *result)
{
	size_t size;

	trial->sealer->cipher_ticks = 0;
	trial->opener->cipher_ticks = 0;
	if (spdm_stream_seal(trial->sealer, trial->record, trial->payload_size, &size) ||
	    spdm_stream_open(trial->opener, trial->record, size, &size))
		return false;
	result->seal_ns += spdm_ticks_to_ns(trial->sealer->cipher_ticks);
	result->open_ns += spdm_ticks_to_ns(trial->opener->cipher_ticks);
	return true;
}

bool spdm_trial_run(struct spdm_trial *trial, spdm_trial_round *round, unsigned int milliseconds,
		    struct spdm_trial_result *result)
{
	uint64_t start;

	for (int i = 0; i < WARM_UP_ROUNDS; i++) {
		if (!round(trial, result))
			return false;
	}
	*result = (struct spdm_trial_result){ 0 };
	start = spdm_ticks();
	do {
		if (!round(trial, result))
			return false;
		result->bytes += trial->payload_size;
	} while (spdm_ticks_to_ns(spdm_ticks() - start) < milliseconds * NS_PER_MS &&
		 *trial->sealer->sequence < SPDM_RECORDS_PER_KEY);
	return true;
}
