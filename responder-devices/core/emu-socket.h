/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The frames in which DMTF's spdm-emu carries messages over TCP. */
#ifndef SPDM_EMU_SOCKET_H
#define SPDM_EMU_SOCKET_H

#include "protocol/wire.h"

enum {
    SPDM_EMU_NORMAL = 0x0001,
    SPDM_EMU_GREETING = 0xdead,
    SPDM_EMU_CONTINUE = 0xfffd,
    SPDM_EMU_SHUT_DOWN = 0xfffe,
    SPDM_EMU_UNKNOWN = 0xffff,
};

enum {
    SPDM_EMU_MCTP = 1,
    SPDM_EMU_PCI_DOE = 2,
};

/* More than any message, so that one too long can be told so. */
#define SPDM_EMU_MAX_PAYLOAD (64 * 1024)

typedef struct SpdmEmuFrame {
    uint32_t command;
    uint32_t transport;
    uint32_t size;
    uint8_t payload[SPDM_EMU_MAX_PAYLOAD];
} SpdmEmuFrame;

typedef enum SpdmEmuResult {
    SPDM_EMU_RECEIVED,
    SPDM_EMU_CLOSED,
    SPDM_EMU_BROKEN,
} SpdmEmuResult;

bool spdm_emu_send(int socket, const SpdmEmuFrame *frame);
SpdmEmuResult spdm_emu_receive(int socket, SpdmEmuFrame *frame);

/* From now on a peer that stalls in mid-frame, or does not answer, is gone. */
void spdm_emu_limit_wait(int socket);

/*
 * As spdm_responder_control(), but asks the responder on a loopback port.
 * @socket starts as -1, and holds the connection between calls.
 */
size_t spdm_emu_forward(int *socket, uint16_t port, uint8_t *message,
                        size_t size);

#endif
