/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef NORMAL_WORLD_H
#define NORMAL_WORLD_H

#include <stdbool.h>
#include <stdint.h>

uint64_t now_ns(void);
/* Returns a connected socket or a negative errno. */
int connect_to(bool is_udp, const char *address, uint16_t port);
/* Makes this the socket of world_send() and world_receive(). */
void adopt_socket(int fd);

#endif
