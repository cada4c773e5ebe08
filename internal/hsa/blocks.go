package hsa

import (
	"errors"

	"github.com/wavetank/wavetank/internal/vm"
)

// HIP allocates for its own needs, and keeps memory that the program has freed. Under the checks, the
// front library tells the runtime what the program itself holds. Without them, all of this does nothing.

// checkedMapping returns the mapping that starts at an address, or nil if there is none or no checker.
func (r *Runtime) checkedMapping(addr vm.Addr) *vm.Mapping {
	if m := r.root.Find(addr); m != nil && m.Addr == addr && r.tools.Checker != nil {
		return m
	}
	return nil
}

// pooledMapping is like checkedMapping, for one whose block a pool of HIP's has given out.
func (r *Runtime) pooledMapping(addr vm.Addr) *vm.Mapping {
	if m := r.checkedMapping(addr); m != nil && m.Kind != vm.Virtual {
		if _, ok := m.Block(); ok {
			return m
		}
	}
	return nil
}

// Claim says that the program holds an allocation that came through HIP.
func (r *Runtime) Claim(addr vm.Addr) {
	if m := r.checkedMapping(addr); m != nil {
		r.tools.Checker.Claim(m)
	}
}

// BlockSize returns what a block takes of its pool if the program has had it before, and otherwise 0.
func (r *Runtime) BlockSize(addr vm.Addr) uint64 {
	if m := r.pooledMapping(addr); m != nil {
		return uint64(len(m.Bytes))
	}
	return 0
}

var errSharedMapping = errors.New("warning: this HIP keeps several blocks of a memory pool in one mapping, " +
	"so their bounds and lifetimes are not checked")

// BlockAllocated says that a pool or a graph has given the program some bytes. A graph has only
// reserved their addresses, and maps them each time that it runs.
func (r *Runtime) BlockAllocated(addr vm.Addr, size uint64) {
	if r.tools.Checker == nil {
		return
	}
	m := r.checkedMapping(addr)
	if m == nil || size > uint64(len(m.Bytes)) {
		r.sharedMapping.Do(func() { r.reporter.Explain(errSharedMapping) })
		return
	}
	r.root.SetBlock(m, vm.Block{Size: size})
	r.tools.Checker.BlockAllocated(m, r.tools.caller())
	if m.Kind != vm.Virtual {
		r.tools.Checker.Claim(m)
	}
}

// BlockFreed says that the program is freeing some memory, and reports whether that is a block of a pool.
// Work that is already in a stream may use it until [Runtime.BlockExpired].
func (r *Runtime) BlockFreed(addr vm.Addr) (pooled bool) {
	if m := r.checkedMapping(addr); m != nil {
		r.tools.Checker.Disowned(m, r.tools.caller())
	}
	return r.pooledMapping(addr) != nil
}

// BlockExpired says that the work which came before a free has ended. If HIP has kept the memory,
// it goes back to the device all the same, since a pool allocates another block where a plain run would reuse it.
func (r *Runtime) BlockExpired(addr vm.Addr) {
	r.memory.mu.Lock()
	defer r.memory.mu.Unlock()
	a, allocated := r.memory.allocated[addr]
	if !allocated || r.tools.Checker == nil || !r.tools.Checker.IsDisowned(a.Mapping) {
		return
	}
	// HIP does not always wait for the work that uses other memory than a pool's. It frees that afterwards.
	if _, pooled := a.Block(); !pooled && (r.Busy() || r.copying.Load() > 0) {
		return
	}
	r.root.SetBlock(a.Mapping, vm.Block{Size: a.Extent().Size, Freed: true})
	r.root.Discard(a.Mapping)
	a.refund()
	a.shared, a.refunded = nil, true
	r.memory.allocated[addr] = a
}

// blockMapped hears that memory is attached to a reservation, as when a graph runs an allocation.
func (r *Runtime) blockMapped(m *vm.Mapping) {
	if b, ok := m.Block(); ok {
		r.root.SetBlock(m, vm.Block{Size: b.Size})
		r.tools.Checker.BlockRenewed(m)
	}
}

func (r *Runtime) blockUnmapped(m *vm.Mapping) {
	if b, ok := m.Block(); ok {
		r.root.SetBlock(m, vm.Block{Size: b.Size, Freed: true})
		r.tools.Checker.Disowned(m, r.tools.caller())
	}
}

// leavesBlock reports whether some bytes start in the mapping of a block, and are not all the program's.
func (r *Runtime) leavesBlock(addr vm.Addr, size uint64) bool {
	if r.tools.Checker == nil {
		return false
	}
	m := r.root.Find(addr)
	if m == nil {
		return false
	}
	b, ok := m.Block()
	return ok && (b.Freed || uint64(addr-m.Addr)+size > b.Size)
}
