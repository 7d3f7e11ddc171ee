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
	/* An append or a report cannot be split, so each must fit in one record. */
	if (limits->features & BLK_FEAT_ZONED)
		limits->max_hw_sectors = virtblk_spdm_piece_size() >> SECTOR_SHIFT;
	/* The bus could hide the device's cache, and with it our flushes. */
	limits->features |= BLK_FEAT_WRITE_CACHE;
}

static ssize_t exchange(struct spdm_requester *requester, const void *request, size_t size,
			void *response)
{
	struct virtblk_spdm *spdm = spdm_of(requester);

	reinit_completion(&spdm->control_done);
	memcpy(spdm->control.bus + 1, request, size);
	scoped_guard(spinlock_bh, &spdm->queues[0].ring_lock) {
		if (!virtblk_spdm_post(&spdm->queues[0], &spdm->control, SPDM_DISK_CONTROL, size,
				       SPDM_MAX_CONTROL))
			return -EIO;
	}
	virtblk_spdm_kick(&spdm->queues[0]);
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
		guard(spinlock)(&queue->ring_lock);
		queue->paused = paused;
	}
}

static void pause_requests(struct spdm_requester *requester)
{
	struct virtblk_spdm *spdm = spdm_of(requester);

	set_paused(spdm, true);
	for_each_queue(queue, spdm)
		wait_event(spdm->drained, !READ_ONCE(queue->posted) || spdm_has_failed(requester));
}

static void cut_pause_short(struct spdm_requester *requester)
{
	wake_up(&spdm_of(requester)->drained);
}

static void resume_requests(struct spdm_requester *requester)
{
	struct virtblk_spdm *spdm = spdm_of(requester);

	set_paused(spdm, false);
	for_each_queue(queue, spdm)
		virtblk_spdm_commit(spdm, queue - spdm->queues);
}

static void set_ring(struct disk_queue *queue, struct virtqueue *vq)
{
	guard(spinlock_bh)(&queue->ring_lock);
	queue->vq = vq;
	virtblk_spdm_park_posted(queue);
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

	for_each_queue(queue, spdm)
		set_ring(queue, NULL);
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

static bool allocate_slots(struct disk_queue *queue, unsigned int count)
{
	for (struct slot *slot = queue->slots; slot < queue->slots + count; slot++) {
		if (!allocate_slot(slot))
			return false;
		list_add_tail(&slot->link, &queue->free_slots);
	}
	return true;
}

static void free_spdm(struct virtblk_spdm *spdm)
{
	for_each_queue(queue, spdm) {
		tasklet_kill(&queue->completer);
		for (unsigned int i = 0; i < ARRAY_SIZE(queue->slots); i++)
			kfree(queue->slots[i].bus);
	}
	kfree(spdm->control.bus);
	spdm_requester_destroy(&spdm->requester);
	kfree_sensitive(spdm);
}

int virtblk_spdm_attach(struct virtblk_spdm **result, struct virtio_device *vdev,
			struct gendisk *disk)
{
	struct virtblk_spdm *spdm = kzalloc(sizeof(*spdm), GFP_KERNEL);
	const struct blk_mq_tag_set *tags = disk->queue->tag_set;
	unsigned int slots = min(tags->queue_depth, DISK_MAX_SLOTS / tags->nr_hw_queues);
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
		INIT_LIST_HEAD(&queue->waiting_transfers);
		INIT_LIST_HEAD(&queue->free_slots);
		INIT_LIST_HEAD(&queue->parked_slots);
		tasklet_setup(&queue->completer, virtblk_spdm_complete_responses);
		allocated = allocated && allocate_slots(queue, slots);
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
