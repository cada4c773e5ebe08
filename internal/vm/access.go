package vm

import (
	"fmt"
	"unsafe"

	"github.com/wavetank/wavetank/internal/host/interval"
)

// Agents is a set of the GPUs that share an address space, a bit for each.
type Agents uint64

// The extreme sets.
const (
	NoAgent    Agents = 0
	EveryAgent        = ^NoAgent
)

// Access says who may use some memory. An agent that may not read it cannot reach it at all.
type Access struct{ Read, Write Agents }

// Full returns the access that lets these agents do anything, and no other.
func (a Agents) Full() Access { return Access{a, a} }

// AccessAt returns who may use the byte at a. It takes no lock.
func (r *Root) AccessAt(a Addr) Access {
	if g := r.find(a); g != nil {
		return g.access
	}
	return Access{}
}

// Protect makes size bytes of m, from offset on, read-only for the device.
func (r *Root) Protect(m *Mapping, offset, size uint64) error {
	return r.Change(m, offset, size, readOnly)
}

// ProtectAll does so for all that the device sees of m, which is more than its bytes.
func (r *Root) ProtectAll(m *Mapping) error { return r.change(m, 0, ^Addr(0), readOnly) }

func readOnly(old Access) Access { return Access{Read: old.Read} }

// Share gives all of m, with the rest of its last page, to some agents and no other.
func (r *Root) Share(m *Mapping, with Agents) error {
	return r.change(m, 0, ^Addr(0), func(Access) Access { return with.Full() })
}

// SetPages sets the access to whole pages of m.
func (r *Root) SetPages(m *Mapping, pages interval.Span, to Access) error {
	return r.change(m, Addr(pages.Start), Addr(pages.End), func(Access) Access { return to })
}

// Change sets the access to size bytes of m, from offset on.
func (r *Root) Change(m *Mapping, offset, size uint64, to func(old Access) Access) error {
	if n := uint64(len(m.Bytes)); offset > n || size > n-offset {
		return fmt.Errorf("%w: %d bytes at offset %d of a %d-byte %v", ErrSize, size, offset, n, m.Kind)
	}
	return r.change(m, m.Addr+Addr(offset), m.Addr+Addr(offset+size), to)
}

// change waits, if it takes any access away, until no view uses the old.
func (r *Root) change(m *Mapping, start, end Addr, to func(old Access) Access) error {
	r.mu.Lock()
	if err := r.check(m); err != nil {
		r.mu.Unlock()
		return err
	}
	var parts []part
	narrowed := false
	for _, g := range m.regions {
		from, upTo := min(max(start, g.Start), g.End()), min(max(end, g.Start), g.End())
		inside := to(g.access)
		narrowed = narrowed || from < upTo && (g.access.Read&^inside.Read != 0 || g.access.Write&^inside.Write != 0)
		before, after := part{g.slice(g.Start, from), g.access}, part{g.slice(upTo, g.End()), g.access}
		parts = coalesce(parts, before, part{g.slice(from, upTo), inside}, after)
	}
	r.expose(m, parts...)
	r.mu.Unlock()
	if narrowed {
		r.synchronize()
	}
	return nil
}

// coalesce appends the next parts of a mapping. Neighbours with the same access
// become one, so that a single load or copy can span them.
func coalesce(parts []part, next ...part) []part {
	for _, p := range next {
		switch last := len(parts) - 1; {
		case len(p.Bytes) == 0:
		case last >= 0 && parts[last].access == p.access:
			parts[last].Bytes = unsafe.Slice(&parts[last].Bytes[0], len(parts[last].Bytes)+len(p.Bytes))
		default:
			parts = append(parts, p)
		}
	}
	return parts
}
