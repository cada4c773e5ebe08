package vm

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestTakingAccessAwayWaitsForViews(t *testing.T) {
	//nolint:unparam // the table sets the signature
	takers := map[string]func(*space, *Mapping) error{
		"Free":       func(s *space, m *Mapping) error { return s.Free(m) },
		"Protect":    func(s *space, m *Mapping) error { return s.Protect(m, 0, 1) },
		"Unregister": func(s *space, _ *Mapping) error { return s.registry.Unregister(s.handle) },
		"Invalidate": func(s *space, _ *Mapping) error { return s.registry.Invalidate(s.handle) },
		"Reset":      func(s *space, _ *Mapping) error { s.registry.Reset(); return nil },
		"Share":      func(s *space, m *Mapping) error { return s.Share(m, 1) },
		"Close":      func(s *space, _ *Mapping) error { s.Close(); return nil },
	}
	releases := map[string]func(*View, *Snapshot){
		"Enter": func(v *View, s *Snapshot) { v.Enter(s) },
		"Leave": func(v *View, _ *Snapshot) { v.Leave() },
	}
	for takerName, take := range takers {
		for releaseName, release := range releases {
			t.Run(takerName+"/"+releaseName, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					s := newSpace(t)
					m := s.allocate(t, 100)
					m.Bytes[0] = 7
					var v View
					defer v.Close()
					v.Enter(s.snapshot)
					held, _ := v.Resolve(m.Addr)

					done := make(chan error, 1)
					go func() { done <- take(s, m) }()
					synctest.Wait()
					if len(done) > 0 || held.Bytes[0] != 7 {
						t.Fatal("access was taken from an entered view")
					}
					release(&v, s.snapshot)
					if err := <-done; err != nil {
						t.Fatal(err)
					}
				})
			})
		}
	}
}

func TestStampChangesWhenRangesGoStale(t *testing.T) {
	s, other := newSpace(t), newSpace(t)
	var v View
	defer v.Close()
	stampIn := func(s *space) Stamp {
		defer v.Leave()
		v.Enter(s.snapshot)
		return v.Stamp()
	}
	first := stampIn(s)
	m := s.allocate(t, 1)
	if first == (Stamp{}) || stampIn(s) != first {
		t.Errorf("an allocation took the stamp from %v to %v", first, stampIn(s))
	}
	if stampIn(other) == first {
		t.Error("two roots share a stamp")
	}
	s.free(t, m)
	if stampIn(s) == first {
		t.Error("a free left the stamp as it was")
	}
}

func TestRevocationIsForGood(t *testing.T) {
	s := newSpace(t)
	m := s.allocate(t, 1)
	if err := s.registry.Unregister(s.handle); err != nil {
		t.Fatal(err)
	}
	again := s.registry.Register(s.Root) // takes the same slot
	for _, h := range []Handle{s.handle, {}, {slot: 9}} {
		if _, err := s.registry.Snapshot(h); !errors.Is(err, ErrStaleHandle) {
			t.Errorf("Snapshot(%v): %v", h, err)
		}
		if err := s.registry.Unregister(h); !errors.Is(err, ErrStaleHandle) {
			t.Errorf("Unregister(%v): %v", h, err)
		}
	}
	fresh, err := s.registry.Snapshot(again)
	if err != nil {
		t.Fatal(err)
	}
	var v View
	defer v.Close()
	if !v.Enter(fresh) {
		t.Fatal("cannot enter the new snapshot")
	}
	if _, ok := v.Resolve(m.Addr); !ok {
		t.Error("the root lost its mapping")
	}
	if v.Enter(s.snapshot) {
		t.Error("entered a revoked snapshot")
	}
}

func TestReadCrossesRangesAndStopsAtAGap(t *testing.T) {
	s := newSpace(t)
	m := s.allocate(t, PageSize)
	copy(m.Bytes[PageSize-6:], "abcdef")
	if err := s.Protect(m, PageSize-4, 2); err != nil {
		t.Fatal(err)
	}
	var v View
	defer v.Close()
	v.Enter(s.snapshot)
	got := make([]byte, 10)
	if n := v.Read(got, m.Addr+PageSize-6); string(got[:n]) != "abcdef" {
		t.Errorf("read %q", got[:n])
	}
}

// Freed memory reads as zeros, so a reader that is let down sees its canary change.
func TestReadersNeverSeeFreedMemory(t *testing.T) {
	const canary, readers, rounds = 0xa5, 2, 100
	s := newSpace(t)
	var latest atomic.Pointer[Mapping]
	var stop atomic.Bool
	var running sync.WaitGroup
	defer running.Wait()
	defer stop.Store(true)
	seen := make(chan struct{})
	for range readers {
		running.Go(func() {
			var v View
			defer v.Close()
			for ; !stop.Load() && v.Enter(s.snapshot); runtime.Gosched() {
				m := latest.Load()
				if m == nil {
					continue
				}
				r, ok := v.Resolve(m.Addr)
				if !ok {
					continue
				}
				select {
				case seen <- struct{}{}:
					runtime.Gosched() // lets Free begin
				default:
				}
				for _, b := range r.Bytes {
					if b != canary {
						t.Error("a resolved range lost its contents")
						break
					}
				}
			}
		})
	}
	for range rounds {
		m := s.allocate(t, 16*PageSize)
		for i := range m.Bytes {
			m.Bytes[i] = canary
		}
		latest.Store(m)
		<-seen
		s.free(t, m)
	}
}

func BenchmarkResolve(b *testing.B) {
	s := newSpace(b)
	var addrs [1024]Addr
	for i := range addrs {
		addrs[i] = s.allocate(b, 1).Addr
	}
	var v View
	defer v.Close()
	v.Enter(s.snapshot)
	for i := 0; b.Loop(); i++ {
		v.Resolve(addrs[i%len(addrs)])
	}
}
