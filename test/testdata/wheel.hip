// The kernels of wheel.py, which loads them as a library.
#include <hip/hip_runtime.h>

__global__ void triple(int *x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= 3; }

// The count must be a multiple of 256.
extern "C" hipError_t launch_triple(int *x, int count) {
	triple<<<count / 256, 256>>>(x);
	return hipGetLastError();
}
