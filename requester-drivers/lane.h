/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One direction of a channel: its stream, and the means to seal or open on any data path. */
#ifndef SPDM_LANE_H
#define SPDM_LANE_H

#include "engine.h"

struct spdm_lane {
	struct spdm_stream *stream;
	/* Private memory, of SPDM_MAX_RECORD bytes. No device on the bus is handed it. */
	u8 *record;
	/* Its addresses are physical. */
	struct spdm_batch *batch;
	struct spdm_engine_key *engine_key;	/* offload path */
};

/* These return the cause of a failure, or NULL. */

/* @lane starts zeroed, and is destroyed even if this fails. */
const char *spdm_lane_init(struct spdm_lane *lane, struct spdm_stream *stream);
void spdm_lane_destroy(struct spdm_lane *lane);

/* Call it whenever the stream has been bound or unbound. */
const char *spdm_lane_follow_key(struct spdm_lane *lane);

const char *spdm_lane_run_batch(struct spdm_lane *lane);

/* As spdm_stream_seal() or spdm_stream_open(), on the lane's record. */
const char *spdm_lane_pass(struct spdm_lane *lane, bool seals, size_t size, size_t *result_size);

static inline void *spdm_payload(const struct spdm_lane *lane)
{
	return lane->record + SPDM_PAYLOAD_OFFSET;
}

#endif
