/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A disk's queues: virtio_blk_queue.c moves their records, and virtio_blk_spdm.c runs them. */
#ifndef SPDM_VIRTIO_BLK_QUEUE_H
#define SPDM_VIRTIO_BLK_QUEUE_H

#include <linux/interrupt.h>

#include "requester.h"
#include "virtio_blk_spdm.h"

enum slot_state {
	SLOT_FREE,
	SLOT_PARKED,	/* waits for a pause or a recovery to end */
	SLOT_POSTED,
};

/* One request's bus memory: its envelope and record, then room for the response. */
struct slot {
	struct spdm_disk_envelope *bus;
	u8 *response;
	size_t response_capacity;
	enum slot_state state;
	struct request *request;
	struct virtblk_spdm_io io;
	size_t read_size;
	u64 id;
	unsigned int sends_left;
	unsigned long posted_at;
};

struct disk_queue {
	struct virtblk_spdm *spdm;
	struct spdm_channel *channel;
	/* Held from sealing until the record is in the ring, to keep their order. */
	spinlock_t seal_lock;
	bool paused;
	u64 next_id;
	/* Guards @vq, which is NULL during a reset. RCU keeps the old one alive. */
	spinlock_t ring_lock;
	struct virtqueue *vq;
	atomic_t posted;
	/* The only opener. The FPU, and so AES-NI, is out of reach of a hard IRQ. */
	struct tasklet_struct completer;
	struct slot slots[VIRTBLK_SPDM_QUEUE_DEPTH];	/* by tag */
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

/* Copies a sealed or public message to the bus, and hands the slot over. */
bool virtblk_spdm_post(struct disk_queue *queue, struct slot *slot, u32 kind, const void *message,
		       size_t size, size_t response_capacity);

/* Sends each parked request, or fails it if there is no hope. */
void virtblk_spdm_send_parked(struct disk_queue *queue);

void virtblk_spdm_complete_responses(struct tasklet_struct *tasklet);

#endif
