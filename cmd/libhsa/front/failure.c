// Reports that this process gets no GPU, to the user and to `wavetank run`, and ends it if it cannot go on.

#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "front.h"

enum { EXIT_WAVETANK_FAILED = 125 };

// refuse explains why this process gets no GPU. With no core to keep its record, it leaves `wavetank run` a file
// in the form that internal/run/record reads.
void refuse(const char *reason, const char *detail) {
	fprintf(stderr, "wavetank: %s: %s\n", reason, detail);
	const char *records = getenv("WAVETANK_RECORDS");
	if (!records || !*records)
		return;
	char path[PATH_MAX], resolved[PATH_MAX];
	snprintf(path, sizeof path, "%s/%d-XXXXXX.refused", records, getpid());
	int file = mkostemps(path, strlen(".refused"), O_CLOEXEC);
	if (file < 0)
		return;
	const char *program = realpath("/proc/self/exe", resolved);
	dprintf(file, "%s%c%s: %s", program ? program : "", '\0', reason, detail);
	close(file);
}

// exit_status is what a forked child passed to exit, or -1 until it does.
static _Atomic int exit_status = -1;

static void keep_exit_status(int status, void *unused) {
	(void)unused;
	exit_status = status & 0xff;
}

// A forked child that exits runs the destructors of its parent's libraries, which may call HSA. That is no failure
// of the child's. The last handler to be added runs first, so this one precedes them.
void watch_for_exit(void) { on_exit(keep_exit_status, NULL); }

bool is_exiting(void) { return exit_status >= 0; }

// give_up ends a process whose call can neither be served nor fail. A child that is exiting keeps its own status.
word give_up(void) {
	fflush(NULL);
	_exit(is_exiting() ? exit_status : EXIT_WAVETANK_FAILED);
}
