package hsa

import (
	"bytes"
	"debug/elf"

	"github.com/wavetank/wavetank/internal/format/lines"
	"github.com/wavetank/wavetank/internal/vm"
)

// Tools hear of what happens outside kernels. What watches the kernels themselves is in [Config.Device].
// Any field may be left out.
//
// A tool must be safe for concurrent use. The runtime may hold its locks during a call, so a tool calls no method of
// the runtime.
type Tools struct {
	Checker Checker
	Tracer  Tracer

	// Stack captures the calling thread's stack, for the checker.
	Stack func() lines.Stack
	// Quarantine is how many more freed allocations than usual keep their addresses out of use.
	Quarantine int
}

// A Checker follows the life of each allocation. A stack that it is given may be nil.
type Checker interface {
	// Allocated comes before the program learns the address.
	Allocated(m *vm.Mapping, by lines.Stack)
	// Freed comes while the memory is still mapped.
	Freed(m *vm.Mapping, by lines.Stack)
	// Shared says that other processes may use the memory from now on.
	Shared(m *vm.Mapping)
	// Copied comes once the host has copied some bytes. With a source of 0, it has filled them.
	Copied(root *vm.Root, to, from vm.Addr, size int)

	// The rest is about HIP, which stands between the program and the runtime. See blocks.go.

	// Claim says that the program holds the memory, and not only HIP.
	Claim(m *vm.Mapping)
	// BlockAllocated says that one of HIP's pools, or a graph, has given the program a block in the mapping.
	BlockAllocated(m *vm.Mapping, by lines.Stack)
	// BlockRenewed says that a graph has allocated its block once more.
	BlockRenewed(m *vm.Mapping)
	// Disowned says that the program has freed the memory, which HIP may keep.
	Disowned(m *vm.Mapping, by lines.Stack)
	// IsDisowned reports whether the program has freed memory that is still mapped.
	IsDisowned(m *vm.Mapping) bool
}

// A Tracer times the work that is no dispatch. The runtime calls end once, when that work is over.
type Tracer interface {
	// BeginBarrier comes as a queue starts to wait at a barrier packet.
	BeginBarrier(queueID uint64) (end func())
	// BeginCopy comes before a copy, each side of which is "host" or "device".
	BeginCopy(from, to string, bytes uint64) (end func())
}

func (t *Tools) caller() lines.Stack {
	if t.Stack == nil {
		return nil
	}
	return t.Stack()
}

func (t *Tools) allocated(m *vm.Mapping) {
	if t.Checker != nil {
		t.Checker.Allocated(m, t.caller())
	}
}

func (t *Tools) freed(m *vm.Mapping) {
	if t.Checker != nil {
		t.Checker.Freed(m, t.caller())
	}
}

func (t *Tools) shared(m *vm.Mapping) {
	if t.Checker != nil {
		t.Checker.Shared(m)
	}
}

// copied takes no source for a fill.
func (t *Tools) copied(root *vm.Root, to, from []byte) {
	if t.Checker != nil {
		t.Checker.Copied(root, vm.AddrOf(to), vm.AddrOf(from), len(to))
	}
}

// linesOf keeps a code object's debug information, if the device has a tool that may ask for it.
func (r *Runtime) linesOf(object []byte) *lines.Table {
	if r.config.Device.Tool == nil || !bytes.Contains(object, []byte("debug_line")) {
		return nil
	}
	kept := bytes.NewReader(bytes.Clone(object))
	return lines.New(func() (*elf.File, error) { return elf.NewFile(kept) })
}
