; y[i] += 2 * x[i] for each i below n. The indices are affine, so the bounds test compares scalars, and an access
; has one guard for all lanes. A shortcut tests those guards once for the three waves of a workgroup.
	s_load_b128 s[4:7], s[0:1], 0          ; x, y
	s_load_b32 s3, s[0:1], 16              ; n
	s_mulk_i32 s2, 96
	v_add_nc_u32 v0, s2, v0
	s_waitcnt lgkmcnt(0)
	v_cmpx_gt_u32 s3, v0
	s_cbranch_execz .Lend
	v_lshlrev_b32 v0, 2, v0
	global_load_b32 v1, v0, s[4:5]
	global_load_b32 v2, v0, s[6:7]
	s_waitcnt vmcnt(0)
	v_fmac_f32 v2, 2.0, v1
	global_store_b32 v0, v2, s[6:7]
.Lend:
	s_endpgm
