#define TILE 128
#define DEPTH 16

// c = a * b, for row-major n by n matrices. Each of four waves computes a quarter of a tile, as 2 by 2 blocks.
kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void mfma_f32(int n, global const float *a, global const float *b, global float *c) {
    local float tileA[DEPTH][TILE + 4], tileB[DEPTH][TILE];
    int id = get_local_id(0), lane = id % 32, side = id / 32 % 2;
    int top = get_group_id(1) * TILE, left = get_group_id(0) * TILE, down = id / 128 * 64, across = id / 64 % 2 * 64;
    float16 sums[2][2] = {};
    for (int start = 0; start < n; start += DEPTH) {
        for (int i = id; i < TILE * DEPTH; i += 256) {
            tileA[i % DEPTH][i / DEPTH] = a[(top + i / DEPTH) * n + start + i % DEPTH];
            tileB[i / TILE][i % TILE] = b[(start + i / TILE) * n + left + i % TILE];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < DEPTH; k += 2)
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 2; j++)
                    sums[i][j] = __builtin_amdgcn_mfma_f32_32x32x2f32(
                        tileA[k + side][down + 32 * i + lane], tileB[k + side][across + 32 * j + lane], sums[i][j], 0, 0, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            for (int e = 0; e < 16; e++)
                c[(top + down + 32 * i + e / 4 * 8 + side * 4 + e % 4) * n + left + across + 32 * j + lane] = sums[i][j][e];
}
