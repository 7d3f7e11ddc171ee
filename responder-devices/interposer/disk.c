/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The interposer on a virtqueue. It makes its changes in guest memory. */
#include "qemu/osdep.h"
#include "hw/virtio/virtio-blk.h"
#include "qapi/error.h"
#include "qemu/iov.h"

/* Upstream frees a completed request, so a held response keeps this. */
typedef struct Completion {
    VirtQueue *vq;
    VirtQueueElement elem;
} Completion;

static Interposer *interposer_of(VirtIOBlock *s)
{
    return &s->spdm.device.interposer;
}

static Completion *save_completion(VirtIOBlockReq *req)
{
    Completion *completion = g_new(Completion, 1);
    VirtQueueElement *elem = &completion->elem;

    completion->vq = req->vq;
    *elem = req->elem;
    elem->in_sg = g_memdup2(elem->in_sg, elem->in_num * sizeof(struct iovec));
    elem->out_sg = g_memdup2(elem->out_sg,
                             elem->out_num * sizeof(struct iovec));
    elem->in_addr = elem->out_addr = NULL;
    return completion;
}

static void free_completion(Completion *completion)
{
    g_free(completion->elem.in_sg);
    g_free(completion->elem.out_sg);
    g_free(completion);
}

static void complete(VirtIOBlock *s, VirtQueue *vq, VirtQueueElement *elem,
                     const BusMessage *response)
{
    iov_from_buf(elem->in_sg, elem->in_num, 0, response->data, response->size);
    virtqueue_push(vq, elem, response->claimed);
    virtio_notify(VIRTIO_DEVICE(s), vq);
}

static void deliver_request(VirtIOBlockReq *req, const BusMessage *message)
{
    size_t remaining = message->size;

    /* A shorter request is one whose descriptors claim less. */
    for (unsigned i = 0; i < req->elem.out_num; i++) {
        struct iovec *part = &req->elem.out_sg[i];

        part->iov_len = MIN(part->iov_len, remaining);
        remaining -= part->iov_len;
    }
    iov_from_buf(req->elem.out_sg, req->elem.out_num, 0, message->data,
                 message->size);
    virtio_blk_serve_held(req);
}

static void deliver(void *device, BusMessage *message)
{
    if (message->direction == BUS_TO_DEVICE) {
        deliver_request(message->carrier, message);
    } else {
        Completion *completion = message->carrier;

        complete(device, completion->vq, &completion->elem, message);
        free_completion(completion);
    }
}

static void answer(void *device, BusMessage *message)
{
    g_autofree VirtIOBlockReq *req = message->carrier;

    complete(device, req->vq, &req->elem, message);
}

static void drop(void *device, BusMessage *message)
{
    if (message->direction == BUS_TO_DEVICE) {
        g_autofree VirtIOBlockReq *req = message->carrier;

        virtqueue_detach_element(req->vq, &req->elem, 0);
    } else {
        Completion *completion = message->carrier;

        virtqueue_detach_element(completion->vq, &completion->elem, 0);
        free_completion(completion);
    }
}

static const InterposerOps disk_ops = { deliver, answer, drop };

bool virtio_blk_interposer_realize(VirtIOBlock *s, Error **errp)
{
    if (interposer_of(s)->enabled &&
        (s->conf.iothread || s->conf.iothread_vq_mapping_list)) {
        error_setg(errp, "interposer=on does not work with an I/O thread");
        return false;
    }
    interposer_attach(interposer_of(s), &disk_ops, s);
    return true;
}

static uint8_t *flatten(const struct iovec *parts, unsigned count, size_t *size)
{
    uint8_t *bytes;

    *size = iov_size(parts, count);
    bytes = g_malloc(*size + 1);
    iov_to_buf(parts, count, 0, bytes, *size);
    return bytes;
}

static bool interpose(VirtIOBlockReq *req, BusDirection direction,
                      size_t written)
{
    Interposer *ip = interposer_of(req->dev);
    const VirtQueueElement *elem = &req->elem;
    bool is_request = direction == BUS_TO_DEVICE;
    size_t out_size, in_size;
    g_autofree uint8_t *out = flatten(elem->out_sg, elem->out_num, &out_size);
    g_autofree uint8_t *in = flatten(elem->in_sg, elem->in_num, &in_size);
    unsigned count = is_request ? elem->out_num : elem->in_num;
    g_autofree BusBuffer *buffers = g_new(BusBuffer, count);
    BusMessage message = {
        .direction = direction,
        .is_control = out_size >= sizeof(uint32_t) &&
                      ldl_le_p(out) == SPDM_DISK_CONTROL,
        .data = is_request ? out : in,
        .size = is_request ? out_size : MIN(written, in_size),
        .room = is_request ? out_size : in_size,
        .answer_room = is_request ? in_size : 0,
        .buffers = buffers,
        .buffer_count = count,
    };

    /* The device can read all of a buffer that it is only meant to write. */
    interposer_watch(ip, direction, in, in_size);
    for (unsigned i = 0; i < count; i++) {
        buffers[i].address = (is_request ? elem->out_addr : elem->in_addr)[i];
        buffers[i].length =
            (is_request ? elem->out_sg : elem->in_sg)[i].iov_len;
    }
    if (!interposer_wants(ip, &message)) {
        return false;
    }
    message.carrier = is_request ? (void *)req : save_completion(req);
    interposer_hold(ip, &message);
    return true;
}

bool virtio_blk_interpose_request(VirtIOBlockReq *req)
{
    return interpose(req, BUS_TO_DEVICE, 0);
}

bool virtio_blk_interpose_response(VirtIOBlockReq *req, size_t length)
{
    return interpose(req, BUS_TO_DRIVER, length);
}
