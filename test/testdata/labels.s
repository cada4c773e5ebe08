	s_mov_b32 s0, 0
helper:
	s_setpc_b64 s[30:31]

	.type function, @function
function:
	s_call_b64 s[30:31], helper
again:
	s_cbranch_scc1 again
	s_cbranch_vccz function
	s_endpgm
