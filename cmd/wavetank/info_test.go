package main

import "testing"

func TestInfo(t *testing.T) {
	const squeezed = " | tr -s ' ' | grep "
	checkAll(t, []script{
		{"WAVETANK_THREADS=3 wavetank info --gpu mi300x --memory 2048m --engine interp" + squeezed +
			"-E '^ (GPU|Compute|Memory [0-9]|Engine |Threads)'",
			exited(0),
			" GPU gfx942:sramecc+:xnack- (MI300X)\n Compute units 304\n Memory 2 GiB\n Engine interp\n Threads 3\n", ""},
		{"wavetank info" + squeezed + "-c 'HSA library /.*/lib/wavetank/libhsa-runtime64.so.1$'", exited(0), "1\n", ""},
		{`wavetank info "$APP"` + squeezed + "gfx", exited(0),
			" gfx1030 1 code object, not for this device\n gfx942 1 code object, 1 kernel\n" +
				" GPU gfx942:sramecc+:xnack- (MI300X)\n", ""},
		{`head -c 5000 "$APP" > cut; wavetank info cut`, exited(125), "", "cut: it is truncated"},
		{"echo text > file; wavetank info file", exited(125), "", "file holds no GPU code"},
		{"mkfifo pipe; wavetank info pipe", exited(125), "", "not a regular file"},
	}, "APP="+programFor(t, "gfx942,gfx1030"))
}
