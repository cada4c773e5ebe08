; Two waves put x in the LDS and meet at a barrier. The first then stores y[i] = x[i] + x[i + 32].
	s_load_b128 s[4:7], s[0:1], 0          ; x, y
	v_lshlrev_b32 v1, 2, v0
	s_waitcnt lgkmcnt(0)
	global_load_b32 v2, v1, s[4:5]
	s_waitcnt vmcnt(0)
	ds_store_b32 v1, v2
	s_waitcnt lgkmcnt(0)
	s_barrier
	v_cmpx_gt_u32 32, v0
	s_cbranch_execz .Lend
	ds_load_b32 v3, v1 offset:128
	s_waitcnt lgkmcnt(0)
	v_add_nc_u32 v2, v2, v3
	global_store_b32 v1, v2, s[6:7]
.Lend:
	s_endpgm
