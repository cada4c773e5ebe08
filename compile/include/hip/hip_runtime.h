// Stands before HIP's own header, and supplies what its releases before 6
// expect of the compilers and device libraries of their time.
#pragma once

#include <hip/hip_version.h>

#ifndef __AMDGCN_WAVEFRONT_SIZE
#define __AMDGCN_WAVEFRONT_SIZE __WAVETANK_LANES
#endif

#include_next <hip/hip_runtime.h>

#if HIP_VERSION_MAJOR < 6

// For hip_fp16.h. As macros they do not clash with the functions that some releases of clang define.
#define __llvm_amdgcn_rcp_f16(x) (_Float16(1) / (x))
#define __llvm_amdgcn_rcp_2f16(x) (_Float16(1) / (x))

#if HIP_VERSION_MINOR < 5 && __clang_major__ >= 17

// The builtin takes only constants.
#define __WAVETANK_FENCE(scope)                                                          \
    (order == __memory_order_acquire   ? __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, scope) \
     : order == __memory_order_release ? __builtin_amdgcn_fence(__ATOMIC_RELEASE, scope) \
                                       : __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, scope))

// For __syncthreads and __threadfence.
__device__ inline void __atomic_work_item_fence(__cl_mem_fence_flags, __memory_order order, __memory_scope scope) {
    if (scope == __memory_scope_work_group)
        __WAVETANK_FENCE("workgroup");
    else if (scope == __memory_scope_device)
        __WAVETANK_FENCE("agent");
    else
        __WAVETANK_FENCE("");
}

#undef __WAVETANK_FENCE

#endif
#endif
