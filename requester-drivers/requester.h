/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The requester that every driver shares.
 *
 * A device has a channel for each of its queues, and each channel has its own
 * session. A driver lets one caller at a time seal on a channel and one open,
 * and puts records on the bus in the order in which they were sealed.
 */
#ifndef SPDM_REQUESTER_H
#define SPDM_REQUESTER_H

#include <linux/device.h>
#include <linux/workqueue.h>

#include "protocol/requester/steps.h"

#define SPDM_CONTROL_TIMEOUT_MS	10000

struct spdm_requester;

struct spdm_requester_ops {
	/*
	 * Sends an SPDM request, and copies its response into @response, which
	 * holds SPDM_MAX_CONTROL bytes. Returns its size or a negative errno.
	 */
	ssize_t (*exchange)(struct spdm_requester *requester, const void *request,
			    size_t size, void *response);

	/*
	 * Between these no record is in flight, sealed or opened, which leaves
	 * the sequence counters to libspdm.
	 */
	void (*pause)(struct spdm_requester *requester);
	void (*resume)(struct spdm_requester *requester);

	/* Optional. The session has failed: end what is in flight. Must not sleep. */
	void (*abort)(struct spdm_requester *requester);
};

struct spdm_channel {
	struct spdm_requester *requester;
	struct spdm_session *session;
	/* Private memory, SPDM_MAX_RECORD each. No device is ever handed it. */
	u8 *tx_record;
	u8 *rx_record;
};

struct spdm_requester {
	struct device *dev;
	const struct spdm_requester_ops *ops;
	enum spdm_data_path path;
	struct spdm_connection connection;
	struct spdm_channel channels[SPDM_MAX_SESSIONS];
	struct work_struct maintenance;
	struct delayed_work pulse;
	/* For each session: what it had sealed at the last pulse, and whether that was all. */
	u64 sealed_at_pulse[SPDM_MAX_SESSIONS];
	unsigned long heartbeats_due;

	/* NULL while all is well. The first cause stays. */
	const char *failure;
	char failure_text[200];

	u64 handshakes;
	u64 key_updates;
	u64 heartbeats;
	struct spdm_sysfs *sysfs;
};

/* @requester starts zeroed. */
void spdm_requester_init(struct spdm_requester *requester, struct device *dev,
			 const struct spdm_requester_ops *ops, enum spdm_data_path path);

/* Authenticates the device and opens @channels sessions. */
int spdm_requester_connect(struct spdm_requester *requester, unsigned int channels);

/* Logs why there will be no session, and returns the error for the probe. */
int spdm_refuse_device(struct spdm_requester *requester, const char *cause);

/* After this returns, pause and resume are not called again. */
void spdm_requester_stop_maintenance(struct spdm_requester *requester);

/* Tells the device that the sessions are over. No data may be in flight. */
void spdm_requester_disconnect(struct spdm_requester *requester);
void spdm_requester_destroy(struct spdm_requester *requester);

/* Ends all I/O for good. Any context may call it; @cause is a constant. */
void spdm_fail(struct spdm_requester *requester, const char *cause);

static inline bool spdm_has_failed(const struct spdm_requester *requester)
{
	return READ_ONCE(requester->failure);
}

static inline void *spdm_tx_payload(const struct spdm_channel *channel)
{
	return channel->tx_record + SPDM_PAYLOAD_OFFSET;
}

static inline void *spdm_rx_payload(const struct spdm_channel *channel)
{
	return channel->rx_record + SPDM_PAYLOAD_OFFSET;
}

/* These work in place on the channel's records, and fail the session on error. */
bool spdm_seal(struct spdm_channel *channel, size_t payload_size, size_t *record_size);
bool spdm_open(struct spdm_channel *channel, size_t record_size, size_t *payload_size);

#endif
