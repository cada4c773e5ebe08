// Assembly leaves out what compilers always state: sizes and metadata.
	.text
	.globl plain, busy
	.type plain,@function
	.type busy,@function
	.p2align 8
plain:
	s_endpgm
	.p2align 8
busy:
	s_nop 0
	s_endpgm

	.data
	.globl table
	.type table,@object
	.weak optional
table:
	.quad needed + 8, optional, table + 16
	.size table, . - table

	.rodata
	.p2align 6
	.amdhsa_kernel plain
		.amdhsa_next_free_vgpr 1
		.amdhsa_next_free_sgpr 1
		.amdhsa_accum_offset 4
	.end_amdhsa_kernel
	.amdhsa_kernel busy
		.amdhsa_group_segment_fixed_size 1234
		.amdhsa_private_segment_fixed_size 48
		.amdhsa_kernarg_size 72
		.amdhsa_next_free_vgpr 100
		.amdhsa_next_free_sgpr 32
		.amdhsa_accum_offset 60
		.amdhsa_user_sgpr_dispatch_ptr 1
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_private_segment_size 1
		.amdhsa_user_sgpr_kernarg_preload_offset 2
		.amdhsa_user_sgpr_kernarg_preload_length 3
		.amdhsa_enable_private_segment 1
		.amdhsa_system_sgpr_workgroup_id_x 0
		.amdhsa_system_sgpr_workgroup_id_z 1
		.amdhsa_system_sgpr_workgroup_info 1
		.amdhsa_system_vgpr_workitem_id 2
		.amdhsa_float_round_mode_32 1
		.amdhsa_float_round_mode_16_64 2
		.amdhsa_float_denorm_mode_32 3
		.amdhsa_float_denorm_mode_16_64 0
		.amdhsa_dx10_clamp 0
		.amdhsa_ieee_mode 1
		.amdhsa_fp16_overflow 1
		.amdhsa_uses_dynamic_stack 1
	.end_amdhsa_kernel
