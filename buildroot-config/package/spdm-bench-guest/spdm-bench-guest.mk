################################################################################
#
# spdm-bench-guest
#
################################################################################

SPDM_BENCH_GUEST_SITE = $(SPDM_BENCH_TOP)/bench-scripts/extra-programs
SPDM_BENCH_GUEST_SITE_METHOD = local
SPDM_BENCH_GUEST_LICENSE = GPL-2.0+
SPDM_BENCH_GUEST_GOALS = tpm

ifeq ($(BR2_PACKAGE_LIBOPENSSL),y)
SPDM_BENCH_GUEST_DEPENDENCIES += openssl
SPDM_BENCH_GUEST_GOALS += crypto
endif

define SPDM_BENCH_GUEST_BUILD_CMDS
	$(TARGET_MAKE_ENV) $(MAKE) -C $(@D) O=objects CC="$(TARGET_CC)" \
		CFLAGS="$(TARGET_CFLAGS)" LDFLAGS="$(TARGET_LDFLAGS)" \
		MBEDTLS=$(SPDM_BENCH_SOURCES)/mbedtls $(SPDM_BENCH_GUEST_GOALS)
	$(TARGET_CC) $(TARGET_CFLAGS) $(TARGET_LDFLAGS) -o $(@D)/objects/bin/direct-requests \
		$(SPDM_BENCH_TOP)/bench-scripts/guest-programs/direct-requests.c
endef

define SPDM_BENCH_GUEST_INSTALL_TARGET_CMDS
	$(INSTALL) -D -m 0755 -t $(TARGET_DIR)/usr/bin $(@D)/objects/bin/*
	$(INSTALL) -D -m 0755 -t $(TARGET_DIR)/usr/lib/spdm-bench \
		$(SPDM_BENCH_TOP)/bench-scripts/guest/*
endef

$(eval $(generic-package))
