// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "meter.h"

#define NOT_TRIED	(-2)

struct counts {
	uint64_t events;
	uint64_t cycles;
	uint64_t instructions;
};

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint64_t spdm_wall_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

static int open_event(uint64_t event, int leader)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = PERF_TYPE_HARDWARE,
		.config = event,
		.read_format = PERF_FORMAT_GROUP,
		/* A pinned group counts all the time, or its reads fail: it never samples. */
		.pinned = leader < 0,
		.exclude_kernel = true,
		.exclude_hv = true,
		.exclude_guest = true,
	};

	return syscall(SYS_perf_event_open, &attributes, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

static int thread_counters(void)
{
	static _Thread_local int group = NOT_TRIED;

	if (group == NOT_TRIED) {
		group = open_event(PERF_COUNT_HW_CPU_CYCLES, -1);
		if (group >= 0)
			open_event(PERF_COUNT_HW_INSTRUCTIONS, group);
	}
	return group;
}

static bool read_counts(int group, struct counts *counts)
{
	return group >= 0 && read(group, counts, sizeof(*counts)) == sizeof(*counts);
}

void spdm_meter_start(struct spdm_cost *cost)
{
	int group = thread_counters();
	struct counts counts = { 0 };

	cost->wall_ns = spdm_wall_ns();
	cost->cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
	cost->counted = read_counts(group, &counts);
	cost->cycles = counts.cycles;
	cost->instructions = counts.instructions;
}

void spdm_meter_stop(struct spdm_cost *cost)
{
	struct counts counts = { 0 };

	/* A virtual PMU can accept an event and never count it. */
	cost->counted &= read_counts(thread_counters(), &counts) && counts.cycles != cost->cycles;
	cost->cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - cost->cpu_ns;
	cost->wall_ns = spdm_wall_ns() - cost->wall_ns;
	cost->cycles = counts.cycles - cost->cycles;
	cost->instructions = counts.instructions - cost->instructions;
}
