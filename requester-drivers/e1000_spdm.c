// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/iopoll.h>

#include "e1000.h"
#include "protocol/nic.h"
#include "requester.h"

#define POLL_INTERVAL_US	50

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
	struct sk_buff_head received;

	/* What upstream's interrupt moderation has been told of. */
	unsigned long moderated_packets;
	unsigned long moderated_bytes;
};

static struct e1000_spdm *spdm_of(struct spdm_requester *requester)
{
	return container_of(requester, struct e1000_spdm, requester);
}

static void write_tx_ring(struct spdm_ring *ring, u32 offset, void *buffer, u32 length)
{
	struct e1000_spdm *spdm = container_of(ring, struct e1000_spdm, tx);

	SPDM_COPYING(spdm->channel->tx.stream->copy_ticks,
		     memcpy(spdm->area->tx_ring + offset, buffer, length));
}

static void read_rx_ring(struct spdm_ring *ring, u32 offset, void *buffer, u32 length)
{
	struct e1000_spdm *spdm = container_of(ring, struct e1000_spdm, rx);

	SPDM_COPYING(spdm->channel->rx.stream->copy_ticks,
		     memcpy(buffer, spdm->area->rx_ring + offset, length));
}

static u32 tx_pending(struct e1000_spdm *spdm)
{
	return spdm_ring_pending(&spdm->tx, READ_ONCE(spdm->area->tx_consumed));
}

/* One call of xmit may flush twice: what had gathered, then its own frame. */
static_assert(SPDM_NIC_TX_HIGH_WATER + 2 * SPDM_MAX_RECORD <= SPDM_NIC_TX_RING_SIZE);

/* Without a session frames are dropped, as a recovery can outlast the stack's watchdog. */
static bool tx_must_wait(struct e1000_spdm *spdm)
{
	return (spdm->paused || tx_pending(spdm) > SPDM_NIC_TX_HIGH_WATER) &&
	       !spdm_has_failed(&spdm->requester);
}

static void flush_tx(struct e1000_spdm *spdm)
{
	size_t size;

	if (spdm->tx_gathered && spdm_seal(spdm->channel, spdm->tx_gathered, &size)) {
		spdm_ring_put(&spdm->tx, spdm->channel->tx.record, size);
		writel(spdm->tx.position, spdm->registers + SPDM_NIC_REG_TX_PRODUCED);
	}
	spdm->tx_gathered = 0;
}

/* The device fills in each segment's lengths and checksums, so they start blank. */
static void describe_segments(struct spdm_frame_header *frame, const struct sk_buff *skb)
{
	u8 *bytes = (u8 *)(frame + 1);
	struct iphdr *ip = (void *)(bytes + skb_network_offset(skb));
	struct tcphdr *tcp = (void *)(bytes + skb_transport_offset(skb));

	frame->offloads |= SPDM_FRAME_SEGMENT;
	frame->mss = skb_shinfo(skb)->gso_size;
	frame->ip_start = skb_network_offset(skb);
	frame->headers_length = skb_tcp_all_headers(skb);
	ip->tot_len = 0;
	ip->check = 0;
	tcp->check = ~csum_tcpudp_magic(ip->saddr, ip->daddr, 0, IPPROTO_TCP, 0);
}

static bool gather(struct e1000_spdm *spdm, struct sk_buff *skb)
{
	struct spdm_frame_header *frame;

	if (spdm->paused || spdm_has_failed(&spdm->requester) || skb->len > SPDM_MAX_FRAME ||
	    (skb_is_gso(skb) && skb_tcp_all_headers(skb) > U8_MAX))
		return false;
	/* The e1000's offsets have eight bits. */
	if (skb->ip_summed == CHECKSUM_PARTIAL &&
	    skb_checksum_start_offset(skb) + skb->csum_offset > U8_MAX && skb_checksum_help(skb))
		return false;
	if (spdm->tx_gathered + sizeof(*frame) + skb->len > spdm_nic_payload_limit(spdm_record_kib))
		flush_tx(spdm);

	frame = spdm_payload(&spdm->channel->tx) + spdm->tx_gathered;
	*frame = (struct spdm_frame_header){ .length = skb->len };
	SPDM_COPYING(spdm->channel->tx.stream->copy_ticks,
		     skb_copy_bits(skb, 0, frame + 1, skb->len));
	if (skb->ip_summed == CHECKSUM_PARTIAL) {
		frame->offloads = SPDM_FRAME_CHECKSUM;
		frame->checksum_start = skb_checksum_start_offset(skb);
		frame->checksum_field = frame->checksum_start + skb->csum_offset;
		if (skb_is_gso(skb))
			describe_segments(frame, skb);
	}
	spdm->tx_gathered += sizeof(*frame) + skb->len;
	return true;
}

static void send_frame(struct e1000_spdm *spdm, struct sk_buff *skb)
{
	struct net_device_stats *stats = &spdm->netdev->stats;

	/* The device would take a tag's type from a register, which the bus can change. */
	if (skb_vlan_tag_present(skb))
		skb = __vlan_hwaccel_push_inside(skb);
	if (!skb || eth_skb_pad(skb)) {
		stats->tx_dropped++;
	} else if (gather(spdm, skb)) {
		stats->tx_packets += skb_shinfo(skb)->gso_segs ?: 1;
		stats->tx_bytes += skb->len;
		skb_tx_timestamp(skb);
		dev_consume_skb_any(skb);
	} else {
		stats->tx_dropped++;
		dev_kfree_skb_any(skb);
	}
}

netdev_tx_t e1000_spdm_xmit(struct e1000_spdm *spdm, struct sk_buff *skb)
{
	if (tx_must_wait(spdm)) {
		netif_tx_stop_queue(spdm->tx_queue);
		return NETDEV_TX_BUSY;
	}
	send_frame(spdm, skb);
	if (!netdev_xmit_more() || spdm->requester.path == SPDM_PATH_PORTABLE ||
	    tx_must_wait(spdm))
		flush_tx(spdm);
	if (tx_must_wait(spdm))
		netif_tx_stop_queue(spdm->tx_queue);
	return NETDEV_TX_OK;
}

static void wake_tx(struct e1000_spdm *spdm)
{
	__netif_tx_lock_bh(spdm->tx_queue);
	if (!tx_must_wait(spdm) && !test_bit(__E1000_DOWN, &spdm->adapter->flags))
		netif_tx_wake_queue(spdm->tx_queue);
	__netif_tx_unlock_bh(spdm->tx_queue);
}

/* A frame for which there is no memory is lost, but its record has been counted. */
static void queue_frame(struct e1000_spdm *spdm, const struct spdm_frame_header *frame)
{
	struct sk_buff *skb = napi_alloc_skb(&spdm->adapter->napi, frame->length);

	if (!skb) {
		spdm->netdev->stats.rx_dropped++;
		return;
	}
	SPDM_COPYING(spdm->channel->rx.stream->copy_ticks,
		     skb_put_data(skb, frame + 1, frame->length));
	skb_queue_tail(&spdm->received, skb);
}

/* Returns false if there was no record to open, or if it was bad. */
static bool open_next_record(struct e1000_spdm *spdm)
{
	const u8 *payload = spdm_payload(&spdm->channel->rx);
	u32 produced = READ_ONCE(spdm->area->rx_produced);
	size_t size, remaining;
	const char *cause;

	if (produced == spdm->rx.position || spdm_has_failed(&spdm->requester))
		return false;
	/* The device writes a record before the position that covers it. */
	dma_rmb();
	cause = spdm_ring_take(&spdm->rx, produced, spdm->channel->rx.record, &size);
	if (!cause && !spdm_open(spdm->channel, size, &remaining))
		return false;
	while (!cause && remaining) {
		const struct spdm_frame_header *frame = spdm_next_frame(&payload, &remaining);

		if (frame)
			queue_frame(spdm, frame);
		else
			cause = "a frame is malformed";
	}
	if (cause)
		spdm_fail(&spdm->requester, cause);
	return !cause;
}

static struct sk_buff *next_frame(struct e1000_spdm *spdm)
{
	if (skb_queue_empty_lockless(&spdm->received)) {
		guard(spinlock)(&spdm->rx_lock);
		while (!spdm->rx_paused && open_next_record(spdm) &&
		       skb_queue_empty(&spdm->received))
			;
	}
	return skb_dequeue(&spdm->received);
}

static void note_transmitted(struct e1000_spdm *spdm)
{
	unsigned long packets = READ_ONCE(spdm->netdev->stats.tx_packets);
	unsigned long bytes = READ_ONCE(spdm->netdev->stats.tx_bytes);

	spdm->adapter->total_tx_packets += packets - spdm->moderated_packets;
	spdm->adapter->total_tx_bytes += bytes - spdm->moderated_bytes;
	spdm->moderated_packets = packets;
	spdm->moderated_bytes = bytes;
}

int e1000_spdm_poll(struct e1000_spdm *spdm, int budget)
{
	struct e1000_adapter *adapter = spdm->adapter;
	u32 position = READ_ONCE(spdm->rx.position);
	struct sk_buff *skb;
	int done = 0;

	if (READ_ONCE(spdm->area->session_ended))
		spdm_fail(&spdm->requester, "the device ended the session");
	if (netif_tx_queue_stopped(spdm->tx_queue))
		wake_tx(spdm);
	note_transmitted(spdm);

	for (; done < budget && (skb = next_frame(spdm)); done++) {
		spdm->netdev->stats.rx_packets++;
		spdm->netdev->stats.rx_bytes += skb->len;
		adapter->total_rx_packets++;
		adapter->total_rx_bytes += skb->len;
		skb->protocol = eth_type_trans(skb, spdm->netdev);
		napi_gro_receive(&adapter->napi, skb);
	}

	guard(spinlock)(&spdm->rx_lock);
	if (position != spdm->rx.position)
		writel(spdm->rx.position, spdm->registers + SPDM_NIC_REG_RX_CONSUMED);
	return done;
}

static ssize_t exchange(struct spdm_requester *requester, const void *request, size_t size,
			void *response)
{
	struct e1000_spdm *spdm = spdm_of(requester);
	u32 length;

	memcpy(spdm->area->mailbox, request, size);
	writel(size, spdm->registers + SPDM_NIC_REG_CONTROL);
	if (readl_poll_timeout(spdm->registers + SPDM_NIC_REG_CONTROL, length, length,
			       POLL_INTERVAL_US, SPDM_CONTROL_TIMEOUT_MS * USEC_PER_MSEC))
		return -ETIMEDOUT;
	if (length > SPDM_MAX_CONTROL)
		return -EPROTO;
	memcpy(response, spdm->area->mailbox, length);
	return length;
}

static void pause_traffic(struct spdm_requester *requester)
{
	struct e1000_spdm *spdm = spdm_of(requester);
	u32 pending;

	__netif_tx_lock_bh(spdm->tx_queue);
	flush_tx(spdm);
	spdm->paused = true;
	netif_tx_stop_queue(spdm->tx_queue);
	__netif_tx_unlock_bh(spdm->tx_queue);
	if (read_poll_timeout(tx_pending, pending, !pending || spdm_has_failed(requester),
			      POLL_INTERVAL_US, SPDM_CONTROL_TIMEOUT_MS * USEC_PER_MSEC, false,
			      spdm))
		spdm_fail(requester, "the device stopped taking records");

	/* Reading it back makes sure that the last record has landed. */
	writel(false, spdm->registers + SPDM_NIC_REG_RX_ENABLE);
	readl(spdm->registers + SPDM_NIC_REG_RX_ENABLE);

	guard(spinlock_bh)(&spdm->rx_lock);
	spdm->rx_paused = true;
	while (open_next_record(spdm))
		;
	writel(spdm->rx.position, spdm->registers + SPDM_NIC_REG_RX_CONSUMED);
}

static void resume_traffic(struct spdm_requester *requester)
{
	struct e1000_spdm *spdm = spdm_of(requester);

	scoped_guard(spinlock_bh, &spdm->rx_lock) {
		spdm->rx_paused = false;
		writel(!spdm_has_failed(requester), spdm->registers + SPDM_NIC_REG_RX_ENABLE);
		/* For the frames that the pause opened. */
		napi_schedule(&spdm->adapter->napi);
	}
	__netif_tx_lock_bh(spdm->tx_queue);
	spdm->paused = false;
	__netif_tx_unlock_bh(spdm->tx_queue);
	wake_tx(spdm);
}

static void restart_device(struct e1000_spdm *spdm)
{
	/* Reading makes sure that the device has stopped writing to the area. */
	writel(true, spdm->registers + SPDM_NIC_REG_RESET);
	readl(spdm->registers + SPDM_NIC_REG_MAGIC);
	memset(spdm->area, 0, offsetof(struct spdm_nic_area, mailbox));
	writel(lower_32_bits(spdm->area_address), spdm->registers + SPDM_NIC_REG_AREA_LOW);
	writel(upper_32_bits(spdm->area_address), spdm->registers + SPDM_NIC_REG_AREA_HIGH);
}

static const char *reset_rings(struct spdm_requester *requester)
{
	struct e1000_spdm *spdm = spdm_of(requester);

	__netif_tx_lock_bh(spdm->tx_queue);
	spdm->tx.position = 0;
	__netif_tx_unlock_bh(spdm->tx_queue);
	scoped_guard(spinlock_bh, &spdm->rx_lock)
		spdm->rx.position = 0;
	restart_device(spdm);
	wake_tx(spdm);
	return NULL;
}

static const struct spdm_requester_ops nic_ops = {
	.exchange = exchange,
	.pause = pause_traffic,
	.resume = resume_traffic,
	.reset = reset_rings,
};

static int map_device(struct e1000_spdm *spdm, struct pci_dev *pdev)
{
	if (pci_resource_len(pdev, SPDM_NIC_BAR) == SPDM_NIC_BAR_SIZE)
		spdm->registers = pci_iomap(pdev, SPDM_NIC_BAR, 0);
	if (!spdm->registers || readl(spdm->registers + SPDM_NIC_REG_MAGIC) != SPDM_NIC_MAGIC)
		return spdm_refuse_device(&spdm->requester,
					  "the device has no SPDM registers (is its SPDM switch on?)");

	spdm->area = dma_alloc_coherent(&pdev->dev, sizeof(*spdm->area), &spdm->area_address,
					GFP_KERNEL);
	if (!spdm->area)
		return -ENOMEM;
	restart_device(spdm);
	return 0;
}

static void free_spdm(struct e1000_spdm *spdm)
{
	struct pci_dev *pdev = spdm->adapter->pdev;

	if (spdm->area) {
		writel(true, spdm->registers + SPDM_NIC_REG_RESET);
		readl(spdm->registers + SPDM_NIC_REG_MAGIC);
		dma_free_coherent(&pdev->dev, sizeof(*spdm->area), spdm->area, spdm->area_address);
	}
	if (spdm->registers)
		pci_iounmap(pdev, spdm->registers);
	skb_queue_purge(&spdm->received);
	spdm_requester_destroy(&spdm->requester);
	kfree_sensitive(spdm);
}

int e1000_spdm_attach(struct e1000_adapter *adapter)
{
	struct e1000_spdm *spdm;
	int error;

	if (spdm_nic_path == SPDM_PATH_OFF)
		return 0;
	spdm = kzalloc(sizeof(*spdm), GFP_KERNEL);
	if (!spdm)
		return -ENOMEM;
	spdm->channel = &spdm->requester.channels[0];
	spdm->adapter = adapter;
	spdm->netdev = adapter->netdev;
	spdm->tx_queue = netdev_get_tx_queue(spdm->netdev, 0);
	spdm->tx = (struct spdm_ring){ .size = SPDM_NIC_TX_RING_SIZE, .copy = write_tx_ring };
	spdm->rx = (struct spdm_ring){ .size = SPDM_NIC_RX_RING_SIZE, .copy = read_rx_ring };
	spin_lock_init(&spdm->rx_lock);
	skb_queue_head_init(&spdm->received);
	spdm_requester_init(&spdm->requester, &adapter->pdev->dev, &nic_ops, spdm_nic_path);

	error = map_device(spdm, adapter->pdev) ?: spdm_requester_connect(&spdm->requester, 1);
	if (error) {
		free_spdm(spdm);
		return error;
	}
	/* The stack's limit leaves out the link's header. */
	netif_set_tso_max_size(spdm->netdev, spdm_nic_payload_limit(spdm_record_kib) -
			       sizeof(struct spdm_frame_header) - VLAN_ETH_HLEN - VLAN_HLEN);
	writel(true, spdm->registers + SPDM_NIC_REG_RX_ENABLE);
	adapter->spdm = spdm;
	spdm_start_maintenance(&spdm->requester);
	return 0;
}

void e1000_spdm_detach(struct e1000_adapter *adapter)
{
	struct e1000_spdm *spdm = adapter->spdm;

	if (!spdm)
		return;
	spdm_requester_stop_maintenance(&spdm->requester);
	pause_traffic(&spdm->requester);
	spdm_requester_disconnect(&spdm->requester);
	free_spdm(spdm);
	adapter->spdm = NULL;
}
