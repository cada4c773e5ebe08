package jit_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/engine/jit"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

var update = flag.Bool("update", false, "rewrite the golden files in testdata/passes")

// A sampleKernel says how to run the kernel.s in a folder of testdata/passes. Its arguments are x, y and n.
type sampleKernel struct {
	folder      string
	items, lds  int  // of its only workgroup
	region      bool // it runs twice, and the files show its region in place of its blocks
	x, expected func(i int) uint32
}

var sampleKernels = []sampleKernel{
	{
		folder: "block", items: 32,
		x:        func(int) uint32 { return 0 },
		expected: func(i int) uint32 { return uint32(i) },
	},
	{
		folder: "saxpy", items: 96, region: true,
		x:        func(i int) uint32 { return math.Float32bits(float32(i)) },
		expected: func(i int) uint32 { return math.Float32bits(float32(2 * i)) },
	},
	{
		folder: "loop", items: 32, region: true,
		x:        func(i int) uint32 { return uint32(i%4 + 2) },
		expected: func(i int) uint32 { return [...]uint32{4, 9, 16, 25}[i%4] },
	},
	{
		folder: "reduction", items: 64, lds: 256, region: true,
		x:        func(i int) uint32 { return uint32(i) },
		expected: func(i int) uint32 { return [...]uint32{uint32(2*i + 32), 0}[i/32] },
	},
}

// TestPassesMatchGoldenFiles compares the text of each stage with the file that is named after its pass.
// A pass that changes nothing has no file, and the last two files of a region end with its prologue.
// After a change to the compiler, run it with -update and read the diff.
func TestPassesMatchGoldenFiles(t *testing.T) {
	if !jit.AVX2.Available() {
		testenv.Missing(t, "a CPU with AVX2")
	}
	for _, k := range sampleKernels {
		t.Run(k.folder, func(t *testing.T) {
			folder := filepath.Join("testdata", "passes", k.folder)
			files := k.stages(t, assembleSample(t, filepath.Join(folder, "kernel.s")))
			if *update && !t.Failed() {
				writeGolden(t, folder, files)
			}
			if diff := cmp.Diff(readGolden(t, folder), files); diff != "" {
				t.Errorf("the stages differ from %s, which -update rewrites (-want +got):\n%s", folder, diff)
			}
		})
	}
}

func goldenPaths(folder string) []string {
	return testenv.Must(filepath.Glob(filepath.Join(folder, "*.txt")))
}

func readGolden(t *testing.T, folder string) map[string]string {
	files := map[string]string{}
	for _, path := range goldenPaths(folder) {
		text, err := os.ReadFile(path)
		testenv.Check(t, err)
		files[filepath.Base(path)] = string(text)
	}
	return files
}

func writeGolden(t *testing.T, folder string, files map[string]string) {
	for _, path := range goldenPaths(folder) {
		testenv.Check(t, os.Remove(path))
	}
	for name, text := range files {
		testenv.Check(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
	}
}

// sampleSource starts a kernel with the address of its arguments in s[0:1], and its workgroup's number in s2.
const sampleSource = `
	.text
	.globl sample
	.type sample, @function
	.p2align 8
sample:
	.include %q
	.size sample, . - sample

	.rodata
	.p2align 6
	.amdhsa_kernel sample
	.amdhsa_user_sgpr_kernarg_segment_ptr 1
	.amdhsa_kernarg_size 24
	.amdhsa_wavefront_size32 1
	.amdhsa_float_denorm_mode_32 3
	.amdhsa_next_free_sgpr 16
	.amdhsa_next_free_vgpr 8
	.end_amdhsa_kernel
`

func assembleSample(t *testing.T, path string) *codeobj.Object {
	_, err := os.Stat(path) // so that go test forgets a cached result when the file changes
	testenv.Check(t, err)
	object := filepath.Join(t.TempDir(), "sample.o")
	testenv.Run(t, fmt.Appendf(nil, sampleSource, path), "llvm-mc-22",
		"-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-filetype=obj", "-o", object)
	testenv.Run(t, nil, "ld.lld-22", "-shared", object, "-o", object+".co")
	return testenv.Must(codeobj.Parse(testenv.Must(os.ReadFile(object + ".co"))))
}

// stages runs the kernel, and returns the text of each golden file by its name.
func (k sampleKernel) stages(t *testing.T, object *codeobj.Object) map[string]string {
	files := map[string]string{}
	var previous string
	var entry uint64
	dump := func(_ string, dumped fmt.Stringer) {
		stage := dumped.(jit.Stage)
		if err := stage.Validate(); err != nil {
			t.Errorf("%v\n%v", err, stage)
		}
		if entry == 0 {
			entry = stage.Key.PC
		}
		if stage.Region != k.region || stage.Pass == jit.Emit {
			return
		}
		form := stage.Form.String()
		if form != previous {
			files[fmt.Sprintf("%d-%v.txt", stage.Pass, stage.Pass)] += strings.TrimSpace(stage.String()) + "\n"
		}
		previous = form
	}

	root := vm.NewRoot()
	defer root.Close()
	var spaces vm.Registry
	device := testenv.Must(gpu.New(gpu.Config{
		GPU: target.GFX1100, CUs: 1, Threads: 1, Spaces: &spaces, Engine: engine.AVX2, Eager: true, Dump: dump,
	}))
	defer device.Close()
	code := testenv.Must(device.Load(root, object))
	testenv.Check(t, code.Link(nil))
	descriptor := code.Base + vm.Addr(object.Kernels[0].Offset)
	k.run(t, device, root, gpu.Dispatch{Space: spaces.Register(root), Kernel: descriptor})

	for name, text := range files {
		files[name] = withOffsets(text, entry, object.Size)
	}
	return files
}

// run has one workgroup in each dispatch, so that no scheduling can change what the compiler knows.
func (k sampleKernel) run(t *testing.T, device *gpu.Device, root *vm.Root, d gpu.Dispatch) {
	x, xAddress := allocateSlice[uint32](root, k.items)
	y, yAddress := allocateSlice[uint32](root, k.items)
	arguments, kernarg := allocateSlice[vm.Addr](root, 3)
	copy(arguments, []vm.Addr{xAddress, yAddress, vm.Addr(k.items)})
	want := make([]uint32, k.items)
	for i := range k.items {
		x[i], want[i] = k.x(i), k.expected(i)
	}
	d.Agent, d.Kernarg, d.GroupSize = 1, kernarg, uint32(k.lds)
	d.Grid, d.Workgroup = [3]uint32{uint32(k.items), 1, 1}, [3]uint16{uint16(k.items), 1, 1}

	dispatch := func() {
		clear(y)
		testenv.Check(t, device.Run(t.Context(), &d))
		if !slices.Equal(y, want) {
			t.Errorf("y is %v, want %v", y, want)
		}
	}
	dispatch()
	if k.region {
		dispatch()
	}
}

func allocateSlice[T any](root *vm.Root, n int) ([]T, vm.Addr) {
	var element T
	m := testenv.Must(root.Allocate(uint64(n)*uint64(unsafe.Sizeof(element)), vm.Device))
	return unsafe.Slice((*T)(unsafe.Pointer(&m.Bytes[0])), n), m.Addr
}

var hexNumber = regexp.MustCompile(`0x[0-9a-f]+`)

// withOffsets gives addresses in the code as offsets from its entry, since it is loaded elsewhere each time.
func withOffsets(text string, entry, size uint64) string {
	return hexNumber.ReplaceAllStringFunc(text, func(number string) string {
		address, err := strconv.ParseUint(number, 0, 64)
		if err != nil || address-entry >= size {
			return number
		}
		return fmt.Sprintf("@%#x", address-entry)
	})
}
