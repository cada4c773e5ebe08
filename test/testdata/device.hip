// Prints what HIP makes of the device.
#include <hip/hip_runtime.h>

#include <cstdio>

// Only its target matters: it tells Wavetank which GPU to be.
__global__ void nothing() {}

int main() {
    hipDeviceProp_t device;
    if (hipGetDeviceProperties(&device, 0) != hipSuccess) return 1;
    int fits = 0;
    for (void *p; fits < 3 && hipMalloc(&p, 512 << 20) == hipSuccess;) fits++;
    std::printf("%s, %d CUs, %zu MiB, 512 MiB fit %d time(s)\n", device.gcnArchName, device.multiProcessorCount,
                device.totalGlobalMem >> 20, fits);
}
