package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

const twoKernels = `
	extern "C" __attribute__((global)) void fill(int *p) { *p = 7; }
	__attribute__((global)) void root(float *p, int i) {
		__attribute__((shared)) volatile float tile[100];
		volatile float own[10];
		*p = __builtin_amdgcn_sqrtf(tile[i] + own[i]);
		asm volatile(EXTRA ::: "a5");
	}`

// bundleOf compiles the kernels for two GPUs, with a line of assembly.
func bundleOf(t *testing.T, extra string, flags ...string) string {
	t.Helper()
	bundle := filepath.Join(t.TempDir(), "bundle")
	testenv.Check(t, os.WriteFile(bundle+".hip", []byte(twoKernels), 0o666))
	testenv.Run(t, nil, "clang-22", append(flags, bundle+".hip", `-DEXTRA="`+extra+`"`, "-O2", "--cuda-device-only",
		"-nogpuinc", "-nogpulib", "--offload-arch=gfx942,gfx950", "-o", bundle)...)
	return bundle
}

func TestDisasm(t *testing.T) {
	const squeezed = " | tr -s ' \t' ' ' | grep "
	checkAll(t, []script{
		{`wavetank disasm "$APP"` + squeezed + "-o -e '^// Code.*' -e '<.*>:' -e 's_endpgm // .*: BF810000'  | cut -c-16",
			exited(0),
			"// Code object 2\n<_Z1kv>:\ns_endpgm // 0000\n", ""},
		{`wavetank disasm "$ZIPPED"` + squeezed + "-c '^ s_endpgm'", exited(0), "4\n", ""},
		{`wavetank disasm --gpu mi355x -k '^root(*, int)$' "$ZIPPED"` + squeezed +
			"-o -e '^// [rC].*' -e 'AGPRs.*' -e '<.*>:'",
			exited(0),
			"// Code object 2: gfx950, version 6\n// root(float*, int)\nAGPRs 6, LDS 400, scratch 48\n<_Z4rootPfi>:\n", ""},
		{`wavetank disasm --list "$ZIPPED" | awk '{print $1, $4, $5, $6, $8}'`, exited(0),
			"GPU AGPRs LDS Scratch Kernel\ngfx942 0 0 0 fill\ngfx942 6 400 48 root(float*,\n" +
				"gfx950 0 0 0 fill\ngfx950 6 400 48 root(float*,\n", ""},
		{`wavetank disasm "$ZIPPED"` + squeezed + "-o -m1 '.long 0x[0-9a-f]*'", exited(0), ".long 0xffffffff\n", ""},
		{`wavetank disasm -k absent "$APP"`, exited(125), "", "matches --kernel: --list alone"},
		{`wavetank disasm --gpu gfx90a "$APP"`, exited(125), "", "none for gfx90a: choose --gpu gfx942"},
		{`wavetank disasm "$ZIPPED" > /dev/full`, exited(125), "", "no space left"},
		{`head -c 300 "$ZIPPED" > cut; wavetank disasm cut`, exited(125), "", "cut: it is truncated"},
		{"echo text > file; wavetank disasm file", exited(125), "", "file holds no GPU code"},
		{"wavetank disasm", exited(125), "", "name the file"},
	}, "APP="+programFor(t, "gfx942,gfx1030"), "ZIPPED="+bundleOf(t, ".long -1", "--offload-compress"))
}
