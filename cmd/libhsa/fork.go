package main

/*
#include <pthread.h>
#include <stdint.h>
#include <unistd.h>

static const uint64_t *marked;
static size_t words;

static void close_marked(void) {
	for (size_t i = 0; i < words; i++)
		for (uint64_t bits = marked[i]; bits; bits &= bits - 1)
			close(64 * i + __builtin_ctzll(bits));
	words = 0; // the numbers may be others' by the next fork
}

static void close_in_children(uintptr_t descriptors, size_t count) {
	marked = (const uint64_t *)descriptors;
	words = count;
	pthread_atfork(NULL, NULL, close_marked);
}
*/
import "C"

import "github.com/wavetank/wavetank/internal/host/nofork"

// The marks are a global variable without pointers, so C may keep their address.
func init() {
	C.close_in_children(C.uintptr_t(uintptr(pointer(&nofork.Descriptors))), C.size_t(len(nofork.Descriptors)))
}
