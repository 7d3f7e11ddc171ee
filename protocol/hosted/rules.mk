# SPDX-License-Identifier: GPL-2.0-or-later
# How to compile for a C library. The includer lists its objects, below $(O), in OURS and UPSTREAM.

CC := gcc
FLAGS := -std=gnu11 -O2 -fPIC -fno-strict-aliasing -MMD -MP $(SPDM_CPPFLAGS)
$(OURS): FLAGS += -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
	-Wmissing-prototypes -Werror
$(UPSTREAM): FLAGS += $(SPDM_UPSTREAM_FLAGS)

$(O)/%.o: %.c $(MAKEFILE_LIST)
	@echo CC $<
	@mkdir -p $(@D)
	@$(CC) $(FLAGS) $(CFLAGS) -c $< -o $@

-include $(OURS:.o=.d) $(UPSTREAM:.o=.d)
