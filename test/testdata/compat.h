// Lets clang 22 compile HIP 5.2's headers against ROCm 6's device libraries.
// The package of HIP 6.3 has no headers of its own.
#pragma once

#define __AMDGCN_WAVEFRONT_SIZE 64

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
