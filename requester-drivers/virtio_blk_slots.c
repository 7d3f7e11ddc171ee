// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/virtio_config.h>

#include "virtio_blk_queue.h"

/* A piece that has been in flight during this many faults ends its request with an error. */
#define MAX_SENDS	3

static u8 *status_in(u8 *in_header, const struct transfer *transfer)
{
	return in_header + transfer->io.in_header_size - 1;
}

/* Tells @batch, if there is one, of each run of memory that it passes. */
static void advance(struct cursor *at, u32 size, struct spdm_batch *batch)
{
	while (size) {
		struct bio_vec run;

		while (!at->iterator.bi_size) {
			at->bio = at->bio->bi_next;
			at->iterator = at->bio->bi_iter;
		}
		run = mp_bvec_iter_bvec(at->bio->bi_io_vec, at->iterator);
		run.bv_len = min(run.bv_len, size);
		if (batch)
			spdm_batch_add_segment(batch, bvec_phys(&run), run.bv_len);
		bvec_iter_advance_single(at->bio->bi_io_vec, &at->iterator, run.bv_len);
		size -= run.bv_len;
	}
}

void virtblk_spdm_add_data(struct spdm_batch *batch, const struct slot *slot)
{
	const struct request *request = slot->transfer->request;
	struct cursor at = slot->data;

	/* The ranges of a discard, say. */
	if (request->rq_flags & RQF_SPECIAL_PAYLOAD)
		spdm_batch_add_segment(batch, bvec_phys(&request->special_vec), slot->size);
	else
		advance(&at, slot->size, batch);
}

void virtblk_spdm_submit(struct virtblk_spdm *spdm, unsigned int index, struct request *request,
			 const struct virtblk_spdm_io *io)
{
	struct disk_queue *queue = &spdm->queues[index];
	struct transfer *transfer = &queue->transfers[request->tag];

	transfer->request = request;
	transfer->io = *io;
	transfer->writes = io->out_header->type & cpu_to_virtio32(spdm->vdev, VIRTIO_BLK_T_OUT);
	transfer->size = blk_rq_nr_phys_segments(request) ? blk_rq_payload_bytes(request) : 0;
	transfer->split = 0;
	transfer->holders = 1;
	if (request->bio)
		transfer->rest = (struct cursor){ request->bio, request->bio->bi_iter };
	*status_in(io->in_header, transfer) = VIRTIO_BLK_S_OK;

	guard(spinlock_bh)(&queue->ring_lock);
	list_add_tail(&transfer->link, &queue->waiting_transfers);
}

static void split_off_piece(struct transfer *transfer, struct slot *slot)
{
	enum req_op operation = req_op(transfer->request);

	slot->transfer = transfer;
	slot->data = transfer->rest;
	slot->offset = transfer->split;
	slot->size = transfer->size - transfer->split;
	if (operation == REQ_OP_READ || operation == REQ_OP_WRITE)
		slot->size = min(slot->size, virtblk_spdm_piece_size());
	/* All else can be done twice without harm. */
	slot->sends_left = operation == REQ_OP_ZONE_APPEND ? 1 : MAX_SENDS;
	if (slot->size > SPDM_DISK_MAX_DATA)
		slot->sends_left = 0;

	transfer->split += slot->size;
	if (transfer->split == transfer->size) {
		list_del(&transfer->link);
	} else {
		transfer->holders++;
		advance(&transfer->rest, slot->size, NULL);
	}
}

bool virtblk_spdm_can_claim(const struct disk_queue *queue)
{
	return !list_empty(&queue->parked_slots) ||
	       (!list_empty(&queue->waiting_transfers) && !list_empty(&queue->free_slots));
}

struct slot *virtblk_spdm_claim(struct disk_queue *queue)
{
	struct slot *slot = list_first_entry_or_null(&queue->parked_slots, struct slot, link);

	if (!virtblk_spdm_can_claim(queue))
		return NULL;
	if (!slot) {
		slot = list_first_entry(&queue->free_slots, struct slot, link);
		split_off_piece(list_first_entry(&queue->waiting_transfers, struct transfer, link),
				slot);
	}
	list_del(&slot->link);
	*status_in(slot->in_header, slot->transfer) = VIRTIO_BLK_S_IOERR;
	slot->is_posted = true;
	slot->posted_at = jiffies;
	queue->posted++;
	return slot;
}

void virtblk_spdm_release(struct disk_queue *queue, struct slot *slot, struct list_head *ended)
{
	struct transfer *transfer = slot->transfer;

	/* The first piece to fail gives the request its status. */
	if (*status_in(transfer->io.in_header, transfer) == VIRTIO_BLK_S_OK)
		memcpy(transfer->io.in_header, slot->in_header, transfer->io.in_header_size);
	if (!--transfer->holders)
		list_add_tail(&transfer->link, ended);

	slot->is_posted = false;
	/* At the head, as its memory is the likeliest to be in a cache. */
	list_add(&slot->link, &queue->free_slots);
	if (!--queue->posted && queue->paused)
		wake_up(&queue->spdm->drained);
}

void virtblk_spdm_end_transfers(struct list_head *ended)
{
	struct transfer *transfer, *next;

	list_for_each_entry_safe(transfer, next, ended, link)
		blk_mq_complete_request(transfer->request);
}

void virtblk_spdm_park_posted(struct disk_queue *queue)
{
	for (struct slot *slot = queue->slots; queue->posted; slot++) {
		if (slot->is_posted) {
			slot->is_posted = false;
			list_add_tail(&slot->link, &queue->parked_slots);
			queue->posted--;
		}
	}
}

/* Time spent waiting or parked is not the device's fault, and a recovery always ends. */
enum blk_eh_timer_return virtblk_spdm_timeout(struct virtblk_spdm *spdm, unsigned int index,
					      struct request *request)
{
	struct disk_queue *queue = &spdm->queues[index];

	guard(spinlock_bh)(&queue->ring_lock);
	for (unsigned int i = 0; i < ARRAY_SIZE(queue->slots); i++) {
		const struct slot *slot = &queue->slots[i];

		if (slot->is_posted && time_after(jiffies, slot->posted_at + request->timeout / 2))
			spdm_fail(&spdm->requester, "a request timed out");
	}
	return BLK_EH_RESET_TIMER;
}
