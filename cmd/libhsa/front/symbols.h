// The library's symbols, without their prefix "hsa_". Whoever includes this
// file defines what a row means:
//
//   STATUS_AS(name, core, n)  takes n arguments and returns a status. The
//                             core exports it as wavetank_<core>.
//   VALUE(name, core, n)      is alike, but returns a value or nothing, so it
//                             cannot report an error.
//   UNSUPPORTED(name)         always returns an error status.
//   OLD_NAME(old, name, n)    is what HSA 1.0 called an earlier row. It may be
//                             left undefined.

#ifndef OLD_NAME
#define OLD_NAME(old, name, n)
#endif

#define STATUS(name, n) STATUS_AS(name, name, n)

// The core's atomics are sequentially consistent, so one serves every memory order.
#define ORDER(name, order, old, n) VALUE(name##_##order, name, n) OLD_NAME(name##_##old, name##_##order, n)
#define LOAD(name, n) VALUE(name##_relaxed, name, n) ORDER(name, scacquire, acquire, n)
#define STORE(name, n) VALUE(name##_relaxed, name, n) ORDER(name, screlease, release, n)
#define UPDATE(name, n) LOAD(name, n) ORDER(name, screlease, release, n) ORDER(name, scacq_screl, acq_rel, n)

#include "symbols/system.h"
#include "symbols/memory.h"
#include "symbols/copies.h"
#include "symbols/signals.h"
#include "symbols/queues.h"
#include "symbols/code.h"
#include "symbols/images.h"

#undef OLD_NAME
#undef ORDER
#undef LOAD
#undef STORE
#undef UPDATE
#undef STATUS
#undef STATUS_AS
#undef VALUE
#undef UNSUPPORTED
