// Device printf, which the host's runtime serves while the wave waits.
#include <unistd.h>

#include "../harness.h"

// linesPrintedBy returns what f writes to the standard output, sorted.
template <class F> static vector<std::string> linesPrintedBy(F f) {
    FILE *capture = std::tmpfile();
    if (!capture) throw std::runtime_error("cannot make a temporary file");
    int original = dup(STDOUT_FILENO);
    dup2(fileno(capture), STDOUT_FILENO);
    f();
    std::fflush(stdout);
    dup2(original, STDOUT_FILENO);
    close(original);

    vector<std::string> lines;
    std::rewind(capture);
    for (char line[1000]; std::fgets(line, sizeof line, capture);) lines.push_back(line);
    std::fclose(capture);
    std::sort(lines.begin(), lines.end());
    return lines;
}

__host__ __device__ inline void describe(u32 i) {
    if (i % 5 == 0)
        printf("item %3u: %d %#llx %c %.3f %e %s\n", i, -i32(i), u64(i) << 33, 'a' + i % 26, i / 7.0, i * 1e10f,
               i % 2 ? "odd" : "even");
    if (i % 64 == 1)
        printf("a line that is longer than one packet of the protocol between the device and the host, from item %u\n",
               i);
}

__global__ void describeAll() { describe(globalID()); }

CASE(printf) {
    hipError_t status;
    auto got = linesPrintedBy([&] {
        describeAll<<<3, 100>>>();
        status = hipDeviceSynchronize();
    });
    ok(status);
    auto want = linesPrintedBy([] {
        for (u32 i = 0; i < 300; i++) describe(i);
    });
    EXPECT(want.size() == 65);
    auto [ours, hosts] = std::mismatch(got.begin(), got.end(), want.begin(), want.end());
    if (ours != got.end()) fail("the device printed: " + *ours);
    if (hosts != want.end()) fail("the host printed: " + *hosts);
}

__global__ void sayTurn(int turn) { printf("turn %d\n", turn); }

// Each stream prints again after the others have begun to, with and without a pause between turns.
CASE(printf_on_several_streams) {
    Stream streams[3];
    hipError_t status;
    auto got = linesPrintedBy([&] {
        for (int turn = 0; turn < 9; turn++) {
            sayTurn<<<1, 1, 0, streams[turn % 3]>>>(turn);
            if (turn >= 5) (void)hipDeviceSynchronize();
        }
        status = hipDeviceSynchronize();
    });
    ok(status);
    EXPECT(got == table<std::string>(9, [](size_t turn) { return "turn " + std::to_string(turn) + "\n"; }));
}
