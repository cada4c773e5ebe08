//go:build full

package test

import (
	"strings"
	"testing"
)

func TestOwnKernelsAreClean(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{
		{"suite", inModule("examples", "gemm.yaml"), "--category", "smoke"},
		strings.Fields("gemm -r f32_r -m 131 -n 150 -k 600 --requested_solution 24 -i 1 -j 0"),
		strings.Fields("conv convfp16 -n 2 -c 38 -k 70 -H 9 -W 8 -p 1 -u 2 -g 2 -s 1"),
	} {
		for _, p := range platforms {
			o := execute(t, nil, wavetank(t), append(args, "--gpu", p.gpu, "--check=all,leak", "--strict")...)
			if !o.state.Success() || !strings.Contains(o.stderr, "found nothing") {
				t.Errorf("not clean: %v", o)
			}
		}
	}
}
