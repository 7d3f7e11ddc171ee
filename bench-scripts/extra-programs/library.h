/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What crypto-speed needs of a library. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KEY_SIZE	32
#define NONCE_SIZE	12
#define BLOCK_SIZE	16
#define TAG_SIZE	16
/* That of a TLS 1.2 record, which `openssl speed -aead` has too. */
#define ASSOCIATED_SIZE	13
#define DIGEST_SIZE	32
#define LARGEST_RESULT	1024

/* Returns whether it succeeded. */
typedef bool operation(void);

const char *library_version(void);

/*
 * Each prepares the keys, and returns the operation, or NULL if the library has none such.
 * An operation is valid until the next call.
 */
operation *prepare_bulk(const char *algorithm, uint8_t *data, size_t size);
operation *prepare_public_key(const char *action, const uint8_t *der, size_t size);
