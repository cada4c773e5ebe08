package hsa

import (
	"errors"
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// lock is all that the program has locked at one host address. Unlocking names
// no size, so nothing is given back until every lock has been undone.
type lock struct {
	count  int
	ranges []lockedRange // each longer than the last
}

func (l lock) longest() lockedRange { return l.ranges[len(l.ranges)-1] }

// A lockedRange is host memory that the device can use. Programs pass kernels its own
// address, while HIP 5.2 insists on being told another, so it has both.
type lockedRange struct {
	direct, alias *vm.Mapping
	pool          *pool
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

// LockToPool maps the program's own memory for the device, and returns an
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
	if len(l.ranges) == 0 || len(l.longest().direct.Bytes) < len(bytes) {
		locked, err := r.mapLocked(bytes, p)
		if err != nil {
			return 0, r.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, err)
		}
		l.ranges = append(l.ranges, locked)
		r.memory.ranges[locked.direct], r.memory.ranges[locked.alias] = locked, locked
	}
	l.count++
	r.memory.locks[vm.AddrOf(bytes)] = l
	return l.longest().alias.Addr, nil
}

func (r *Runtime) mapLocked(host []byte, p *pool) (lockedRange, error) {
	alias, err := r.root.MapAlias(host)
	if err != nil {
		return lockedRange{}, err
	}
	direct, err := r.root.MapHost(host)
	if err != nil {
		return lockedRange{}, errors.Join(err, r.root.Free(alias))
	}
	if isReadOnly(host) { // a store must fault on the device, and not on the host
		err = errors.Join(r.root.ProtectAll(alias), r.root.ProtectAll(direct))
	}
	return lockedRange{direct, alias, p}, err
}

// Unlock undoes one lock of the memory at a host address. A pool's memory is
// always locked, and ROCr lets a program unlock it to no effect.
func (r *Runtime) Unlock(host vm.Addr) error {
	r.memory.mu.Lock()
	defer r.memory.mu.Unlock()
	l, ok := r.memory.locks[host]
	if !ok {
		if _, allocated := r.allocationAt(host); allocated {
			return nil
		}
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	l.count--
	if l.count > 0 {
		r.memory.locks[host] = l
		return nil
	}
	delete(r.memory.locks, host)
	var err error
	for _, locked := range l.ranges {
		for _, m := range []*vm.Mapping{locked.direct, locked.alias} {
			delete(r.memory.ranges, m)
			delete(r.memory.userData, m)
			err = errors.Join(err, r.root.Free(m))
		}
	}
	return err
}
