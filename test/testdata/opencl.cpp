// What clinfo claims, through AMD's OpenCL runtime. The protocol is that of harness.h, which needs HIP.
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <map>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

using std::string, std::to_string, std::vector;

static std::map<string, void (*)()> cases;

#define CASE(name)                                                     \
    void case_##name();                                                \
    static const bool has_##name = (cases[#name] = case_##name, true); \
    void case_##name()

// A case ends at its first failure.
void expect(bool holds, string what = "not true", const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
    if (!holds) throw std::runtime_error(file + (":" + to_string(line)) + ": " + what);
}

void ok(cl_int status, const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
    expect(status == CL_SUCCESS, "status " + to_string(status), file, line);
}

// made calls a function whose last argument receives its status.
#define made(function, ...)                           \
    [&] {                                             \
        cl_int status;                                \
        auto object = function(__VA_ARGS__, &status); \
        ok(status);                                   \
        return object;                                \
    }()

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

template <class T> T deviceInfo(cl_device_info name) {
    T value;
    ok(clGetDeviceInfo(device, name, sizeof value, &value, nullptr));
    return value;
}

struct Program {
    cl_program handle;

    explicit Program(const char *source) : handle(made(clCreateProgramWithSource, context, 1, &source, nullptr)) {
        cl_int status = clBuildProgram(handle, 1, &device, "-cl-std=CL2.0", nullptr, nullptr);
        char log[4096] = "";
        clGetProgramBuildInfo(handle, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, nullptr);
        expect(status == CL_SUCCESS, log);
    }

    template <class... Args> cl_event launch(string name, vector<size_t> size, Args... args) const {
        cl_kernel kernel = made(clCreateKernel, handle, name.c_str());
        cl_uint i = 0;
        (ok(setArgument(kernel, i++, args)), ...);
        cl_event done;
        ok(clEnqueueNDRangeKernel(queue, kernel, size.size(), nullptr, size.data(), nullptr, 0, nullptr, &done));
        ok(clReleaseKernel(kernel));
        return done;
    }

private:
    template <class T> static cl_int setArgument(cl_kernel k, cl_uint i, T x) {
        return clSetKernelArg(k, i, sizeof x, &x);
    }
    static cl_int setArgument(cl_kernel k, cl_uint i, int *shared) { return clSetKernelArgSVMPointer(k, i, shared); }
};

template <class T> cl_mem bufferOf(vector<T> v) {
    return made(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, v.size() * sizeof(T), v.data());
}

template <class T> vector<T> contents(cl_mem buffer, size_t n) {
    vector<T> v(n);
    ok(clEnqueueReadBuffer(queue, buffer, true, 0, n * sizeof(T), v.data(), 0, nullptr, nullptr));
    return v;
}

template <class T, class F> vector<T> table(size_t n, F f) {
    vector<T> v(n);
    for (size_t i = 0; i < n; i++) v[i] = f(i);
    return v;
}

#include "opencl/images.h"
#include "opencl/runtime.h"

static bool runCase(const string &name) {
    bool passed = true;
    try {
        if (!context) {
            cl_platform_id platform;
            ok(clGetPlatformIDs(1, &platform, nullptr));
            ok(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr));
            context = made(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
            cl_queue_properties timed[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
            queue = made(clCreateCommandQueueWithProperties, context, device, timed);
        }
        cases.at(name)();
        ok(clFinish(queue));
    } catch (const std::exception &e) {
        std::puts(e.what());
        passed = false;
    }
    std::printf("%s %s\n", passed ? "PASS" : "FAIL", name.c_str());
    return passed;
}

int main(int argc, char **argv) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    if (argc == 2 && argv[1] == string("--list")) {
        for (auto &c : cases) std::puts(c.first.c_str());
        return 0;
    }
    bool passed = true;
    for (int i = 1; i < argc; i++) passed &= runCase(argv[i]);
    for (string name; argc == 1 && std::getline(std::cin, name);) passed &= runCase(name);
    return !passed;
}
