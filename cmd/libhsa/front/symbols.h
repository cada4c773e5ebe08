// The library's symbols, without their prefix "hsa_". Whoever includes this
// file defines what a row means:
//
//   STATUS_AS(name, core, n)  takes n arguments and returns a status. The
//                             core exports it as wavetank_<core>.
//   VALUE(name, core, n)      is alike, but returns a value or nothing, so it
//                             cannot report an error.
//   UNSUPPORTED(name)         always returns an error status.

#define STATUS(name, n) STATUS_AS(name, name, n)

// The core's atomics are sequentially consistent, so one serves every memory
// order, by its present name and by that of HSA 1.0.
#define LOAD(name, n) \
	VALUE(name##_relaxed, name, n) VALUE(name##_scacquire, name, n) VALUE(name##_acquire, name, n)
#define STORE(name, n) \
	VALUE(name##_relaxed, name, n) VALUE(name##_screlease, name, n) VALUE(name##_release, name, n)
#define UPDATE(name, n) \
	LOAD(name, n) VALUE(name##_screlease, name, n) VALUE(name##_release, name, n) \
	VALUE(name##_scacq_screl, name, n) VALUE(name##_acq_rel, name, n)

#include "symbols/system.h"
#include "symbols/memory.h"
#include "symbols/copies.h"
#include "symbols/signals.h"
#include "symbols/queues.h"
#include "symbols/code.h"
#include "symbols/images.h"

#undef LOAD
#undef STORE
#undef UPDATE
#undef STATUS
#undef STATUS_AS
#undef VALUE
#undef UNSUPPORTED
