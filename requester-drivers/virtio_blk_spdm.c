// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/virtio_config.h>

#include "virtio_blk_queue.h"

#define for_each_queue(queue, spdm) \
	for (struct disk_queue *queue = (spdm)->queues; \
	     queue < (spdm)->queues + (spdm)->queue_count; queue++)

static struct virtblk_spdm *spdm_of(struct spdm_requester *requester)
{
	return container_of(requester, struct virtblk_spdm, requester);
}

void virtblk_spdm_set_limits(struct queue_limits *limits)
{
	/* The block layer splits larger requests, so each fits in one record. */
	limits->max_hw_sectors = (spdm_disk_path == SPDM_PATH_PORTABLE ?
				  SPDM_DISK_PORTABLE_MAX_DATA : SPDM_DISK_MAX_DATA) >> SECTOR_SHIFT;
	/* The bus could hide the device's cache, and with it our flushes. */
	limits->features |= BLK_FEAT_WRITE_CACHE;
}

static ssize_t exchange(struct spdm_requester *requester, const void *request, size_t size,
			void *response)
{
	struct virtblk_spdm *spdm = spdm_of(requester);

	reinit_completion(&spdm->control_done);
	if (!virtblk_spdm_post(&spdm->queues[0], &spdm->control, SPDM_DISK_CONTROL, request, size,
			       SPDM_MAX_CONTROL))
		return -EIO;
	virtblk_spdm_kick(spdm, 0);
	if (!wait_for_completion_timeout(&spdm->control_done,
					 msecs_to_jiffies(SPDM_CONTROL_TIMEOUT_MS)))
		return -ETIMEDOUT;
	/* A device without SPDM fills the whole buffer, and ends it with its status. */
	size = spdm->control_length;
	if (size >= SPDM_MAX_CONTROL)
		return -EPROTO;
	memcpy(response, spdm->control.response, size);
	return size;
}

static void set_paused(struct virtblk_spdm *spdm, bool paused)
{
	for_each_queue(queue, spdm) {
		guard(spinlock_bh)(&queue->seal_lock);
		queue->paused = paused;
	}
}

static void pause_requests(struct spdm_requester *requester)
{
	struct virtblk_spdm *spdm = spdm_of(requester);

	set_paused(spdm, true);
	for_each_queue(queue, spdm)
		wait_event(spdm->drained, !atomic_read(&queue->posted) || spdm_has_failed(requester));
}

static void cut_pause_short(struct spdm_requester *requester)
{
	wake_up(&spdm_of(requester)->drained);
}

static void resume_requests(struct spdm_requester *requester)
{
	struct virtblk_spdm *spdm = spdm_of(requester);

	set_paused(spdm, false);
	for_each_queue(queue, spdm) {
		virtblk_spdm_send_parked(queue);
		virtblk_spdm_kick(spdm, queue - spdm->queues);
	}
}

static void set_ring(struct disk_queue *queue, struct virtqueue *vq)
{
	guard(spinlock_bh)(&queue->ring_lock);
	queue->vq = vq;
}

static void park_posted(struct disk_queue *queue)
{
	guard(spinlock_bh)(&queue->seal_lock);
	for (unsigned int tag = 0; tag < ARRAY_SIZE(queue->slots); tag++) {
		if (queue->slots[tag].state == SLOT_POSTED)
			queue->slots[tag].state = SLOT_PARKED;
	}
	atomic_set(&queue->posted, 0);
}

/*
 * The rings are bus memory, so none of their state is kept. With SPDM on,
 * upstream's driver never uses its own pointers to them after the probe.
 */
static const char *reset_device(struct spdm_requester *requester)
{
	struct virtblk_spdm *spdm = spdm_of(requester);
	struct virtio_device *vdev = spdm->vdev;
	struct virtqueue *rings[SPDM_MAX_SESSIONS];
	struct irq_affinity affinity = { 0 };

	for_each_queue(queue, spdm) {
		set_ring(queue, NULL);
		park_posted(queue);
	}
	synchronize_rcu_expedited();
	virtio_reset_device(vdev);
	vdev->config->del_vqs(vdev);

	virtio_add_status(vdev, VIRTIO_CONFIG_S_ACKNOWLEDGE | VIRTIO_CONFIG_S_DRIVER);
	if (vdev->config->finalize_features(vdev))
		return "the device refused its features";
	virtio_add_status(vdev, VIRTIO_CONFIG_S_FEATURES_OK);
	if (virtio_find_vqs(vdev, spdm->queue_count, rings, spdm->queue_info, &affinity))
		return "the device refused its queues";
	for_each_queue(queue, spdm)
		set_ring(queue, rings[queue - spdm->queues]);
	virtio_add_status(vdev, VIRTIO_CONFIG_S_DRIVER_OK);
	return NULL;
}

static const struct spdm_requester_ops disk_ops = {
	.exchange = exchange,
	.pause = pause_requests,
	.resume = resume_requests,
	.reset = reset_device,
	.abort = cut_pause_short,
};

/* Zeroed, because the device may read all of it. */
static bool allocate_slot(struct slot *slot)
{
	slot->bus = kzalloc(SPDM_DISK_SLOT_SIZE, GFP_KERNEL);
	return slot->bus;
}

static void free_spdm(struct virtblk_spdm *spdm)
{
	for_each_queue(queue, spdm) {
		tasklet_kill(&queue->completer);
		for (unsigned int tag = 0; tag < VIRTBLK_SPDM_QUEUE_DEPTH; tag++)
			kfree(queue->slots[tag].bus);
	}
	kfree(spdm->control.bus);
	spdm_requester_destroy(&spdm->requester);
	kfree_sensitive(spdm);
}

int virtblk_spdm_attach(struct virtblk_spdm **result, struct virtio_device *vdev,
			struct gendisk *disk)
{
	struct virtblk_spdm *spdm = kzalloc(sizeof(*spdm), GFP_KERNEL);
	struct virtqueue *vq;
	bool allocated;
	int error;

	if (!spdm)
		return -ENOMEM;
	spdm->vdev = vdev;
	init_waitqueue_head(&spdm->drained);
	init_completion(&spdm->control_done);
	allocated = allocate_slot(&spdm->control);

	virtio_device_for_each_vq(vdev, vq) {
		struct disk_queue *queue = &spdm->queues[vq->index];

		queue->spdm = spdm;
		queue->channel = &spdm->requester.channels[vq->index];
		queue->vq = vq;
		spdm->queue_info[vq->index] = (struct virtqueue_info){ vq->name, vq->callback };
		spin_lock_init(&queue->seal_lock);
		spin_lock_init(&queue->ring_lock);
		tasklet_setup(&queue->completer, virtblk_spdm_complete_responses);
		for (unsigned int tag = 0; tag < disk->queue->tag_set->queue_depth; tag++)
			allocated = allocated && allocate_slot(&queue->slots[tag]);
		spdm->queue_count++;
	}
	if (!allocated) {
		free_spdm(spdm);
		return -ENOMEM;
	}
	spdm_requester_init(&spdm->requester, &vdev->dev, &disk_ops, spdm_disk_path);
	/* Pairs with the address dependency in the interrupt handler. */
	smp_store_release(result, spdm);
	error = spdm_requester_connect(&spdm->requester, spdm->queue_count);
	if (!error)
		spdm_start_maintenance(&spdm->requester);
	return error;
}

void virtblk_spdm_detach(struct virtblk_spdm *spdm)
{
	if (!spdm)
		return;
	spdm_requester_stop_maintenance(&spdm->requester);
	spdm_requester_disconnect(&spdm->requester);
	virtio_reset_device(spdm->vdev);
	free_spdm(spdm);
}
