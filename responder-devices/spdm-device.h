/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every SPDM device has in QEMU: its properties, responder and status. */
#ifndef HW_SPDM_DEVICE_H
#define HW_SPDM_DEVICE_H

#include "hw/qdev-properties.h"
#include "protocol/wire.h"

typedef struct SpdmDevice {
    bool enabled;
    char *credentials;
    char *data_path;

    enum spdm_data_path path;
    struct SpdmResponder *responder;
    Error *migration_blocker;
} SpdmDevice;

extern const PropertyInfo qdev_prop_spdm_status;

#define DEFINE_SPDM_PROPERTIES(state, field)                            \
    DEFINE_PROP_BOOL("spdm", state, field.enabled, false),              \
    DEFINE_PROP_STRING("spdm-credentials", state, field.credentials),   \
    DEFINE_PROP_STRING("spdm-data-path", state, field.data_path),       \
    DEFINE_PROP("spdm-status", state, field, qdev_prop_spdm_status, SpdmDevice)

/* @hardware_config is a line of text that becomes one of the measurements. */
bool spdm_device_realize(SpdmDevice *spdm, DeviceState *owner, unsigned queues,
                         const char *hardware_config, Error **errp);
void spdm_device_unrealize(SpdmDevice *spdm);

#endif
