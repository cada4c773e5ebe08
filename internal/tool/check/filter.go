package check

import (
	"slices"

	"github.com/wavetank/wavetank/internal/tool/probe"
)

// A raceFilter stands in front of the history of a workgroup's LDS. Between two barriers, waves seldom touch the
// same dword there. The filter shows cheaply that they have not, and meanwhile only logs the accesses. If they
// may have, the log is flushed into the history, which judges all accesses until the filter is reset.
type raceFilter struct {
	flushed bool
	dwords  []sharing
	log     []logged
	applied int         // how much of the log the dwords cover. Reads alone need none
	runs    []probe.Run // copies, for the shapes that are not stable
}

type logged struct {
	access
	base uint64
	runs []probe.Run
}

const maxLogged, maxLoggedRuns = 1 << 12, 1 << 16

// A sharing says which waves have accessed a dword, and how. If that is one wave, the low bits are its index.
type sharing uint8

const (
	maxWaves = 32 // in a workgroup

	untouched     sharing = 0
	readByMany    sharing = 1
	updatedByMany sharing = 2
	readByOne     sharing = maxWaves
	updatedByOne  sharing = 2 * maxWaves
	exclusive     sharing = 3 * maxWaves // one wave has written it, or both read and updated it
	conflicting   sharing = 4 * maxWaves
)

// after returns what a sharing becomes with one more access.
func (s sharing) after(how class, wave sharing) sharing {
	alone := [...]sharing{reading: readByOne, updating: updatedByOne, writing: exclusive}[how]
	together := [...]sharing{reading: readByMany, updating: updatedByMany, writing: conflicting}[how]
	switch {
	case s == untouched || s == alone|wave:
		return alone | wave
	case readByOne <= s && s < conflicting && s%maxWaves == wave:
		return exclusive | wave
	case s == together || s-s%maxWaves == alone:
		return together
	}
	return conflicting
}

// transitions is [sharing.after] as a table.
var transitions = func() (table [writing + 1][maxWaves][1 << 8]sharing) {
	for how := range table {
		for wave := range table[how] {
			for s := range table[how][wave] {
				table[how][wave][s] = sharing(s).after(class(how), sharing(wave))
			}
		}
	}
	return table
}()

// reset forgets everything, for an LDS of some size.
func (f *raceFilter) reset(bytes int) {
	if dwords := (bytes + 3) / 4; f.applied > 0 || len(f.dwords) != dwords {
		f.dwords = slices.Grow(f.dwords[:0], dwords)[:dwords]
		clear(f.dwords)
	}
	f.flushed = false
	f.applied = 0
	f.log, f.runs = f.log[:0], f.runs[:0]
}

// add logs an access, of which the caller fills in the rest.
func (f *raceFilter) add(base uint64, shape *probe.Shape) *access {
	l := grow(&f.log)
	l.base, l.runs = base, shape.Runs
	if !shape.Stable() {
		f.runs = append(f.runs, shape.Runs...)
		l.runs = f.runs[len(f.runs)-len(shape.Runs):]
	}
	return &l.access
}

// update takes in the last access. That passes if it conflicts with none of another wave's, and there is room for more.
func (f *raceFilter) update() (passes bool) {
	var seen sharing
	if f.applied > 0 || f.log[len(f.log)-1].class != reading {
		for ; f.applied < len(f.log); f.applied++ {
			seen |= f.apply(&f.log[f.applied])
		}
	}
	return seen < conflicting && len(f.log) < maxLogged && len(f.runs) < maxLoggedRuns
}

// apply gives the dwords of an access their new sharings, and returns the union of those.
func (f *raceFilter) apply(l *logged) (seen sharing) {
	after, dwords := &transitions[l.class][l.wave], f.dwords
	for _, run := range l.runs {
		start := l.base + uint64(run.Offset)
		for i, last := start/4, (start+uint64(run.Bytes)-1)/4; i <= last && i < uint64(len(dwords)); i++ {
			s := after[dwords[i]]
			dwords[i] = s
			seen |= s
		}
	}
	return seen
}

// flush moves all accesses but the last into a history.
func (f *raceFilter) flush(h *history) {
	f.flushed = true
	for i := range f.log[:len(f.log)-1] {
		l := &f.log[i]
		for _, run := range l.runs {
			h.record(&l.access, l.base+uint64(run.Offset), run)
		}
	}
}
