################################################################################
#
# spdm-drivers
#
################################################################################

LINUX_EXTENSIONS += spdm-drivers

define SPDM_DRIVERS_PREPARE_KERNEL
	$(APPLY_PATCHES) $(@D) $(SPDM_BENCH_TOP)/guest-kernel-patches \*.patch
	rsync -a --exclude='.*' $(SPDM_DRIVERS_DIR)/ $(@D)/drivers/spdm/
	$(call SPDM_BENCH_COPY_SHARED_CODE,$(@D)/drivers/spdm)
endef

# In linux.config, whatever is not named is off. As a custom configuration
# file it would get Linux's defaults instead.
ifeq ($(LINUX_KCONFIG_DEFCONFIG),spdm_bench_defconfig)
LINUX_KCONFIG_DEFCONFIG = \
	KCONFIG_ALLCONFIG=$(BR2_EXTERNAL_SPDM_BENCH_PATH)/linux.config allnoconfig
endif
