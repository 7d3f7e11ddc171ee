// SPDX-License-Identifier: GPL-2.0-or-later
/* world.h on POSIX. */
#include <arpa/inet.h>
#include <errno.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "normal-world.h"
#include "world.h"

static int data_socket = -1;

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint64_t world_now_us(void)
{
	return now_ns() / 1000;
}

void world_sleep_ms(uint32_t ms)
{
	nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * 1000000 }, NULL);
}

int connect_to(bool is_udp, const char *address, uint16_t port)
{
	struct sockaddr_in peer = { .sin_family = AF_INET, .sin_port = htons(port) };
	int fd, error;

	if (inet_pton(AF_INET, address, &peer.sin_addr) != 1)
		return -EINVAL;
	fd = socket(AF_INET, is_udp ? SOCK_DGRAM : SOCK_STREAM, 0);
	if (fd >= 0 && !connect(fd, (struct sockaddr *)&peer, sizeof(peer)))
		return fd;
	error = errno;
	close(fd);
	return -error;
}

void adopt_socket(int fd)
{
	data_socket = fd;
}

int64_t world_connect(bool is_udp, char *address, uint16_t port, int socket_bytes)
{
	const struct timeval timeout = { WORLD_TIMEOUT_MS / 1000, 0 };
	int fd = connect_to(is_udp, address, port);

	if (fd < 0)
		return fd;
	if (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)))
		return -errno;
	if (!is_udp && socket_bytes &&
	    (setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &socket_bytes, sizeof(socket_bytes)) ||
	     setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &socket_bytes, sizeof(socket_bytes))))
		return -errno;
	adopt_socket(fd);
	return 0;
}

int64_t world_send(const void *data, uint32_t size)
{
	ssize_t sent = send(data_socket, data, size, MSG_NOSIGNAL);

	return sent < 0 ? -errno : sent;
}

int64_t world_receive(void *data, uint32_t size)
{
	ssize_t received = recv(data_socket, data, size, 0);

	return received < 0 ? -errno : received;
}

void world_disconnect(void)
{
	close(data_socket);
	data_socket = -1;
}
