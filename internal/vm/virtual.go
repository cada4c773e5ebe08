package vm

import (
	"errors"
	"fmt"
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
	return Physical{b}, nil
}

// Release frees p, once it is attached nowhere.
func (p Physical) Release() { munmap(p.Bytes) }

// ReserveRange maps addresses that nobody can use until memory is attached
// and access is given. They start at a multiple of align, a power of two.
func (r *Root) ReserveRange(size, align uint64) (*Mapping, error) {
	if err := errors.Join(checkSize(size), checkSize(align)); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	slot, err := r.take(&r.aliases, size+align)
	if err != nil {
		return nil, err
	}
	bytes := slot[-AddrOf(slot)%Addr(align):][:size:size]
	m := &Mapping{Addr: AddrOf(bytes), Bytes: bytes, Kind: Virtual, home: &r.aliases, slot: slot}
	r.expose(m, part{Range: Range{Start: m.Addr, Bytes: bytes}})
	return m, nil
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
	return Pages(m.Bytes[offset:][:size]).Decommit()
}
