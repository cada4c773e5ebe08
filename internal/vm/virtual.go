package vm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/host/nofork"
)

// Physical is memory that has no device address until it is attached, and may then have several.
type Physical struct{ Bytes []byte }

// NewPhysical returns size bytes of zeros, which is a multiple of the host's page.
func NewPhysical(size uint64) (Physical, error) {
	if err := checkSize(size); err != nil {
		return Physical{}, err
	}
	b, err := mmapShared(int(size))
	if err != nil {
		return Physical{}, fmt.Errorf("%w: mapping %d bytes: %w", ErrNoMemory, size, err)
	}
	nofork.KeepMemory(b)
	return Physical{b}, nil
}

// Release frees p, once it is attached nowhere.
func (p Physical) Release() { hostmem.Unmap(p.Bytes) }

// ReserveRange maps addresses that no GPU can use until it is given access. Those of the kind [Virtual] have no memory
// until that is attached, and [Managed] ones hold zeros. They start at a multiple of align, a power of two, which is
// the hint if that is free.
func (r *Root) ReserveRange(kind Kind, hint Addr, size, align uint64) (*Mapping, error) {
	if err := errors.Join(checkSize(size), checkSize(align)); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	m := &Mapping{Kind: kind, home: &r.aliases}
	if kind == Managed {
		m.home = &r.memory
	}
	paged := roundUp(size, PageSize)
	if hint != 0 && uint64(hint)%align == 0 {
		m.slot = r.takeAt(m.home, hint, paged)
		m.ownsSlot = m.slot != nil
	}
	if m.slot == nil {
		var err error
		m.slot, err = r.take(m.home, paged+align-min(align, PageSize))
		if err != nil {
			return nil, err
		}
	}
	bytes := m.slot[-AddrOf(m.slot)%Addr(align):]
	m.Addr, m.Bytes = AddrOf(bytes), bytes[:size:size]
	r.expose(m, part{Range: Range{Start: m.Addr, Bytes: bytes[:paged:paged]}})
	return m, nil
}

// takeAt returns a slot that starts at an address and has no gap, or nil if something is there. A program may well
// ask for the addresses that it has just freed.
func (r *Root) takeAt(h *heap, start Addr, size uint64) []byte {
	r.freed = slices.DeleteFunc(r.freed, func(m *Mapping) bool {
		inTheWay := AddrOf(m.slot) < start+Addr(size) && start < AddrOf(m.slot)+Addr(len(m.slot))
		if inTheWay {
			r.freedBytes -= len(m.slot)
			m.release()
		}
		return inTheWay
	})
	slot, _ := mmapAs(start, int(size), h.prot, anonymous)
	if AddrOf(slot) != start {
		hostmem.Unmap(slot)
		return nil
	}
	return slot
}

// Attach puts the first size bytes of p at an offset of a reserved range, where nothing is attached.
func (m *Mapping) Attach(offset, size uint64, p Physical) error {
	if err := mapAgain(m.Bytes[offset:][:size], p.Bytes); err != nil {
		return fmt.Errorf("%w: attaching %d bytes: %w", ErrNoMemory, size, err)
	}
	return nil
}

// Detach undoes [Mapping.Attach]. Once it returns, no wave touches the memory at these addresses.
func (r *Root) Detach(m *Mapping, offset, size uint64) error {
	if err := r.Change(m, offset, size, func(Access) Access { return Access{} }); err != nil {
		return err
	}
	return mapZeros(m.Bytes[offset:][:size], m.home.prot)
}
