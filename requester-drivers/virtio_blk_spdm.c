// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/interrupt.h>
#include <linux/scatterlist.h>
#include <linux/virtio_config.h>

#include "requester.h"
#include "virtio_blk_spdm.h"

/* Responses opened in one go, before other softirqs get their turn. */
#define COMPLETION_BUDGET	8

/* One request's bus memory: its envelope and record, then room for the response. */
struct slot {
	struct spdm_disk_envelope *bus;
	u8 *response;
	size_t response_capacity;
	struct request *request;
	struct virtblk_spdm_io io;
	size_t read_size;
	u64 id;
};

struct queue {
	struct virtblk_spdm *spdm;
	struct spdm_channel *channel;
	struct virtqueue *vq;
	/* Held from sealing until the record is in the ring, to keep their order. */
	spinlock_t seal_lock;
	/* Guards @vq, and keeps a request from being posted once all were failed. */
	spinlock_t ring_lock;
	/* The only opener. The FPU, and so AES-NI, is out of reach of a hard IRQ. */
	struct tasklet_struct completer;
	u64 next_id;
	struct slot slots[VIRTBLK_SPDM_QUEUE_DEPTH];	/* by tag */
};

struct virtblk_spdm {
	struct spdm_requester requester;
	struct virtio_device *vdev;
	struct request_queue *requests;
	struct slot control;
	struct completion control_done;
	unsigned int control_length;
	unsigned int queue_count;
	struct queue queues[SPDM_MAX_SESSIONS];
};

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

/* Copies a sealed or public message to the bus, and hands the slot over. */
static bool post(struct queue *queue, struct slot *slot, struct request *request, u32 kind,
		 const void *message, size_t size, size_t response_capacity)
{
	struct scatterlist out, in, *parts[] = { &out, &in };

	*slot->bus = (struct spdm_disk_envelope){ .kind = kind };
	slot->response = memcpy(slot->bus + 1, message, size) + size;
	slot->response_capacity = response_capacity;
	sg_init_one(&out, slot->bus, sizeof(*slot->bus) + size);
	sg_init_one(&in, slot->response, response_capacity);

	guard(spinlock_bh)(&queue->ring_lock);
	if (spdm_has_failed(&queue->spdm->requester))
		return false;
	if (virtqueue_add_sgs(queue->vq, parts, 1, 1, slot, GFP_ATOMIC)) {
		spdm_fail(&queue->spdm->requester, "the virtqueue refused a record");
		return false;
	}
	slot->request = request;
	return true;
}

void virtblk_spdm_kick(struct virtblk_spdm *spdm, unsigned int index)
{
	struct queue *queue = &spdm->queues[index];
	bool needed;

	scoped_guard(spinlock_bh, &queue->ring_lock)
		needed = virtqueue_kick_prepare(queue->vq);
	if (needed)
		virtqueue_notify(queue->vq);
}

static void complete_with_error(struct request *request, const struct virtblk_spdm_io *io)
{
	io->in_header[io->in_header_size - 1] = VIRTIO_BLK_S_IOERR;
	blk_mq_complete_request(request);
}

/* These walk the request itself: a scatterlist would be an allocation for each record. */
static void copy_from_request(char *buffer, struct request *request)
{
	struct req_iterator iterator;
	struct bio_vec segment;

	/* The ranges of a discard, say. */
	if (request->rq_flags & RQF_SPECIAL_PAYLOAD) {
		memcpy_from_bvec(buffer, &request->special_vec);
		return;
	}
	rq_for_each_segment(segment, request, iterator) {
		memcpy_from_bvec(buffer, &segment);
		buffer += segment.bv_len;
	}
}

static void copy_to_request(struct request *request, const char *buffer)
{
	struct req_iterator iterator;
	struct bio_vec segment;

	rq_for_each_segment(segment, request, iterator) {
		memcpy_to_bvec(&segment, buffer);
		buffer += segment.bv_len;
	}
}

static bool send_request(struct queue *queue, struct request *request,
			 const struct virtblk_spdm_io *io)
{
	bool writes = io->out_header->type & cpu_to_virtio32(queue->spdm->vdev, VIRTIO_BLK_T_OUT);
	size_t data_size = blk_rq_nr_phys_segments(request) ? blk_rq_payload_bytes(request) : 0;
	struct spdm_disk_request *header = spdm_tx_payload(queue->channel);
	struct virtio_blk_outhdr *out_header = (void *)(header + 1);
	struct slot *slot = &queue->slots[request->tag];
	size_t length = sizeof(*header) + sizeof(*out_header);
	size_t response_length, record_size;

	/* After a failure the device may still own the slot. */
	if (spdm_has_failed(&queue->spdm->requester) || data_size > SPDM_DISK_MAX_DATA)
		return false;
	slot->io = *io;
	slot->read_size = writes ? 0 : data_size;
	response_length = slot->read_size + io->in_header_size;

	guard(spinlock_bh)(&queue->seal_lock);
	slot->id = queue->next_id++;
	header->id = slot->id;
	header->response_length = response_length;
	*out_header = *io->out_header;
	if (writes && data_size) {
		copy_from_request((char *)(out_header + 1), request);
		length += data_size;
	}
	return spdm_seal(queue->channel, length, &record_size) &&
	       post(queue, slot, request, SPDM_DISK_DATA, queue->channel->tx_record, record_size,
		    SPDM_RECORD_SIZE(sizeof(struct spdm_disk_response) + response_length));
}

void virtblk_spdm_submit(struct virtblk_spdm *spdm, unsigned int index, struct request *request,
			 const struct virtblk_spdm_io *io)
{
	if (!send_request(&spdm->queues[index], request, io))
		complete_with_error(request, io);
}

/* Nothing reaches the request's pages before the whole record has verified. */
static bool accept_response(struct queue *queue, struct slot *slot, unsigned int size)
{
	struct spdm_requester *requester = &queue->spdm->requester;
	const struct spdm_disk_response *header = spdm_rx_payload(queue->channel);
	const char *data = (const char *)(header + 1);
	size_t length;

	if (!size || size > slot->response_capacity) {
		spdm_fail(requester, size ? "a record has the wrong length" :
					    "the device ended the session");
		return false;
	}
	memcpy(queue->channel->rx_record, slot->response, size);
	if (!spdm_open(queue->channel, size, &length))
		return false;
	if (length != sizeof(*header) + slot->read_size + slot->io.in_header_size ||
	    header->id != slot->id) {
		spdm_fail(requester, "a response belongs to another request");
		return false;
	}
	if (slot->read_size)
		copy_to_request(slot->request, data);
	memcpy(slot->io.in_header, data + slot->read_size, slot->io.in_header_size);
	return true;
}

/* Interrupts stay off for as long as there are responses to take. */
static struct slot *next_response(struct queue *queue, unsigned int *size)
{
	struct slot *slot;

	guard(spinlock)(&queue->ring_lock);
	do {
		virtqueue_disable_cb(queue->vq);
		slot = virtqueue_get_buf(queue->vq, size);
		if (virtqueue_is_broken(queue->vq)) {
			spdm_fail(&queue->spdm->requester, "the virtqueue is corrupt");
			return NULL;
		}
	} while (!slot && !virtqueue_enable_cb(queue->vq));
	return slot;
}

static void complete_responses(struct tasklet_struct *tasklet)
{
	struct queue *queue = from_tasklet(queue, tasklet, completer);
	struct virtblk_spdm *spdm = queue->spdm;
	struct request *request;
	struct slot *slot;
	unsigned int size;

	for (int done = 0; !spdm_has_failed(&spdm->requester); done++) {
		if (done == COMPLETION_BUDGET) {
			tasklet_schedule(tasklet);
			return;
		}
		slot = next_response(queue, &size);
		if (!slot)
			return;
		if (slot == &spdm->control) {
			spdm->control_length = size;
			complete(&spdm->control_done);
		} else if (accept_response(queue, slot, size)) {
			blk_mq_complete_request(xchg(&slot->request, NULL));
		}
	}

	/* The device has only ever seen the slots, so these pages are free to go. */
	for (slot = queue->slots; slot < queue->slots + ARRAY_SIZE(queue->slots); slot++) {
		scoped_guard(spinlock, &queue->ring_lock)
			request = xchg(&slot->request, NULL);
		if (request)
			complete_with_error(request, &slot->io);
	}
}

void virtblk_spdm_interrupt(struct virtblk_spdm *spdm, unsigned int index)
{
	tasklet_schedule(&spdm->queues[index].completer);
}

enum blk_eh_timer_return virtblk_spdm_timeout(struct virtblk_spdm *spdm)
{
	spdm_fail(&spdm->requester, "a request timed out");
	return BLK_EH_RESET_TIMER;
}

static ssize_t exchange(struct spdm_requester *requester, const void *request, size_t size,
			void *response)
{
	struct virtblk_spdm *spdm = spdm_of(requester);

	reinit_completion(&spdm->control_done);
	if (!post(&spdm->queues[0], &spdm->control, NULL, SPDM_DISK_CONTROL, request, size,
		  SPDM_MAX_CONTROL))
		return -EIO;
	virtblk_spdm_kick(spdm, 0);
	if (!wait_for_completion_timeout(&spdm->control_done,
					 msecs_to_jiffies(SPDM_CONTROL_TIMEOUT_MS)))
		return -ETIMEDOUT;
	/* A device without SPDM fills the whole buffer, and ends it with its status. */
	if (spdm->control_length >= SPDM_MAX_CONTROL)
		return -EPROTO;
	memcpy(response, spdm->control.response, spdm->control_length);
	return spdm->control_length;
}

static void pause_requests(struct spdm_requester *requester)
{
	blk_mq_freeze_queue(spdm_of(requester)->requests);
}

static void resume_requests(struct spdm_requester *requester)
{
	blk_mq_unfreeze_queue(spdm_of(requester)->requests);
}

static void abort_requests(struct spdm_requester *requester)
{
	struct virtblk_spdm *spdm = spdm_of(requester);

	for (unsigned int i = 0; i < spdm->queue_count; i++)
		virtblk_spdm_interrupt(spdm, i);
}

static const struct spdm_requester_ops disk_ops = {
	.exchange = exchange,
	.pause = pause_requests,
	.resume = resume_requests,
	.abort = abort_requests,
};

/* Zeroed, because the device may read all of it. */
static bool allocate_slot(struct slot *slot)
{
	slot->bus = kzalloc(SPDM_DISK_SLOT_SIZE, GFP_KERNEL);
	return slot->bus;
}

static void free_spdm(struct virtblk_spdm *spdm)
{
	for (unsigned int i = 0; i < spdm->queue_count; i++) {
		tasklet_kill(&spdm->queues[i].completer);
		for (unsigned int tag = 0; tag < VIRTBLK_SPDM_QUEUE_DEPTH; tag++)
			kfree(spdm->queues[i].slots[tag].bus);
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

	if (!spdm)
		return -ENOMEM;
	spdm->vdev = vdev;
	spdm->requests = disk->queue;
	init_completion(&spdm->control_done);
	allocated = allocate_slot(&spdm->control);

	virtio_device_for_each_vq(vdev, vq) {
		struct queue *queue = &spdm->queues[vq->index];

		queue->spdm = spdm;
		queue->channel = &spdm->requester.channels[vq->index];
		queue->vq = vq;
		spin_lock_init(&queue->seal_lock);
		spin_lock_init(&queue->ring_lock);
		tasklet_setup(&queue->completer, complete_responses);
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
	return spdm_requester_connect(&spdm->requester, spdm->queue_count);
}

void virtblk_spdm_stop_maintenance(struct virtblk_spdm *spdm)
{
	if (spdm)
		spdm_requester_stop_maintenance(&spdm->requester);
}

void virtblk_spdm_detach(struct virtblk_spdm *spdm)
{
	if (!spdm)
		return;
	spdm_requester_disconnect(&spdm->requester);
	virtio_reset_device(spdm->vdev);
	free_spdm(spdm);
}
