/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The requests inside a disk's records. */
#ifndef SPDM_DISK_H
#define SPDM_DISK_H

#include "wire.h"

/*
 * Returns the request that begins a payload, or NULL if it is malformed. If it
 * is not, its response's record fits in a slot behind @record_size bytes.
 */
const struct spdm_disk_request *spdm_disk_parse_request(const uint8_t *payload, size_t size,
							size_t record_size);

#endif
