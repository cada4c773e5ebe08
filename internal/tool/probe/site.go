package probe

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/wave"
)

// A Site is one access of a step. Its methods read the notes of a wave that has just run the segment.
type Site struct {
	*Step
	*ir.Access

	scalars         ir.Reg
	spread, changes ir.Reg // 0 for none

	last *shape
}

// A shape is how the lanes of an access lie, wherever the first does. Most sites have the same each time.
type shape struct {
	lanes  uint64
	spread [2]wave.Register
	runs   []Run
	tidy   bool
}

// A Run is the bytes of some lanes that follow each other in memory.
type Run struct {
	Offset     int64 // from the address of the access's first lane
	Bytes      int
	Lane, Step int // the first of them, and the distance to the next
}

// Lanes returns those that took part. A uniform access has lane 0.
func (s *Site) Lanes(w *wave.Wave) uint64 { return w.Pair(s.scalars) }

// Base returns the address of the first.
func (s *Site) Base(w *wave.Wave) uint64 { return w.Pair(s.scalars + 2) }

// Address returns that of one.
func (s *Site) Address(w *wave.Wave, lane int) uint64 { return s.Base(w) + uint64(s.offset(w, lane)) }

func (s *Site) offset(w *wave.Wave, lane int) int64 {
	switch {
	case s.spread == 0:
		return 0
	case s.Space == ir.Global:
		return int64(w.Vector[s.spread][lane]) | int64(w.Vector[s.spread+1][lane])<<32
	}
	return int64(int32(w.Vector[s.spread][lane]))
}

// Changed reports whether a store gave one of a lane's bytes a new value, or may have.
func (s *Site) Changed(w *wave.Wave, lane, offset int) bool {
	return s.changes == 0 || byte(w.Vector[int(s.changes)+offset/4][lane]>>(offset%4*8)) != 0
}

// Runs returns what a Global or Local access touched. Runs may overlap. It also reports
// whether the lanes lie as they did at the last call. If not, the next call overwrites the runs.
func (s *Site) Runs(w *wave.Wave) (runs []Run, same bool) {
	if s.last == nil {
		s.last = new(shape)
	}
	last, lanes := s.last, s.Lanes(w)
	var spread []wave.Register
	if s.spread != 0 {
		if spread = w.Vector[s.spread:][:1]; s.Space == ir.Global {
			spread = spread[:2]
		}
	}
	if same = lanes == last.lanes && slices.Equal(spread, last.spread[:len(spread)]); !same {
		if last.runs = last.runs[:0]; last.tidy {
			last.runs = make([]Run, 0, len(w.Vector[0]))
		}
		last.lanes, last.tidy = lanes, false
		copy(last.spread[:], spread)
		for left := lanes; left != 0; left &= left - 1 {
			lane := bits.TrailingZeros64(left)
			last.runs = s.extend(last.runs, s.offset(w, lane), lane)
		}
	} else if !last.tidy { // it has come twice, and so is worth sorting
		order := slices.SortedStableFunc(Bits(lanes), func(a, b int) int { return cmp.Compare(s.offset(w, a), s.offset(w, b)) })
		last.runs, last.tidy = last.runs[:0], true
		for _, lane := range order {
			last.runs = s.extend(last.runs, s.offset(w, lane), lane)
		}
	}
	return last.runs, same
}

func (s *Site) extend(runs []Run, offset int64, lane int) []Run {
	if len(runs) > 0 {
		r := &runs[len(runs)-1]
		switch gap := offset - r.Offset - int64(r.Bytes); {
		case gap == -int64(s.Size): // the same bytes again
			return runs
		case gap == 0 && (r.Bytes == s.Size || (lane-r.Lane)*s.Size == r.Step*r.Bytes):
			if r.Bytes == s.Size {
				r.Step = lane - r.Lane
			}
			r.Bytes += s.Size
			return runs
		}
	}
	return append(runs, Run{Offset: offset, Bytes: s.Size, Lane: lane})
}
