// Kernels that are only compiled, to give the decoder a compiler's choice of
// instructions: each kind of memory, 16-bit and packed arithmetic, f64, calls,
// cross-lane and matrix operations.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define LANE __builtin_amdgcn_workitem_id_x()

__attribute__((noinline)) long collatz(long n, long modulus) {
  long steps = 0;
  for (; n > 1; steps++)
    n = n & 1 ? (3 * n + 1) % modulus : n / 2;
  return steps;
}

kernel void integers(global long *out, global const uchar4 *bytes, constant short *table, int n) {
  int counts[64] = {0};
  uchar4 b = bytes[LANE];
  for (int i = 0; i < n; i++)
    counts[(b.x + table[i] * b.z) & 63] += __builtin_popcount(b.y << i) - b.w;
  out[LANE] = collatz(counts[n & 63], out[0]);
}

kernel void floats(global float4 *f, global half2 *h, global double *d, float scale) {
  float4 v = f[LANE];
  half2 pair = h[LANE];
  h[LANE] = pair * pair.yx - (half2)(1, (half)v.x);
  f[LANE] = v * scale + v.wzyx / __builtin_fabsf(v.y) + (float)pair.y * 3.25f;
  d[LANE] = __builtin_sqrt(d[LANE]) / -d[1] + 1e100;
}

kernel void sharing(global int *total, global float *sum, global const ulong *anywhere) {
  local int tile[512];
  tile[LANE] = *(int *)anywhere[LANE];
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
  __builtin_amdgcn_s_barrier();
  int x = tile[LANE + 1] + tile[LANE + 65] + __atomic_fetch_add(&tile[0], 1, __ATOMIC_RELAXED);
  x += __builtin_amdgcn_update_dpp(0, x, 0x111, 15, 15, true);
  x ^= __builtin_amdgcn_ds_swizzle(x, 0x041f) + __builtin_amdgcn_ds_bpermute(4 * x, x);
  __atomic_fetch_max(total, __builtin_amdgcn_readlane(x, 63), __ATOMIC_SEQ_CST);
  __atomic_fetch_add(sum, x, __ATOMIC_RELAXED);
}

#ifdef __GFX9__
kernel void matrices(global float16 *c, global const float *a, global const half4 *b, int k) {
  float16 sum = c[LANE];
  for (int i = 0; i < k; i++) {
    sum = __builtin_amdgcn_mfma_f32_32x32x2f32(a[64 * i + LANE], a[i], sum, 0, 0, 1);
    sum = __builtin_amdgcn_mfma_f32_32x32x8f16(b[64 * i + LANE], b[i], sum, 0, 0, 0);
  }
  c[LANE] = sum;
}
#endif
