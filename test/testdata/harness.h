// Named, self-checking cases. A program that includes this file runs the cases
// named by its arguments or, without any, by the lines of its standard input.
// It prints "PASS name" or "FAIL name" after each. --list prints all names.
#pragma once

#include <hip/hip_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

using i8 = int8_t;
using u8 = uint8_t;
using i16 = int16_t;
using u16 = uint16_t;
using i32 = int32_t;
using u32 = uint32_t;
using i64 = long long;
using u64 = unsigned long long;
using f16 = _Float16;
using std::vector;

template <class T, int N> using Vec = T __attribute__((ext_vector_type(N)));

constexpr int lanes = LANES;

// The host's pass must know these too.
#define CDNA (GENERATION == 9)
#define RDNA3 (GENERATION == 11)

struct Case {
    std::string name;
    void (*run)();
};

static vector<Case> cases;
static bool failed;
static std::mt19937_64 generator; // seeded afresh for each case

#define CASE(name)                                                                \
    void case_##name();                                                           \
    static const bool has_##name = (cases.push_back({#name, case_##name}), true); \
    void case_##name()

// Where names the line that calls the function whose default argument it is.
struct Where {
    const char *file;
    int line;
    Where(const char *file = __builtin_FILE(), int line = __builtin_LINE()) : file(file), line(line) {}
    std::string operator+(const std::string &text) const { return file + (":" + std::to_string(line)) + ": " + text; }
};

// fail reports a wrong result. The case goes on.
inline void fail(const std::string &why, Where where = {}) {
    std::puts((where + why).c_str());
    failed = true;
}

#define EXPECT(condition) ((condition) ? void() : fail("not true: " #condition))

// ok ends the case if a call to HIP failed.
inline void ok(hipError_t status, Where where = {}) {
    if (status != hipSuccess) throw std::runtime_error(where + hipGetErrorName(status));
}

template <class To, class From> __host__ __device__ To bitsAs(From x) { return __builtin_bit_cast(To, x); }

template <class T> std::string show(T x) {
    char text[80];
    if constexpr (std::is_integral_v<T>)
        std::snprintf(text, sizeof text, "%s (%#llx)", std::to_string(x).c_str(),
                      u64(x) & ~0ull >> (64 - 8 * sizeof x));
    else
        std::snprintf(text, sizeof text, "%.9g (%a)", double(x), double(x));
    return text;
}

// same compares bits, but hosts and GPUs differ in the payloads of NaNs.
template <class T> bool same(T a, T b) { return std::memcmp(&a, &b, sizeof a) == 0 || (a != a && b != b); }

template <class T> void expectSame(const vector<T> &got, const vector<T> &want, Where where = {}) {
    if (got.size() != want.size())
        return fail("got " + show(got.size()) + " elements, want " + show(want.size()), where);
    for (size_t i = 0; i < got.size(); i++)
        if (!same(got[i], want[i]))
            return fail("element " + std::to_string(i) + " is " + show(got[i]) + ", want " + show(want[i]), where);
}

// table returns f(0) to f(n-1).
template <class T, class F> vector<T> table(size_t n, F f) {
    vector<T> v(n);
    for (size_t i = 0; i < n; i++) v[i] = f(i);
    return v;
}

template <class T> vector<T> randomInts(size_t n) {
    return table<T>(n, [](size_t) { return T(generator()); });
}

inline double randomBetween(double low, double high) { return low + (high - low) * (generator() >> 11) * 0x1p-53; }

// Buffer is an array in device memory. Without contents, it starts as junk that no case expects.
template <class T> class Buffer {
public:
    explicit Buffer(size_t n) : Buffer(vector<u8>(n * sizeof(T), 0xa5).data(), n) {}
    explicit Buffer(const vector<T> &contents) : Buffer(contents.data(), contents.size()) {}
    Buffer(const Buffer &) = delete;
    ~Buffer() { EXPECT(hipFree(data) == hipSuccess); }

    operator T *() const { return data; }

    vector<T> read() const {
        vector<T> contents(n);
        ok(hipGetLastError());
        ok(hipMemcpy(contents.data(), data, n * sizeof(T), hipMemcpyDeviceToHost));
        return contents;
    }

private:
    Buffer(const void *contents, size_t n) : n(n) {
        ok(hipMalloc(&data, n * sizeof(T)));
        ok(hipMemcpy(data, contents, n * sizeof(T), hipMemcpyHostToDevice));
    }

    T *data;
    size_t n;
};

struct Stream {
    hipStream_t handle;
    Stream() { ok(hipStreamCreateWithFlags(&handle, hipStreamNonBlocking)); }
    ~Stream() { EXPECT(hipStreamDestroy(handle) == hipSuccess); }
    operator hipStream_t() const { return handle; }
};

__device__ inline u32 globalID() { return blockIdx.x * blockDim.x + threadIdx.x; }

inline u32 groupsFor(size_t items, u32 groupSize) { return (items + groupSize - 1) / groupSize; }

static bool runCase(const std::string &name) {
    failed = false;
    generator.seed(1);
    try {
        auto found = std::find_if(cases.begin(), cases.end(), [&](const Case &c) { return c.name == name; });
        if (found == cases.end()) throw std::runtime_error("there is no such case");
        found->run();
        ok(hipGetLastError());
        ok(hipDeviceSynchronize());
    } catch (const std::runtime_error &e) {
        std::puts(e.what());
        failed = true;
    }
    std::printf("%s %s\n", failed ? "FAIL" : "PASS", name.c_str());
    return !failed;
}

int main(int argc, char **argv) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    if (argc == 2 && argv[1] == std::string("--list")) {
        for (const Case &c : cases) std::puts(c.name.c_str());
        return 0;
    }
    bool passed = true;
    for (int i = 1; i < argc; i++) passed &= runCase(argv[i]);
    for (std::string name; argc == 1 && std::getline(std::cin, name);) passed &= runCase(name);
    return !passed;
}
