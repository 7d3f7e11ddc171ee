/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A disk's queues. virtio_blk_slots.c splits requests into pieces of one record,
 * virtio_blk_queue.c moves those records, and virtio_blk_spdm.c runs the queues.
 */
#ifndef SPDM_VIRTIO_BLK_QUEUE_H
#define SPDM_VIRTIO_BLK_QUEUE_H

#include <linux/interrupt.h>

#include "requester.h"
#include "virtio_blk_spdm.h"

/* The device has as many again, and the two with their staging stay within 32 MiB. */
#define DISK_MAX_SLOTS		240U
#define DISK_MAX_IN_HEADER	16

/* A place in a request's data. */
struct cursor {
	struct bio *bio;
	struct bvec_iter iterator;
};

/* A request, from its submission until its last piece is answered. */
struct transfer {
	struct list_head link;
	struct request *request;
	struct virtblk_spdm_io io;
	bool writes;
	u32 size;
	/* How much of it has been given slots, and where the rest begins. */
	u32 split;
	struct cursor rest;
	/* Its pieces in slots, and one more while it waits for further slots. */
	unsigned int holders;
};

/* One piece's bus memory: its envelope and record, then room for the response. */
struct slot {
	struct list_head link;
	struct spdm_disk_envelope *bus;
	u8 *response;
	size_t response_capacity;
	bool is_posted;

	struct transfer *transfer;
	struct cursor data;
	u32 offset;
	u32 size;
	u8 in_header[DISK_MAX_IN_HEADER];
	u64 id;
	unsigned int sends_left;
	unsigned long posted_at;
};

struct disk_queue {
	struct virtblk_spdm *spdm;
	struct spdm_channel *channel;
	/* Held from sealing until the records are in the ring, to keep their order. */
	spinlock_t seal_lock;
	u64 next_id;
	/* Set under both locks. */
	bool paused;

	/* Guards what follows. @vq is NULL during a reset, and RCU keeps the old one alive. */
	spinlock_t ring_lock;
	struct virtqueue *vq;
	struct list_head waiting_transfers;
	struct list_head free_slots;
	/* Those that were in flight at a fault. */
	struct list_head parked_slots;
	unsigned int posted;

	/* The only opener. The FPU, and so AES-NI, can be out of a hard IRQ's reach. */
	struct tasklet_struct completer;
	struct transfer transfers[VIRTBLK_SPDM_QUEUE_DEPTH];	/* by tag */
	struct slot slots[VIRTBLK_SPDM_QUEUE_DEPTH];
};

struct virtblk_spdm {
	struct spdm_requester requester;
	struct virtio_device *vdev;
	struct slot control;
	struct completion control_done;
	unsigned int control_length;
	wait_queue_head_t drained;
	unsigned int queue_count;
	struct virtqueue_info queue_info[SPDM_MAX_SESSIONS];
	struct disk_queue queues[SPDM_MAX_SESSIONS];
};

static inline u32 virtblk_spdm_piece_size(void)
{
	if (spdm_record_kib)
		return spdm_record_kib * 1024;
	return spdm_disk_path == SPDM_PATH_PORTABLE ? SPDM_DISK_PORTABLE_MAX_DATA :
						      SPDM_DISK_MAX_DATA;
}

/* Slots. Call these with the ring's lock held. */

/* Returns the next piece to send, now counted as posted, or NULL. */
struct slot *virtblk_spdm_claim(struct disk_queue *queue);
bool virtblk_spdm_can_claim(const struct disk_queue *queue);

/* Frees a slot whose in_header has its answer. If that ends a transfer, it joins @ended. */
void virtblk_spdm_release(struct disk_queue *queue, struct slot *slot, struct list_head *ended);

void virtblk_spdm_park_posted(struct disk_queue *queue);

/* These two need no lock. */
void virtblk_spdm_add_data(struct spdm_batch *batch, const struct slot *slot);
void virtblk_spdm_end_transfers(struct list_head *ended);

/* Records */

/* Hands over a slot with a sealed or public message behind its envelope. Needs the ring's lock. */
bool virtblk_spdm_post(struct disk_queue *queue, struct slot *slot, u32 kind, size_t size,
		       size_t response_capacity);
void virtblk_spdm_kick(struct disk_queue *queue);
void virtblk_spdm_complete_responses(struct tasklet_struct *tasklet);

#endif
