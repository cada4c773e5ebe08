// x[i] = sqrt(x[i]), for one workgroup.
    .text
    .globl roots
    .p2align 8
    .type roots,@function
roots:
    s_load_dwordx2 s[0:1], s[0:1], 0
    v_lshlrev_b32 v0, 2, v0
    s_waitcnt lgkmcnt(0)
    global_load_dword v1, v0, s[0:1]
    s_waitcnt vmcnt(0)
    v_sqrt_f32 v1, v1
    global_store_dword v0, v1, s[0:1]
    s_endpgm

    .rodata
    .p2align 6
    .amdhsa_kernel roots
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_kernarg_size 8
        .amdhsa_next_free_vgpr 2
        .amdhsa_next_free_sgpr 2
        .amdhsa_accum_offset 4
    .end_amdhsa_kernel

    .amdgpu_metadata
---
amdhsa.version: [1, 1]
amdhsa.kernels:
  - .name: roots
    .symbol: roots.kd
    .args: [{.offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}]
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 64
    .wavefront_size: 64
    .sgpr_count: 2
    .vgpr_count: 2
...
    .end_amdgpu_metadata
