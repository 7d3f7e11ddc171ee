// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/io.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "lane.h"

/*
 * The crypto API allocates a bounce block wherever an AES block straddles two
 * pages. Starting a record here aligns its ciphertext, so that none does.
 */
#define RECORD_OFFSET	(16 - sizeof(struct spdm_record_header))
#define STAGING_SIZE	SZ_64K

static_assert(RECORD_OFFSET + SPDM_MAX_RECORD <= STAGING_SIZE);

const char *spdm_lane_init(struct spdm_lane *lane, struct spdm_stream *stream)
{
	u8 *staging = kzalloc(STAGING_SIZE, GFP_KERNEL);

	lane->stream = stream;
	lane->record = staging ? staging + RECORD_OFFSET : NULL;
	lane->batch = kzalloc(sizeof(*lane->batch), GFP_KERNEL);
	if (!lane->record || !lane->batch)
		return "out of memory";
	return stream->path == SPDM_PATH_OFFLOAD ? spdm_engine_reserve(&lane->engine_key) : NULL;
}

void spdm_lane_destroy(struct spdm_lane *lane)
{
	spdm_engine_release(lane->engine_key);
	kfree_sensitive(lane->batch);
	if (lane->record)
		kfree_sensitive(lane->record - RECORD_OFFSET);
}

const char *spdm_lane_follow_key(struct spdm_lane *lane)
{
	return lane->engine_key ? spdm_engine_follow(lane->engine_key, lane->stream) : NULL;
}

static bool move(u64 address, void *buffer, size_t size, bool stores)
{
	void *memory = phys_to_virt(address);

	memcpy(stores ? memory : buffer, stores ? buffer : memory, size);
	return true;
}

const char *spdm_lane_run_batch(struct spdm_lane *lane)
{
	if (lane->engine_key)
		return spdm_engine_run(lane->engine_key, lane->stream, lane->batch);
	return spdm_run_batch(lane->stream, lane->batch, lane->record, move);
}

const char *spdm_lane_pass(struct spdm_lane *lane, bool seals, size_t size, size_t *result_size)
{
	struct spdm_job *job;
	const char *cause;

	if (!lane->engine_key)
		return seals ? spdm_stream_seal(lane->stream, lane->record, size, result_size) :
			       spdm_stream_open(lane->stream, lane->record, size, result_size);

	spdm_batch_begin(lane->batch, seals);
	job = spdm_batch_add_job(lane->batch, virt_to_phys(lane->record), size, 0);
	spdm_batch_add_segment(lane->batch, virt_to_phys(spdm_payload(lane)),
			       seals ? size : SPDM_MAX_PAYLOAD);
	cause = spdm_lane_run_batch(lane);
	*result_size = seals ? job->record_size : job->payload_size;
	return cause;
}
