// Stores -1 in x[0].
.text
.globl mark
.p2align 8
.type mark,@function
mark:
    s_load_dwordx2 s[0:1], s[0:1], 0
    v_mov_b32 v0, 0
    v_mov_b32 v1, -1.0
    s_waitcnt lgkmcnt(0)
    global_store_dword v0, v1, s[0:1]
    s_endpgm

.rodata
.p2align 6
.amdhsa_kernel mark
    .amdhsa_kernarg_size 8
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 4
    .amdhsa_next_free_sgpr 2
    .amdhsa_accum_offset 4
.end_amdhsa_kernel
