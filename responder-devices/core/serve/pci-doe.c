/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "library/spdm_transport_pcidoe_lib.h"
#include "industry_standard/pcidoe.h"

#include "pci-doe.h"

/* We speak the types from 0 to this, so a type is its own discovery index. */
#define LAST_TYPE PCI_DOE_DATA_OBJECT_TYPE_SECURED_SPDM

const struct spdm_transport spdm_pci_doe = {
    .header_size = LIBSPDM_PCI_DOE_TRANSPORT_HEADER_SIZE,
    .tail_size = LIBSPDM_PCI_DOE_TRANSPORT_TAIL_SIZE,
    .type_offset = offsetof(pci_doe_data_object_header_t, data_object_type),
    .record_type = PCI_DOE_DATA_OBJECT_TYPE_SECURED_SPDM,
    /* DOE has no sequence number behind the session's id. */
    .length_offset = sizeof(pci_doe_data_object_header_t) + sizeof(uint32_t),
    .encode = libspdm_transport_pci_doe_encode_message,
    .decode = libspdm_transport_pci_doe_decode_message,
};

bool spdm_pci_doe_discover(uint8_t *object, size_t size)
{
    pci_doe_discovery_response_t *response =
        (void *)(object + sizeof(pci_doe_data_object_header_t));
    uint8_t index;

    if (size != sizeof(pci_doe_data_object_header_t) + sizeof(*response) ||
        libspdm_pci_doe_decode_discovery_request(size, object, &index) ||
        index > LAST_TYPE) {
        return false;
    }
    *response = (pci_doe_discovery_response_t) {
        .vendor_id = PCI_DOE_VENDOR_ID_PCISIG,
        .data_object_type = index,
        .next_index = index == LAST_TYPE ? 0 : index + 1,
    };
    return true;
}
