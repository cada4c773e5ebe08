package hsa

import (
	"errors"
	"slices"
	"sync"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// memory knows which mappings the program has asked for.
type memory struct {
	mu        sync.Mutex
	allocated map[vm.Addr]allocation
	locks     map[vm.Addr]lock            // by host address
	ranges    map[*vm.Mapping]lockedRange // by either of their mappings
	owners    map[*vm.Mapping]abi.Handle  // of code objects, which are in no pool
	userData  map[*vm.Mapping]uint64
	notifiers map[*vm.Mapping][]Notifier
}

// A Notifier hears that an allocation has been freed.
type Notifier struct {
	Addr     vm.Addr
	Identity uintptr // tells it from others at the address
	Notify   func()
}

type allocation struct {
	*vm.Mapping
	origin   abi.PointerType // whether it was allocated here, or how it was imported
	pool     *pool
	root     *vm.Root
	shared   *shared // nil unless it was exported or imported
	refunded bool    // it holds a freed block, and takes no memory
}

func (a allocation) refund() {
	if !a.refunded {
		a.pool.owner.refund(a.Bytes, a.shared)
	}
}

func newMemory() *memory {
	return &memory{
		allocated: map[vm.Addr]allocation{},
		locks:     map[vm.Addr]lock{},
		ranges:    map[*vm.Mapping]lockedRange{},
		owners:    map[*vm.Mapping]abi.Handle{},
		userData:  map[*vm.Mapping]uint64{},
		notifiers: map[*vm.Mapping][]Notifier{},
	}
}

func wholePages(size uint64) uint64 { return (size + vm.PageSize - 1) &^ (vm.PageSize - 1) }

// Allocate returns size bytes from a pool.
func (r *Runtime) Allocate(pool abi.Handle, size uint64) (vm.Addr, error) {
	p, err := r.pools.get(pool)
	switch {
	case err != nil:
		return 0, err
	case size == 0:
		return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	case !p.allocates() || size > p.size:
		return 0, abi.STATUS_ERROR_INVALID_ALLOCATION
	}
	root := r.root
	if p.owner != r.cpu {
		root = r.space.Load().root
		r.reporter.GPUUsed()
	}
	m, err := root.AllocateFor(p.reach(), size, p.kind)
	if err != nil { // idle scratch takes address space too
		for _, a := range r.gpus {
			a.scratch.Trim()
		}
		m, err = root.AllocateFor(p.reach(), size, p.kind)
	}
	if err != nil {
		return 0, r.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, err)
	}
	charged := p.owner.charge(m.Bytes)
	if !charged {
		return 0, errors.Join(abi.STATUS_ERROR_OUT_OF_RESOURCES, root.Free(m))
	}
	r.tools.allocated(m)
	r.memory.mu.Lock()
	defer r.memory.mu.Unlock()
	r.memory.allocated[m.Addr] = allocation{Mapping: m, origin: abi.EXT_POINTER_TYPE_HSA, pool: p, root: root}
	return m.Addr, nil
}

// AllocateInRegion is like [Runtime.Allocate], in the terms of HSA's core.
func (r *Runtime) AllocateInRegion(region abi.Handle, size uint64) (vm.Addr, error) {
	a, err := r.Allocate(region, size)
	return a, asRegionError(err)
}

// Free undoes an allocation. A kernel that still uses it faults.
func (r *Runtime) Free(addr vm.Addr) error {
	if addr == 0 {
		return nil
	}
	return r.free(addr, abi.EXT_POINTER_TYPE_HSA, abi.STATUS_ERROR_INVALID_ALLOCATION)
}

// free removes the allocation that starts at an address, if it has the origin.
func (r *Runtime) free(addr vm.Addr, origin abi.PointerType, otherwise abi.Status) error {
	r.memory.mu.Lock()
	a := r.memory.allocated[addr]
	if a.origin != origin {
		r.memory.mu.Unlock()
		return otherwise
	}
	notifiers := r.memory.notifiers[a.Mapping]
	delete(r.memory.allocated, addr)
	delete(r.memory.notifiers, a.Mapping)
	delete(r.memory.userData, a.Mapping)
	r.memory.mu.Unlock()
	for _, n := range notifiers {
		n.Notify()
	}
	a.refund()
	r.tools.freed(a.Mapping)
	return a.root.Free(a.Mapping)
}

// allocationAt finds the allocation that holds an address. The caller holds memory.mu.
func (r *Runtime) allocationAt(addr vm.Addr) (a allocation, found bool) {
	if m := r.space.Load().root.Find(addr); m != nil {
		a = r.memory.allocated[m.Addr]
		return a, a.Mapping == m
	}
	return a, false
}

// AddNotifier has a function called when the allocation that holds an address is freed.
func (r *Runtime) AddNotifier(n Notifier) error {
	r.memory.mu.Lock()
	defer r.memory.mu.Unlock()
	a, ok := r.allocationAt(n.Addr)
	if !ok {
		return abi.STATUS_ERROR_INVALID_ALLOCATION
	}
	r.memory.notifiers[a.Mapping] = append(r.memory.notifiers[a.Mapping], n)
	return nil
}

// RemoveNotifier undoes [Runtime.AddNotifier].
func (r *Runtime) RemoveNotifier(addr vm.Addr, identity uintptr) error {
	r.memory.mu.Lock()
	defer r.memory.mu.Unlock()
	a, _ := r.allocationAt(addr)
	all := r.memory.notifiers[a.Mapping]
	i := slices.IndexFunc(all, func(n Notifier) bool { return n.Addr == addr && n.Identity == identity })
	if i < 0 {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	r.memory.notifiers[a.Mapping] = slices.Delete(all, i, i+1)
	return nil
}

// AllowAccess gives a GPU's allocation to its owner and some agents, and to no
// other. All of them can always reach the host's.
func (r *Runtime) AllowAccess(addr vm.Addr, agents ...abi.Handle) error {
	if len(agents) == 0 || r.space.Load().root.Find(addr) == nil {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	allowed, err := r.reachOf(agents)
	if err != nil {
		return err
	}
	r.memory.mu.Lock()
	a, ok := r.allocationAt(addr)
	r.memory.mu.Unlock()
	if !ok || a.pool.owner == r.cpu {
		return nil
	}
	return a.root.Share(a.Mapping, allowed|a.pool.owner.bit)
}

// Assign is [Runtime.AllowAccess] in the terms of HSA's core.
func (r *Runtime) Assign(addr vm.Addr, agent abi.Handle, p abi.Permission) error {
	if p == abi.ACCESS_PERMISSION_NONE || p > abi.ACCESS_PERMISSION_RW {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return r.AllowAccess(addr, agent)
}

// setOwner records whose a code object is, or with no owner forgets it.
func (m *memory) setOwner(code *vm.Mapping, owner abi.Handle) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if owner == 0 {
		delete(m.owners, code)
	} else {
		m.owners[code] = owner
	}
}
