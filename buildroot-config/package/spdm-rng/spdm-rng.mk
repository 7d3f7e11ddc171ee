################################################################################
#
# spdm-rng
#
################################################################################

SPDM_RNG_SITE = $(SPDM_BENCH_TOP)/requester-drivers/rng
SPDM_RNG_SITE_METHOD = local
SPDM_RNG_LICENSE = GPL-2.0+, BSD-3-Clause (libspdm)
SPDM_RNG_DEPENDENCIES = libgcrypt

define SPDM_RNG_BUILD_CMDS
	$(call SPDM_BENCH_COPY_SHARED_CODE,$(@D))
	$(TARGET_MAKE_ENV) $(MAKE) -C $(@D) O=objects CC="$(TARGET_CC)" \
		CFLAGS="$(TARGET_CFLAGS)" LDFLAGS="$(TARGET_LDFLAGS)"
endef

define SPDM_RNG_INSTALL_TARGET_CMDS
	$(INSTALL) -D -m 0755 $(@D)/objects/spdm-rng $(TARGET_DIR)/usr/bin/spdm-rng
endef

$(eval $(generic-package))
