package test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// A wheel is a folder with copies of HIP and of AMD's HSA runtime, as a Python package has.
type wheel struct{ hip, hsa string }

// newWheel copies both out of a folder. The runtime gets a name that is no longer than its own, and HIP asks for that.
func newWheel(t *testing.T, from, hip, hipName, hsaName string) wheel {
	t.Helper()
	const soname = "libhsa-runtime64.so.1"
	folder := t.TempDir()
	renamed := append([]byte(hsaName), make([]byte, len(soname)+1-len(hsaName))...)
	bundle := func(library, name string) string {
		path := filepath.Join(folder, name)
		contents := bytes.ReplaceAll(readFile(t, filepath.Join(from, library)), []byte(soname+"\x00"), renamed)
		testenv.Check(t, os.WriteFile(path, contents, 0o755))
		return path
	}
	return wheel{bundle(hip, hipName), bundle(soname, hsaName)}
}

func compileWheelKernels(t *testing.T, p platform) string {
	t.Helper()
	return p.compile(t, "testdata/wheel.hip", "-O2", "-shared", "-fPIC")
}

// testWheel names no GPU, so that must follow from the kernels.
func testWheel(t *testing.T, p platform, python string, libraries ...string) {
	t.Helper()
	args := []string{python, inModule("test", "testdata", "wheel.py"), compileWheelKernels(t, p)}
	o := run(t, append(args, libraries...)...)
	o.mustSucceed(t)
	want := "fork_before_first_use\nfirst_use\nown_runtime\ndata_loader\nexpandable_segment\n"
	if p.hip == hip72 { // only its root has amdsmi
		want = "count_through_smi\n" + want
	}
	if o.stdout != want || strings.Contains(o.stderr, "wavetank") {
		t.Error(o)
	}
}

func TestStepsOfPyTorchsWheel(t *testing.T) {
	t.Parallel()
	from := filepath.Join(testenv.ROCm(t), "lib")
	for name, c := range map[string]struct{ hip, hsa string }{
		"without versions": {"libamdhip64.so", "libhsa-runtime64.so"},
		"with hashes":      {"libamdhip64-1a2b.so.6", "libhsa-1a2b3c4d.so.1"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWheel(t, from, "libamdhip64.so.6", c.hip, c.hsa)
			for _, dependency := range testenv.Must(filepath.Glob(from + "/lib[^h]*.so.*")) { // HIP's RPATH is $ORIGIN
				testenv.Check(t, os.Symlink(dependency, filepath.Join(filepath.Dir(w.hip), filepath.Base(dependency))))
			}
			testWheel(t, gfx1100, testenv.Tool(t, "python3"), w.hip, w.hsa)
		})
	}
}

func TestKernelsThatComeAfterTheGPUAreExplained(t *testing.T) {
	t.Parallel()
	const script = `import ctypes, sys
ctypes.CDLL(sys.argv[1]).hipInit(0)
sys.exit(ctypes.CDLL(sys.argv[2]).launch_triple(None, 256))`
	hip := filepath.Join(testenv.ROCm(t), "lib", "libamdhip64.so.6")
	o := run(t, testenv.Tool(t, "python3"), "-c", script, hip, compileWheelKernels(t, gfx1100))
	o.mustFail(t, "holds code for gfx1100, but none for gfx90a: choose --gpu gfx1100")
}
