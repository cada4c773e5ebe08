package inspect

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

// build compiles OpenCL C for gfx90a, and returns the code object's path.
func build(t *testing.T, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "k.co")
	testenv.Run(t, []byte(source), "clang-22", "-xcl", "-", "-O2", "-nogpulib",
		"--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-o", path)
	return path
}

func TestAFileIsDescribed(t *testing.T) {
	path := build(t, `kernel void first(void) {} kernel void second(void) { __asm volatile("s_setkill 1"); }`)
	check := func(t *testing.T, write func(io.Writer) error, wantText, wantErr string) {
		t.Helper()
		var out strings.Builder
		err := write(&out)
		if !regexp.MustCompile(wantText).MatchString(out.String()) || !strings.Contains(fmt.Sprint(err), wantErr) {
			t.Errorf("got %q and %v, want %s and %s", &out, err, wantText, wantErr)
		}
	}
	t.Run("info", func(t *testing.T) {
		write := func(w io.Writer) error { return File(w, settings.Settings{}, path) }
		check(t, write, `gfx90a +1 code object, 2 kernels\n\nDevice\n +GPU +gfx90a`, "<nil>")
	})
	t.Run("disasm", func(t *testing.T) {
		d := Disassembly{List: true, Kernels: []finding.Pattern{testenv.Must(finding.ParsePattern("sec*"))}}
		write := func(w io.Writer) error { return d.Write(w, path) }
		check(t, write, `^GPU .* Kernel\ngfx90a .* second\n$`, "<nil>")
		d.GPU = target.GFX942
		check(t, write, `^$`, "none for gfx942")
	})
	t.Run("isa", func(t *testing.T) {
		write := func(w io.Writer) error { return CheckInstructions(w, settings.Settings{}, path) }
		check(t, write, `^Not supported\n  s_setkill .*\n +first: s_setkill 1, at second`, "exit status 1")
	})
}
