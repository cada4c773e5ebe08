; Each line's counts are worked out in profile_test.go. Launch it with 96 work-items in a workgroup, and 64 KiB to point to.
	.text
	.globl counts
	.p2align 8
	.type counts,@function
counts:
	s_load_dwordx2 s[2:3], s[0:1], 0
	v_lshlrev_b32 v1, 2, v0
	v_lshlrev_b32 v2, 7, v0
	v_lshlrev_b32 v3, 3, v0
	s_waitcnt lgkmcnt(0)
	global_load_dword v4, v1, s[2:3]
	global_load_ushort v5, v1, s[2:3] offset:32
	global_store_dword v2, v0, s[2:3]
	ds_write_b32 v2, v0
	ds_write_b64 v3, v[0:1]
	ds_read_b32 v6, v3
	v_mov_b32 v1, 0
	ds_read_u8 v7, v1
	ds_add_u32 v1, v0
	scratch_store_dwordx2 v1, v[2:3], off
	s_endpgm
	.size counts, . - counts

	.rodata
	.p2align 6
	.amdhsa_kernel counts
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_kernarg_size 8
		.amdhsa_group_segment_fixed_size 12288
		.amdhsa_private_segment_fixed_size 8
		.amdhsa_enable_private_segment 1
		.amdhsa_next_free_vgpr 8
		.amdhsa_next_free_sgpr 8
		.amdhsa_accum_offset 8
	.end_amdhsa_kernel
