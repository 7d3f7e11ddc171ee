// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: trustzone-server PORT
 * The far end of one flow, on the host's loopback. The client's first connection controls it:
 *
 *   client: a struct flow      server: a byte, once it is ready
 *   the flow, on a second TCP connection or in UDP, at the same port
 *   client: a byte             server: a struct server_report
 *
 * It has no time limit, since the guest may be stopped at any time. The harness ends it.
 */
#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "flow.h"
#include "normal-world.h"

/* So that it drops no datagram while it waits for a CPU. The host may allow less. */
#define UDP_BUFFER	(4 * 1024 * 1024)

static struct flow flow;
static struct server_report report;

static int bound_socket(int type, uint16_t port)
{
	const struct sockaddr_in own = {
		.sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	int fd = socket(AF_INET, type, 0);

	if (fd < 0 || bind(fd, (const struct sockaddr *)&own, sizeof(own)))
		err(1, "port %u", port);
	return fd;
}

static int accept_next(int listener)
{
	int fd = accept(listener, NULL, NULL);

	if (fd < 0)
		err(1, "accepting");
	return fd;
}

static void connect_to_first_sender(int fd)
{
	struct sockaddr_in peer;
	socklen_t size = sizeof(peer);
	char greeting;

	if (recvfrom(fd, &greeting, 1, 0, (struct sockaddr *)&peer, &size) < 0 ||
	    connect(fd, (struct sockaddr *)&peer, size))
		err(1, "awaiting the client's datagram");
}

/* The client ends every flow, which shows here as an error. It judges the tally. */
static void *run_flow(void *unused)
{
	flow_run(&flow, &report.tally);
	return unused;
}

static void describe_connection(int fd)
{
	struct tcp_info info;
	socklen_t size = sizeof(info);

	if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size))
		err(1, "asking about the connection");
	report.round_trip_us = info.tcpi_rtt;
	report.segment_bytes = flow.sends ? info.tcpi_snd_mss : info.tcpi_rcv_mss;
}

int main(int argc, char **argv)
{
	int port = argc == 2 ? atoi(argv[1]) : 0, listener, control, datagrams, data;
	pthread_t thread;
	char signal = 0;

	if (port <= 0 || port > UINT16_MAX)
		errx(2, "usage: trustzone-server PORT");
	datagrams = bound_socket(SOCK_DGRAM, port);
	setsockopt(datagrams, SOL_SOCKET, SO_RCVBUF, &(int){ UDP_BUFFER }, sizeof(int));
	listener = bound_socket(SOCK_STREAM, port);
	if (listen(listener, 2))
		err(1, "listening");
	control = accept_next(listener);
	if (recv(control, &flow, sizeof(flow), MSG_WAITALL) != sizeof(flow) || flow_prepare(&flow))
		errx(1, "the client's request is not valid");
	flow.sends = !flow.sends;
	flow.bytes = flow.microseconds = 0;
	send(control, &signal, 1, MSG_NOSIGNAL);

	data = flow.is_udp ? datagrams : accept_next(listener);
	if (flow.is_udp && flow.sends)
		connect_to_first_sender(data);
	/* Only the client sets its buffers. A small one on loopback can stall for seconds. */
	adopt_socket(data);
	if (pthread_create(&thread, NULL, run_flow, NULL))
		errx(1, "cannot start the flow");
	if (recv(control, &signal, 1, 0) != 1)
		errx(1, "the client has gone");
	/* A TCP receiver reads on to the stream's end. A UDP one still gets what is queued. */
	if (flow.is_udp || flow.sends)
		shutdown(data, SHUT_RDWR);
	pthread_join(thread, NULL);
	if (!flow.is_udp)
		describe_connection(data);
	return send(control, &report, sizeof(report), MSG_NOSIGNAL) != sizeof(report);
}
