// Commits the fault that its argument names. Like many real programs it checks
// no status, and would exit 0. It prints the addresses that the report should hold.
#include <hip/hip_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <functional>
#include <map>
#include <string>

// One work-item commits each fault: lane 37 of the second wave of workgroup (2, 1, 0).
__device__ bool isCulprit() { return blockIdx.x == 2 && blockIdx.y == 1 && threadIdx.x == 64 + 37; }

template <class... Args> void launch(void (*kernel)(Args...), Args... args) { kernel<<<dim3(4, 3), 128>>>(args...); }

namespace broken {

// The innocent use good, so that the fault is one lane's in a full wave.
template <class T> __global__ void store(T *good, T *bad) { *(isCulprit() ? bad : good) = 1; }
__global__ void load(int *good, int *bad) { good[1] = *(isCulprit() ? bad : good); }
__global__ void add(int *good, int *bad) { atomicAdd(isCulprit() ? bad : good, 1); }

__global__ void call(void (*function)()) {
    if (isCulprit()) function();
}

__global__ void illegal() {
    if (isCulprit()) asm volatile(".long 0xffffffff");
}

// This returns from a trap handler, which no kernel has.
__global__ void unsupported() {
    if (isCulprit()) asm volatile("s_rfe_b64 s[0:1]");
}

__global__ void trap() {
    if (isCulprit()) __builtin_trap();
}

__global__ void assertion() { assert(!isCulprit()); }
__global__ void require(bool holds) { assert(holds || !isCulprit()); }

__device__ __attribute__((noinline)) int descend(volatile int *above, int depth) {
    volatile int frame[16] = {*above + 1};
    return frame[0] != depth ? descend(frame, depth) + frame[1] : 0;
}

__global__ void recurse(int *out, int depth) {
    if (isCulprit()) *out = descend(out, depth);
}

// All the others wait for the culprit, for ever unless the fault stops them.
__global__ void strand(int *flag, int *bad) {
    if (isCulprit()) atomicExch(flag, *bad);
    __syncthreads();
    while (!atomicAdd(flag, 0)) {}
}

} // namespace broken

constexpr int words = 1024;

static int *allocate() {
    int *p = nullptr;
    (void)hipMalloc(&p, words * sizeof *p);
    (void)hipMemset(p, 0, words * sizeof *p);
    (void)hipDeviceSynchronize();
    return p;
}

template <class T> static T *announced(const char *what, T *p) {
    std::printf("%s %#zx\n", what, size_t(p));
    std::fflush(stdout);
    return p;
}

// Both streams are set up for host calls before the first makes one.
static void assertOnOlderStream() {
    hipStream_t newer;
    (void)hipStreamCreate(&newer);
    launch(broken::require, true);
    broken::require<<<1, 1, 0, newer>>>(true);
    (void)hipDeviceSynchronize();
    launch(broken::require, false);
}

static void raiseStackLimit() {
#if HIP_VERSION_MAJOR >= 6
    (void)hipDeviceSetLimit(hipLimitStackSize, 65536);
#endif
}

template <class F> static void inForkedChild(F f) {
    if (fork() == 0) {
        f();
        _exit(0);
    }
    wait(nullptr);
}

int main(int argc, char **argv) {
    int *good = announced("allocation", allocate());
    int onHost = 0;
    auto freed = [] {
        int *p = allocate();
        (void)hipFree(p);
        return p;
    };
    auto bad = [](auto *p) { return announced("address", p); };
    std::map<std::string, std::function<void()>> faults = {
        {"none", [&] { launch(broken::store<int>, good, good); }},
        {"past_the_end", [&] { launch(broken::store<int>, good, bad(good + words)); }},
        {"before_the_start", [&] { launch(broken::load, good, bad(good - 1)); }},
        {"null", [&] { launch(broken::load, good, bad((int *)nullptr + 2)); }},
        {"garbage", [&] { launch(broken::add, good, bad((int *)0xdeadbeefdeadbee0)); }},
        {"host_pointer", [&] { launch(broken::store<int>, good, bad(&onHost)); }},
        {"freed", [&] { launch(broken::store<int>, good, bad(freed())); }},
        {"others_waiting", [&] { launch(broken::strand, good, bad(good + words)); }},
        {"wild_call", [&] { launch(broken::call, bad((void (*)())0x123400)); }},
        {"stack_overflow", [&] { launch(broken::recurse, good, -1); }},
        {"deep_recursion", [&] { launch(broken::recurse, good, 600); }},
        {"deep_recursion_with_a_limit", [&] { raiseStackLimit(), launch(broken::recurse, good, 600); }},
        {"illegal", [] { launch(broken::illegal); }},
        {"unsupported", [] { launch(broken::unsupported); }},
        {"trap", [] { launch(broken::trap); }},
        {"assertion", [] { launch(broken::assertion); }},
        {"assertion_on_older_stream", assertOnOlderStream},
        {"idle_child", [] { inForkedChild([] {}); }},
        {"child_on_the_gpu", [] { inForkedChild(allocate); }},
    };
    faults.at(argv[1])();
    if (hipDeviceSynchronize() == hipSuccess) std::puts("the kernel succeeded");
}
