// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: crypto-speed-LIBRARY MILLISECONDS TASK...
 *
 * A task is time:WHAT or watch:WHAT. WHAT is ALGORITHM:BYTES, or sign:FILE, verify:FILE or
 * derive:FILE with a private key in DER. Prints a line of JSON for the library, then
 * one for each task.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"
#include "instruction-watch.h"
#include "library.h"

#define WARM_UP_SHARE	8
/* A batch grows until it takes this share of the time, so that reading the clock costs nothing. */
#define BATCH_SHARE	32

static _Alignas(4096) uint8_t buffer[1 << 16];

struct tally {
	uint64_t count;
	uint64_t ns;
};

static bool repeat_for(operation *work, uint64_t duration_ns, struct tally *tally)
{
	uint64_t start = now_ns(), batch = 1;

	*tally = (struct tally){ 0 };
	do {
		for (uint64_t i = 0; i < batch; i++)
			if (!work())
				return false;
		tally->count += batch;
		tally->ns = now_ns() - start;
		if (tally->ns < duration_ns / BATCH_SHARE)
			batch *= 2;
	} while (tally->ns < duration_ns);
	return true;
}

static bool time_operation(operation *work, uint64_t duration_ns)
{
	struct tally tally;

	if (!repeat_for(work, duration_ns / WARM_UP_SHARE, &tally) ||
	    !repeat_for(work, duration_ns, &tally))
		return false;
	printf("{\"count\": %" PRIu64 ", \"ns\": %" PRIu64 "}\n", tally.count, tally.ns);
	return true;
}

static operation *prepare(const char *name, const char *operand)
{
	char *end;
	size_t size = strtoul(operand, &end, 10);
	FILE *key;

	if (!*end)
		return size && size <= sizeof(buffer) ? prepare_bulk(name, buffer, size) : NULL;
	key = fopen(operand, "rb");
	if (!key)
		err(EXIT_FAILURE, "%s", operand);
	size = fread(buffer, 1, sizeof(buffer), key);
	fclose(key);
	return prepare_public_key(name, buffer, size);
}

static void run_task(char *task, uint64_t duration_ns)
{
	const char *verb = strsep(&task, ":"), *name = strsep(&task, ":");
	operation *work;

	if (!task || (strcmp(verb, "time") && strcmp(verb, "watch")))
		errx(EXIT_FAILURE, "a task is time:NAME:OPERAND or watch:NAME:OPERAND");
	work = prepare(name, task);
	if (!work)
		errx(EXIT_FAILURE, "%s cannot do %s with %s", library_version(), name, task);
	if (!(strcmp(verb, "time") ? watch_instructions(work) : time_operation(work, duration_ns)))
		errx(EXIT_FAILURE, "%s failed with %s", name, task);
}

int main(int count, char **arguments)
{
	if (count < 2)
		errx(EXIT_FAILURE, "give MILLISECONDS, then the tasks");
	printf("{\"library\": \"%s\"}\n", library_version());
	for (int i = 2; i < count; i++)
		run_task(arguments[i], strtoull(arguments[1], NULL, 10) * NS_PER_MS);
	return EXIT_SUCCESS;
}
