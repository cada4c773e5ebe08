package vm

import (
	"bytes"
	"errors"
	"testing"
)

// space is a registered root.
type space struct {
	*Root
	registry Registry
	handle   Handle
	snapshot *Snapshot
}

func newSpace(tb testing.TB) *space {
	tb.Helper()
	s := &space{Root: NewRoot()}
	tb.Cleanup(s.Close)
	s.handle = s.registry.Register(s.Root)
	var err error
	s.snapshot, err = s.registry.Snapshot(s.handle)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func (s *space) allocate(tb testing.TB, size uint64) *Mapping {
	tb.Helper()
	m, err := s.Allocate(size, Device)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func (s *space) free(tb testing.TB, m *Mapping) {
	tb.Helper()
	if err := s.Free(m); err != nil {
		tb.Fatal(err)
	}
}

// access says what the device may do at a: "", "r" or "rw".
func (s *space) access(a Addr) string {
	var v View
	defer v.Close()
	v.Enter(s.snapshot)
	switch r, ok := v.Resolve(a); {
	case !ok:
		return ""
	case r.Writable:
		return "rw"
	default:
		return "r"
	}
}

func (s *space) wantAccess(t *testing.T, base Addr, want map[int]string) {
	t.Helper()
	for offset, access := range want {
		if got := s.access(base + Addr(offset)); got != access {
			t.Errorf("access at offset %d = %q, want %q", offset, got, access)
		}
	}
}

func TestAllocationsAreGuarded(t *testing.T) {
	s := newSpace(t)
	reaches := map[uint64]int{1: 4096, 4096: 4096, 4097: 8192, 64 << 10: 64 << 10, 2<<20 - 1: 2 << 20, 5 << 20: 5 << 20}
	for size, reach := range reaches {
		m := s.allocate(t, size)
		s.allocate(t, size) // a likely neighbour
		if uint64(len(m.Bytes)) != size || m.Addr != AddrOf(m.Bytes) || m.Addr%PageSize != 0 {
			t.Errorf("asked for %d bytes, got %d at %v, backed at %v", size, len(m.Bytes), m.Addr, AddrOf(m.Bytes))
		}
		s.wantAccess(t, m.Addr, map[int]string{-1: "", 0: "rw", reach - 1: "rw", reach: "", reach + guardBytes - 1: ""})
		if s.Find(m.Addr+Addr(size)-1) != m {
			t.Errorf("Find misses the last of %d bytes", size)
		}
	}
}

func TestLargeAllocationsAreAligned(t *testing.T) {
	s := newSpace(t)
	for _, size := range []uint64{2 << 20, 2<<20 + 1, 7 << 20, 2 << 20} {
		m := s.allocate(t, size)
		if m.Addr%(2<<20) != 0 {
			t.Errorf("%d bytes are at %v", size, m.Addr)
		}
		m.Bytes[0], m.Bytes[size-1] = 1, 1
	}
}

func TestMoreAllocationsThanHostMappings(t *testing.T) {
	s := newSpace(t)
	first := s.allocate(t, 40)
	for range 70_000 {
		s.allocate(t, 40)
	}
	if s.Find(first.Addr) != first {
		t.Error("the first allocation is lost")
	}
}

func TestFreedAddressesRestAndComeBackAsZeros(t *testing.T) {
	s := newSpace(t)
	first := s.allocate(t, 100)
	copy(first.Bytes, "secret")
	s.free(t, first)
	s.wantAccess(t, first.Addr, map[int]string{0: ""})
	for i := range 2 * quarantineCount {
		m := s.allocate(t, 100)
		if m.Addr != first.Addr {
			s.free(t, m)
			continue
		}
		if i < quarantineCount {
			t.Errorf("the address was reused after %d frees", i)
		}
		if !bytes.Equal(m.Bytes, make([]byte, 100)) {
			t.Errorf("reused memory holds %q", m.Bytes)
		}
		return
	}
	t.Error("the address was never reused")
}

func TestBadRequests(t *testing.T) {
	s, other := newSpace(t), newSpace(t)
	live, freed := s.allocate(t, 100), s.allocate(t, 100)
	other.allocate(t, 100)
	s.free(t, freed)
	second := func(_ *Mapping, err error) error { return err }
	for name, c := range map[string]struct{ got, want error }{
		"allocate nothing":     {second(s.Allocate(0, Device)), ErrSize},
		"allocate everything":  {second(s.Allocate(^uint64(0), Device)), ErrNoMemory},
		"lend nothing":         {second(s.MapHost(nil)), ErrSize},
		"alias nothing":        {second(s.MapAlias(nil)), ErrSize},
		"free twice":           {s.Free(freed), ErrNotMapped},
		"free in another root": {other.Free(live), ErrNotMapped},
		"protect after free":   {s.Protect(freed, 0, 1), ErrNotMapped},
		"protect past the end": {s.Protect(live, 50, 51), ErrSize},
		"protect with a wrap":  {s.Protect(live, 50, ^uint64(0)), ErrSize},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
	s.wantAccess(t, live.Addr, map[int]string{0: "rw", 99: "rw"})
}

func TestProtect(t *testing.T) {
	s := newSpace(t)
	m := s.allocate(t, 1000)
	if err := errors.Join(s.Protect(m, 100, 100), s.Protect(m, 150, 100), s.Protect(m, 500, 0)); err != nil {
		t.Fatal(err)
	}
	s.wantAccess(t, m.Addr, map[int]string{
		0: "rw", 99: "rw", 100: "r", 200: "r", 249: "r", 250: "rw", 500: "rw", 4095: "rw",
	})
	s.free(t, m)
	s.wantAccess(t, m.Addr, map[int]string{0: "", 100: "", 250: ""})
}

func hostPages(tb testing.TB, size int) Pages {
	tb.Helper()
	p, err := Reserve(size)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(p.Release)
	return p
}

func TestLentMemoryMayOverlap(t *testing.T) {
	s, host := newSpace(t), hostPages(t, PageSize)
	outer, err1 := s.MapHost(host[20:1001])
	_, err2 := s.MapHost(host[96:112])
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	s.wantAccess(t, AddrOf(host), map[int]string{15: "", 16: "rw", 100: "rw", 500: "rw", 1007: "rw", 1008: ""})
	host[500] = 7
	s.free(t, outer)
	s.wantAccess(t, AddrOf(host), map[int]string{95: "", 96: "rw", 111: "rw", 112: ""})
	if host[500] != 7 {
		t.Error("freeing lent memory changed it")
	}
}

func TestAlias(t *testing.T) {
	s, host := newSpace(t), hostPages(t, 2*PageSize)[4090:4101]
	copy(host, "hello world")
	m, err := s.MapAlias(host)
	if err != nil {
		t.Fatal(err)
	}
	if m.Addr == AddrOf(host) || m.Addr%PageSize != 4090 || s.Find(AddrOf(host)) != nil {
		t.Errorf("the alias of %v is %v", AddrOf(host), m.Addr)
	}
	var v View
	defer v.Close()
	v.Enter(s.snapshot)
	got := make([]byte, len(host))
	v.Read(got, m.Addr)
	if string(got) != "hello world" {
		t.Errorf("read %q through the alias", got)
	}
}
