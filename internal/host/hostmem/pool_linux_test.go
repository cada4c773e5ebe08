package hostmem

import "testing"

func TestMemoryReturnsToTheSystem(t *testing.T) {
	const size = 128 * mib
	for name, c := range map[string]struct {
		next func(*script)
		left int
	}{
		"freed":          {func(s *script) { s.Empty() }, 0},
		"passed over":    {func(s *script) { s.Settle() }, 0},
		"reused in part": {func(s *script) { s.Return(s.take(size * 5 / 8)) }, size * 5 / 8},
	} {
		s := newScript(t)
		before, _ := Resident()
		b := s.take(size)
		clear(b)
		s.Return(b)
		s.EndCase()
		c.next(s)
		if after, _ := Resident(); max(int(after-before)-c.left, c.left-int(after-before)) > size/8 {
			t.Errorf("%s: %d bytes are left, want %d", name, int(after-before), c.left)
		}
		s.Empty()
	}
}
