################################################################################
#
# spdm-drivers
#
################################################################################

# Only sources: the Linux extension builds them into the kernel.
SPDM_DRIVERS_SITE = $(SPDM_BENCH_TOP)/requester-drivers
SPDM_DRIVERS_SITE_METHOD = local
SPDM_DRIVERS_LICENSE = GPL-2.0+, BSD-3-Clause (libspdm)
SPDM_DRIVERS_INSTALL_TARGET = NO

$(eval $(generic-package))
