// A program for tracer.cpp to watch. tracer_test.go counts on each launch and copy here.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

static void ok(hipError_t status) {
	if (status != hipSuccess) {
		fprintf(stderr, "%s\n", hipGetErrorName(status));
		exit(1);
	}
}

extern "C" __global__ void increment(int *x) { x[threadIdx.x]++; }

extern "C" __global__ void in_a_graph(int *x) { x[threadIdx.x] += 1000; }

extern "C" __global__ void with_scratch(int *x) {
	volatile int local[100];
	for (int i = 0; i < 100; i++)
		local[i] = i;
	x[blockIdx.x] += local[x[blockIdx.x] % 100];
}

extern "C" __global__ void prints(int n) { printf("kernel %d\n", n); }

int main() {
	const size_t size = 3 << 20;
	int *host, *device;
	ok(hipHostMalloc(&host, size));
	ok(hipMalloc(&device, size));
	for (size_t i = 0; i < size / sizeof *host; i++)
		host[i] = i;
	ok(hipMemcpy(device, host, size, hipMemcpyHostToDevice));
	ok(hipMemcpy2D(device + 4096, 8192, host, 4096, 2048, 128, hipMemcpyHostToDevice));
	ok(hipMemset(device, 0, 4));
	for (int i = 0; i < 205; i++)
		increment<<<1, 64>>>(device);
	with_scratch<<<3, 1>>>(device + 100);
	ok(hipDeviceSynchronize());

	hipStream_t streams[2];
	for (auto &stream : streams)
		ok(hipStreamCreate(&stream));
	hipGraph_t graph;
	hipGraphExec_t runnable;
	ok(hipStreamBeginCapture(streams[0], hipStreamCaptureModeGlobal));
	in_a_graph<<<1, 64, 0, streams[0]>>>(device);
	ok(hipStreamEndCapture(streams[0], &graph));
	ok(hipGraphInstantiate(&runnable, graph, nullptr, nullptr, 0));
	for (int i = 0; i < 2; i++)
		ok(hipGraphLaunch(runnable, streams[0]));
	ok(hipDeviceSynchronize());

	std::thread([&] {
		for (int i = 0; i < 3; i++) {
			prints<<<1, 1, 0, streams[i % 2]>>>(i);
			ok(hipStreamSynchronize(streams[i % 2]));
		}
	}).join();
	ok(hipMemcpy(host, device, size / 3, hipMemcpyDeviceToHost));
	printf("result %d\n", host[7]);
}
