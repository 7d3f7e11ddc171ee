// SPDX-License-Identifier: GPL-2.0-or-later
#include "disk.h"

/* The sizes of virtio-blk's own header and status. */
#define OUT_HEADER_SIZE	16
#define STATUS_SIZE	1

const struct spdm_disk_request *spdm_disk_parse_request(const uint8_t *payload, size_t size,
							size_t record_size)
{
	const struct spdm_disk_request *request = (const void *)payload;

	if (size < sizeof(*request) + OUT_HEADER_SIZE || request->response_length < STATUS_SIZE ||
	    record_size + SPDM_RECORD_SIZE(sizeof(struct spdm_disk_response) +
					   request->response_length) > SPDM_DISK_SLOT_SIZE)
		return NULL;
	return request;
}
