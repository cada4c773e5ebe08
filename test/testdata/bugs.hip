// Faulty programs, each with its corrected twin: bugs [--fixed] [NAME...]
// A comment of the form "finds KIND" marks each line that a finding must name.

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#define MUST(call) ((call) == hipSuccess || (std::fprintf(stderr, "failed: %s\n", #call), std::exit(1), 0))

static std::map<std::string, void (*)(bool)> programs;

#define PROGRAM(name)                                                                                    \
    template <bool fixed> static void name##_program();                                                  \
    static auto name##_entry = programs[#name] = [](bool f) { f ? name##_program<true>() : name##_program<false>(); }; \
    template <bool fixed> static void name##_program()

#define KERNEL template <bool fixed> __global__ void

// An Array lasts until its program's kernels have ended.
template <class T> struct Array {
    T *data;
    explicit Array(size_t n, bool written = true) {
        std::vector<unsigned char> bytes(n * sizeof(T));
        MUST(hipMalloc(&data, bytes.size()));
        if (written) MUST(hipMemcpy(data, bytes.data(), bytes.size(), hipMemcpyHostToDevice));
    }
    ~Array() { MUST(hipDeviceSynchronize()), MUST(hipFree(data)); }
    operator T *() const { return data; }
};

constexpr bool unwritten = false;

__device__ inline int self() { return __builtin_amdgcn_workitem_id_x(); }
__device__ inline int place() { return blockIdx.x * blockDim.x + self(); }

#include "bugs/bounds.hip"
#include "bugs/lifetime.hip"
#include "bugs/races.hip"
#include "bugs/uninitialized.hip"
#ifdef __OPTIMIZE__ // or no operand is known to be uniform
#include "bugs/waits.hip"
#endif

int main(int argc, char **argv) {
    bool fixed = argc > 1 && std::strcmp(argv[1], "--fixed") == 0;
    std::vector<std::string> names(argv + 1 + fixed, argv + argc);
    for (auto &name : names) programs.at(name)(fixed);
    if (names.empty())
        for (auto &program : programs) program.second(fixed);
    MUST(hipDeviceSynchronize());
}
