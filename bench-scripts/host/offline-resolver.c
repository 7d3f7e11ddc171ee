// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Preloaded into netserver, which looks up its own numeric address with
 * AI_ADDRCONFIG. glibc refuses that on a host whose only address is 127.0.0.1.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>

int getaddrinfo(const char *node, const char *service,
		const struct addrinfo *hints, struct addrinfo **result)
{
	__typeof__(getaddrinfo) *next = dlsym(RTLD_NEXT, "getaddrinfo");
	struct addrinfo relaxed = hints ? *hints : (struct addrinfo){ 0 };

	relaxed.ai_flags &= ~AI_ADDRCONFIG;
	return next(node, service, &relaxed, result);
}
