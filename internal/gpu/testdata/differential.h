// What the random kernels of differential_opencl_test.go have in common. It needs no device library.

// These lie as the fields of fuzzArguments do.
#define PARAMETERS                                                                                      \
  global uchar *a, global uchar *b, global uchar *c, global uint *out, constant uint *table, long far,  \
      uint offset, uint n, uint strideX, uint strideY, uint strideZ, uint trips, uint key, float scale, \
      uint sizeX, uint sizeY, uint sizeZ, uint gridX, uint gridY, uint gridZ
#define ARGUMENTS                                                                                         \
  a, b, c, out, table, far, offset, n, strideX, strideY, strideZ, trips, key, scale, sizeX, sizeY, sizeZ, \
      gridX, gridY, gridZ

#define KERNEL kernel __attribute__((amdgpu_flat_work_group_size(1, 1024))) void
#define FUNCTION static __attribute__((noinline)) uint
#define INLINE static inline __attribute__((always_inline, overloadable))

#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max

// Each work-item has its own lid, below the workgroup's items, and its own gid, below the grid's total.
#define AXIS(v, V, used)                                            \
  const uint l##v = used ? __builtin_amdgcn_workitem_id_##v() : 0,  \
             g##v = used ? __builtin_amdgcn_workgroup_id_##v() : 0, \
             v = g##v * size##V + l##v,                             \
             cut##V = used ? MIN(size##V, grid##V - g##v * size##V) : 1
#define IDS(dimensions)                                                      \
  AXIS(x, X, 1);                                                             \
  AXIS(y, Y, dimensions > 1);                                                \
  AXIS(z, Z, dimensions > 2);                                                \
  const uint lid = lx + cutX * (ly + cutY * lz), items = cutX * cutY * cutZ; \
  const uint gid = x + gridX * (y + gridY * z), total = gridX * gridY * gridZ

// The u are the same in a whole workgroup, and the t depend only on ids and on the path taken.
#define VARIABLES                             \
  uint sum = 0, u0 = key, u1 = gx + n;        \
  uint t0 = x, t1 = lid + offset, j = gid;    \
  uint v0 = gid * 2654435761u, v1 = key ^ lx; \
  ulong wide = far + x, q = (ulong)key * gid; \
  float f = scale * lx;                       \
  double d = gid;                             \
  global uchar *p = a

#define PRIVATE(length) \
  uint own[length];     \
  for (uint i = 0; i < length; i++) own[i] = i * key + lx
#define OWN(i) own[(i) % (sizeof own / sizeof *own)]

#define BARRIER                                          \
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \
  __builtin_amdgcn_s_barrier();                          \
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")

// The tile has a word for each work-item, and the pool is for any index.
#define SHARED                                                                   \
  local uint tile[1024];                                                         \
  local uint4 pool[32];                                                          \
  tile[lid] = gid;                                                               \
  for (uint i = lid; i < 32; i += items) pool[i] = (uint4)(i, key, i * key, gx); \
  BARRIER
#define TILE(i) ({ uint at = i; at < items ? tile[at] : 0; })
// The value may itself read the tile, which would race between the barriers.
#define PUBLISH(v) ({ uint value = v; BARRIER; tile[lid] = value; BARRIER; })
#define POOL(T, i) ((local T *)pool)[(i) % (sizeof pool / sizeof(T))]

// An element by its index, and by an offset in bytes that wraps at 32 bits.
#define AT(T, pointer, i) ((global T *)(pointer))[i]
#define NEAR(T, pointer, i) (*(global T *)((pointer) + (uint)(i) * (uint)sizeof(T)))
#define OUT(row) out[(row) * total + gid]

INLINE uint fold(uint v) { return v; }
INLINE uint fold(int v) { return v; }
INLINE uint fold(ulong v) { return v + 3 * (v >> 32); }
INLINE uint fold(uint2 v) { return v.x + 3 * v.y; }
INLINE uint fold(uint4 v) { return v.x + 3 * v.y + 5 * v.z + 7 * v.w; }
INLINE uint fold(float v) { return __builtin_astype(v, uint); }
INLINE uint fold(double v) { return fold(__builtin_astype(v, ulong)); }

// The first argument only chooses the type.
INLINE uint unfold(uint like, uint v) { return v; }
INLINE uint unfold(int like, uint v) { return v; }
INLINE ulong unfold(ulong like, uint v) { return v * 0x300000001; }
INLINE uint2 unfold(uint2 like, uint v) { return (uint2)(v, ~v); }
INLINE uint4 unfold(uint4 like, uint v) { return (uint4)(v, ~v, v + 1, v >> 1); }

#define STORE(place, v) place = unfold((__typeof__(+place))0, v)
#define COPY(T, to, i, from, k) AT(T, to, i) = AT(T, from, k)

// A variable's old value goes into the sum, so that none is computed in vain.
#define SET(variable, v) sum = sum * 33 + fold(variable), variable = v
#define DIGEST (sum + u0 + 3 * u1 + 5 * t0 + 7 * t1 + 9 * j + v0 + 11 * v1 + fold(wide) + fold(q) + fold(f) + fold(d))
#define SAVE                                                                                          \
  OUT(0) = sum, OUT(1) = u0 + 3 * u1, OUT(2) = t0, OUT(3) = t1, OUT(4) = j, OUT(5) = v0, OUT(6) = v1, \
  OUT(7) = fold(wide), OUT(8) = fold(q), OUT(9) = fold(f), OUT(10) = fold(d), OUT(11) = p - a

#define U24(v) ((v) & 0xffffff)
#define I24(v) ((int)((v) << 8) >> 8)
#define TRUNCATE(v) (uint)(int)__builtin_fmin(__builtin_fmax(v, -1e9), 1e9)

#if LANES == 32
#define BALLOT(condition) (ulong) __builtin_amdgcn_ballot_w32(condition)
#else
#define BALLOT(condition) __builtin_amdgcn_ballot_w64(condition)
#endif
#define LANE __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0))
// An inactive lane may never have written the register.
#define LAST_ACTIVE (63 - __builtin_clzl(BALLOT(true)))
// This gets 0 from an inactive lane, but the compiler would make it a readlane if it saw that the lane is uniform.
#define PERMUTE(lane, v) \
  ({ uint from = (lane) << 2; __asm__("" : "+v"(from)); (uint)__builtin_amdgcn_ds_bpermute(from, v); })

#define ATOMIC(operation, place, v) __atomic_##operation(&place, v, __ATOMIC_RELAXED)
#define COMPARE_SWAP(place, expected, v) \
  ({ uint old = expected; __atomic_compare_exchange_n(&place, &old, v, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED); old; })
