/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * SPDM for virtio_blk. Upstream's driver prepares a request as it always does;
 * it then crosses in pieces, each a record that is answered by another.
 */
#ifndef SPDM_VIRTIO_BLK_H
#define SPDM_VIRTIO_BLK_H

#include <linux/blk-mq.h>
#include <linux/virtio.h>
#include <linux/virtio_blk.h>

#include "parameters.h"

#define VIRTBLK_SPDM_QUEUE_DEPTH	64U

struct virtblk_spdm;

/* The headers of a plain request. They stay valid until it completes. */
struct virtblk_spdm_io {
	const struct virtio_blk_outhdr *out_header;
	u8 *in_header;		/* its last byte is the status */
	size_t in_header_size;
};

void virtblk_spdm_set_limits(struct queue_limits *limits);

/*
 * Runs the handshake. @spdm is set before the first interrupt, and needs
 * virtblk_spdm_detach() even if this fails.
 */
int virtblk_spdm_attach(struct virtblk_spdm **spdm, struct virtio_device *vdev,
			struct gendisk *disk);

/* Removal calls this after del_gendisk(). NULL is fine. */
void virtblk_spdm_detach(struct virtblk_spdm *spdm);

/*
 * A request goes out at the next commit. It always completes: with an I/O
 * error, if the driver gives up on it.
 */
void virtblk_spdm_submit(struct virtblk_spdm *spdm, unsigned int queue, struct request *request,
			 const struct virtblk_spdm_io *io);
void virtblk_spdm_commit(struct virtblk_spdm *spdm, unsigned int queue);
void virtblk_spdm_interrupt(struct virtblk_spdm *spdm, unsigned int queue);
enum blk_eh_timer_return virtblk_spdm_timeout(struct virtblk_spdm *spdm, unsigned int queue,
					      struct request *request);

#endif
