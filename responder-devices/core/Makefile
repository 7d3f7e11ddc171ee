# SPDX-License-Identifier: GPL-2.0-or-later
# The responder core with libspdm and MbedTLS, as one library that knows nothing of QEMU.
# The build links protocol/, libspdm/ and mbedtls/ in here, and names the output folder as O.

SPDM_TOP := .
include protocol/sources.mk

OURS := $(addprefix $(O)/,$(call spdm_objects_in,*.c) $(SPDM_PROTOCOL_OBJECTS))
UPSTREAM := $(addprefix $(O)/,$(SPDM_UPSTREAM_OBJECTS) $(SPDM_RESPONDER_OBJECTS))

FLAGS := -std=gnu11 -O2 -fPIC -fno-strict-aliasing -MMD -MP $(SPDM_CPPFLAGS)
$(OURS): FLAGS += -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
	-Wmissing-prototypes -Werror
$(UPSTREAM): FLAGS += $(SPDM_UPSTREAM_FLAGS)

# Always made anew, so that the object of a deleted file cannot linger in it.
.PHONY: $(O)/libspdm-responder.a
$(O)/libspdm-responder.a: $(OURS) $(UPSTREAM)
	@rm -f $@
	@ar qcsD $@ $^

$(O)/%.o: %.c Makefile protocol/sources.mk
	@echo CC $<
	@mkdir -p $(@D)
	@gcc $(FLAGS) -c $< -o $@

-include $(OURS:.o=.d) $(UPSTREAM:.o=.d)
