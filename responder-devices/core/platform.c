/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The shared code's needs, met by the C library and libgcrypt. */

#include <gcrypt.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>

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

static gcry_cipher_hd_t cipher_of(struct spdm_aead *aead)
{
    return (gcry_cipher_hd_t)aead;
}

struct spdm_aead *spdm_aead_create(void)
{
    gcry_cipher_hd_t cipher;

    if (!gcry_check_version(NULL) ||
        gcry_cipher_open(&cipher, GCRY_CIPHER_AES256,
                         GCRY_CIPHER_MODE_GCM, 0)) {
        return NULL;
    }
    return (struct spdm_aead *)cipher;
}

void spdm_aead_destroy(struct spdm_aead *aead)
{
    gcry_cipher_close(cipher_of(aead));
}

const char *spdm_aead_name(const struct spdm_aead *aead)
{
    return "libgcrypt";
}

bool spdm_aead_set_key(struct spdm_aead *aead, const uint8_t *key)
{
    return !gcry_cipher_setkey(cipher_of(aead), key, SPDM_KEY_SIZE);
}

static bool begin(gcry_cipher_hd_t cipher, const uint8_t *nonce,
                  const uint8_t *associated, size_t size)
{
    return !gcry_cipher_setiv(cipher, nonce, SPDM_IV_SIZE) &&
           !gcry_cipher_authenticate(cipher, associated, size);
}

bool spdm_aead_seal(struct spdm_aead *aead, uint8_t *nonce, uint8_t *buffer,
                    size_t associated_size, size_t text_size)
{
    gcry_cipher_hd_t cipher = cipher_of(aead);
    uint8_t *text = buffer + associated_size;

    return begin(cipher, nonce, buffer, associated_size) &&
           !gcry_cipher_encrypt(cipher, text, text_size, NULL, 0) &&
           !gcry_cipher_gettag(cipher, text + text_size, SPDM_TAG_SIZE);
}

bool spdm_aead_open(struct spdm_aead *aead, uint8_t *nonce, uint8_t *buffer,
                    size_t associated_size, size_t text_size)
{
    gcry_cipher_hd_t cipher = cipher_of(aead);
    uint8_t *text = buffer + associated_size;

    return begin(cipher, nonce, buffer, associated_size) &&
           !gcry_cipher_decrypt(cipher, text, text_size, NULL, 0) &&
           !gcry_cipher_checktag(cipher, text + text_size, SPDM_TAG_SIZE);
}
