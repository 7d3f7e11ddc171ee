// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "library.h"

static const uint8_t key[KEY_SIZE] = { 1 }, nonce[BLOCK_SIZE] = { 2 };
static const uint8_t associated[ASSOCIATED_SIZE], digest[DIGEST_SIZE] = { 3 };
static uint8_t *message, result[LARGEST_RESULT];
static size_t message_size, result_size;
static EVP_CIPHER_CTX *cipher;
static EVP_MD *hash;
static EVP_PKEY_CTX *public_key;

const char *library_version(void)
{
	return OpenSSL_version(OPENSSL_VERSION);
}

static bool encrypt_blocks(void)
{
	int length;

	return EVP_EncryptUpdate(cipher, message, &length, message, message_size);
}

/* Nothing is protected here, so the nonce may repeat. */
static bool seal(void)
{
	int length;

	return EVP_EncryptInit_ex(cipher, NULL, NULL, NULL, nonce) &&
	       EVP_EncryptUpdate(cipher, NULL, &length, associated, sizeof(associated)) &&
	       encrypt_blocks() && EVP_EncryptFinal_ex(cipher, result, &length) &&
	       EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, TAG_SIZE, result) > 0;
}

static bool compute_digest(void)
{
	return EVP_Digest(message, message_size, result, NULL, hash, NULL);
}

operation *prepare_bulk(const char *algorithm, uint8_t *data, size_t size)
{
	const EVP_CIPHER *kind = EVP_get_cipherbyname(algorithm);

	message = data;
	message_size = size;
	if (!kind) {
		EVP_MD_free(hash);
		hash = EVP_MD_fetch(NULL, algorithm, NULL);
		return hash ? compute_digest : NULL;
	}
	EVP_CIPHER_CTX_free(cipher);
	cipher = EVP_CIPHER_CTX_new();
	if (!cipher || size % EVP_CIPHER_get_block_size(kind) ||
	    !EVP_EncryptInit_ex(cipher, kind, NULL, key, nonce))
		return NULL;
	return EVP_CIPHER_get_flags(kind) & EVP_CIPH_FLAG_AEAD_CIPHER ? seal : encrypt_blocks;
}

static bool sign(void)
{
	result_size = sizeof(result);
	return EVP_PKEY_sign(public_key, result, &result_size, digest, sizeof(digest)) > 0;
}

static bool verify(void)
{
	return EVP_PKEY_verify(public_key, result, result_size, digest, sizeof(digest)) == 1;
}

static bool derive(void)
{
	result_size = sizeof(result);
	return EVP_PKEY_derive(public_key, result, &result_size) > 0;
}

static bool begin(int (*initialise)(EVP_PKEY_CTX *))
{
	return initialise(public_key) > 0 &&
	       EVP_PKEY_CTX_set_signature_md(public_key, EVP_sha256()) > 0;
}

operation *prepare_public_key(const char *action, const uint8_t *der, size_t size)
{
	EVP_PKEY *pair = d2i_AutoPrivateKey(NULL, &der, size);

	EVP_PKEY_CTX_free(public_key);
	public_key = pair ? EVP_PKEY_CTX_new(pair, NULL) : NULL;
	/* The context holds it now. */
	EVP_PKEY_free(pair);
	if (!public_key)
		return NULL;
	if (!strcmp(action, "derive"))
		return EVP_PKEY_derive_init(public_key) > 0 &&
		       EVP_PKEY_derive_set_peer(public_key, pair) > 0 ? derive : NULL;
	if (!begin(EVP_PKEY_sign_init) || !sign())
		return NULL;
	if (!strcmp(action, "verify"))
		return begin(EVP_PKEY_verify_init) ? verify : NULL;
	return strcmp(action, "sign") ? NULL : sign;
}
