// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "control.h"
#include "credentials.h"
#include "parameters.h"
#include "sysfs.h"

/*
 * The crypto API allocates a bounce block wherever an AES block straddles two
 * pages. Starting a record here aligns its ciphertext, so that none does.
 */
#define RECORD_OFFSET	(16 - sizeof(struct spdm_record_header))
#define STAGING_SIZE	SZ_64K

static_assert(RECORD_OFFSET + SPDM_MAX_RECORD <= STAGING_SIZE);

static struct workqueue_struct *maintenance_queue;

void spdm_fail(struct spdm_requester *requester, const char *cause)
{
	if (cmpxchg(&requester->failure, NULL, cause))
		return;
	dev_err(requester->dev, "spdm: session failed: %s\n", cause);
	if (requester->ops->abort)
		requester->ops->abort(requester);
	queue_work(maintenance_queue, &requester->maintenance);
}

static bool key_is_worn(const struct spdm_stream *stream)
{
	return *stream->sequence >= spdm_rekey_records();
}

static bool note_record(struct spdm_channel *channel, const struct spdm_stream *stream,
			const char *cause)
{
	if (cause)
		spdm_fail(channel->requester, cause);
	else if (key_is_worn(stream))
		queue_work(maintenance_queue, &channel->requester->maintenance);
	return !cause;
}

bool spdm_seal(struct spdm_channel *channel, size_t payload_size, size_t *record_size)
{
	struct spdm_stream *tx = &channel->session->tx;

	return !spdm_has_failed(channel->requester) &&
	       note_record(channel, tx,
			   spdm_stream_seal(tx, channel->tx_record, payload_size, record_size));
}

bool spdm_open(struct spdm_channel *channel, size_t record_size, size_t *payload_size)
{
	struct spdm_stream *rx = &channel->session->rx;

	return !spdm_has_failed(channel->requester) &&
	       note_record(channel, rx,
			   spdm_stream_open(rx, channel->rx_record, record_size, payload_size));
}

static void schedule_pulse(struct spdm_requester *requester)
{
	unsigned int seconds = requester->connection.heartbeat_seconds;

	if (seconds && !spdm_has_failed(requester))
		queue_delayed_work(maintenance_queue, &requester->pulse, seconds * HZ / 2);
}

static int worn_session(const struct spdm_requester *requester)
{
	for (int i = 0; i < requester->connection.endpoint.config.session_count; i++) {
		const struct spdm_session *session = &requester->connection.endpoint.sessions[i];

		if (key_is_worn(&session->tx) || key_is_worn(&session->rx))
			return i;
	}
	return -ENOENT;
}

/*
 * Twice a period, finds the sessions that have sent nothing since the last time.
 * So none is silent for longer than a period, and a busy one is never paused.
 */
static void pulse(struct work_struct *work)
{
	struct spdm_requester *requester = container_of(work, typeof(*requester), pulse.work);
	const struct spdm_endpoint *endpoint = &requester->connection.endpoint;

	for (unsigned int i = 0; i < endpoint->config.session_count; i++) {
		u64 sealed = READ_ONCE(endpoint->sessions[i].tx.records);

		if (sealed == requester->sealed_at_pulse[i]) {
			set_bit(i, &requester->heartbeats_due);
			queue_work(maintenance_queue, &requester->maintenance);
		}
		requester->sealed_at_pulse[i] = sealed;
	}
	schedule_pulse(requester);
}

static void send_heartbeats(struct spdm_requester *requester)
{
	for (unsigned int i = 0; i < SPDM_MAX_SESSIONS && !spdm_has_failed(requester); i++) {
		const char *cause = test_and_clear_bit(i, &requester->heartbeats_due) ?
				    spdm_keep_alive(requester, i) : NULL;

		if (cause)
			spdm_fail(requester, cause);
	}
}

/* Updates worn keys, sends heartbeats, and wipes the keys of a failed session. */
static void maintain(struct work_struct *work)
{
	struct spdm_requester *requester = container_of(work, typeof(*requester), maintenance);
	unsigned int memory_flags;
	int worn;

	/* Records that drained during the last update queue this work again. */
	if (!spdm_has_failed(requester) && worn_session(requester) < 0 &&
	    !READ_ONCE(requester->heartbeats_due))
		return;

	/* Reclaim must not wait for the disk that is about to be paused. */
	memory_flags = memalloc_noio_save();
	requester->ops->pause(requester);
	while (!spdm_has_failed(requester) && (worn = worn_session(requester)) >= 0) {
		const char *cause = spdm_renew_keys(requester, worn);

		if (cause)
			spdm_fail(requester, cause);
	}
	send_heartbeats(requester);
	if (spdm_has_failed(requester))
		spdm_endpoint_reset(&requester->connection.endpoint);
	requester->ops->resume(requester);
	memalloc_noio_restore(memory_flags);
}

static u8 *allocate_record(void)
{
	u8 *staging = kmalloc(STAGING_SIZE, GFP_KERNEL);

	return staging ? staging + RECORD_OFFSET : NULL;
}

static void free_record(u8 *record)
{
	if (record)
		kfree_sensitive(record - RECORD_OFFSET);
}

static const char *prepare(struct spdm_requester *requester, unsigned int channels)
{
	const struct spdm_blob *credentials = spdm_load_credentials(requester->dev);
	struct spdm_endpoint *endpoint = &requester->connection.endpoint;
	struct spdm_endpoint_config config = {
		.is_requester = true,
		.transport = &spdm_mctp,
		.path = requester->path,
		.session_count = channels,
	};

	if (!spdm_guest_policy())
		return "an spdm. parameter of the kernel is misspelt";
	config.policy = *spdm_guest_policy();
	if (!credentials)
		return "no chain.der, key.der and root.der in /lib/firmware/spdm";
	for (unsigned int i = 0; i < channels; i++) {
		struct spdm_channel *channel = &requester->channels[i];

		channel->requester = requester;
		channel->session = &endpoint->sessions[i];
		channel->tx_record = allocate_record();
		channel->rx_record = allocate_record();
		if (!channel->tx_record || !channel->rx_record)
			return "out of memory";
	}
	requester->connection.reference = credentials[SPDM_REFERENCE];
	return spdm_endpoint_init(endpoint, &config) ?: spdm_endpoint_load(endpoint, credentials);
}

void spdm_requester_init(struct spdm_requester *requester, struct device *dev,
			 const struct spdm_requester_ops *ops, enum spdm_data_path path)
{
	requester->dev = dev;
	requester->ops = ops;
	requester->path = path;
	INIT_WORK(&requester->maintenance, maintain);
	disable_work(&requester->maintenance);
	INIT_DELAYED_WORK(&requester->pulse, pulse);
}

int spdm_refuse_device(struct spdm_requester *requester, const char *cause)
{
	dev_err(requester->dev, "spdm: handshake failed: %s\n", cause);
	WRITE_ONCE(requester->failure, cause);
	return -EACCES;
}

int spdm_requester_connect(struct spdm_requester *requester, unsigned int channels)
{
	const char *cause = prepare(requester, channels) ?: spdm_handshake(requester);
	const struct spdm_endpoint *endpoint = &requester->connection.endpoint;

	if (cause)
		return spdm_refuse_device(requester, cause);
	enable_work(&requester->maintenance);
	schedule_pulse(requester);
	dev_info(requester->dev, "spdm: authenticated %s; %u session(s) on the %s path (%s)\n",
		 spdm_uses_psk(requester) ? "the holder of the pre-shared key" :
					    endpoint->identity.peer_subject, channels,
		 spdm_data_path_name(requester->path),
		 spdm_stream_cipher(&endpoint->sessions[0].tx));
	return spdm_sysfs_add(requester);
}

void spdm_requester_stop_maintenance(struct spdm_requester *requester)
{
	disable_delayed_work_sync(&requester->pulse);
	disable_work_sync(&requester->maintenance);
}

void spdm_requester_disconnect(struct spdm_requester *requester)
{
	if (!spdm_has_failed(requester))
		spdm_end_sessions(requester);
}

void spdm_requester_destroy(struct spdm_requester *requester)
{
	spdm_requester_stop_maintenance(requester);
	spdm_sysfs_remove(requester);
	spdm_endpoint_destroy(&requester->connection.endpoint);
	for (unsigned int i = 0; i < SPDM_MAX_SESSIONS; i++) {
		free_record(requester->channels[i].tx_record);
		free_record(requester->channels[i].rx_record);
	}
}

static int __init spdm_init(void)
{
	/* Writeback may be waiting for a key update. */
	maintenance_queue = alloc_workqueue("spdm", WQ_MEM_RECLAIM | WQ_HIGHPRI, 0);
	return maintenance_queue ? 0 : -ENOMEM;
}
subsys_initcall(spdm_init);
