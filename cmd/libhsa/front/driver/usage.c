// Rewrites each file that tells how a GPU is used, as a program opens it. The figures come from the table of
// internal/amdgpu/usage, which only a reader can bring up to date after a process is killed.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver.h"

struct entry {
	uint64_t bytes;
	int32_t kernels;
	uint32_t node;
	uint64_t pid;
	uint8_t id[16];
};

struct use {
	uint64_t bytes;
	bool busy;
};

static bool is_held(int table, off_t index) {
	struct flock lock = {.l_type = F_WRLCK, .l_start = index, .l_len = 1};
	int failed = fcntl(table, F_OFD_GETLK, &lock);
	return !failed && lock.l_type != F_UNLCK;
}

static struct use use_of(int node) {
	struct use sum = {0};
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/usage", folder());
	FILE *table = fopen(path, "re");
	if (!table)
		return sum;
	struct entry e;
	for (off_t i = 0; fread(&e, sizeof e, 1, table) == 1; i++)
		if (e.node == (uint32_t)node && is_held(fileno(table), i)) {
			sum.bytes += e.bytes;
			sum.busy |= e.kernels > 0;
		}
	fclose(table);
	return sum;
}

uint64_t used_bytes(int node) { return use_of(node).bytes; }

// busy_percent samples whether a kernel runs, for a few milliseconds.
static uint16_t busy_percent(int node) {
	enum { SAMPLES = 10, MICROSECONDS_APART = 200 };
	int busy = 0;
	for (int i = 0; i < SAMPLES; i++) {
		busy += use_of(node).busy;
		usleep(MICROSECONDS_APART);
	}
	return 100 * busy / SAMPLES;
}

// replace leaves the old file if it fails.
static void replace(const char *path, const void *contents, size_t size) {
	char draft[PATH_MAX];
	snprintf(draft, sizeof draft, "%s/draft-XXXXXX", folder());
	int fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0)
		return;
	bool whole = write(fd, contents, size) == (ssize_t)size;
	close(fd);
	if (whole)
		rename(draft, path);
	unlink(draft);
}

static void write_number(const char *path, uint64_t n) {
	char line[32];
	replace(path, line, snprintf(line, sizeof line, "%" PRIu64 "\n", n));
}

static void write_used(const char *path, int node) { write_number(path, used_bytes(node)); }
static void write_busy(const char *path, int node) { write_number(path, busy_percent(node)); }

static void write_metrics(const char *path, int node) {
	enum { ACTIVITY_AT = 12 }; // in gpu_metrics_v1_5
	uint16_t metrics[256];
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = read(fd, metrics, sizeof metrics);
	close(fd);
	metrics[ACTIVITY_AT / sizeof *metrics] = busy_percent(node);
	if (size > 0)
		replace(path, metrics, size);
}

static const struct {
	const char *name;
	void (*write)(const char *path, int node);
} live[] = {
	{"mem_info_vram_used", write_used},
	{"gpu_busy_percent", write_busy},
	{"gpu_metrics", write_metrics},
};

// A device's folder is named for its PCI slot, whose bus is the node.
static void refresh_file(const char *path, void (*write)(const char *path, int node)) {
	char *resolved = realpath(path, NULL);
	unsigned node;
	if (resolved && sscanf(resolved + strlen(folder()), "/sys/devices/pci%*x:%x", &node) == 1)
		write(resolved, node);
	free(resolved);
}

void refresh(const char *path) {
	int before = errno;
	for (size_t i = 0; i < sizeof live / sizeof *live; i++)
		if (strcmp(basename(path), live[i].name) == 0 && strncmp(path, folder(), strlen(folder())) == 0)
			refresh_file(path, live[i].write);
	errno = before;
}
