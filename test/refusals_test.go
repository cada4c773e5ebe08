package test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
)

// Each program is tried directly, where `run` can look into it first, and below a shell, where only the library can.
func TestProgramThatCannotRun(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name     string
		built    platform
		flags    []string
		patterns []string
	}{
		{
			"no code for the chosen GPU", gfx942, []string{"--gpu", "gfx90a"},
			[]string{`holds code for gfx942`, `none for gfx90a`, `--gpu gfx942`},
		},
		{
			"no code for any GPU", platform{"gfx1030", 32, hip52}, nil,
			[]string{`holds code for gfx1030`, `--offload-arch=gfx90a`},
		},
		{
			"a GPU that HIP does not know", platform{"gfx942", 64, hip52}, nil,
			[]string{`libamdhip64`, `does not know gfx942`, `newer HIP`},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			program := c.built.compile(t, exampleSource, "-O3")
			run(t, append(c.flags, program)...).mustFail(t, c.patterns...)
			run(t, append(c.flags, "sh", "-c", `"$0"; exit 0`, program)...).mustFail(t, c.patterns...)
		})
	}
}

func TestTruncatedProgram(t *testing.T) {
	t.Parallel()
	whole := readFile(t, gfx90a.compile(t, faultsSource, "-O3"))
	bundle := bytes.Index(whole, []byte("__CLANG_OFFLOAD_BUNDLE__"))
	runCut := func(size int) outcome {
		// A file that this process wrote could still be open in a parallel test's fork, and so not executable.
		const script = `cat > cut && chmod +x cut && exec "$0" run ./cut none`
		return execute(t, whole[:size], "sh", "-c", script, wavetank(t))
	}
	for _, size := range []int{100, bundle + 10, bundle + 5000} {
		o := runCut(size)
		if o.state.ExitCode() != record.StatusFailed || !strings.Contains(o.stderr, "./cut is truncated") {
			t.Errorf("cut at %d: want status %d, and the reason: %v", size, record.StatusFailed, o)
		}
	}
	runCut(len(whole) - 1).mustSucceed(t) // the loader has no use for the section table
}

// The parent ignores its child's status, and exits 0.
func TestForkedChild(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		program := p.compile(t, faultsSource, "-O3")
		run(t, program, "idle_child").mustSucceed(t)
		o := run(t, program, "child_on_the_gpu")
		o.mustFail(t, `in \S+/faults-\S+ \(process [1-9]\d*\): this process was forked after`)
		if o.state.ExitCode() != record.StatusFailed || !strings.Contains(o.stdout, "the kernel succeeded") {
			t.Errorf("want status %d, and the parent to go on: %v", record.StatusFailed, o)
		}
	})
}

type badObject struct {
	name   string
	data   []byte
	reason string // a pattern
}

func badObjects(t *testing.T, p platform) []badObject {
	t.Helper()
	good := readFile(t, compileModule(t, p.gpu, 4, 4))
	objects := []badObject{
		{"cut in its header", good[:40], `truncated`},
		{"cut in half", good[:len(good)/2], `truncated`},
		{"short of one byte", good[:len(good)-1], `truncated`},
		{"for the host", readFile(t, p.moduleRunner(t)), `not for an AMD GPU|neither a code object nor`},
		{"source code", readFile(t, "testdata/module.cl"), `not an ELF file|neither a code object nor`},
	}
	for _, gpu := range []string{gfx90a.gpu, gfx942.gpu, "gfx1030"} {
		if gpu != p.gpu {
			objects = append(objects, badObject{"for " + gpu, readFile(t, compileModule(t, gpu, 4, 4)), gpu})
		}
	}
	return objects
}

func TestBadCodeObjectThroughHSA(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "hipcc") // HSA's headers come with it
	loader := build(t, "load", "cc", "testdata/load.c", "-lhsa-runtime64")
	load := func(t *testing.T, data []byte) outcome {
		return execute(t, data, wavetank(t), "run", "--gpu", gfx90a.gpu, loader)
	}
	load(t, readFile(t, compileModule(t, gfx90a.gpu, 4, 4))).mustSucceed(t)
	for _, object := range badObjects(t, gfx90a) {
		t.Run(object.name, func(t *testing.T) {
			o := load(t, object.data)
			o.mustFail(t, object.reason)
			if !strings.HasPrefix(o.stdout, "refused: ") {
				t.Errorf("HSA returned no error: %v", o)
			}
		})
	}
}

func TestBadCodeObjectThroughHIP(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		for _, object := range badObjects(t, p) {
			t.Run(object.name, func(t *testing.T) {
				file := filepath.Join(t.TempDir(), "module.co")
				testenv.Check(t, os.WriteFile(file, object.data, 0o644))
				run(t, "--gpu", p.gpu, p.moduleRunner(t), file, "4").mustFail(t, object.reason, `modules: hipError`)
			})
		}
	})
}
