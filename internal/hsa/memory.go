package hsa

import (
	"errors"
	"sync"
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// memory knows which mappings the program has asked for.
type memory struct {
	mu        sync.Mutex
	allocated map[vm.Addr]allocation
	locks     map[vm.Addr]lock     // by host address
	loans     map[*vm.Mapping]loan // by either of their mappings
}

type allocation struct {
	*vm.Mapping
	pool *pool
}

// lock is all that the program has locked at one host address. Unlocking names
// no size, so nothing is given back until every lock has been undone.
type lock struct {
	count int
	loans []loan // each longer than the last
}

func (l lock) longest() loan { return l.loans[len(l.loans)-1] }

// loan is host memory that the device can use. Programs pass kernels its own
// address, while HIP 5.2 insists on being told another, so it has both.
type loan struct {
	direct, alias *vm.Mapping
	pool          *pool
}

func newMemory() *memory {
	return &memory{allocated: map[vm.Addr]allocation{}, locks: map[vm.Addr]lock{}, loans: map[*vm.Mapping]loan{}}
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
	case !p.owner.memory.take(wholePages(size)):
		return 0, abi.STATUS_ERROR_OUT_OF_RESOURCES
	}
	m, err := r.root.Allocate(size, p.kind)
	if err != nil {
		p.owner.memory.give(wholePages(size))
		return 0, r.journal.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, err)
	}
	r.memory.mu.Lock()
	defer r.memory.mu.Unlock()
	r.memory.allocated[m.Addr] = allocation{m, p}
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
	r.memory.mu.Lock()
	a, ok := r.memory.allocated[addr]
	delete(r.memory.allocated, addr)
	r.memory.mu.Unlock()
	if !ok {
		return abi.STATUS_ERROR_INVALID_ALLOCATION
	}
	defer a.pool.owner.memory.give(wholePages(uint64(len(a.Bytes))))
	return r.root.Free(a.Mapping)
}

// AllowAccess lets agents reach the memory at addr, which they already can.
func (r *Runtime) AllowAccess(addr vm.Addr, agents ...abi.Handle) error {
	if len(agents) == 0 || r.root.Find(addr) == nil {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return r.agents.check(agents...)
}

// Register checks a hint that the program will use its own memory with HSA.
// That gives a GPU of the base profile no access: only a lock does.
func (r *Runtime) Register(addr vm.Addr, size uint64) error {
	if addr != 0 && size == 0 {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return nil
}

// Lock is [Runtime.LockToPool] for the CPU's first pool.
func (r *Runtime) Lock(host unsafe.Pointer, size uint64, agents []abi.Handle) (vm.Addr, error) {
	return r.LockToPool(host, size, agents, r.cpu.pools[0])
}

// LockToPool lends the program's own memory to the device, and returns an
// address at which only the device can reach it.
func (r *Runtime) LockToPool(host unsafe.Pointer, size uint64, agents []abi.Handle, pool abi.Handle) (vm.Addr, error) {
	p, err := r.pools.get(pool)
	if err != nil || p.owner != r.cpu {
		return 0, abi.STATUS_ERROR_INVALID_MEMORY_POOL
	}
	if err := r.agents.check(agents...); err != nil {
		return 0, err
	}
	bytes, err := hostBytes(host, size)
	if err != nil {
		return 0, err
	}

	r.memory.mu.Lock()
	defer r.memory.mu.Unlock()
	l := r.memory.locks[vm.AddrOf(bytes)]
	if len(l.loans) == 0 || len(l.longest().direct.Bytes) < len(bytes) {
		lent, err := r.lend(bytes, p)
		if err != nil {
			return 0, r.journal.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, err)
		}
		l.loans = append(l.loans, lent)
		r.memory.loans[lent.direct], r.memory.loans[lent.alias] = lent, lent
	}
	l.count++
	r.memory.locks[vm.AddrOf(bytes)] = l
	return l.longest().alias.Addr, nil
}

func (r *Runtime) lend(host []byte, p *pool) (loan, error) {
	alias, err := r.root.MapAlias(host)
	if err != nil {
		return loan{}, err
	}
	direct, err := r.root.MapHost(host)
	if err != nil {
		return loan{}, errors.Join(err, r.root.Free(alias))
	}
	if isReadOnly(host) { // a store must fault on the device, and not on the host
		size := uint64(len(host))
		err = errors.Join(r.root.Protect(alias, 0, size), r.root.Protect(direct, 0, size))
	}
	return loan{direct, alias, p}, err
}

// Unlock undoes one lock of the memory at a host address.
func (r *Runtime) Unlock(host vm.Addr) error {
	r.memory.mu.Lock()
	defer r.memory.mu.Unlock()
	l, ok := r.memory.locks[host]
	if !ok {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	if l.count--; l.count > 0 {
		r.memory.locks[host] = l
		return nil
	}
	delete(r.memory.locks, host)
	var err error
	for _, lent := range l.loans {
		delete(r.memory.loans, lent.direct)
		delete(r.memory.loans, lent.alias)
		err = errors.Join(err, r.root.Free(lent.direct), r.root.Free(lent.alias))
	}
	return err
}

// PointerInfo describes the memory that holds addr, and lists the agents that can reach it.
func (r *Runtime) PointerInfo(addr vm.Addr) (abi.PointerInfo, []abi.Handle) {
	m := r.root.Find(addr)
	if m == nil {
		return abi.PointerInfo{Type: abi.EXT_POINTER_TYPE_UNKNOWN}, nil
	}
	info := abi.PointerInfo{
		Type:             abi.EXT_POINTER_TYPE_HSA,
		AgentBaseAddress: uint64(m.Addr),
		HostBaseAddress:  uint64(vm.AddrOf(m.Bytes)),
		SizeInBytes:      uint64(len(m.Bytes)),
		AgentOwner:       r.gpu.handle, // code objects and queues are in no pool
		GlobalFlags:      abi.AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED,
	}
	r.memory.mu.Lock()
	defer r.memory.mu.Unlock()
	if lent, ok := r.memory.loans[m]; ok {
		info.Type, info.AgentBaseAddress = abi.EXT_POINTER_TYPE_LOCKED, uint64(lent.alias.Addr)
		info.AgentOwner, info.GlobalFlags = lent.pool.owner.handle, lent.pool.flags
	} else if a, ok := r.memory.allocated[m.Addr]; ok {
		info.AgentOwner, info.GlobalFlags = a.pool.owner.handle, a.pool.flags
	}
	if info.AgentOwner == r.gpu.handle {
		return info, []abi.Handle{r.gpu.handle}
	}
	return info, r.Agents()
}
