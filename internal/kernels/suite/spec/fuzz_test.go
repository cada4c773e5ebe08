package spec

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

func FuzzSuite(f *testing.F) {
	example, err := os.ReadFile("../../../../examples/gemm.yaml")
	testenv.Check(f, err)
	f.Add(string(example), "")
	f.Add("include: inner\nTests:\n- {M: *size, K: 3..7..4, <<: *d, function: [{matmul: [{a_type: s}]}]}\n",
		"Definitions: [&size [1, 2], &d {gpu_arch: '9[45]'}]\nArguments: [new: c_int]\nDefaults: {new: 0}\n"+
			"Known bugs: [{M: 2, known_bug_platforms: gfx90a}]")
	doubling := []byte("a0: &a0 {}\n")
	for i := range 40 {
		doubling = fmt.Appendf(doubling, "a%d: &a%[1]d {function: {x: *a%d, y: *a%[2]d}}\n", i+1, i)
	}
	f.Add(string(doubling)+"Tests: [*a40]", "")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, outer, inner string) {
		t.Chdir(dir)
		for name, text := range map[string]string{"outer": outer, "inner": inner} {
			text = strings.ReplaceAll(text, "/", "_") // so that no other folder is named
			testenv.Check(t, os.WriteFile(name, []byte(text), 0o666))
		}
		testenv.Frugally(t, func() {
			const room = 500 // a million cases would be slow
			s := &Suite{seen: map[uint64]*Case{}, count: MaxCases - room, made: MaxCases - room}
			err := s.read("outer")
			if err != nil && !strings.HasPrefix(err.Error(), "outer") && !strings.HasPrefix(err.Error(), "inner") {
				t.Fatalf("the error names no file: %v", err)
			}
			if len(s.Cases) > room {
				t.Fatalf("%d cases got past a limit of %d", len(s.Cases), room)
			}
			for _, c := range s.Cases {
				_ = c.Lack(target.GFX942)
			}
		})
	})
}
