// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic.h"

#define MIN_IP_HEADER	20
#define MIN_TCP_HEADER	20
#define CHECKSUM_SIZE	2

void spdm_ring_move(struct spdm_ring *ring, uint8_t *buffer, uint32_t size)
{
	uint32_t offset;

	if (spdm_ring_is_straight(ring, size, &offset)) {
		ring->copy(ring, offset, buffer, size);
	} else {
		uint32_t before_end = ring->size - offset;

		ring->copy(ring, offset, buffer, before_end);
		ring->copy(ring, 0, buffer + before_end, size - before_end);
	}
	ring->position += size;
}

static const char *take_header(struct spdm_ring *ring, uint32_t produced,
			       struct spdm_record_header *header, size_t *size)
{
	uint32_t available = produced - ring->position;

	if (available < sizeof(*header) || available > ring->size)
		return "a ring position is impossible";
	spdm_ring_move(ring, (void *)header, sizeof(*header));

	*size = sizeof(*header) + header->length;
	if (*size > available || *size > SPDM_MAX_RECORD)
		return "a record has the wrong length";
	return NULL;
}

const char *spdm_ring_peek(struct spdm_ring *ring, uint32_t produced, size_t *size)
{
	uint32_t position = ring->position;
	struct spdm_record_header header;
	const char *cause = take_header(ring, produced, &header, size);

	ring->position = position;
	return cause;
}

const char *spdm_ring_take(struct spdm_ring *ring, uint32_t produced,
			   uint8_t *record, size_t *size)
{
	struct spdm_record_header *header = (void *)record;
	const char *cause = take_header(ring, produced, header, size);

	if (!cause)
		spdm_ring_move(ring, record + sizeof(*header), header->length);
	return cause;
}

static bool offloads_are_valid(const struct spdm_frame_header *frame)
{
	bool checksum_fits = frame->checksum_start <= frame->checksum_field &&
			     frame->checksum_field + CHECKSUM_SIZE <= frame->length;

	switch (frame->offloads) {
	case 0:
		return true;
	case SPDM_FRAME_CHECKSUM:
		return checksum_fits;
	case SPDM_FRAME_CHECKSUM | SPDM_FRAME_SEGMENT:
		return checksum_fits && frame->mss &&
		       frame->ip_start + MIN_IP_HEADER <= frame->checksum_start &&
		       frame->checksum_start + MIN_TCP_HEADER <= frame->headers_length &&
		       frame->headers_length <= frame->length;
	default:
		return false;
	}
}

const struct spdm_frame_header *spdm_next_frame(const uint8_t **payload,
						size_t *remaining)
{
	const struct spdm_frame_header *frame = (const void *)*payload;

	if (*remaining < sizeof(*frame) || frame->length < SPDM_MIN_FRAME ||
	    frame->length > *remaining - sizeof(*frame) ||
	    !offloads_are_valid(frame))
		return NULL;
	*payload += sizeof(*frame) + frame->length;
	*remaining -= sizeof(*frame) + frame->length;
	return frame;
}
