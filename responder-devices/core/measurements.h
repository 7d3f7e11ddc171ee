/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a device reports about itself in MEASUREMENTS. */
#ifndef SPDM_MEASUREMENTS_H
#define SPDM_MEASUREMENTS_H

#include <stdbool.h>

#define SPDM_MEASUREMENT_SIZE 128

/*
 * An emulated device has no ROM to hash, so each block is a raw bit stream:
 * a line of text, padded with zeros. Block indices start at 1.
 */
typedef enum SpdmMeasurement {
    SPDM_MEASURED_ROM,
    SPDM_MEASURED_FIRMWARE,
    SPDM_MEASURED_MODEL,
    SPDM_MEASURED_HARDWARE_CONFIG,
    SPDM_MEASURED_FIRMWARE_CONFIG,
    SPDM_MEASUREMENT_COUNT,
} SpdmMeasurement;

typedef struct SpdmMeasurements {
    char values[SPDM_MEASUREMENT_COUNT][SPDM_MEASUREMENT_SIZE];
} SpdmMeasurements;

/* @firmware may be NULL, for our own. Returns false if it does not fit. */
bool spdm_measure(SpdmMeasurements *measurements, const char *rom,
                  const char *firmware, const char *model,
                  const char *hardware_config, const char *firmware_config);

/* The measurements of the responder that owns a libspdm context. */
const SpdmMeasurements *spdm_measurements_of(void *context);

#endif
