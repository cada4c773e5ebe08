// Times an all-reduce of some bytes on all GPUs, in turns with a memcpy of as many. Each line has both in seconds.
#include <hip/hip_runtime.h>
#include <rccl/rccl.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define OK(call) ((call) == 0 ? void() : (std::fprintf(stderr, "failed: %s\n", #call), std::exit(1)))

template <class F> static double seconds(F f) {
    auto start = std::chrono::steady_clock::now();
    f();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

struct Rank {
    float *in, *out;
    hipStream_t stream;
};

int main(int, char **argv) {
    size_t bytes = std::atoll(argv[1]), n = bytes / sizeof(float);
    int rounds = std::atoi(argv[2]), gpus;
    OK(hipGetDeviceCount(&gpus));
    std::vector<ncclComm_t> comms(gpus);
    OK(ncclCommInitAll(comms.data(), gpus, nullptr));

    std::vector<float> input(n), output(n);
    for (size_t i = 0; i < n; i++) input[i] = i % 4099;
    std::vector<Rank> ranks(gpus);
    for (int i = 0; i < gpus; i++) {
        OK(hipSetDevice(i));
        OK(hipMalloc(&ranks[i].in, bytes));
        OK(hipMalloc(&ranks[i].out, bytes));
        OK(hipMemcpy(ranks[i].in, input.data(), bytes, hipMemcpyHostToDevice));
        OK(hipStreamCreate(&ranks[i].stream));
    }

    auto allReduce = [&] {
        OK(ncclGroupStart());
        for (int i = 0; i < gpus; i++)
            OK(ncclAllReduce(ranks[i].in, ranks[i].out, n, ncclFloat, ncclSum, comms[i], ranks[i].stream));
        OK(ncclGroupEnd());
        for (Rank &r : ranks) OK(hipStreamSynchronize(r.stream));
    };
    auto copy = [&] { std::memcpy(output.data(), input.data(), bytes); };
    allReduce();
    for (int round = 0; round < rounds; round++) std::printf("%.9f %.9f\n", seconds(allReduce), seconds(copy));

    for (float &x : input) x *= gpus;
    for (Rank &r : ranks) {
        OK(hipMemcpy(output.data(), r.out, bytes, hipMemcpyDeviceToHost));
        OK(output != input);
    }
}
