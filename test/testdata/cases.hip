// All self-checking cases, in one program: HIP's headers take seconds to
// compile, and its runtime a third of a second to start.
#include "cases/memory.hip"
#include "cases/streams.hip"
#include "cases/integer.hip"
#include "cases/float.hip"
#include "cases/libm.hip"
#include "cases/control.hip"
#include "cases/launch.hip"
#include "cases/lds.hip"
#include "cases/crosslane.hip"
#include "cases/atomics.hip"
#if CDNA
#include "cases/mfma.hip"
#else
#include "cases/wmma.hip"
#endif
#include "cases/waiting.hip"
#include "cases/printf.hip"
