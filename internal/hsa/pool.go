package hsa

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/hostmem"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/settings"
	"github.com/wavetank/wavetank/internal/vm"
)

// budget is a limited supply, such as the memory that all pools of an agent draw on.
type budget struct {
	size uint64
	used atomic.Uint64
}

func hostBudget() *budget {
	if atHand, known := hostmem.Available(); known {
		return &budget{size: atHand}
	}
	return &budget{size: uint64(settings.MaxMemory)}
}

func (b *budget) available() uint64 { return b.size - b.used.Load() }

func (b *budget) take(n uint64) bool {
	for {
		used := b.used.Load()
		if n > b.size-used {
			return false
		}
		if b.used.CompareAndSwap(used, used+n) {
			return true
		}
	}
}

func (b *budget) give(n uint64) { b.used.Add(-n) }

// pool is a memory pool, which HSA's core calls a region. It is immutable.
// Pools differ only in what they report: kernels reach them all, coherently.
type pool struct {
	owner   *agent
	segment abi.Segment
	flags   abi.PoolFlags
	kind    vm.Kind
	size    uint64
}

func (p *pool) allocates() bool { return p.segment == abi.AMD_SEGMENT_GLOBAL }

func (r *Runtime) addPools() {
	const (
		kernarg  = abi.AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT
		fine     = abi.AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED
		coarse   = abi.AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED
		uncached = abi.AMD_MEMORY_POOL_GLOBAL_FLAG_EXTENDED_SCOPE_FINE_GRAINED
	)
	add := func(p *pool) { p.owner.pools = append(p.owner.pools, r.pools.add(p)) }
	for _, flags := range []abi.PoolFlags{fine, fine | kernarg, coarse} {
		add(&pool{r.cpu, abi.AMD_SEGMENT_GLOBAL, flags, vm.Pinned, r.cpu.memory.size})
	}
	for _, flags := range []abi.PoolFlags{coarse, fine, uncached} {
		add(&pool{r.gpu, abi.AMD_SEGMENT_GLOBAL, flags, vm.Device, r.gpu.memory.size})
	}
	add(&pool{owner: r.gpu, segment: abi.AMD_SEGMENT_GROUP, size: uint64(r.settings.GPU.LDSBytes)})
}

// Pools lists the pools that an agent owns.
func (r *Runtime) Pools(agent abi.Handle) ([]abi.Handle, error) {
	a, err := r.agents.get(agent)
	if err != nil {
		return nil, err
	}
	return a.pools, nil
}

// Regions lists the pools that an agent can use.
func (r *Runtime) Regions(agent abi.Handle) ([]abi.Handle, error) {
	if agent == r.gpu.handle {
		return slices.Concat(r.gpu.pools, r.cpu.pools), nil
	}
	return r.Pools(agent)
}

// PoolInfo returns an attribute of a pool.
func (r *Runtime) PoolInfo(h abi.Handle, name abi.PoolInfo) (Value, error) {
	p, err := r.pools.get(h)
	if err != nil {
		return nil, err
	}
	var granule, largest uint64
	if p.allocates() {
		granule, largest = vm.PageSize, p.size
	}
	location := abi.AMD_MEMORY_POOL_LOCATION_GPU
	if p.owner == r.cpu {
		location = abi.AMD_MEMORY_POOL_LOCATION_CPU
	}
	return attributes[abi.PoolInfo]{
		abi.AMD_MEMORY_POOL_INFO_SEGMENT:                   valueOf(p.segment),
		abi.AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS:              valueOf(p.flags),
		abi.AMD_MEMORY_POOL_INFO_SIZE:                      u64(p.size),
		abi.AMD_MEMORY_POOL_INFO_ALLOC_MAX_SIZE:            u64(largest),
		abi.AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED:     valueOf(p.allocates()),
		abi.AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE:     u64(granule),
		abi.AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE: u64(granule),
		abi.AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT:   u64(granule),
		abi.AMD_MEMORY_POOL_INFO_ACCESSIBLE_BY_ALL:         valueOf(p.owner == r.cpu),
		abi.AMD_MEMORY_POOL_INFO_LOCATION:                  valueOf(location),
	}.get(name)
}

var regionAttributes = map[abi.RegionInfo]abi.PoolInfo{
	abi.REGION_INFO_SEGMENT:                 abi.AMD_MEMORY_POOL_INFO_SEGMENT,
	abi.REGION_INFO_GLOBAL_FLAGS:            abi.AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS,
	abi.REGION_INFO_SIZE:                    abi.AMD_MEMORY_POOL_INFO_SIZE,
	abi.REGION_INFO_ALLOC_MAX_SIZE:          abi.AMD_MEMORY_POOL_INFO_ALLOC_MAX_SIZE,
	abi.REGION_INFO_RUNTIME_ALLOC_ALLOWED:   abi.AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED,
	abi.REGION_INFO_RUNTIME_ALLOC_GRANULE:   abi.AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE,
	abi.REGION_INFO_RUNTIME_ALLOC_ALIGNMENT: abi.AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT,
	abi.AMD_REGION_INFO_HOST_ACCESSIBLE:     abi.AMD_MEMORY_POOL_INFO_ACCESSIBLE_BY_ALL,
}

// RegionInfo is like [Runtime.PoolInfo], in the terms of HSA's core.
func (r *Runtime) RegionInfo(h abi.Handle, name abi.RegionInfo) (Value, error) {
	poolName, ok := regionAttributes[name]
	if !ok {
		return nil, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	v, err := r.PoolInfo(h, poolName)
	return v, asRegionError(err)
}

func asRegionError(err error) error {
	if errors.Is(err, abi.STATUS_ERROR_INVALID_MEMORY_POOL) {
		return abi.STATUS_ERROR_INVALID_REGION
	}
	return err
}

// AgentPoolInfo returns an attribute of the way from an agent to a pool.
func (r *Runtime) AgentPoolInfo(agent, pool abi.Handle, name abi.AgentPoolInfo) (Value, error) {
	a, err := r.agents.get(agent)
	if err != nil {
		return nil, err
	}
	p, err := r.pools.get(pool)
	if err != nil {
		return nil, err
	}
	access, hops, links := abi.AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT, 0, Value{}
	switch a {
	case p.owner:
	case r.cpu:
		// Otherwise HIP would copy to the device by itself, unseen by us.
		access = abi.AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED
	default:
		// HIP refuses kernels that print unless the link has atomics.
		access, hops = abi.AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT, 1
		links = valueOf(abi.LinkInfo{
			AtomicSupport32: true, AtomicSupport64: true, CoherentSupport: true,
			LinkType: abi.AMD_LINK_INFO_TYPE_PCIE,
		})
	}
	return attributes[abi.AgentPoolInfo]{
		abi.AMD_AGENT_MEMORY_POOL_INFO_ACCESS:        valueOf(access),
		abi.AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS: u32(hops),
		abi.AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO:     links,
	}.get(name)
}
