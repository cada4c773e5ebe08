package test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

// onEachTarget runs a test for each instruction set, whether or not a HIP knows it, in parallel.
func onEachTarget(t *testing.T, test func(t *testing.T, gpu *target.GPU)) {
	t.Helper()
	usual := []*target.GPU{
		target.GFX90A, target.GFX942, target.GFX950,
		target.GFX1100, target.GFX1150.WithLanes(64), target.GFX1201,
	}
	for _, gpu := range testenv.Extent(usual, target.InstructionSets()) {
		t.Run(fmt.Sprint(gpu, "-", gpu.Lanes), func(t *testing.T) {
			t.Parallel()
			test(t, gpu)
		})
	}
}

// A launcher is a build of bench/launcher, which runs the kernels of a bare code object.
type launcher string

func hsaLauncher(t *testing.T) launcher {
	t.Helper()
	return buildLauncher(t, "../bench/launcher/hsa.c", "-lhsa-runtime64")
}

func (p platform) hipLauncher(t *testing.T) launcher {
	t.Helper()
	return buildLauncher(t, "../bench/launcher/hip.c", p.linkFlags(t)...)
}

func buildLauncher(t *testing.T, runtime string, flags ...string) launcher {
	t.Helper()
	testenv.Tool(t, "hipcc") // it comes with the headers and libraries
	testenv.Check(t, dependOn("bench", "test/testdata"))
	path := filepath.Join(t.TempDir(), "launcher")
	args := []string{"-I../bench/launcher", "../bench/launcher/main.c", runtime, "-o", path}
	testenv.Run(t, nil, "cc", append(args, flags...)...)
	return launcher(path)
}

// A launch runs some kernels in turn, on one grid and the same arguments.
type launch struct {
	object       string
	kernels      []string
	items, group int
	arguments    []kernelArgument
}

type kernelArgument struct {
	kind string // as the launcher spells it
	data any    // for encoding/binary
}

func byValue[T int32 | float32](x T) kernelArgument { return kernelArgument{"value", x} }

func readOnly[T any](buffer []T) kernelArgument { return kernelArgument{"in", buffer} }

// updated is a buffer that gets back what the kernels left in it.
func updated[T any](buffer []T) kernelArgument { return kernelArgument{"out", buffer} }

// run carries out a launch under `wavetank run` with the given flags.
func (l launcher) run(t *testing.T, job launch, flags ...string) {
	t.Helper()
	dir := t.TempDir()
	args := slices.Concat([]string{"-C", dir, wavetank(t), "run"}, flags, []string{
		string(l), job.object, strings.Join(job.kernels, ","),
		fmt.Sprint(job.items, ",1,1"), fmt.Sprint(job.group, ",1,1"),
	})
	for i, a := range job.arguments {
		data, err := binary.Append(nil, binary.LittleEndian, a.data)
		testenv.Check(t, err)
		testenv.Check(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), data, 0o644))
		args = append(args, fmt.Sprint(a.kind, ":", i))
	}
	execute(t, []byte("\n"), "env", args...).mustSucceed(t)
	for i, a := range job.arguments {
		if a.kind == "out" {
			result := readFile(t, filepath.Join(dir, fmt.Sprint("result-", i)))
			_, err := binary.Decode(result, binary.LittleEndian, a.data)
			testenv.Check(t, err)
		}
	}
}
