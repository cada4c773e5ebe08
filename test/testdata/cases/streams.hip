// Streams, events, callbacks and graphs.
#include <chrono>
#include <thread>

#include "../harness.h"

// Steps do not commute, so the result shows in which order they ran.
__host__ __device__ inline u32 stepped(u32 x, u32 step) { return x * 31 + step; }

__global__ void takeStep(u32 *x, u32 step) { *x = stepped(*x, step); }

static u32 afterSteps(u32 n) {
    u32 x = 0;
    for (u32 step = 1; step <= n; step++) x = stepped(x, step);
    return x;
}

__global__ void awaitGate(u32 *gate) {
    while (!__hip_atomic_load(gate, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM)) __builtin_amdgcn_s_sleep(1);
}

// Word is memory that the host can watch while kernels run.
struct Word {
    u32 *at;
    Word() {
        ok(hipHostMalloc(&at, sizeof *at, hipHostMallocCoherent));
        *at = 0;
    }
    ~Word() { EXPECT(hipHostFree(at) == hipSuccess); }
    u32 load() const { return __atomic_load_n(at, __ATOMIC_ACQUIRE); }
    void store(u32 x) { __atomic_store_n(at, x, __ATOMIC_RELEASE); }
};

// dawdle gives work that should be held back the time to go wrong.
static void dawdle() { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }

CASE(stream_order) {
    constexpr u32 launches = 17'000; // more than a queue has slots
    Stream stream;
    Word x;
    for (u32 step = 1; step <= launches; step++) takeStep<<<1, 1, 0, stream>>>(x.at, step);
    ok(hipStreamSynchronize(stream));
    EXPECT(x.load() == afterSteps(launches));
}

CASE(stream_copies) {
    Stream stream;
    Word in, out;
    Buffer<u32> x(2);
    in.store(afterSteps(1));
    ok(hipMemsetAsync(x, 0xff, 8, stream));
    ok(hipMemcpyAsync(x, in.at, 4, hipMemcpyHostToDevice, stream));
    takeStep<<<1, 1, 0, stream>>>(x, 2);
    ok(hipMemcpyAsync(x + 1, x, 4, hipMemcpyDeviceToDevice, stream));
    takeStep<<<1, 1, 0, stream>>>(x + 1, 3);
    ok(hipMemcpyAsync(out.at, x + 1, 4, hipMemcpyDeviceToHost, stream));
    ok(hipStreamSynchronize(stream));
    EXPECT(out.load() == afterSteps(3));
}

CASE(streams_overlap) {
    Stream waiter, opener;
    Word gate;
    awaitGate<<<1, 1, 0, waiter>>>(gate.at);
    dawdle();
    EXPECT(hipStreamQuery(waiter) == hipErrorNotReady);
    (void)hipGetLastError();
    takeStep<<<1, 1, 0, opener>>>(gate.at, 1);
    ok(hipStreamSynchronize(waiter));
}

CASE(streams_on_threads) {
    constexpr u32 launches = 200;
    Word results[6];
    vector<std::thread> threads;
    for (Word &x : results)
        threads.emplace_back([&x] {
            Stream stream;
            for (u32 step = 1; step <= launches; step++) takeStep<<<1, 1, 0, stream>>>(x.at, step);
            ok(hipStreamSynchronize(stream));
        });
    for (auto &thread : threads) thread.join();
    for (Word &x : results) EXPECT(x.load() == afterSteps(launches));
}

CASE(event_orders_streams) {
    Stream first, second;
    Word gate, x;
    hipEvent_t event;
    ok(hipEventCreateWithFlags(&event, hipEventDisableTiming));
    awaitGate<<<1, 1, 0, first>>>(gate.at);
    takeStep<<<1, 1, 0, first>>>(x.at, 1);
    ok(hipEventRecord(event, first));
    ok(hipStreamWaitEvent(second, event, 0));
    takeStep<<<1, 1, 0, second>>>(x.at, 2);
    dawdle();
    EXPECT(hipEventQuery(event) == hipErrorNotReady);
    (void)hipGetLastError();
    EXPECT(x.load() == 0);
    gate.store(1);
    ok(hipStreamSynchronize(second));
    EXPECT(x.load() == afterSteps(2));
    ok(hipEventDestroy(event));
}

// The host holds the kernel for a time that it measures, which bounds the events' time from both sides.
CASE(event_times) {
    using Clock = std::chrono::steady_clock;
    using Milliseconds = std::chrono::duration<float, std::milli>;
    Stream stream;
    Word started, gate;
    hipEvent_t start, stop;
    ok(hipEventCreate(&start));
    ok(hipEventCreate(&stop));

    auto before = Clock::now();
    ok(hipEventRecord(start, stream));
    takeStep<<<1, 1, 0, stream>>>(started.at, 1);
    awaitGate<<<1, 1, 0, stream>>>(gate.at);
    ok(hipEventRecord(stop, stream));
    while (!started.load()) std::this_thread::yield();
    auto held = Clock::now();
    dawdle();
    Milliseconds least = Clock::now() - held;
    gate.store(1);
    ok(hipEventSynchronize(stop));
    Milliseconds most = Clock::now() - before;

    float elapsed;
    ok(hipEventElapsedTime(&elapsed, start, stop));
    if (elapsed < 0.99 * least.count() || elapsed > 1.01 * most.count())
        fail("elapsed " + show(elapsed) + " ms, want " + show(least.count()) + " to " + show(most.count()));
    ok(hipEventDestroy(start));
    ok(hipEventDestroy(stop));
}

CASE(callbacks) {
    Stream stream;
    Word x;
    auto stepTwo = [](hipStream_t, hipError_t status, void *x) {
        EXPECT(status == hipSuccess);
        dawdle();
        *(u32 *)x = stepped(*(u32 *)x, 2);
    };
    takeStep<<<1, 1, 0, stream>>>(x.at, 1);
    ok(hipStreamAddCallback(stream, stepTwo, x.at, 0));
    takeStep<<<1, 1, 0, stream>>>(x.at, 3);
    ok(hipStreamSynchronize(stream));
    EXPECT(x.load() == afterSteps(3));
}

CASE(graph_captured) {
    Stream stream;
    Word out;
    Buffer<u32> x(vector<u32>{0});
    hipGraph_t graph;
    hipGraphExec_t executable;
    ok(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    takeStep<<<1, 1, 0, stream>>>(x, 1);
    takeStep<<<1, 1, 0, stream>>>(x, 2);
    ok(hipMemcpyAsync(out.at, x, 4, hipMemcpyDeviceToHost, stream));
    ok(hipStreamEndCapture(stream, &graph));
    ok(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    u32 want = 0;
    for (int round = 0; round < 3; round++) {
        EXPECT(out.load() == want);
        ok(hipGraphLaunch(executable, stream));
        ok(hipStreamSynchronize(stream));
        want = stepped(stepped(want, 1), 2);
    }
    EXPECT(out.load() == want);
    ok(hipGraphExecDestroy(executable));
    ok(hipGraphDestroy(graph));
}

__global__ void combine(u32 *out, const u32 *a, const u32 *b) { *out = stepped(*a, *b); }

CASE(graph_diamond) {
    Stream stream;
    Buffer<u32> x(vector<u32>{7, 0, 0, 0, 0});
    hipGraph_t graph;
    ok(hipGraphCreate(&graph, 0));
    auto node = [&](u32 *out, u32 *a, u32 *b, vector<hipGraphNode_t> after) {
        void *arguments[] = {&out, &a, &b};
        hipKernelNodeParams launch = {};
        launch.func = (void *)combine;
        launch.gridDim = launch.blockDim = dim3(1);
        launch.kernelParams = arguments;
        hipGraphNode_t added;
        ok(hipGraphAddKernelNode(&added, graph, after.data(), after.size(), &launch));
        return added;
    };
    auto top = node(x + 1, x, x, {});
    node(x + 4, x + 2, x + 3, {node(x + 2, x + 1, x, {top}), node(x + 3, x, x + 1, {top})});
    hipGraphExec_t executable;
    ok(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    ok(hipGraphLaunch(executable, stream));
    ok(hipStreamSynchronize(stream));

    u32 first = stepped(7, 7), left = stepped(first, 7), right = stepped(7, first);
    expectSame(x.read(), {7, first, left, right, stepped(left, right)});
    ok(hipGraphExecDestroy(executable));
    ok(hipGraphDestroy(graph));
}
