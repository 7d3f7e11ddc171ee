/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an end offers its peer, and what it requires of the outcome. */
#ifndef SPDM_OFFER_H
#define SPDM_OFFER_H

#include "endpoint.h"

/* Tells libspdm the endpoint's capabilities and algorithms, and then its chain. */
bool spdm_make_offer(struct spdm_endpoint *endpoint);
bool spdm_offer_chain(struct spdm_endpoint *endpoint);

/* Returns the way in which a session falls short of the offer, or NULL. */
const char *spdm_session_weakness(const struct spdm_endpoint *endpoint, unsigned int index);

#endif
