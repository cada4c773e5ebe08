package gpu

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

// hang is how long a dispatch may take before a test gives up on it.
const hang = time.Minute

// kernelSource wraps a body as "probe(int*)", with directives for its
// descriptor. Unless those ask for more, s[0:1] holds the address of the
// arguments and s2 the workgroup's x. Tests keep their data in the arguments.
const kernelSource = `
	.text
	.globl _Z5probePi
	.type _Z5probePi, @function
	.p2align 8
_Z5probePi:
%s
	s_endpgm
	.size _Z5probePi, . - _Z5probePi

	.rodata
	.p2align 6
	.amdhsa_kernel _Z5probePi
	.amdhsa_user_sgpr_kernarg_segment_ptr 1
	.amdhsa_next_free_sgpr 40
%s
	.end_amdhsa_kernel
`

// kernel is a test's assembly.
type kernel struct {
	body, directives string
	vgprs            int    // 16 if not given
	lanes            int    // the GPU's if not given
	processor        string // likewise
}

var assembled sync.Map // of *codeobj.Object, by GPU and source

func (k kernel) assemble(tb testing.TB, gpu *target.GPU) *codeobj.Object {
	tb.Helper()
	features := "-mattr=+wavefrontsize" + fmt.Sprint(cmp.Or(k.lanes, gpu.Lanes))
	if gpu.Generation == target.GFX9 {
		k.directives += "\n.amdhsa_accum_offset 16"
	}
	processor := cmp.Or(k.processor, gpu.Name)
	directives := fmt.Sprintf("%s\n.amdhsa_next_free_vgpr %d", k.directives, max(k.vgprs, 16))
	source := fmt.Sprintf(kernelSource, k.body, directives)
	if object, ok := assembled.Load(processor + features + source); ok {
		return object.(*codeobj.Object)
	}
	unlinked := filepath.Join(tb.TempDir(), "probe.o")
	testenv.Run(tb, []byte(source), "llvm-mc-22",
		"-triple=amdgcn-amd-amdhsa", "-mcpu="+processor, features, "-filetype=obj", "-o", unlinked)
	testenv.Run(tb, nil, "ld.lld-22", "-shared", unlinked, "-o", unlinked+".co")
	data, err := os.ReadFile(unlinked + ".co")
	testenv.Check(tb, err)
	object, err := codeobj.Parse(data)
	testenv.Check(tb, err)
	assembled.Store(processor+features+source, object)
	return object
}

// rig is a device with an address space.
type rig struct {
	testing.TB
	device *Device
	root   *vm.Root
	spaces vm.Registry
	space  vm.Handle
}

// newRig fills in what config leaves out: a gfx90a with two threads.
func newRig(tb testing.TB, config Config) *rig {
	tb.Helper()
	root := vm.NewRoot()
	tb.Cleanup(root.Close)
	return newRigOn(tb, config, root)
}

// newRigOn returns one whose address space others may share.
func newRigOn(tb testing.TB, config Config, root *vm.Root) *rig {
	tb.Helper()
	r := &rig{TB: tb, root: root}
	r.space, config.Spaces = r.spaces.Register(r.root), &r.spaces
	if config.GPU == nil {
		config.GPU = target.GFX90A
	}
	if config.CUs == 0 {
		config.CUs = config.GPU.CUs
	}
	if config.Threads == 0 {
		config.Threads = 2
	}
	var err error
	r.device, err = New(config)
	testenv.Check(tb, err)
	tb.Cleanup(r.device.Close)
	return r
}

// onEngines runs a test on each engine that the host has.
func onEngines(t *testing.T, config Config, test func(r *rig)) {
	for _, config.Engine = range engine.Available() {
		t.Run(config.Engine.String(), func(t *testing.T) { test(newRig(t, config)) })
		if eager := config; config.Engine != engine.Interp {
			eager.Eager = true
			t.Run(config.Engine.String()+"-eager", func(t *testing.T) { test(newRig(t, eager)) })
		}
	}
}

func (r *rig) load(k kernel) *Code {
	r.Helper()
	code, err := r.device.Load(r.root, k.assemble(r, r.device.config.GPU))
	testenv.Check(r, err)
	testenv.Check(r, code.Link(nil))
	return code
}

// words is device memory.
type words []uint32

func (r *rig) words(n int) words {
	r.Helper()
	m, err := r.root.Allocate(uint64(4*n), vm.Device)
	testenv.Check(r, err)
	return unsafe.Slice((*uint32)(unsafe.Pointer(&m.Bytes[0])), n)
}

func (w words) addr() vm.Addr { return vm.Addr(uintptr(unsafe.Pointer(&w[0]))) }

// pointAt stores an address in the first two words.
func (w words) pointAt(a vm.Addr) { w[0], w[1] = uint32(a), uint32(a>>32) }

// await returns once a running kernel has raised a word to at least n.
func (r *rig) await(word *uint32, n uint32) {
	r.Helper()
	for start := time.Now(); atomic.LoadUint32(word) < n; time.Sleep(100 * time.Microsecond) {
		if time.Since(start) > hang {
			r.Fatalf("the word is still %d, not %d", atomic.LoadUint32(word), n)
		}
	}
}

// dispatch describes a launch of code's kernel in one dimension.
func (r *rig) dispatch(code *Code, data words, groups, size int) *Dispatch {
	return &Dispatch{
		Space:     r.space,
		Agent:     1,
		Kernel:    code.Base + vm.Addr(code.Object.Kernels[0].Offset),
		Kernarg:   data.addr(),
		Grid:      [3]uint32{uint32(groups * size), 1, 1},
		Workgroup: [3]uint16{uint16(size), 1, 1},
		Scratch:   scratchFor(math.MaxInt),
	}
}

// scratchFor lends scratch to no more than some workgroups.
func scratchFor(groups uint64) func(context.Context, ScratchNeed) ([]byte, error) {
	return func(_ context.Context, n ScratchNeed) ([]byte, error) {
		return make([]byte, int(min(groups, n.Groups))*n.GroupWaves*n.WaveBytes), nil
	}
}

func (r *rig) try(d *Dispatch) error {
	ctx, cancel := context.WithTimeout(r.Context(), hang)
	defer cancel()
	return r.device.Run(ctx, d)
}

func (r *rig) run(d *Dispatch) {
	r.Helper()
	testenv.Check(r, r.try(d))
}

// start runs a dispatch in the background.
func (r *rig) start(d *Dispatch) <-chan error {
	result := make(chan error, 1)
	go func() { result <- r.try(d) }()
	return result
}

func (r *rig) wantWords(got words, want func(i int) uint32) {
	r.Helper()
	for i, x := range got {
		if x != want(i) {
			r.Fatalf("word %d of %d is %#x, want %#x", i, len(got), x, want(i))
		}
	}
}

func all(x uint32) func(int) uint32 { return func(int) uint32 { return x } }
