// Go's runtime takes itself for the owner of the process. This starts it so that the program keeps its signals,
// its crashes and its limit on open files.

#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

#include "front.h"

static void die(int number) {
	signal(number, SIG_DFL);
	raise(number);
}

// Go hands a crash in C code to the handler that it found installed. If it found none, it takes a crash in
// the program's callback for its own, and prints its stacks.
static void keep_crashes_plain(void) {
	static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE};
	for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++) {
		struct sigaction old;
		int failed = sigaction(crashes[i], NULL, &old);
		if (!failed && old.sa_handler == SIG_DFL)
			sigaction(crashes[i], &(struct sigaction){.sa_handler = die, .sa_flags = SA_ONSTACK}, NULL);
	}
}

void run_isolated(void (*start_go)(void)) {
	keep_crashes_plain();

	// Go's threads inherit this mask, and so leave the program's signals to its own threads.
	sigset_t all, mask;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);

	// Go raises this limit, which breaks select.
	struct rlimit files;
	getrlimit(RLIMIT_NOFILE, &files);

	start_go();

	setrlimit(RLIMIT_NOFILE, &files);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}
