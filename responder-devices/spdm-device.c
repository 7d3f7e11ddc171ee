/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "qemu/osdep.h"
#include "migration/blocker.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qemu/error-report.h"
#include "qobject/qdict.h"

#include "core/responder.h"
#include "spdm-device.h"

#define FIRMWARE_VERSION "spdm-bench responder 1"

static void log_failure(void *opaque, const char *cause)
{
    warn_report("%s: spdm: %s", object_get_typename(opaque), cause);
}

static bool parse_data_path(SpdmDevice *spdm, Error **errp)
{
    const char *name = spdm->data_path ?: "secure";

    for (int path = SPDM_PATH_SECURE; path <= SPDM_PATH_PORTABLE; path++) {
        if (!strcmp(name, spdm_data_path_name(path))) {
            spdm->path = path;
            return true;
        }
    }
    error_setg(errp, "spdm-data-path is '%s'; use secure or portable", name);
    return false;
}

static bool read_credentials(const char *folder, struct spdm_blob *blobs,
                             Error **errp)
{
    if (!folder) {
        error_setg(errp, "spdm=on needs spdm-credentials, a folder with "
                   "chain.der, key.der and root.der");
        return false;
    }
    for (int i = 0; i < SPDM_CREDENTIAL_COUNT; i++) {
        g_autofree char *path =
            g_build_filename(folder, spdm_credential_files[i], NULL);
        g_autoptr(GError) error = NULL;

        if (!g_file_get_contents(path, (char **)&blobs[i].data, &blobs[i].size,
                                 &error)) {
            error_setg(errp, "spdm-credentials: %s", error->message);
            return false;
        }
    }
    return true;
}

static void wipe_credentials(struct spdm_blob *blobs)
{
    for (int i = 0; i < SPDM_CREDENTIAL_COUNT; i++) {
        if (blobs[i].data) {
            explicit_bzero((void *)blobs[i].data, blobs[i].size);
            g_free((void *)blobs[i].data);
        }
    }
}

static void measure(SpdmMeasurements *measurements, SpdmDevice *spdm,
                    DeviceState *owner, const char *hardware_config)
{
    const char *lines[SPDM_MEASUREMENT_COUNT] = {
        [SPDM_MEASURED_ROM] = "QEMU " QEMU_VERSION,
        [SPDM_MEASURED_FIRMWARE] = FIRMWARE_VERSION,
        [SPDM_MEASURED_MODEL] = object_get_typename(OBJECT(owner)),
        [SPDM_MEASURED_HARDWARE_CONFIG] = hardware_config,
        [SPDM_MEASURED_FIRMWARE_CONFIG] = spdm_data_path_name(spdm->path),
    };

    for (int i = 0; i < SPDM_MEASUREMENT_COUNT; i++) {
        g_strlcpy(measurements->values[i], lines[i], SPDM_MEASUREMENT_SIZE);
    }
}

bool spdm_device_realize(SpdmDevice *spdm, DeviceState *owner, unsigned queues,
                         const char *hardware_config, Error **errp)
{
    SpdmResponderConfig config = {
        .session_count = MIN(queues, SPDM_MAX_SESSIONS),
        .log = log_failure,
        .opaque = owner,
    };
    const char *cause;

    if (parse_data_path(spdm, errp) &&
        read_credentials(spdm->credentials, config.credentials, errp)) {
        config.path = spdm->path;
        measure(&config.measurements, spdm, owner, hardware_config);
        spdm->responder = spdm_responder_new(&config, &cause);
        if (!spdm->responder) {
            error_setg(errp, "spdm-credentials: %s", cause);
        }
    }
    wipe_credentials(config.credentials);
    if (!spdm->responder) {
        return false;
    }

    error_setg(&spdm->migration_blocker,
               "An SPDM device cannot be migrated or saved: a restored "
               "session would use its nonces again");
    if (migrate_add_blocker(&spdm->migration_blocker, errp) < 0) {
        spdm_device_unrealize(spdm);
        return false;
    }
    return true;
}

void spdm_device_unrealize(SpdmDevice *spdm)
{
    migrate_del_blocker(&spdm->migration_blocker);
    g_clear_pointer(&spdm->responder, spdm_responder_free);
}

static void get_status(Object *obj, Visitor *v, const char *name, void *opaque,
                       Error **errp)
{
    SpdmDevice *spdm = object_field_prop_ptr(obj, opaque);
    SpdmResponderStatus status = {
        .state = "off", .cipher = "", .last_error = "",
    };
    g_autoptr(QDict) dict = qdict_new();
    QObject *value = QOBJECT(dict);

    if (spdm->responder) {
        status = spdm_responder_status(spdm->responder);
    }
    qdict_put_str(dict, "state", status.state);
    qdict_put_str(dict, "data-path", spdm_data_path_name(spdm->path));
    qdict_put_str(dict, "cipher", status.cipher);
    qdict_put_str(dict, "last-error", status.last_error);
    qdict_put_int(dict, "handshakes", status.handshakes);
    qdict_put_int(dict, "key-updates", status.key_updates);
    qdict_put_int(dict, "records-sealed", status.traffic.records_sealed);
    qdict_put_int(dict, "records-opened", status.traffic.records_opened);
    qdict_put_int(dict, "bytes-sealed", status.traffic.bytes_sealed);
    qdict_put_int(dict, "bytes-opened", status.traffic.bytes_opened);
    qdict_put_int(dict, "failures", status.failures);
    visit_type_any(v, name, &value, errp);
}

const PropertyInfo qdev_prop_spdm_status = {
    .type = "any",
    .description = "SPDM state and counters (read-only, for qom-get)",
    .get = get_status,
};
