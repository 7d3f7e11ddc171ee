/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a stretch of one thread's work costs. */
#ifndef SPDM_METER_H
#define SPDM_METER_H

#include <stdbool.h>
#include <stdint.h>

struct spdm_cost {
	uint64_t wall_ns;
	uint64_t cpu_ns;
	/* Whether a PMU gave the next two. As in the paper, they leave out the kernel. */
	bool counted;
	uint64_t cycles;
	uint64_t instructions;
};

uint64_t spdm_wall_ns(void);

/* @cost holds what the work between these cost. One thread calls both. */
void spdm_meter_start(struct spdm_cost *cost);
void spdm_meter_stop(struct spdm_cost *cost);

#endif
