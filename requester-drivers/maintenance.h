/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What keeps sessions going in the background: key updates, heartbeats and recovery. */
#ifndef SPDM_MAINTENANCE_H
#define SPDM_MAINTENANCE_H

#include "parameters.h"
#include "requester.h"

void spdm_maintenance_init(struct spdm_requester *requester);
void spdm_ask_for_maintenance(struct spdm_requester *requester);

static inline bool spdm_key_is_worn(const struct spdm_stream *stream)
{
	return *stream->sequence >= spdm_rekey_records();
}

#endif
