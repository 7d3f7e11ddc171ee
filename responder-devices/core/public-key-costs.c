/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <mbedtls/ecdh.h>
#include <mbedtls/pk.h>

#include "library/spdm_crypt_lib.h"

#include "public-key-costs.h"

static bool sign(const struct spdm_policy *policy, mbedtls_pk_context *key)
{
    static const uint8_t digest[SPDM_MAX_HASH_SIZE] = { 1 };
    size_t digest_size = libspdm_get_hash_size(spdm_chosen(policy, HASH));
    mbedtls_md_type_t hash = digest_size == 32 ? MBEDTLS_MD_SHA256 :
                             digest_size == 48 ? MBEDTLS_MD_SHA384 :
                                                 MBEDTLS_MD_SHA512;
    bool is_rsa = mbedtls_pk_can_do(key, MBEDTLS_PK_RSA);
    uint8_t signature[MBEDTLS_PK_SIGNATURE_MAX_SIZE];
    size_t size;

    return !mbedtls_pk_sign_ext(is_rsa ? MBEDTLS_PK_RSASSA_PSS
                                       : MBEDTLS_PK_ECDSA,
                                key, hash, digest, digest_size, signature,
                                sizeof(signature), &size, spdm_mbedtls_random,
                                NULL);
}

bool spdm_time_signature(const struct spdm_policy *policy,
                         const struct spdm_blob *key, struct spdm_cost *cost)
{
    mbedtls_pk_context parsed;
    bool done;

    mbedtls_pk_init(&parsed);
    /* A key's first signature also fills its caches, as the device's did. */
    done = !mbedtls_pk_parse_key(&parsed, key->data, key->size, NULL, 0,
                                 spdm_mbedtls_random, NULL) &&
           sign(policy, &parsed);
    spdm_meter_start(cost);
    done = done && sign(policy, &parsed);
    spdm_meter_stop(cost);
    mbedtls_pk_free(&parsed);
    return done;
}

bool spdm_time_key_exchange(const struct spdm_policy *policy,
                            struct spdm_cost *cost)
{
    bool is_p256 = spdm_chosen(policy, KEY_EXCHANGE) ==
                   SPDM_ALGORITHMS_DHE_NAMED_GROUP_SECP_256_R1;
    mbedtls_ecp_point peer, own;
    mbedtls_mpi scalar, secret;
    mbedtls_ecp_group curve;
    bool done;

    mbedtls_ecp_group_init(&curve);
    mbedtls_ecp_point_init(&peer);
    mbedtls_ecp_point_init(&own);
    mbedtls_mpi_init(&scalar);
    mbedtls_mpi_init(&secret);
    done = !mbedtls_ecp_group_load(&curve, is_p256 ? MBEDTLS_ECP_DP_SECP256R1
                                                   : MBEDTLS_ECP_DP_SECP384R1) &&
           !mbedtls_ecdh_gen_public(&curve, &scalar, &peer,
                                    spdm_mbedtls_random, NULL);

    spdm_meter_start(cost);
    done = done &&
           !mbedtls_ecdh_gen_public(&curve, &scalar, &own, spdm_mbedtls_random,
                                    NULL) &&
           !mbedtls_ecdh_compute_shared(&curve, &secret, &peer, &scalar,
                                        spdm_mbedtls_random, NULL);
    spdm_meter_stop(cost);

    mbedtls_mpi_free(&secret);
    mbedtls_mpi_free(&scalar);
    mbedtls_ecp_point_free(&own);
    mbedtls_ecp_point_free(&peer);
    mbedtls_ecp_group_free(&curve);
    return done;
}
