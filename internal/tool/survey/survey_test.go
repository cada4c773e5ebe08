package survey

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/disasm"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/lift"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestASurveyCountsEachConcern(t *testing.T) {
	const source = `void f(void) { __asm volatile("s_setkill 1\n s_setkill 0\n s_setkill 1\n v_sqrt_f32 v0, v0"); }
		kernel void k(void) {}`
	object := testenv.Run(t, []byte(source), "clang-22", "-xcl", "-", "-O2", "-nogpulib",
		"--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-o", "-")
	var usual lift.MFMA
	s := New(usual)
	s.Add(disasm.Code{Object: testenv.Must(codeobj.Parse(object)), GPU: target.GFX90A})

	refused, approximate := s.Findings()
	if s.Kernels != 1 || len(refused) != 1 || len(approximate) != 1 {
		t.Fatalf("%d kernels, %d concerns refused and %d approximate", s.Kernels, len(refused), len(approximate))
	}
	if f := refused[0]; f.What != "s_setkill" || f.Count != 3 || !strings.HasPrefix(f.First, "s_setkill 1, at f+0x") {
		t.Errorf("refused: %+v", f)
	}
	if f := approximate[0]; f.What != "v_sqrt_f32" || f.Count != 1 {
		t.Errorf("approximate: %+v", f)
	}
}
