package vm

// A Block is memory that a runtime has given the program at the start of a mapping of its own, as HIP's
// memory pools and graphs do. The mapping may be larger than the block, and may outlast it.
type Block struct {
	Size  uint64
	Freed bool
}

// Block returns the one that m holds, if any.
func (m *Mapping) Block() (b Block, ok bool) {
	if held := m.block.Load(); held != nil {
		return *held, true
	}
	return b, false
}

// SetBlock says what m holds. Once it returns, exact views reach only the bytes of a block that is not freed.
func (r *Root) SetBlock(m *Mapping, b Block) {
	m.block.Store(&b)
	r.synchronize()
}

// Discard returns the memory of an allocation to the host. It stays mapped, and holds zeros.
func (r *Root) Discard(m *Mapping) {
	wasInFile := m.inFile.Swap(false)
	if !wasInFile {
		m.home.discard(m.slot)
	} else if err := mapZeros(m.slot, m.home.prot); err != nil {
		m.inFile.Store(true)
	}
}

// An Extent is an allocation as the program knows it.
type Extent struct {
	Block
	Kind Kind
}

// Extent describes the block that m holds, or else all of m.
func (m *Mapping) Extent() Extent {
	switch b, ok := m.Block(); {
	case !ok:
		return Extent{Block{Size: uint64(len(m.Bytes))}, m.Kind}
	case m.Kind == Virtual:
		return Extent{b, Device}
	default:
		return Extent{b, m.Kind}
	}
}

// exactEnd returns the first address of m that an exact view does not reach.
func (m *Mapping) exactEnd() Addr {
	switch e := m.Extent(); {
	case e.Freed:
		return m.Addr
	case e.Kind == Device || e.Kind == Pinned || e.Kind == Registered || e.Kind == Managed:
		return m.Addr + Addr(e.Size)
	default:
		return ^Addr(0)
	}
}

func (g *region) holdsExactly(a Addr) bool {
	return max(g.Start, g.owner.Addr) <= a && a < min(g.End(), g.owner.exactEnd())
}

// findExactly is like find, for an exact view. It visits every mapping.
func (r *Root) findExactly(a Addr) (found *region) {
	r.regions.Load().each(func(g *region) {
		if g.holdsExactly(a) {
			found = g
		}
	})
	if found == nil && r.base != nil {
		return r.base.findExactly(a)
	}
	return found
}
