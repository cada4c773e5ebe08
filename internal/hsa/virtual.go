package hsa

import (
	"cmp"
	"errors"
	"maps"
	"math/bits"
	"os"
	"slices"
	"sync"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// virtualMemory is the addresses and the memory that the program manages apart from each other.
type virtualMemory struct {
	mu           sync.Mutex
	reservations map[*vm.Mapping]*reservation
	physicals    map[abi.Handle]*physical
}

type reservation struct {
	*vm.Mapping
	attachments []*attachment // in address order
}

// physical lasts until it is neither held nor attached.
type physical struct {
	vm.Physical
	handle          abi.Handle
	pool            *pool
	kind            abi.MemoryType
	shared          *shared // nil unless it was exported or imported
	holds, attached int
}

type attachment struct {
	start, end  vm.Addr
	memory      *physical
	permissions map[*agent]abi.Permission
}

func wholeHostPages(sizes ...uint64) bool {
	return !slices.ContainsFunc(sizes, func(n uint64) bool { return n%uint64(os.Getpagesize()) != 0 })
}

// ReserveAddresses returns a range that no GPU can use yet, at the hint if that is free. The alignment may be 0.
// An unregistered range is ordinary memory to the host, and any other holds none.
func (r *Runtime) ReserveAddresses(size uint64, hint vm.Addr, align uint64, flags abi.ReserveFlags) (vm.Addr, error) {
	const usualAlignment = 2 << 20
	managed := flags&abi.AMD_VMEM_ADDRESS_NO_REGISTER != 0
	if size == 0 || !managed && !wholeHostPages(size) || bits.OnesCount64(align) > 1 {
		return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	kind := vm.Virtual
	if managed {
		kind = vm.Managed
	} else if hint == 0 {
		align = max(align, min(uint64(1)<<(bits.Len64(size)-1), usualAlignment))
	}
	m, err := r.root.ReserveRange(kind, hint, size, max(align, vm.PageSize))
	if err != nil {
		return 0, r.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, err)
	}
	if managed {
		if err := r.addManaged(m); err != nil {
			return 0, errors.Join(err, r.root.Free(m))
		}
	}
	r.virtual.mu.Lock()
	defer r.virtual.mu.Unlock()
	r.virtual.reservations[m] = &reservation{Mapping: m}
	return m.Addr, nil
}

// FreeAddresses undoes [Runtime.ReserveAddresses].
func (r *Runtime) FreeAddresses(addr vm.Addr, size uint64) error {
	r.virtual.mu.Lock()
	defer r.virtual.mu.Unlock()
	switch in := r.virtual.reservations[r.root.Find(addr)]; {
	case in == nil || in.Addr != addr:
		return abi.STATUS_ERROR_INVALID_ALLOCATION
	case uint64(len(in.Bytes)) != size:
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	case len(in.attachments) > 0:
		return abi.STATUS_ERROR_RESOURCE_FREE
	default:
		delete(r.virtual.reservations, in.Mapping)
		if in.Kind == vm.Managed {
			r.removeManaged(in.Mapping)
		}
		r.tools.freed(in.Mapping)
		return r.root.Free(in.Mapping)
	}
}

// CreatePhysical returns memory of a pool that has no address yet.
func (r *Runtime) CreatePhysical(pool abi.Handle, size uint64, kind abi.MemoryType) (abi.Handle, error) {
	p, err := r.pools.get(pool)
	switch {
	case err != nil || size == 0 || !wholeHostPages(size) || kind > abi.MEMORY_TYPE_PINNED:
		return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	case !p.allocates():
		return 0, abi.STATUS_ERROR_INVALID_ALLOCATION
	}
	memory, err := vm.NewPhysical(size)
	if err != nil {
		return 0, r.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, err)
	}
	charged := p.owner.charge(memory.Bytes)
	if !charged {
		memory.Release()
		return 0, abi.STATUS_ERROR_OUT_OF_RESOURCES
	}
	return r.virtual.add(&physical{Physical: memory, pool: p, kind: kind}), nil
}

// add gives p its handle, which the program then holds.
func (v *virtualMemory) add(p *physical) abi.Handle {
	v.mu.Lock()
	defer v.mu.Unlock()
	p.handle, p.holds = newHandle(), 1
	v.physicals[p.handle] = p
	return p.handle
}

// placesOf returns the reserved addresses at which p is attached.
func (v *virtualMemory) placesOf(p *physical) (places [][]byte) {
	for _, in := range v.reservations {
		for _, a := range in.attachments {
			if a.memory == p {
				places = append(places, in.Bytes[a.start-in.Addr:a.end-in.Addr])
			}
		}
	}
	return places
}

// held returns the memory that a handle names, or nil.
func (v *virtualMemory) held(h abi.Handle) *physical {
	if p := v.physicals[h]; p != nil && p.holds > 0 {
		return p
	}
	return nil
}

// ReleasePhysical undoes [Runtime.CreatePhysical] or [Runtime.RetainPhysical].
func (r *Runtime) ReleasePhysical(h abi.Handle) error {
	r.virtual.mu.Lock()
	defer r.virtual.mu.Unlock()
	p := r.virtual.held(h)
	if p == nil {
		return abi.STATUS_ERROR_INVALID_ALLOCATION
	}
	p.holds--
	r.virtual.collect(p)
	return nil
}

func (v *virtualMemory) collect(p *physical) {
	if p.holds == 0 && p.attached == 0 {
		delete(v.physicals, p.handle)
		p.pool.owner.refund(p.Bytes, p.shared)
		p.Release()
	}
}

// RetainPhysical returns the handle of the memory at an address, to be released once more.
func (r *Runtime) RetainPhysical(addr vm.Addr) (abi.Handle, error) {
	r.virtual.mu.Lock()
	defer r.virtual.mu.Unlock()
	_, found := r.attachedIn(addr, 1)
	if len(found) == 0 {
		return 0, abi.STATUS_ERROR_INVALID_ALLOCATION
	}
	found[0].memory.holds++
	return found[0].memory.handle, nil
}

// PhysicalInfo returns what [Runtime.CreatePhysical] was given.
func (r *Runtime) PhysicalInfo(h abi.Handle) (pool abi.Handle, kind abi.MemoryType, err error) {
	r.virtual.mu.Lock()
	defer r.virtual.mu.Unlock()
	p := r.virtual.held(h)
	if p == nil {
		return 0, 0, abi.STATUS_ERROR_INVALID_ALLOCATION
	}
	return p.pool.handle, p.kind, nil
}

// attachedIn returns the reservation that holds all of a range, if one does, and what is attached in the range.
func (r *Runtime) attachedIn(addr vm.Addr, size uint64) (*reservation, []*attachment) {
	in := r.virtual.reservations[r.root.Find(addr)]
	if in == nil || size == 0 || size > uint64(len(in.Bytes))-min(uint64(addr-in.Addr), uint64(len(in.Bytes))) {
		return nil, nil
	}
	byStart := func(a *attachment, at vm.Addr) int { return cmp.Compare(a.start, at) }
	end, _ := slices.BinarySearchFunc(in.attachments, addr+vm.Addr(size), byStart)
	return in, in.attachments[in.firstPast(addr):end]
}

// firstPast returns the index of the first attachment that ends past an address.
func (in *reservation) firstPast(addr vm.Addr) int {
	byEnd := func(a *attachment, at vm.Addr) int { return cmp.Compare(a.end, at) }
	i, _ := slices.BinarySearchFunc(in.attachments, addr+1, byEnd)
	return i
}

// tiling is like attachedIn, but fails unless whole attachments fill the range.
func (r *Runtime) tiling(addr vm.Addr, size uint64) (*reservation, []*attachment, error) {
	in, found := r.attachedIn(addr, size)
	if len(found) == 0 {
		return nil, nil, abi.STATUS_ERROR_INVALID_ALLOCATION
	}
	at := addr
	for _, a := range found {
		if a.start == at {
			at = a.end
		}
	}
	if at != addr+vm.Addr(size) {
		return nil, nil, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return in, found, nil
}

// Map attaches the start of some memory at reserved addresses. No agent has access yet.
func (r *Runtime) Map(addr vm.Addr, size, offset uint64, h abi.Handle) error {
	r.virtual.mu.Lock()
	defer r.virtual.mu.Unlock()
	in, taken := r.attachedIn(addr, size)
	p := r.virtual.held(h)
	if in == nil || len(taken) > 0 || p == nil {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	if offset != 0 || size > uint64(len(p.Bytes)) || !wholeHostPages(uint64(addr), size) {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	if err := in.Attach(uint64(addr-in.Addr), size, p.Physical); err != nil {
		return r.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, err)
	}
	p.attached++
	r.blockMapped(in.Mapping)
	attached := &attachment{addr, addr + vm.Addr(size), p, map[*agent]abi.Permission{}}
	in.attachments = slices.Insert(in.attachments, in.firstPast(addr), attached)
	return nil
}

// Unmap undoes one or more calls of [Runtime.Map]. A kernel that still uses the addresses faults.
func (r *Runtime) Unmap(addr vm.Addr, size uint64) error {
	r.virtual.mu.Lock()
	defer r.virtual.mu.Unlock()
	in, found, err := r.tiling(addr, size)
	if err == nil {
		err = r.root.Detach(in.Mapping, uint64(addr-in.Addr), size)
	}
	if err != nil {
		return err
	}
	r.blockUnmapped(in.Mapping)
	for _, a := range found {
		a.memory.attached--
		r.virtual.collect(a.memory)
	}
	first := in.firstPast(addr)
	in.attachments = slices.Delete(in.attachments, first, first+len(found))
	return nil
}

// SetAccess changes what some agents may do with mapped addresses.
func (r *Runtime) SetAccess(addr vm.Addr, size uint64, changes []abi.AccessDescription) error {
	wanted := map[*agent]abi.Permission{}
	for _, c := range changes {
		a, err := r.agents.get(c.AgentHandle)
		if err != nil {
			return err
		}
		if c.Permissions > abi.ACCESS_PERMISSION_RW {
			return abi.STATUS_ERROR_INVALID_ARGUMENT
		}
		wanted[a] = c.Permissions
	}
	if len(wanted) == 0 {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	r.virtual.mu.Lock()
	defer r.virtual.mu.Unlock()
	in, found, err := r.tiling(addr, size)
	if err != nil {
		return err
	}
	for _, a := range found {
		maps.Copy(a.permissions, wanted)
	}
	return r.root.Change(in.Mapping, uint64(addr-in.Addr), size, func(access vm.Access) vm.Access {
		for a, permission := range wanted {
			access.Read, access.Write = access.Read&^a.bit, access.Write&^a.bit
			if permission != abi.ACCESS_PERMISSION_NONE { // no page can be written and not read
				access.Read |= a.bit
			}
			if permission&abi.ACCESS_PERMISSION_WO != 0 {
				access.Write |= a.bit
			}
		}
		return access
	})
}

// Access returns what [Runtime.SetAccess] last gave an agent, which at first is none.
func (r *Runtime) Access(addr vm.Addr, agent abi.Handle) (abi.Permission, error) {
	a, err := r.agents.get(agent)
	if err != nil {
		return 0, err
	}
	r.virtual.mu.Lock()
	defer r.virtual.mu.Unlock()
	if _, found := r.attachedIn(addr, 1); len(found) > 0 {
		return found[0].permissions[a], nil
	}
	return 0, abi.STATUS_ERROR_INVALID_ALLOCATION
}

// attachmentAt returns what is attached at an address, or nil.
func (r *Runtime) attachmentAt(addr vm.Addr) *attachment {
	r.virtual.mu.Lock()
	defer r.virtual.mu.Unlock()
	if _, found := r.attachedIn(addr, 1); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (v *virtualMemory) close() {
	for _, p := range v.physicals {
		p.Release()
	}
}
