// Lets clang 22 compile HIP 5.2's headers against ROCm 6's device libraries.
// The package of HIP 6.3 has no headers of its own.
#pragma once

#define __AMDGCN_WAVEFRONT_SIZE LANES

// RDNA3 permutes each half of a wide wave apart, which HIP's shuffles do not allow for.
#if defined(__GFX11__) && LANES == 64
__attribute__((device)) inline int permuteAcrossHalves(int address, int x) {
    int near = __builtin_amdgcn_ds_bpermute(address, x), far = __builtin_amdgcn_ds_bpermute(address, __builtin_amdgcn_permlane64(x));
    return (address / 4 ^ __builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0))) & 32 ? far : near;
}
#define __builtin_amdgcn_ds_bpermute permuteAcrossHalves
#endif

#include <hip/hip_runtime.h>

// For hip_fp16.h.
using HalfPair = _Float16 __attribute__((ext_vector_type(2)));
extern "C" __device__ inline _Float16 __llvm_amdgcn_rcp_f16(_Float16 x) { return __builtin_amdgcn_rcph(x); }
__device__ inline HalfPair __llvm_amdgcn_rcp_2f16(HalfPair x) { return _Float16(1) / x; }

// The builtin takes only constants.
#define FENCE_AT(scope)                                                                  \
    (order == __memory_order_acquire   ? __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, scope) \
     : order == __memory_order_release ? __builtin_amdgcn_fence(__ATOMIC_RELEASE, scope) \
                                       : __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, scope))

__device__ inline void __atomic_work_item_fence(__cl_mem_fence_flags, __memory_order order, __memory_scope scope) {
    if (scope == __memory_scope_work_group)
        FENCE_AT("workgroup");
    else if (scope == __memory_scope_device)
        FENCE_AT("agent");
    else
        FENCE_AT("");
}

#undef FENCE_AT
