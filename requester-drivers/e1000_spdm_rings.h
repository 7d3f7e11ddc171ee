/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A NIC's two rings: e1000_spdm_tx.c and e1000_spdm_rx.c work them, and e1000_spdm.c runs them. */
#ifndef SPDM_E1000_RINGS_H
#define SPDM_E1000_RINGS_H

#include "e1000.h"
#include "protocol/nic.h"
#include "requester.h"

struct e1000_spdm {
	struct spdm_requester requester;
	struct spdm_channel *channel;
	struct e1000_adapter *adapter;
	struct net_device *netdev;
	void __iomem *registers;
	struct spdm_nic_area *area;
	dma_addr_t area_address;

	/* The transmit queue's lock guards these. */
	struct netdev_queue *tx_queue;
	struct spdm_ring tx;
	size_t tx_gathered;
	bool paused;

	/* Makes the poller or the key update the only opener. */
	spinlock_t rx_lock;
	struct spdm_ring rx;
	bool rx_paused;
	/* Frames that were opened outside the poller, or copied. */
	struct sk_buff_head received;

	/* What upstream's interrupt moderation has been told of. */
	unsigned long moderated_packets;
	unsigned long moderated_bytes;
};

static inline u32 e1000_spdm_tx_pending(struct e1000_spdm *spdm)
{
	return spdm_ring_pending(&spdm->tx, READ_ONCE(spdm->area->tx_consumed));
}

void e1000_spdm_init_tx(struct e1000_spdm *spdm);
/* Call it with the transmit queue's lock held. */
void e1000_spdm_flush_tx(struct e1000_spdm *spdm);
void e1000_spdm_wake_tx(struct e1000_spdm *spdm);

void e1000_spdm_init_rx(struct e1000_spdm *spdm);
/* Opens all that is in the ring, for a later poll. Call it with @rx_lock held. */
void e1000_spdm_drain_rx(struct e1000_spdm *spdm);
/* Hands frames to the stack, and returns how many, up to @budget. */
int e1000_spdm_receive(struct e1000_spdm *spdm, int budget);

#endif
