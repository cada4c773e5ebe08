package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/wavetank/wavetank/internal/format/lines"
	"github.com/wavetank/wavetank/internal/tool/finding"
	"github.com/wavetank/wavetank/internal/vm"
)

// Quarantine is how many freed allocations are remembered, and so should keep their addresses.
const Quarantine = 4096

// An allocation is a mapping that the checker has heard of.
type allocation struct {
	*vm.Mapping
	serial           uint64        // orders allocations by age
	allocated, freed lines.Stack   // either may be nil
	shadow           *memoryShadow // nil if all of it counts as written
	claimed          bool          // the program holds it, and not only its runtime
	gone             bool          // it is unmapped
}

// Allocated hears of new memory.
func (c *Checker) Allocated(m *vm.Mapping, by lines.Stack) {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := c.add(m, by)
	if m.Kind == vm.Device {
		c.poison(a)
	}
}

func (c *Checker) add(m *vm.Mapping, by lines.Stack) *allocation {
	c.clock++
	c.live[m] = &allocation{Mapping: m, serial: c.clock, allocated: by}
	return c.live[m]
}

// poison makes all of an allocation unwritten.
func (c *Checker) poison(a *allocation) {
	if c.uninitialized && !c.config.Zeroed {
		a.shadow = &memoryShadow{size: len(a.Bytes)}
	}
}

// Shared hears that other processes may write the memory, unseen.
func (c *Checker) Shared(m *vm.Mapping) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.live[m]; a != nil {
		a.shadow = nil
	}
}

// Claim hears that the program holds memory that a runtime has allocated.
func (c *Checker) Claim(m *vm.Mapping) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.live[m]; a != nil {
		a.claimed = true
	}
}

// BlockAllocated hears that a runtime has given the program a block in a mapping of its own.
func (c *Checker) BlockAllocated(m *vm.Mapping, by lines.Stack) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.poison(c.add(m, by))
}

// BlockRenewed hears that a graph has allocated its block once more.
func (c *Checker) BlockRenewed(m *vm.Mapping) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.live[m]; a != nil {
		a.claimed = true
		a.freed = nil
		c.poison(a)
	}
}

// Disowned hears that the program has freed memory, which its runtime may keep.
func (c *Checker) Disowned(m *vm.Mapping, by lines.Stack) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.live[m]; a != nil {
		a.claimed = false
		a.setFreed(by)
	}
}

// IsDisowned reports whether the program has freed memory that is still mapped.
func (c *Checker) IsDisowned(m *vm.Mapping) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := c.live[m]
	return a != nil && a.freed != nil
}

// setFreed keeps the first caller, since a runtime frees a block long after the program has.
func (a *allocation) setFreed(by lines.Stack) {
	if a.freed == nil {
		a.freed = by
	}
}

// Freed hears that memory is about to go.
func (c *Checker) Freed(m *vm.Mapping, by lines.Stack) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.live[m]; a != nil {
		delete(c.live, m)
		a.setFreed(by)
		a.shadow = nil
		a.gone = true
		c.freed = append(c.freed[max(len(c.freed)-Quarantine, 0):], a)
	}
}

// Copied hears that the host has copied some bytes. With a source of 0, it has filled them.
func (c *Checker) Copied(root *vm.Root, to, from vm.Addr, size int) {
	if !c.uninitialized {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch dst, src := c.live[root.Find(to)], c.live[root.Find(from)]; {
	case dst == nil || dst.shadow == nil:
	case src == nil || src.shadow == nil || src.shadow.allWritten(int(from-src.Addr), size):
		dst.shadow.write(int(to-dst.Addr), size)
	default:
		for i := 0; i < size; i += lineBytes {
			n := min(size-i, lineBytes)
			dst.shadow.set(int(to-dst.Addr)+i, n, src.shadow.get(int(from-src.Addr)+i, n))
		}
	}
}

// FindLeaks reports, if that was asked for, the device memory that the program still holds.
func (c *Checker) FindLeaks() {
	if !c.config.Kinds.Has(finding.Leak) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	lost := map[*finding.Finding]uint64{}
	byAge := func(a, b *allocation) int { return cmp.Compare(a.serial, b.serial) }
	for _, a := range slices.SortedFunc(maps.Values(c.live), byAge) {
		if !a.leaks() {
			continue
		}
		f := c.addFinding(&finding.Finding{Kind: finding.Leak, Sites: []finding.Site{}, Allocation: a.describe()})
		if f != nil {
			f.Count++
			lost[f] += a.Extent().Size
			f.Message = fmt.Sprintf("%d bytes of device memory are never freed", lost[f])
		}
	}
}

// leaks reports whether the program holds the allocation, and it is device memory.
func (a *allocation) leaks() bool {
	if a.Extent().Kind != vm.Device || a.allocated == nil {
		return false
	}
	if _, isBlock := a.Block(); isBlock || a.claimed {
		return a.claimed
	}
	_, asked := a.allocated()
	return asked
}

func (a *allocation) describe() *finding.Allocation {
	extent := a.Extent()
	described := &finding.Allocation{Address: a.Addr.String(), Size: extent.Size, Kind: extent.Kind.String()}
	if a.allocated != nil {
		described.Allocated, _ = a.allocated()
	}
	if a.freed != nil {
		described.Freed, _ = a.freed()
	}
	return described
}

// describe returns nil for an address that is too far from anything to have come from it.
func (c *Checker) describe(n vm.Neighbor) *finding.Allocation {
	if n.Size == 0 || n.Far() {
		return nil
	}
	candidates := slices.Collect(maps.Values(c.live)) // a freed block may lie in one of these
	if n.Freed {
		candidates = slices.Concat(c.freed, candidates)
	}
	for _, a := range slices.Backward(candidates) {
		if a.Addr == n.Start {
			return a.describe()
		}
	}
	return &finding.Allocation{Address: n.Start.String(), Size: n.Size, Kind: n.Kind.String()}
}
