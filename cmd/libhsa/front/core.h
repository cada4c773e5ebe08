// The core's functions, which load.c finds and forward.c calls.

#pragma once

#include "front.h"

// Go may start a thread during any call, and a thread inherits MXCSR. So calls run with the default, or
// -ffast-math in the program would reach the kernels.
enum {
	MXCSR_DEFAULT = 0x1f80,
	MXCSR_FLAGS = 0x3f,
};

struct core {
	void (*started)(void **(*callers)(void), void *show_driver, void *extension_table, void *notify_tools);
	void (*exiting)(void);

#define OWN(name, n, otherwise) word (*name)(LIST##n(word));
#include "own_calls.h"

#define STATUS_AS VALUE
#define VALUE(name, export, n) word (*name)(LIST##n(word));
#define UNSUPPORTED(name)
#include "symbols.h"
};

#pragma GCC visibility push(hidden)

extern struct core core;

// ensure_core loads the core if need be, and reports whether it can be called.
bool ensure_core(void);

#pragma GCC visibility pop
