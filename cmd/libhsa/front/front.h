// The front of libhsa-runtime64.so.1. It carries the exported symbols, and loads the Go core at the first call,
// so that a shell or a test runner that merely inherits LD_PRELOAD never starts a Go runtime.
//
//   forward.c   defines the calls that symbols.h and own_calls.h list, and forwards each to the core
//   load.c      loads the core, and tells it of the exit
//   isolate.c   keeps Go's runtime from changing the program's signals and limits as it starts
//   limits.c    finds out whether the limits from `ulimit` leave room for the core
//   failure.c   reports that this process gets no GPU, to the user and to `wavetank run`
//   process.c   reads the process's environment, limits and status
//   libraries.c finds the libraries that the process has loaded
//   hip/        stands in front of a few of HIP's calls: hip/hip.h is its map
//   tools/      has the API table, and attaches tracers to it: tools/tools.h is its map
//
// exports.map gives the symbols their versions. There are two more libraries here: driver/ shows the driver's
// files, and alias.c keeps a program from calling its own copy of AMD's runtime.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "word.h"

enum {
	HSA_STATUS_SUCCESS = 0,
	HSA_STATUS_ERROR = 0x1000,
	HSA_STATUS_ERROR_NOT_INITIALIZED = 0x100b,
	HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS = 0x100d,
	HSA_STATUS_ERROR_INVALID_RUNTIME_STATE = 0x1025,
};

#pragma GCC visibility push(hidden)

// forward.c
#define OWN(name, n, otherwise) word hsa_##name(LIST##n(word));
#include "own_calls.h"
void **get_callers(void);

// load.c; core.h has the rest
extern bool checking; // the core is loaded, and runs the checks
extern bool finished; // the process has run our destructor, and so those of all libraries that depend on us

// isolate.c
void run_isolated(void (*start_go)(void));

// limits.c
bool fits_limits(char *reason, size_t size);
void limit_malloc_arenas(void);

// failure.c
void refuse(const char *reason, const char *detail);
_Noreturn word give_up(void);
void watch_for_exit(void);
bool is_exiting(void);

// libraries.c
bool is_in(const char *library, const void *code);
const char *loaded_library(const char *library);

// process.c
bool is_set(const char *variable);
bool checks_are_wanted(void);
uint64_t limit_on(int resource);
uint64_t status_field(const char *name);

#pragma GCC visibility pop
