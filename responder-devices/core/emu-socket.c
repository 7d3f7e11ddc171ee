/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "emu-socket.h"

#define WAIT_SECONDS 8

bool spdm_emu_send(int socket, const SpdmEmuFrame *frame)
{
    uint32_t header[] = {
        htonl(frame->command), htonl(frame->transport), htonl(frame->size),
    };
    struct iovec parts[] = {
        { header, sizeof(header) }, { (void *)frame->payload, frame->size },
    };
    struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };

    return sendmsg(socket, &message, MSG_NOSIGNAL) ==
           (ssize_t)(sizeof(header) + frame->size);
}

static ssize_t receive(int socket, void *buffer, size_t size)
{
    /* spdm-emu sends a frame in pieces, each of which waits for our ACK. */
    setsockopt(socket, IPPROTO_TCP, TCP_QUICKACK, &(int){ 1 }, sizeof(int));
    return size ? recv(socket, buffer, size, MSG_WAITALL) : 0;
}

SpdmEmuResult spdm_emu_receive(int socket, SpdmEmuFrame *frame)
{
    uint32_t header[3];
    ssize_t size = receive(socket, header, sizeof(header));

    if (size != sizeof(header)) {
        return size <= 0 ? SPDM_EMU_CLOSED : SPDM_EMU_BROKEN;
    }
    frame->command = ntohl(header[0]);
    frame->transport = ntohl(header[1]);
    frame->size = ntohl(header[2]);
    return frame->size <= sizeof(frame->payload) &&
           receive(socket, frame->payload, frame->size) == frame->size ?
           SPDM_EMU_RECEIVED : SPDM_EMU_BROKEN;
}

void spdm_emu_limit_wait(int socket)
{
    const struct timeval limit = { .tv_sec = WAIT_SECONDS };

    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

static bool connect_loopback(int *result, uint16_t port)
{
    const struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };

    *result = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    spdm_emu_limit_wait(*result);
    return !connect(*result, (const void *)&address, sizeof(address));
}

size_t spdm_emu_forward(int *socket, uint16_t port, uint8_t *message,
                        size_t size)
{
    SpdmEmuFrame frame = { SPDM_EMU_NORMAL, SPDM_EMU_MCTP, size };

    memcpy(frame.payload, message, size);
    if ((*socket >= 0 || connect_loopback(socket, port)) &&
        spdm_emu_send(*socket, &frame) &&
        spdm_emu_receive(*socket, &frame) == SPDM_EMU_RECEIVED &&
        frame.command == SPDM_EMU_NORMAL && frame.size <= SPDM_MAX_CONTROL) {
        memcpy(message, frame.payload, frame.size);
        return frame.size;
    }
    close(*socket);
    *socket = -1;
    return 0;
}
