// Normal deviates from rocRAND's Philox generator, as a runtime for the launcher. The argument is where to put them.
#include <rocrand/rocrand.h>

#include "../launcher/hip_memory.h"

static rocrand_generator generator;

void load_kernel(const char *, const char *) {
    if (rocrand_create_generator(&generator, ROCRAND_RNG_PSEUDO_PHILOX4_32_10)) die("rocRAND has no generator");
}

void launch(const size_t *, const size_t *, argument *arguments, int) {
    if (rocrand_set_seed(generator, 1) || rocrand_set_offset(generator, 0) ||
        rocrand_generate_normal(generator, (float *)arguments[0].buffer, arguments[0].size / sizeof(float), 0, 1))
        die("rocRAND failed");
    OK(hipDeviceSynchronize());
}
