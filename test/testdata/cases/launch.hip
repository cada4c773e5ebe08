// What a kernel is told at launch.
#include "../harness.h"

CASE(device_properties) {
    hipDeviceProp_t device;
    int count;
    ok(hipGetDeviceCount(&count));
    ok(hipGetDeviceProperties(&device, 0));
    EXPECT(count == 1);
    EXPECT(std::string(device.gcnArchName).find(TARGET) == 0);
    EXPECT(device.warpSize == (CDNA ? 64 : 32));
    EXPECT(device.maxThreadsPerBlock == 1024);
    EXPECT(device.sharedMemPerBlock == (std::string(TARGET) == "gfx950" ? 160 : 64) << 10);
}

__host__ __device__ inline u64 place(dim3 group, dim3 item) {
    return u64(group.z) << 50 | u64(group.y) << 40 | u64(group.x) << 30 | item.z << 20 | item.y << 10 | item.x;
}

// Adding shows a work-item that runs twice, as a lane beyond a partial wave would.
__global__ void notePlace(u64 *out) {
    u32 group = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    u32 item = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    atomicAdd(&out[group * blockDim.x * blockDim.y * blockDim.z + item],
              1 + place(dim3(blockIdx.x, blockIdx.y, blockIdx.z), dim3(threadIdx.x, threadIdx.y, threadIdx.z)));
}

static vector<dim3> pointsOf(dim3 box) {
    return table<dim3>(box.x * box.y * box.z,
                       [=](u32 i) { return dim3(i % box.x, i / box.x % box.y, i / box.x / box.y); });
}

CASE(grid_3d) {
    struct Shape {
        dim3 grid, group;
    };
    for (auto [grid, group] : {Shape{{3, 4, 5}, {5, 3, 7}},
                               {{2, 1, 3}, {1, 1, 1}},
                               {{1, 7, 1}, {65, 1, 1}},
                               {{2, 2, 2}, {8, 16, 8}},
                               {{1, 1, 2}, {1, 1000, 1}},
                               {{300, 1, 1}, {3, 1, 21}}}) {
        vector<u64> want;
        for (dim3 g : pointsOf(grid))
            for (dim3 item : pointsOf(group)) want.push_back(1 + place(g, item));
        want.resize(want.size() + lanes);
        Buffer<u64> out(vector<u64>(want.size()));
        notePlace<<<grid, group>>>(out);
        expectSame(out.read(), want);
    }
}

struct Parcel {
    i8 tag;
    double weight;
    u16 contents[300];
};

__host__ __device__ inline double unwrap(u32 i, i8 a, u64 b, i16 c, const Parcel &p, float d) {
    return a + double(b >> i % 64) + c + p.tag * p.weight + p.contents[i] + d;
}

__global__ void takeArguments(i8 a, u64 b, i16 c, Parcel p, float d, double *out) {
    out[threadIdx.x] = unwrap(threadIdx.x, a, b, c, p, d);
}

CASE(kernel_arguments) {
    Parcel p = {-3, 0.125};
    for (u16 &x : p.contents) x = generator();
    Buffer<double> out(300);
    takeArguments<<<1, 300>>>(-7, 0x123456789abcull, -1234, p, 2.5f, out);
    expectSame(out.read(), table<double>(300, [&](u32 i) { return unwrap(i, -7, 0x123456789abcull, -1234, p, 2.5f); }));
}
