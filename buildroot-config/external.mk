SPDM_BENCH_TOP = $(abspath $(BR2_EXTERNAL_SPDM_BENCH_PATH)/..)
SPDM_BENCH_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/spdm-bench
SPDM_BENCH_SOURCES = $(or $(call qstrip,$(BR2_SPDM_BENCH_SOURCES)),$(SPDM_BENCH_CACHE)/src)

# Fills the folder $(1) with what protocol/sources.mk expects. These are
# copies, because Linux puts each object beside its source.
define SPDM_BENCH_COPY_SHARED_CODE
	@test -d $(SPDM_BENCH_SOURCES)/libspdm -a -d $(SPDM_BENCH_SOURCES)/mbedtls || { \
		echo "$(SPDM_BENCH_SOURCES) lacks libspdm or mbedtls:" \
			"run 'spdm-bench build', or set BR2_SPDM_BENCH_SOURCES" >&2; \
		exit 1; }
	rsync -a $(SPDM_BENCH_TOP)/protocol $(1)/
	rsync -a $(addprefix $(SPDM_BENCH_SOURCES)/libspdm/,include library os_stub) $(1)/libspdm/
	rsync -a $(addprefix $(SPDM_BENCH_SOURCES)/mbedtls/,include library) $(1)/mbedtls/
endef

# In linux.config, whatever is not named is off. As a custom configuration
# file it would get Linux's defaults instead.
ifeq ($(LINUX_KCONFIG_DEFCONFIG),spdm_bench_defconfig)
LINUX_KCONFIG_DEFCONFIG = \
	KCONFIG_ALLCONFIG=$(BR2_EXTERNAL_SPDM_BENCH_PATH)/linux.config allnoconfig
endif

include $(sort $(wildcard $(BR2_EXTERNAL_SPDM_BENCH_PATH)/package/*/*.mk))
