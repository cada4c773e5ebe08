package vm

import (
	"fmt"
	"testing"
)

func TestNearest(t *testing.T) {
	s := newSpace(t)
	if got, want := s.Nearest(8).String(), "in an address space with no allocations"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	low, freed, high := s.allocate(t, 100), s.allocate(t, 200), s.allocate(t, 300)
	s.free(t, freed)
	for _, c := range []struct {
		addr Addr
		want string
		at   *Mapping
	}{
		{low.Addr + 99, "99 bytes into the 100-byte", low},
		{low.Addr + 100, "0 bytes past the end of the 100-byte", low},
		{low.Addr + 4096, "3996 bytes past the end of the 100-byte", low},
		{high.Addr - 4, "4 bytes before the 300-byte", high},
		{freed.Addr + 8, "8 bytes into the freed 200-byte", freed},
		{16, "a null pointer or close to one; the nearest allocation is the 100-byte", low},
		{1 << 60, "far from any allocation; the nearest is the 300-byte", high},
	} {
		want := fmt.Sprintf("%s device allocation at %#x", c.want, uint64(c.at.Addr))
		if got := s.Nearest(c.addr).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
