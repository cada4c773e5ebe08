// The launcher's runtime for Wavetank: HIP, given a code object.
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

#include "launcher.h"

#define OK(call) check(call, #call)

static hipFunction_t kernel;

static void check(hipError_t status, const char *call) {
    if (status != hipSuccess) die("%s: %s", call, hipGetErrorName(status));
}

void load_kernel(const char *file, const char *name) {
    hipModule_t module;
    OK(hipModuleLoad(&module, file));
    OK(hipModuleGetFunction(&kernel, module, name));
}

void *allocate(size_t size) {
    void *buffer;
    OK(hipMalloc(&buffer, size));
    return buffer;
}

void upload(void *buffer, const void *from, size_t size) { OK(hipMemcpy(buffer, from, size, hipMemcpyHostToDevice)); }

void download(void *to, void *buffer, size_t size) { OK(hipMemcpy(to, buffer, size, hipMemcpyDeviceToHost)); }

void launch(const size_t grid[3], const size_t group[3], struct argument *arguments, int count) {
    void *values[max_arguments];
    for (int i = 0; i < count; i++) values[i] = arguments[i].buffer ? &arguments[i].buffer : arguments[i].host;
    OK(hipModuleLaunchKernel(kernel, grid[0] / group[0], grid[1] / group[1], grid[2] / group[2], group[0], group[1],
                             group[2], 0, NULL, values, NULL));
    OK(hipDeviceSynchronize());
}
