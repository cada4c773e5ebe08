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
			return 0, r.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, err)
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
		err = errors.Join(r.root.ProtectAll(alias), r.root.ProtectAll(direct))
	}
	return loan{direct, alias, p}, err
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
	if l.count--; l.count > 0 {
		r.memory.locks[host] = l
		return nil
	}
	delete(r.memory.locks, host)
	var err error
	for _, lent := range l.loans {
		for _, m := range []*vm.Mapping{lent.direct, lent.alias} {
			delete(r.memory.loans, m)
			delete(r.memory.userData, m)
			err = errors.Join(err, r.root.Free(m))
		}
	}
	return err
}
