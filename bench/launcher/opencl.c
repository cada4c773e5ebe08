// The launcher's runtime for PoCL: OpenCL, given source.
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <string.h>

#include "launcher.h"

#define OK(call) check(call, #call)

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;

static void check(cl_int status, const char *call) {
    if (status != CL_SUCCESS) die("%s: OpenCL error %d", call, status);
}

static cl_device_id pocl_cpu(void) {
    enum { max_platforms = 16 };
    cl_platform_id platforms[max_platforms];
    cl_uint count = 0;
    clGetPlatformIDs(max_platforms, platforms, &count);
    for (cl_uint i = 0; i < count && i < max_platforms; i++) {
        char name[256];
        cl_device_id device;
        OK(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
        if (strcmp(name, "Portable Computing Language") != 0) continue;
        OK(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL));
        return device;
    }
    die("PoCL is not installed (Debian's pocl-opencl-icd)");
}

void load_kernel(const char *file, const char *name) {
    cl_device_id device = pocl_cpu();
    cl_int status;
    size_t size;
    const char *source = read_file(file, &size);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "clCreateCommandQueueWithProperties");
    cl_program program = clCreateProgramWithSource(context, 1, &source, &size, &status);
    check(status, "clCreateProgramWithSource");
    if (clBuildProgram(program, 1, &device, "-cl-std=CL1.2", NULL, NULL) != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        die("%s does not compile:\n%s", file, log);
    }
    kernel = clCreateKernel(program, name, &status);
    check(status, "clCreateKernel");
}

void *allocate(size_t size) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &status);
    check(status, "clCreateBuffer");
    return buffer;
}

void upload(void *buffer, const void *from, size_t size) {
    OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, from, 0, NULL, NULL));
}

void download(void *to, void *buffer, size_t size) {
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, to, 0, NULL, NULL));
}

void launch(const size_t grid[3], const size_t group[3], struct argument *arguments, int count) {
    for (int i = 0; i < count; i++) {
        struct argument *a = &arguments[i];
        OK(a->buffer ? clSetKernelArg(kernel, i, sizeof(cl_mem), &a->buffer)
                     : clSetKernelArg(kernel, i, a->size, a->host));
    }
    OK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, grid, group, 0, NULL, NULL));
    OK(clFinish(queue));
}
