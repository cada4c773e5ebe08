package vm

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
)

// ErrStaleHandle is the error for a handle that names no root, or no longer does.
var ErrStaleHandle = errors.New("the address space is not registered")

// Handle names a registered address space. Its generation keeps it from naming
// a later one in the same slot. The zero Handle names none.
type Handle struct {
	slot       int
	generation uint64
}

// Snapshot is the access to a root that a dispatch gets when it is admitted.
// Later changes to the mappings inside the root are visible through it.
type Snapshot struct {
	root    *Root
	holders atomic.Int64 // raised only under Registry.mu
	revoked atomic.Bool  // never cleared
}

// Root returns the mappings that s gives access to.
func (s *Snapshot) Root() *Root { return s.root }

// Revoked reports whether s has lost its access.
func (s *Snapshot) Revoked() bool { return s.revoked.Load() }

// Release undoes one [Registry.Snapshot]. The caller's views must be left.
func (s *Snapshot) Release() {
	s.holders.Add(-1)
	s.root.drop()
}

// Registry names address spaces. The zero value is empty, and safe for concurrent use.
//
// Once a call that revokes returns, no wave touches memory through a snapshot
// that was taken before. Like [Root.Free], it waits for entered views.
type Registry struct {
	mu         sync.Mutex
	slots      []entry
	generation uint64
	lockings   uint64
}

type entry struct {
	generation uint64 // 0 if the slot is free
	current    *Snapshot
	earlier    []*Snapshot // those that may still be held
}

// Register gives root a handle.
func (g *Registry) Register(root *Root) Handle {
	defer g.lock().Unlock()
	slot := slices.IndexFunc(g.slots, func(e entry) bool { return e.generation == 0 })
	if slot < 0 {
		slot, g.slots = len(g.slots), append(g.slots, entry{})
	}
	g.generation++
	g.slots[slot] = entry{generation: g.generation, current: &Snapshot{root: root}}
	return Handle{slot, g.generation}
}

// Snapshot returns access to the root that h names, and keeps that alive until [Snapshot.Release].
func (g *Registry) Snapshot(h Handle) (*Snapshot, error) {
	s, err := g.hold(h)
	if err == nil {
		s.root.checkPaged()
	}
	return s, err
}

func (g *Registry) hold(h Handle) (*Snapshot, error) {
	defer g.lock().Unlock()
	e, err := g.lookup(h)
	if err != nil {
		return nil, err
	}
	e.current.holders.Add(1)
	e.current.root.holds.Add(1)
	return e.current, nil
}

// Replace makes h name another root. Snapshots of the old one stay good.
func (g *Registry) Replace(h Handle, root *Root) error {
	defer g.lock().Unlock()
	e, err := g.lookup(h)
	if err == nil {
		e.renew(root)
	}
	return err
}

// Invalidate revokes the snapshots of h. New ones can be had at once.
func (g *Registry) Invalidate(h Handle) error {
	return g.revoke(h, func(e *entry) { e.renew(e.current.root) })
}

// Unregister revokes the snapshots of h, and retires it. The root keeps its mappings.
func (g *Registry) Unregister(h Handle) error { return g.revoke(h, func(e *entry) { *e = entry{} }) }

// Reset unregisters every handle.
func (g *Registry) Reset() {
	var roots []*Root
	g.lock()
	for i := range g.slots {
		if e := &g.slots[i]; e.generation != 0 {
			roots = append(roots, e.revoke()...)
		}
	}
	g.slots = nil
	g.mu.Unlock()
	synchronizeAll(roots)
}

// Lockings returns how often the registry has taken its lock.
func (g *Registry) Lockings() uint64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.lockings
}

func (g *Registry) lock() *sync.Mutex {
	g.mu.Lock()
	g.lockings++
	return &g.mu
}

func (g *Registry) revoke(h Handle, then func(*entry)) error {
	var roots []*Root
	g.lock()
	e, err := g.lookup(h)
	if err == nil {
		roots = e.revoke()
		then(e)
	}
	g.mu.Unlock()
	synchronizeAll(roots)
	return err
}

func synchronizeAll(roots []*Root) {
	for _, r := range roots {
		r.synchronize()
	}
}

// revoke returns the roots whose views have yet to notice.
func (e *entry) revoke() (roots []*Root) {
	for _, s := range append(slices.Clip(e.earlier), e.current) {
		s.revoked.Store(true)
		if !slices.Contains(roots, s.root) {
			roots = append(roots, s.root)
		}
	}
	return roots
}

func (e *entry) renew(root *Root) {
	e.earlier = slices.DeleteFunc(append(e.earlier, e.current), func(s *Snapshot) bool { return s.holders.Load() == 0 })
	e.current = &Snapshot{root: root}
}

func (g *Registry) lookup(h Handle) (*entry, error) {
	if h.generation == 0 || h.slot >= len(g.slots) || g.slots[h.slot].generation != h.generation {
		return nil, ErrStaleHandle
	}
	return &g.slots[h.slot], nil
}
