// SPDX-License-Identifier: GPL-2.0-or-later
/* The shared code's needs, met by the C library and libgcrypt. */
#include <gcrypt.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "hal/library/requester/timelib.h"
#include "meter.h"
#include "protocol/platform.h"

void *spdm_calloc(size_t count, size_t size)
{
	return calloc(count, size);
}

void spdm_free(void *memory)
{
	free(memory);
}

bool spdm_random(void *buffer, size_t size)
{
	return getrandom(buffer, size, 0) == (ssize_t)size;
}

long spdm_time(long *unused)
{
	return time(NULL);
}

uint64_t spdm_ticks(void)
{
	return spdm_wall_ns();
}

uint64_t spdm_ticks_to_ns(uint64_t ticks)
{
	return ticks;
}

void libspdm_sleep(uint64_t microseconds)
{
	usleep(microseconds);
}

static gcry_cipher_hd_t handle_of(struct spdm_aead *aead)
{
	return (gcry_cipher_hd_t)aead;
}

struct spdm_aead *spdm_aead_create(enum spdm_cipher cipher)
{
	static const struct {
		int algorithm, mode;
	} kinds[] = {
		[SPDM_AES_128_GCM] = { GCRY_CIPHER_AES128, GCRY_CIPHER_MODE_GCM },
		[SPDM_AES_256_GCM] = { GCRY_CIPHER_AES256, GCRY_CIPHER_MODE_GCM },
		[SPDM_CHACHA20_POLY1305] = { GCRY_CIPHER_CHACHA20, GCRY_CIPHER_MODE_POLY1305 },
	};
	gcry_cipher_hd_t handle;

	if (!gcry_check_version(NULL) ||
	    gcry_cipher_open(&handle, kinds[cipher].algorithm, kinds[cipher].mode, 0))
		return NULL;
	return (struct spdm_aead *)handle;
}

void spdm_aead_destroy(struct spdm_aead *aead)
{
	gcry_cipher_close(handle_of(aead));
}

const char *spdm_aead_name(const struct spdm_aead *aead)
{
	return "libgcrypt";
}

bool spdm_aead_set_key(struct spdm_aead *aead, const uint8_t *key, size_t size)
{
	return !gcry_cipher_setkey(handle_of(aead), key, size);
}

static bool begin(gcry_cipher_hd_t handle, const uint8_t *nonce, const uint8_t *associated,
		  size_t size)
{
	return !gcry_cipher_setiv(handle, nonce, SPDM_IV_SIZE) &&
	       !gcry_cipher_authenticate(handle, associated, size);
}

bool spdm_aead_seal(struct spdm_aead *aead, uint8_t *nonce, uint8_t *buffer,
		    size_t associated_size, size_t text_size)
{
	gcry_cipher_hd_t handle = handle_of(aead);
	uint8_t *text = buffer + associated_size;

	return begin(handle, nonce, buffer, associated_size) &&
	       !gcry_cipher_encrypt(handle, text, text_size, NULL, 0) &&
	       !gcry_cipher_gettag(handle, text + text_size, SPDM_TAG_SIZE);
}

bool spdm_aead_open(struct spdm_aead *aead, uint8_t *nonce, uint8_t *buffer,
		    size_t associated_size, size_t text_size)
{
	gcry_cipher_hd_t handle = handle_of(aead);
	uint8_t *text = buffer + associated_size;

	return begin(handle, nonce, buffer, associated_size) &&
	       !gcry_cipher_decrypt(handle, text, text_size, NULL, 0) &&
	       !gcry_cipher_checktag(handle, text + text_size, SPDM_TAG_SIZE);
}
