# SPDX-License-Identifier: GPL-2.0-or-later
# spdm-rng. Unless LDFLAGS is given it is linked statically, so that it runs on any guest.
# The build links protocol/, libspdm/ and mbedtls/ in here, and names the output folder as O.

LDFLAGS := -static
SPDM_TOP := .
include protocol/sources.mk

OURS := $(addprefix $(O)/,$(call spdm_objects_in,*.c) $(SPDM_PROTOCOL_OBJECTS) \
	$(SPDM_HOSTED_OBJECTS) $(SPDM_STEP_OBJECTS))
UPSTREAM := $(addprefix $(O)/,$(SPDM_UPSTREAM_OBJECTS) $(SPDM_REQUESTER_OBJECTS))

.PHONY: $(O)/spdm-rng
$(O)/spdm-rng: $(OURS) $(UPSTREAM)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lgcrypt -lgpg-error

include protocol/hosted/rules.mk
