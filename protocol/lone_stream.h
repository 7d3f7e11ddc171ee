/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A stream that is given its key, and belongs to no handshake. */
#ifndef SPDM_LONE_STREAM_H
#define SPDM_LONE_STREAM_H

#include "record.h"

struct spdm_key {
	uint32_t cipher;
	uint32_t session_id;
	uint8_t key[SPDM_MAX_KEY_SIZE];
	uint8_t salt[SPDM_IV_SIZE];
};

/* It counts from zero. Returns NULL if the cipher is unknown, or memory is short. */
struct spdm_stream *spdm_lone_stream_new(enum spdm_data_path path, const struct spdm_key *key);

/* Wipes its key. NULL is fine. */
void spdm_lone_stream_free(struct spdm_stream *stream);

#endif
