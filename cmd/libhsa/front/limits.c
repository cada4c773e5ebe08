// Go's runtime ends the process if a limit from `ulimit` leaves it no room, so the front looks before it
// loads the core. From then on internal/host/hostmem keeps within the limits.

#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "front.h"

#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

static const struct limit {
	int resource;
	const char *field, *flag, *what; // the field of /proc/self/status has what counts against it
	uint64_t core;                   // what Go's runtime and a device take, but for their threads
} limits[] = {
	{RLIMIT_AS, "VmSize", "-v", "address space", 1600 * MIB},
	{RLIMIT_DATA, "VmData", "-d", "data", 256 * MIB},
};

static uint64_t stacks(void) {
	enum { OTHER_THREADS = 18 };
	size_t stack = 0;
	pthread_attr_t defaults;
	pthread_attr_init(&defaults);
	pthread_attr_getstacksize(&defaults, &stack);
	pthread_attr_destroy(&defaults);
	cpu_set_t cpus;
	int failed = sched_getaffinity(0, sizeof cpus, &cpus);
	int count = failed ? CPU_SETSIZE : CPU_COUNT(&cpus);
	return (uint64_t)stack * (count + OTHER_THREADS);
}

// needed includes the fifth of a limit that the core leaves to the heaps.
static uint64_t needed(const struct limit *limit) {
	return (status_field(limit->field) * 1024 + limit->core + stacks()) / 4 * 5;
}

// fits_limits reports whether the core has room. If not, it writes the reason.
bool fits_limits(char *reason, size_t size) {
	const uint64_t step = 64 * MIB;
	for (const struct limit *limit = limits; limit < limits + sizeof limits / sizeof *limits; limit++) {
		uint64_t allowed = limit_on(limit->resource);
		if (allowed == RLIM_INFINITY)
			continue;
		uint64_t least = needed(limit);
		if (allowed >= least)
			continue;
		uint64_t ample = (least / step + 2) * step;
		snprintf(reason, size,
			 "the process needs %.3g GiB of %s, and its limit is %.3g GiB: raise that with 'ulimit %s %ju'",
			 (double)ample / GIB, limit->what, (double)allowed / GIB, limit->flag, (uintmax_t)ample / 1024);
		return false;
	}
	return true;
}

// malloc would take 64 MiB of addresses for each of Go's threads.
void limit_malloc_arenas(void) {
	uint64_t allowed = limit_on(RLIMIT_AS);
	if (allowed != RLIM_INFINITY && !getenv("MALLOC_ARENA_MAX"))
		mallopt(M_ARENA_MAX, 1 + allowed / (4 * GIB));
}
