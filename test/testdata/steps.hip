// Takes the steps that its arguments name, to end in all the ways that a program can.
#include <hip/hip_runtime.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <functional>
#include <map>
#include <string>

constexpr int words = 63;

__global__ void fill(int *x, int n) {
    if (threadIdx.x < n) x[threadIdx.x] = 1;
}

// It overruns x once the host sets flags[1].
__global__ void spin(int *flags, int *x) {
    atomicExch(&flags[0], 1);
    while (!atomicAdd(&flags[1], 0)) {}
    x[words] = 1;
}

static int *array() {
    static int *x;
    if (!x) (void)hipMalloc(&x, words * sizeof *x);
    return x;
}

static void fillSome(int n) {
    fill<<<1, 64>>>(array(), n);
    (void)hipDeviceSynchronize();
}

static int *flags;

static void startSpinning() {
    (void)hipHostMalloc(&flags, 2 * sizeof *flags);
    flags[0] = flags[1] = 0;
    spin<<<1, 1>>>(flags, array());
    while (!__atomic_load_n(&flags[0], __ATOMIC_ACQUIRE)) usleep(1000);
}

int main(int argc, char **argv) {
    std::map<std::string, std::function<void()>> steps = {
        {"open", [] { array(); }},
        {"memset", [] { (void)hipMemset(array(), 1, 40), (void)hipDeviceSynchronize(); }},
        {"clean", [] { fillSome(words); }},
        {"many", [] { for (int i = 0; i < 100; i++) fillSome(words); }},
        {"overrun", [] { fillSome(words + 1); }},
        {"trap", [] { fill<<<1, 64>>>(nullptr, 1), (void)hipDeviceSynchronize(); }},
        {"spin", startSpinning},
        {"release_later", [] { signal(SIGALRM, [](int) { flags[1] = 1; }), alarm(2); }},
        {"ready", [] { std::fclose(std::fopen("ready", "w")); }},
        {"sleep", [] { sleep(4); }},
        {"pause", [] { for (;;) pause(); }},
        {"_exit", [] { _exit(0); }},
        {"abort", [] { rlimit none{}; setrlimit(RLIMIT_CORE, &none), abort(); }},
        {"kill", [] { raise(SIGKILL); }},
    };
    for (int i = 1; i < argc; i++) steps.at(argv[i])();
}
