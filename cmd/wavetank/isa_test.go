package main

import "testing"

func TestISA(t *testing.T) {
	checkAll(t, []script{
		{"wavetank isa | grep -c -e '^  v_mac_f32$' -e v_prng_b32 -e '^gfx90a: '", exited(0), "2\n", ""},
		{"wavetank isa --gpu gfx950 | grep -c -e '^  v_mac_f32$' -e v_prng_b32 -e 'no cube maps'", exited(0), "2\n", ""},
		{`cp "$FINE" f; wavetank isa f > out; tail -1 out | tr -d 0-9; grep -o 'v_sqrt_f32 (1)' out`, exited(0),
			"f on gfx:  kernels,  instructions, all supported\nv_sqrt_f32 (1)\nv_sqrt_f32 (1)\n", ""},
		{`wavetank isa --gpu gfx950 "$FAULTY" > out; echo $?; grep -o -e 's_setkill (2): Debuggers' ` +
			`-e 'setkill 1, at root(float., int)+0x' -e '^  no instruction (1)' -e '3 not supported' out`,
			exited(0), "1\n  no instruction (1)\ns_setkill (2): Debuggers\n" +
				"setkill 1, at root(float*, int)+0x\n3 not supported\n", ""},
		{`wavetank isa "$FAULTY" | grep -o 'gfx9..:'`, exited(0), "gfx942:\ngfx950:\n", ""},
		{`wavetank isa --gpu gfx90a "$FINE"`, exited(125), "", "none for gfx90a"},
	}, "FINE="+bundleOf(t, "s_nop 0"), "FAULTY="+bundleOf(t, `s_setkill 1\ns_setkill 0\n.long -1`))
}
