package wavetank_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/testenv"
)

func errorOf[T any](_ T, err error) error { return err }

// fill takes most of a device of 8 MiB.
func (f *fixture) fill() error { return errorOf(wavetank.Alloc[byte](f.Device, 6<<20)) }

func TestReplacingTheAddressSpace(t *testing.T) {
	f := open(t, wavetank.Config{Memory: 8 << 20})
	f.check(f.fill())
	g, old := f.startGate(wavetank.NewStream(t.Context())), f.kernel("gate")
	f.check(f.ReplaceAddressSpace())
	f.want(errorOf(g.word.Read()), wavetank.ErrClosed)
	f.want(old.Launch(t.Context(), one, g.flags, nil), wavetank.ErrClosed)
	f.want(f.fill(), wavetank.ErrOutOfMemory) // the kernel still has the old space
	f.check(g.open())
	if g.flags.Data[2] != 7 {
		t.Errorf("the kernel read %d", g.flags.Data[2])
	}
	f.check(f.fill())

	// Pinned memory outlasts a space, and the old buffer's address does not.
	f.load()
	f.check(f.kernel("gate").Launch(t.Context(), one, g.flags, g.flags))
	err := f.kernel("gate").Launch(t.Context(), one, g.flags, wavetank.Pointer(1<<40))
	if _, faulted := errors.AsType[*wavetank.FaultError](err); !faulted || g.flags.Data[2] != 1 {
		t.Errorf("read %d, and then got %v", g.flags.Data[2], err)
	}
}

func TestRevokingTheAddressSpace(t *testing.T) {
	f := open(t, wavetank.Config{Memory: 8 << 20})
	start := func(revoke func() error) gate {
		g := f.startGate(wavetank.NewStream(t.Context()))
		f.check(revoke())
		f.want(g.open(), wavetank.ErrRevoked)
		if g.flags.Data[2] != 0 {
			t.Error("the kernel stored after its revocation")
		}
		return g
	}
	f.check(f.fill())
	g := start(f.InvalidateAddressSpace)
	f.check(f.kernel("gate").Launch(t.Context(), one, g.flags, g.word))

	start(f.CloseAddressSpace)
	f.want(f.fill(), wavetank.ErrClosed, "ReplaceAddressSpace")
	f.check(f.ReplaceAddressSpace())
	f.check(f.fill())

	f.load()
	g = start(f.Reset)
	f.check(f.fill())
	f.load()
	f.want(f.kernel("gate").Launch(t.Context(), one, g.flags, g.flags), wavetank.ErrClosed, "pinned")
}

func TestFreeingWhatAKernelUses(t *testing.T) {
	f := open(t, wavetank.Config{})
	g := f.startGate(wavetank.NewStream(t.Context()))
	g.word.Free()
	if err := g.open(); err == nil || !strings.Contains(err.Error(), "freed 4-byte device allocation") {
		t.Errorf("got %v", err)
	}
	f.module.Close()
	f.want(f.kernel("gate").Launch(t.Context(), one, nil, nil), wavetank.ErrClosed, "module")
}

func TestMistakesAreErrors(t *testing.T) {
	f := open(t, wavetank.Config{})
	for text, err := range map[string]error{
		`gpu: unknown GPU "voodoo"`:        errorOf(wavetank.Open(wavetank.Config{GPU: "voodoo"})),
		"threads: ":                        errorOf(wavetank.Open(wavetank.Config{Threads: -1})),
		"cannot load a code object":        errorOf(f.Load(nil)),
		"holds no GPU code":                errorOf(f.LoadFile("go.mod")),
		"cannot use the type string":       errorOf(wavetank.Alloc[string](f.Device, 1)),
		"cannot have -1 elements":          errorOf(wavetank.Alloc[int32](f.Device, -1)),
		"out of memory: cannot allocate":   errorOf(wavetank.Alloc[int32](f.Device, 1<<50)),
		"out of memory: cannot pin":        errorOf(wavetank.AllocPinned[int32](f.Device, 1<<50)),
		"has 1 elements, and the buffer 2": testenv.Must(wavetank.Alloc[int32](f.Device, 2)).Write([]int32{1}),
	} {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
}

func TestFromAnotherModuleWithoutCgo(t *testing.T) {
	testenv.Tool(t, "clang-22")
	dir, example := t.TempDir(), string(testenv.Must(os.ReadFile("example_test.go")))
	const module = "github.com/wavetank/wavetank"
	goMod := strings.Replace(string(testenv.Must(os.ReadFile("go.mod"))), "module "+module, "module outside", 1)
	goMod += "\nrequire " + module + " v0.0.0\nreplace " + module + " => " + strconv.Quote(testenv.Must(os.Getwd()))
	for name, text := range map[string]string{
		"go.mod":  goMod,
		"go.sum":  string(testenv.Must(os.ReadFile("go.sum"))),
		"main.go": strings.Replace(example, "package wavetank_test", "package main", 1) + "\nfunc main() { Example() }\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), "go", "run", ".")
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "[12 24 36]\n" {
		t.Errorf("%v: %s", err, out)
	}
}
