#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define TILE 128
#define DEPTH 8 // in fours of halves

// c = a * transpose(b), for row-major n by n matrices. Each of four waves computes a quarter of a tile, as 2 by 2 blocks.
kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void mfma_f16(int n, global const half4 *a, global const half4 *b, global float *c) {
    local half4 tileA[TILE][DEPTH + 1], tileB[TILE][DEPTH + 1];
    int id = get_local_id(0), lane = id % 32, side = id / 32 % 2, pitch = n / 4;
    int top = get_group_id(1) * TILE, left = get_group_id(0) * TILE, down = id / 128 * 64, across = id / 64 % 2 * 64;
    float16 sums[2][2] = {};
    for (int start = 0; start < pitch; start += DEPTH) {
        for (int i = id; i < TILE * DEPTH; i += 256) {
            tileA[i / DEPTH][i % DEPTH] = a[(top + i / DEPTH) * pitch + start + i % DEPTH];
            tileB[i / DEPTH][i % DEPTH] = b[(left + i / DEPTH) * pitch + start + i % DEPTH];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < DEPTH; k += 2)
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 2; j++)
                    sums[i][j] = __builtin_amdgcn_mfma_f32_32x32x8f16(
                        tileA[down + 32 * i + lane][k + side], tileB[across + 32 * j + lane][k + side], sums[i][j], 0, 0, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            for (int e = 0; e < 16; e++)
                c[(top + down + 32 * i + e / 4 * 8 + side * 4 + e % 4) * n + left + across + 32 * j + lane] = sums[i][j][e];
}
