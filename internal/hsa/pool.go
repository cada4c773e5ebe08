package hsa

import (
	"cmp"
	"errors"
	"slices"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// pool is a memory pool, which HSA's core calls a region. It is immutable.
// Those of one agent differ only in what they report, since all memory is coherent.
type pool struct {
	handle  abi.Handle
	owner   *agent
	segment abi.Segment
	flags   abi.PoolFlags
	kind    vm.Kind
	size    uint64
}

func (p *pool) allocates() bool { return p.segment == abi.AMD_SEGMENT_GLOBAL }

func (r *Runtime) addPools(a *agent) {
	const (
		kernarg  = abi.AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT
		fine     = abi.AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED
		coarse   = abi.AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED
		uncached = abi.AMD_MEMORY_POOL_GLOBAL_FLAG_EXTENDED_SCOPE_FINE_GRAINED
	)
	add := func(segment abi.Segment, flags abi.PoolFlags, kind vm.Kind, size uint64) {
		p := &pool{newHandle(), a, segment, flags, kind, size}
		r.pools.put(p.handle, p)
		a.pools = append(a.pools, p.handle)
	}
	if a == r.cpu {
		for _, flags := range []abi.PoolFlags{fine, fine | kernarg, coarse, uncached} {
			add(abi.AMD_SEGMENT_GLOBAL, flags, vm.Pinned, a.memory.Size)
		}
		return
	}
	for _, flags := range []abi.PoolFlags{coarse, fine, uncached} {
		add(abi.AMD_SEGMENT_GLOBAL, flags, vm.Device, a.memory.Size)
	}
	add(abi.AMD_SEGMENT_GROUP, 0, vm.Device, uint64(r.config.System.GPU.LDSBytes))
}

// reach returns the GPUs that can use the pool's memory without being allowed to.
func (p *pool) reach() vm.Agents { return cmp.Or(p.owner.bit, vm.EveryAgent) }

// Pools lists the pools that an agent owns. Old releases of HIP abort at the sight of the CPU's last one.
func (r *Runtime) Pools(agent abi.Handle) ([]abi.Handle, error) {
	a, err := r.agents.get(agent)
	if err != nil {
		return nil, err
	}
	if a == r.cpu && codeobj.OldRuntimeIsLoaded() {
		return a.pools[:len(a.pools)-1], nil
	}
	return a.pools, nil
}

// Regions lists the pools that an agent can use.
func (r *Runtime) Regions(agent abi.Handle) ([]abi.Handle, error) {
	if a, err := r.gpuOf(agent); err == nil {
		return slices.Concat(a.pools, r.cpu.pools), nil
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
	p, err := r.pools.get(h)
	if err != nil {
		return nil, asRegionError(err)
	} else if poolName, ok := regionAttributes[name]; ok {
		return r.PoolInfo(h, poolName)
	}
	return attributes[abi.RegionInfo]{
		abi.REGION_INFO_ALLOC_MAX_PRIVATE_WORKGROUP_SIZE: u32(0),
		abi.AMD_REGION_INFO_BASE:                         u64(0),
		abi.AMD_REGION_INFO_BUS_WIDTH:                    p.owner.attributes[abi.AMD_AGENT_INFO_MEMORY_WIDTH],
		abi.AMD_REGION_INFO_MAX_CLOCK_FREQUENCY:          p.owner.attributes[abi.AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY],
	}.get(name)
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
	switch {
	case a == p.owner:
	case a == r.cpu && !r.config.Needs.LargeBAR || !p.allocates():
		// Otherwise HIP would copy to the device by itself, unseen by us.
		access = abi.AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED
	default:
		access = abi.AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT
		hops = 1
		links = valueOf(linkInfo(topology.LinkBetween(a.node, p.owner.node)))
	}
	return attributes[abi.AgentPoolInfo]{
		abi.AMD_AGENT_MEMORY_POOL_INFO_ACCESS:        valueOf(access),
		abi.AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS: u32(hops),
		abi.AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO:     links,
	}.get(name)
}

var linkTypes = map[topology.LinkType]abi.LinkType{
	topology.PCIe: abi.AMD_LINK_INFO_TYPE_PCIE, topology.XGMI: abi.AMD_LINK_INFO_TYPE_XGMI,
}

func linkInfo(l topology.Link) abi.LinkInfo {
	return abi.LinkInfo{
		LinkType: linkTypes[l.Type], NUMADistance: uint32(l.Weight),
		MinBandwidth: uint32(l.Bandwidth), MaxBandwidth: uint32(l.Bandwidth),
		// HIP refuses kernels that print unless the link has atomics.
		AtomicSupport32: true, AtomicSupport64: true, CoherentSupport: true,
	}
}

// Migrate fails for every pool, as ROCr's does and as [Runtime.CanMigrate] foretells.
func (r *Runtime) Migrate(to abi.Handle) error {
	return cmp.Or(r.pools.check(to), error(abi.STATUS_ERROR_OUT_OF_RESOURCES))
}

// CanMigrate reports whether memory can move between two pools. None can.
func (r *Runtime) CanMigrate(from, to abi.Handle) (bool, error) {
	return false, r.pools.check(from, to)
}
