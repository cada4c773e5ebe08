package vm

import (
	"errors"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestReplacedRootLivesUntilItsLastSnapshotIsReleased(t *testing.T) {
	s, next := newSpace(t), newSpace(t)
	m, retired := s.allocate(t, 1), false
	if err := s.registry.Replace(s.handle, next.Root); err != nil {
		t.Fatal(err)
	}
	s.Retire(func() { retired = true })
	later := s.allocate(t, 1)
	if retired || s.access(m.Addr) != "rw" || s.access(later.Addr) != "rw" {
		t.Error("the old snapshot lost its root, or misses a change in it")
	}
	if testenv.Must(s.registry.Snapshot(s.handle)).Root() != next.Root {
		t.Error("a new snapshot has the old root")
	}
	s.snapshot.Release()
	if !retired {
		t.Error("the old root outlived its snapshots")
	}
}

func TestRevocationReachesReplacedRoots(t *testing.T) {
	for name, c := range map[string]struct {
		revoke func(*Registry, Handle) error
		then   error
	}{
		"Invalidate": {(*Registry).Invalidate, nil},
		"Unregister": {(*Registry).Unregister, ErrStaleHandle},
		"Reset":      {func(g *Registry, _ Handle) error { g.Reset(); return nil }, ErrStaleHandle},
	} {
		s, next := newSpace(t), newSpace(t)
		err := s.registry.Replace(s.handle, next.Root)
		second := testenv.Must(s.registry.Snapshot(s.handle))
		err = errors.Join(err, c.revoke(&s.registry, s.handle))
		if err != nil || !s.snapshot.Revoked() || !second.Revoked() {
			t.Errorf("%s left a snapshot good: %v", name, err)
		}
		if fresh, err := s.registry.Snapshot(s.handle); !errors.Is(err, c.then) || err == nil && fresh.Revoked() {
			t.Errorf("after %s a new snapshot is %+v, %v", name, fresh, err)
		}
	}
}

// BenchmarkAccess compares one snapshot for all accesses with a look-up in the registry for each.
func BenchmarkAccess(b *testing.B) {
	s := newSpace(b)
	for range 100 {
		s.allocate(b, 1)
	}
	addr := s.allocate(b, 1).Addr
	for name, access := range map[string]func(*View){
		"snapshot": func(v *View) {
			v.Enter(s.snapshot)
			v.Resolve(addr)
		},
		"look-up": func(v *View) {
			own := testenv.Must(s.registry.Snapshot(s.handle))
			v.Enter(own)
			v.Resolve(addr)
			v.Leave()
			own.Release()
		},
	} {
		b.Run(name, func(b *testing.B) {
			before := s.registry.Lockings()
			b.RunParallel(func(pb *testing.PB) {
				var v View
				defer v.Close()
				for pb.Next() {
					access(&v)
				}
			})
			b.ReportMetric(float64(s.registry.Lockings()-before)/float64(b.N), "locks/op")
		})
	}
}
