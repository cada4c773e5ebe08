package cc

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestFilesAreLinkedAndNoneIsLost(t *testing.T) {
	config := compile.Config{Compiler: testenv.Tool(t, "clang-22"), Options: []string{"-nogpulib"}, Cache: "off"}
	t.Chdir(t.TempDir())
	testenv.Check(t, os.WriteFile("a.cl", []byte("kernel void a(void) {}"), 0o666))
	testenv.Check(t, os.WriteFile("b.cl", []byte("kernel void b(void) {}"), 0o666))

	err := Compile(t.Context(), config, []string{"a.cl"}, "b.cl")
	if !strings.Contains(fmt.Sprint(err), "the name of source") {
		t.Errorf("writing over source gives %v", err)
	}
	testenv.Check(t, Compile(t.Context(), config, []string{"a.cl", "b.cl"}, "out.co"))
	object := testenv.Must(codeobj.Parse(testenv.Must(os.ReadFile("out.co"))))
	if len(object.Kernels) != 2 {
		t.Errorf("the object has %d kernels, want 2", len(object.Kernels))
	}
}
