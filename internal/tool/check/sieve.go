package check

import (
	"slices"

	"github.com/wavetank/wavetank/internal/tool/probe"
)

// Between two barriers, waves seldom meet in the LDS. A sieve shows cheaply that they have not, and
// meanwhile only logs the accesses. If they may have, the log goes into the history, which then judges.
type sieve struct {
	clogged bool
	claims  []claim // for each dword
	log     []logged
	sifted  int         // how much of the log the claims cover. Reads alone need none
	runs    []probe.Run // for the shapes that do not last
}

type logged struct {
	access
	base uint64
	runs []probe.Run
}

const maxLogged, maxLoggedRuns = 1 << 12, 1 << 16

// A claim says who has accessed a dword, and how. Its low bits are the seat of a sole wave.
type claim uint8

const (
	maxSeats = 32

	unclaimed     claim = 0
	readByMany    claim = 1
	updatedByMany claim = 2
	readByOne     claim = maxSeats
	updatedByOne  claim = 2 * maxSeats
	owned         claim = 3 * maxSeats // written, or both read and updated
	contested     claim = 4 * maxSeats
)

// after returns what a claim becomes with one more access.
func (c claim) after(how class, seat claim) claim {
	alone := [...]claim{reading: readByOne, updating: updatedByOne, writing: owned}[how]
	together := [...]claim{reading: readByMany, updating: updatedByMany, writing: contested}[how]
	switch {
	case c == unclaimed || c == alone|seat:
		return alone | seat
	case readByOne <= c && c < contested && c%maxSeats == seat:
		return owned | seat
	case c == together || c-c%maxSeats == alone:
		return together
	}
	return contested
}

var claimsAfter = func() (table [writing + 1][maxSeats][1 << 8]claim) {
	for how := range table {
		for seat := range table[how] {
			for c := range table[how][seat] {
				table[how][seat][c] = claim(c).after(class(how), claim(seat))
			}
		}
	}
	return table
}()

// reset forgets everything, for an LDS of some size.
func (v *sieve) reset(bytes int) {
	if dwords := (bytes + 3) / 4; v.sifted > 0 || len(v.claims) != dwords {
		v.claims = slices.Grow(v.claims[:0], dwords)[:dwords]
		clear(v.claims)
	}
	v.clogged, v.log, v.sifted, v.runs = false, v.log[:0], 0, v.runs[:0]
}

// add logs an access, of which the caller fills in the rest.
func (v *sieve) add(base uint64, shape *probe.Shape) *access {
	l := grow(&v.log)
	if l.base, l.runs = base, shape.Runs; !shape.Stable() {
		v.runs = append(v.runs, shape.Runs...)
		l.runs = v.runs[len(v.runs)-len(shape.Runs):]
	}
	return &l.access
}

// passes reports whether the last access meets none of another wave's, and there is room for more.
func (v *sieve) passes() bool {
	var seen claim
	if v.sifted > 0 || v.log[len(v.log)-1].class != reading {
		for ; v.sifted < len(v.log); v.sifted++ {
			seen |= v.sift(&v.log[v.sifted])
		}
	}
	return seen < contested && len(v.log) < maxLogged && len(v.runs) < maxLoggedRuns
}

// sift returns the union of the claims that an access leaves.
func (v *sieve) sift(l *logged) (seen claim) {
	after, claims := &claimsAfter[l.class][l.seat], v.claims
	for _, run := range l.runs {
		start := l.base + uint64(run.Offset)
		for i, last := start/4, (start+uint64(run.Bytes)-1)/4; i <= last && i < uint64(len(claims)); i++ {
			c := after[claims[i]]
			claims[i], seen = c, seen|c
		}
	}
	return seen
}

// clog moves all accesses but the last into a history.
func (v *sieve) clog(h *history) {
	v.clogged = true
	for i := range v.log[:len(v.log)-1] {
		l := &v.log[i]
		for _, run := range l.runs {
			h.record(&l.access, l.base+uint64(run.Offset), run)
		}
	}
}
