; y[i] = x[i] * x[i], by repeated addition. Lanes leave the loop one after another, so it has a form for all lanes
; and one for some. Its load needs no guard, since the same one has passed before the loop.
	s_load_b128 s[4:7], s[0:1], 0          ; x, y
	v_lshlrev_b32 v0, 2, v0
	s_waitcnt lgkmcnt(0)
	global_load_b32 v1, v0, s[4:5]
	v_mov_b32 v2, 0
.Lround:
	global_load_b32 v3, v0, s[4:5]
	s_waitcnt vmcnt(0)
	v_add_nc_u32 v2, v2, v3
	v_subrev_nc_u32 v1, 1, v1
	v_cmpx_ne_u32 0, v1
	s_cbranch_execnz .Lround
	s_mov_b32 exec_lo, -1
	global_store_b32 v0, v2, s[6:7]
	s_endpgm
