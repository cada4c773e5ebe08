// The launcher's buffers, for any runtime that is built on HIP.
#pragma once

#define __HIP_PLATFORM_AMD__ 1
#include <hip/hip_runtime_api.h>

#include "launcher.h"

#define OK(call) check(call, #call)

static void check(hipError_t status, const char *call) {
    if (status != hipSuccess) die("%s: %s", call, hipGetErrorName(status));
}

void *allocate(size_t size) {
    void *buffer;
    OK(hipMalloc(&buffer, size));
    return buffer;
}

void upload(void *buffer, const void *from, size_t size) { OK(hipMemcpy(buffer, from, size, hipMemcpyHostToDevice)); }

void download(void *to, void *buffer, size_t size) { OK(hipMemcpy(to, buffer, size, hipMemcpyDeviceToHost)); }
