################################################################################
#
# ioping
#
################################################################################

IOPING_VERSION = 1.3
IOPING_SITE = $(call github,koct9i,ioping,v$(IOPING_VERSION))
IOPING_LICENSE = GPL-3.0+
IOPING_LICENSE_FILES = LICENSE

define IOPING_BUILD_CMDS
	$(TARGET_MAKE_ENV) $(MAKE) -C $(@D) $(TARGET_CONFIGURE_OPTS) ioping
endef

define IOPING_INSTALL_TARGET_CMDS
	$(INSTALL) -D -m 0755 $(@D)/ioping $(TARGET_DIR)/usr/bin/ioping
endef

$(eval $(generic-package))
