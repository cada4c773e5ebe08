; y[i] = i. It runs once, so it is translated as a block, which reads its registers from the wave.
	s_load_b64 s[4:5], s[0:1], 8           ; y
	v_lshlrev_b32 v1, 2, v0
	s_waitcnt lgkmcnt(0)
	global_store_b32 v1, v0, s[4:5]
	s_endpgm
