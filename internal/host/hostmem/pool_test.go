package hostmem

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

const mib, gib = 1 << 20, 1 << 30

func unknown() (uint64, bool) { return 0, false }

// A script's buffers are never touched, so they take no memory.
type script struct {
	*testing.T
	Pool
}

func newScript(t *testing.T) *script {
	s := &script{t, Pool{Budget: unknown}}
	t.Cleanup(s.Empty)
	return s
}

func (s *script) take(n int) []byte {
	s.Helper()
	b, err := s.Take(n)
	if err != nil || len(b) != n {
		s.Fatalf("got %d of %d bytes: %v", len(b), n, err)
	}
	return b
}

// use is a case that holds some buffers at once.
func (s *script) use(sizes ...int) {
	var held [][]byte
	for _, n := range sizes {
		held = append(held, s.take(n))
	}
	for _, b := range held {
		s.Return(b)
	}
	s.EndCase()
}

func (s *script) expect(when string, idle ...int) {
	s.Helper()
	if !slices.Equal(s.Idle(), idle) {
		s.Errorf("%s, the pool has %v, want %v", when, s.Idle(), idle)
	}
}

func TestReuseAndSlack(t *testing.T) {
	s := newScript(t)
	s.use(1000)
	s.expect("after a new buffer", 1200)
	s.use(1200)
	s.use(601)
	s.expect("after requests for more than half", 1200)
	s.use(600)
	s.expect("after a request for half", 720, 1200)
	s.use(1201)
	s.expect("after one was outgrown", 720, 1441)

	const greatestWithSlack = 894784853
	for n, want := range map[int]int{greatestWithSlack: gib - 1, greatestWithSlack + 1: greatestWithSlack + 1, gib: gib} {
		if got := Capacity(n); got != want {
			t.Errorf("a buffer for %d bytes has %d, want %d", n, got, want)
		}
	}
}

func TestLargeBuffersStayOnlyWhileReused(t *testing.T) {
	s := newScript(t)
	s.use(gib + 1)
	s.use(gib)
	s.expect("after two cases in a row", gib+1)
	s.use(10)
	s.expect("after a case that had no use for it", 12)

	s.use(gib)
	s.Settle()
	s.expect("once the next case has what it needs")
}

func TestLargeMissFreesBeforeItAllocates(t *testing.T) {
	s := newScript(t)
	s.use(2*gib, 3*gib)
	s.Budget = func() (uint64, bool) {
		s.expect("when memory is asked for")
		return unknown()
	}
	s.Return(s.take(gib))
}

func TestSmallBuffersExpire(t *testing.T) {
	s := newScript(t)
	s.use(1000)
	for range 99 {
		s.use()
	}
	s.expect("after 99 cases", 1200)
	s.use(1000)
	for range 99 {
		s.use()
	}
	s.expect("99 cases after its reuse", 1200)
	s.use()
	s.expect("after 100")
}

func TestWithoutCasesNothingIsFreedEarly(t *testing.T) {
	s := newScript(t)
	for _, n := range []int{1000, gib, 3 * gib} {
		s.Return(s.take(n))
		s.Settle()
	}
	s.expect("after three requests", 1200, gib, 3*gib)
}

func TestShortage(t *testing.T) {
	s := newScript(t)
	s.use(10 * mib)
	s.Budget = func() (uint64, bool) { return mib, true }
	s.Return(s.take(mib))
	s.expect("after a request that fits only without slack", mib)
	b, err := s.Take(3 * gib / 2)
	_, short := errors.AsType[*ShortageError](err)
	if !short || b != nil || err.Error() != "could not allocate 1.5 GiB of pinned host memory" {
		t.Errorf("got %d bytes and %v", len(b), err)
	}
	s.Budget = unknown
	if _, err := s.Take(1 << 60); err == nil {
		t.Error("the system's refusal went unnoticed")
	}
}

func TestLimit(t *testing.T) {
	some := Budget(func() (uint64, bool) { return 3 * gib, true })
	for limit, want := range map[string]uint64{"": 3 * gib, "0": 0, "5": 5, "2k": 2048, "1G": gib, "1t": 3 * gib} {
		b, err := some.Capped(limit)
		if got, known := b(); err != nil || !known || got != want {
			t.Errorf("%q leaves %d, %v, %v; want %d", limit, got, known, err, want)
		}
	}
	for _, limit := range []string{"64GB", "1.5G", " 1", "-1", "16777216T", strings.Repeat("9", 20)} {
		if b, err := Budget(unknown).Capped(limit); err == nil || !b.Allows(1<<63) {
			t.Errorf("%q was taken for a limit", limit)
		}
	}
	if none, _ := Budget(unknown).Capped("0"); none.Allows(1) {
		t.Error("a limit of 0 was taken for none")
	}
}
