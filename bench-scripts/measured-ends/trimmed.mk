# SPDX-License-Identifier: GPL-2.0-or-later
# Suite footprint: each end as firmware would build it. CC, TARGET_FLAGS and ALGORITHM_FLAGS say
# for what. `images` are the ends alone, laid out by the linker script $(O)/components.ld.
# `programs` run the same objects on the host.

include programs.mk

CFLAGS := -Os -fno-pic -fno-stack-protector -U_FORTIFY_SOURCE -ffunction-sections -fdata-sections \
	-DMBEDTLS_USER_CONFIG_FILE='<trimmed-mbedtls.h>' $(TARGET_FLAGS) $(ALGORITHM_FLAGS)

SHARED := $(call objects,$(SPDM_PROTOCOL_OBJECTS))
CORE := $(call objects,$(call spdm_objects_in,core/responder*.c core/measurements.c))
# The rest of the core, such as its trace and its models, is no part of a device's firmware.
HOSTED := $(filter-out $(CORE),$(call objects,$(SPDM_HOSTED_OBJECTS) $(call spdm_objects_in,core/*.c)))
OURS := $(SHARED) $(CORE) $(STEPS) $(HOSTED) $(PROGRAM_OBJECTS)
UPSTREAM := $(call objects,$(SPDM_UPSTREAM_OBJECTS) $(SPDM_RESPONDER_OBJECTS) \
	$(SPDM_REQUESTER_OBJECTS))
# libspdm's code for signing requests, which no end links, names RSA even where there is none.
$(UPSTREAM): FLAGS += -Wno-implicit-function-declaration -Wno-int-conversion

RESPONDER := $(CORE) $(SHARED) $(UPSTREAM)
REQUESTER := $(STEPS) $(SHARED) $(UPSTREAM)

# What a device or a driver calls. The linker drops all that these do not reach.
RESPONDER_ENTRIES := measure $(addprefix responder_,new load control session open seal tick reset)
REQUESTER_ENTRIES := $(addprefix endpoint_,init load reset) stream_seal stream_open identify \
	$(addprefix get_,version capabilities digests certificate measurements each_measurement) \
	negotiate_algorithms challenge exchange_keys finish heartbeat update_keys end_session

# An image leaves out the C library and what protocol/platform.h asks for. Since binutils 2.44,
# Thumb code may not call an undefined name, so each name also gets a weak function of no bytes.
$(O)/%-stand-ins.s:
	@nm --undefined-only --just-symbols $^ | sort -u | \
		sed 's/.*/.section .left_out.&,"ax"; .weak &; .type &,%function; &:/' >$@

$(O)/responder-stand-ins.s: $(RESPONDER)
$(O)/requester-stand-ins.s: $(REQUESTER)

image = $(CC) $(TARGET_FLAGS) -o $@ $^ -nostdlib -static -T $(O)/components.ld \
	-Wl,--gc-sections,--build-id=none,--entry=0,-z,noexecstack $(1:%=-Wl,--require-defined=spdm_%)

.PHONY: images programs $(call objects,responder requester responder.elf requester.elf)
images: $(O)/responder.elf $(O)/requester.elf
programs: $(O)/responder $(O)/requester

$(O)/responder.elf: $(RESPONDER) $(O)/responder-stand-ins.s
	@$(call image,$(RESPONDER_ENTRIES))

$(O)/requester.elf: $(REQUESTER) $(O)/requester-stand-ins.s
	@$(call image,$(REQUESTER_ENTRIES))

$(O)/responder: $(O)/responder.o $(RESPONDER)
$(O)/requester: $(O)/requester.o $(REQUESTER)
$(O)/responder $(O)/requester: $(O)/gauge-memory.o $(AROUND) $(HOSTED)
	@$(LINK) -no-pie

include protocol/hosted/rules.mk
