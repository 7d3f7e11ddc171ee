// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/scatterlist.h>
#include <linux/virtio_config.h>

#include "protocol/disk.h"
#include "virtio_blk_queue.h"

/* Responses opened in one go, before other softirqs get their turn. */
#define COMPLETION_BUDGET	8

/* A request that has been in flight during this many faults ends with an error. */
#define MAX_SENDS		3

bool virtblk_spdm_post(struct disk_queue *queue, struct slot *slot, u32 kind, const void *message,
		       size_t size, size_t response_capacity)
{
	struct scatterlist out, in, *parts[] = { &out, &in };

	*slot->bus = (struct spdm_disk_envelope){ .kind = kind };
	slot->response = memcpy(slot->bus + 1, message, size) + size;
	slot->response_capacity = response_capacity;
	sg_init_one(&out, slot->bus, sizeof(*slot->bus) + size);
	sg_init_one(&in, slot->response, response_capacity);

	guard(spinlock_bh)(&queue->ring_lock);
	return queue->vq && !virtqueue_add_sgs(queue->vq, parts, 1, 1, slot, GFP_ATOMIC);
}

void virtblk_spdm_kick(struct virtblk_spdm *spdm, unsigned int index)
{
	struct disk_queue *queue = &spdm->queues[index];
	struct virtqueue *vq;

	guard(rcu)();
	scoped_guard(spinlock_bh, &queue->ring_lock)
		vq = queue->vq && virtqueue_kick_prepare(queue->vq) ? queue->vq : NULL;
	if (vq)
		virtqueue_notify(vq);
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

static size_t data_size_of(struct request *request)
{
	return blk_rq_nr_phys_segments(request) ? blk_rq_payload_bytes(request) : 0;
}

/* If this fails, so has the session, and its recovery parks the slot. */
static void send_request(struct disk_queue *queue, struct slot *slot)
{
	const struct virtio_blk_outhdr *plain = slot->io.out_header;
	bool writes = plain->type & cpu_to_virtio32(queue->spdm->vdev, VIRTIO_BLK_T_OUT);
	struct spdm_disk_request *header = spdm_tx_payload(queue->channel);
	struct virtio_blk_outhdr *out_header = (void *)(header + 1);
	size_t length = sizeof(*header) + sizeof(*out_header);
	size_t data_size = data_size_of(slot->request);
	size_t response_length, record_size;

	slot->state = SLOT_POSTED;
	slot->posted_at = jiffies;
	slot->sends_left--;
	atomic_inc(&queue->posted);

	slot->read_size = writes ? 0 : data_size;
	response_length = slot->read_size + slot->io.in_header_size;
	slot->id = queue->next_id++;
	header->id = slot->id;
	header->response_length = response_length;
	*out_header = *plain;
	if (writes && data_size) {
		copy_from_request((char *)(out_header + 1), slot->request);
		length += data_size;
	}
	if (spdm_seal(queue->channel, length, &record_size) &&
	    !virtblk_spdm_post(queue, slot, SPDM_DISK_DATA, queue->channel->tx_record, record_size,
			       SPDM_RECORD_SIZE(sizeof(struct spdm_disk_response) +
						response_length)))
		spdm_fail(&queue->spdm->requester, "the virtqueue refused a record");
}

/* Takes a slot on from @state, if that is its state. */
static void advance(struct disk_queue *queue, struct slot *slot, enum slot_state state)
{
	const struct spdm_requester *requester = &queue->spdm->requester;

	scoped_guard(spinlock_bh, &queue->seal_lock) {
		if (slot->state != state)
			return;
		if (slot->sends_left && !READ_ONCE(requester->has_given_up)) {
			if (queue->paused || spdm_has_failed(requester))
				slot->state = SLOT_PARKED;
			else
				send_request(queue, slot);
			return;
		}
		slot->state = SLOT_FREE;
	}
	/* The device has only ever seen the slot, so the request's pages are free to go. */
	slot->io.in_header[slot->io.in_header_size - 1] = VIRTIO_BLK_S_IOERR;
	blk_mq_complete_request(slot->request);
}

void virtblk_spdm_submit(struct virtblk_spdm *spdm, unsigned int index, struct request *request,
			 const struct virtblk_spdm_io *io)
{
	struct disk_queue *queue = &spdm->queues[index];
	struct slot *slot = &queue->slots[request->tag];

	slot->request = request;
	slot->io = *io;
	/* All else can be done twice without harm. */
	slot->sends_left = req_op(request) == REQ_OP_ZONE_APPEND ? 1 : MAX_SENDS;
	if (data_size_of(request) > SPDM_DISK_MAX_DATA)
		slot->sends_left = 0;
	advance(queue, slot, SLOT_FREE);
}

void virtblk_spdm_send_parked(struct disk_queue *queue)
{
	for (unsigned int tag = 0; tag < ARRAY_SIZE(queue->slots); tag++)
		advance(queue, &queue->slots[tag], SLOT_PARKED);
}

/* Nothing reaches the request's pages before the whole record has verified. */
static bool accept_response(struct disk_queue *queue, struct slot *slot, unsigned int size)
{
	struct spdm_requester *requester = &queue->spdm->requester;
	const u8 *data;
	size_t length;

	if (!size || size > slot->response_capacity) {
		spdm_fail(requester, size ? "a record has the wrong length" :
					    "the device ended the session");
		return false;
	}
	memcpy(queue->channel->rx_record, slot->response, size);
	if (!spdm_open(queue->channel, size, &length))
		return false;
	data = spdm_disk_parse_response(spdm_rx_payload(queue->channel), length, slot->id,
					slot->read_size + slot->io.in_header_size);
	if (!data) {
		spdm_fail(requester, "a response belongs to another request");
		return false;
	}
	if (slot->read_size)
		copy_to_request(slot->request, data);
	memcpy(slot->io.in_header, data + slot->read_size, slot->io.in_header_size);
	return true;
}

/* Interrupts stay off for as long as there are responses to take. */
static struct slot *next_response(struct disk_queue *queue, unsigned int *size)
{
	struct slot *slot;

	guard(spinlock)(&queue->ring_lock);
	if (!queue->vq)
		return NULL;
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

void virtblk_spdm_complete_responses(struct tasklet_struct *tasklet)
{
	struct disk_queue *queue = from_tasklet(queue, tasklet, completer);
	struct virtblk_spdm *spdm = queue->spdm;
	unsigned int size;

	for (int done = 0; done < COMPLETION_BUDGET; done++) {
		struct slot *slot = next_response(queue, &size);

		if (!slot)
			return;
		if (slot == &spdm->control) {
			spdm->control_length = size;
			complete(&spdm->control_done);
		} else if (!spdm_has_failed(&spdm->requester) &&
			   accept_response(queue, slot, size)) {
			slot->state = SLOT_FREE;
			if (atomic_dec_and_test(&queue->posted) && wq_has_sleeper(&spdm->drained))
				wake_up(&spdm->drained);
			blk_mq_complete_request(slot->request);
		}
	}
	tasklet_schedule(tasklet);
}

void virtblk_spdm_interrupt(struct virtblk_spdm *spdm, unsigned int index)
{
	tasklet_schedule(&spdm->queues[index].completer);
}

/* Time spent parked is not the device's fault, and a recovery always ends. */
enum blk_eh_timer_return virtblk_spdm_timeout(struct virtblk_spdm *spdm, unsigned int index,
					      struct request *request)
{
	struct disk_queue *queue = &spdm->queues[index];
	const struct slot *slot = &queue->slots[request->tag];

	guard(spinlock_bh)(&queue->seal_lock);
	if (slot->state == SLOT_POSTED &&
	    time_after(jiffies, slot->posted_at + request->timeout / 2))
		spdm_fail(&spdm->requester, "a request timed out");
	return BLK_EH_RESET_TIMER;
}
