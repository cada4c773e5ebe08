// Grid-wide sync in cooperative launches.
#include "harness.h"

#include <hip/hip_cooperative_groups.h>

// Each round, every work-item takes what the one opposite it in the grid made in the round before.
__global__ void reflect(u32 *values, u32 n, u32 rounds) {
    auto grid = cooperative_groups::this_grid();
    u32 i = globalID();
    for (u32 round = 0; round < rounds; round++) {
        u32 x = values[n - 1 - i];
        grid.sync();
        values[i] = 3 * x + i;
        grid.sync();
    }
}

// Launches of different sizes follow each other, and each starts its barrier afresh.
CASE(grid_sync) {
    for (u32 groups : {7, 1, 16}) {
        u32 group = 2 * lanes, n = groups * group, rounds = 5;
        auto want = table<u32>(n, [](u32 i) { return i; });
        Buffer<u32> values(want);
        u32 *pointer = values;
        void *arguments[] = {&pointer, &n, &rounds};
        ok(hipLaunchCooperativeKernel((const void *)reflect, groups, group, arguments, 0, nullptr));
        for (u32 round = 0; round < rounds; round++) want = table<u32>(n, [&](u32 i) { return 3 * want[n - 1 - i] + i; });
        expectSame(values.read(), want);
    }
}
