// The launcher's runtime for HIP, given a code object.
#include "hip_memory.h"

static hipFunction_t kernel;

void load_kernel(const char *file, const char *name) {
    hipModule_t module;
    OK(hipModuleLoad(&module, file));
    OK(hipModuleGetFunction(&kernel, module, name));
}

void launch(const size_t grid[3], const size_t group[3], struct argument *arguments, int count) {
    void *values[max_arguments];
    for (int i = 0; i < count; i++) values[i] = arguments[i].buffer ? &arguments[i].buffer : arguments[i].host;
    OK(hipModuleLaunchKernel(kernel, grid[0] / group[0], grid[1] / group[1], grid[2] / group[2], group[0], group[1],
                             group[2], 0, NULL, values, NULL));
    OK(hipDeviceSynchronize());
}
