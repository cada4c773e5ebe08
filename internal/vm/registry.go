package vm

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
)

// ErrStaleHandle is the error for a handle that names no root, or no longer does.
var ErrStaleHandle = errors.New("the address space is not registered")

// Handle names a registered root. Its generation keeps it from naming a later
// root in the same slot. The zero Handle names none.
type Handle struct {
	slot       int
	generation uint64
}

// Snapshot is the access to a root that a dispatch gets when it is admitted.
// Later changes to the mappings inside the root are visible through it.
type Snapshot struct {
	root       *Root
	generation uint64
	revoked    atomic.Bool
}

// Root returns the address space that s gives access to.
func (s *Snapshot) Root() *Root { return s.root }

// Registry names roots. The zero value is empty, and safe for concurrent use.
type Registry struct {
	mu         sync.Mutex
	slots      []*Snapshot // nil where free
	generation uint64
}

// Register gives root a handle.
func (g *Registry) Register(root *Root) Handle {
	g.mu.Lock()
	defer g.mu.Unlock()
	slot := slices.Index(g.slots, nil)
	if slot < 0 {
		slot, g.slots = len(g.slots), append(g.slots, nil)
	}
	g.generation++
	g.slots[slot] = &Snapshot{root: root, generation: g.generation}
	return Handle{slot, g.generation}
}

// Snapshot returns access to the root that h names.
func (g *Registry) Snapshot(h Handle) (*Snapshot, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.lookup(h)
}

// Unregister retires h and revokes its snapshots. Once it returns, no wave
// touches memory through them. The root keeps its mappings.
func (g *Registry) Unregister(h Handle) error {
	g.mu.Lock()
	s, err := g.lookup(h)
	if err == nil {
		g.slots[h.slot] = nil
	}
	g.mu.Unlock()
	if err != nil {
		return err
	}
	s.revoked.Store(true)
	s.root.synchronize()
	return nil
}

func (g *Registry) lookup(h Handle) (*Snapshot, error) {
	if h.slot >= len(g.slots) || g.slots[h.slot] == nil || g.slots[h.slot].generation != h.generation {
		return nil, ErrStaleHandle
	}
	return g.slots[h.slot], nil
}
