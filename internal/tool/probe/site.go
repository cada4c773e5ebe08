package probe

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A Site is one access of a step. Its methods read what the probes left in a wave that has just run the block.
type Site struct {
	*Step
	*ir.Access
	*layout

	displacement uint64 // from the address that the probe saved
	changes      ir.Reg // the first that holds which bits a store changed; 0 for none
}

// Base returns the address of the first lane.
func (s *Site) Base(w *wave.Wave) uint64 {
	base := w.Pair(s.scalars+2) + s.displacement
	if !s.wide {
		return uint64(uint32(base))
	}
	return base
}

// Address returns the address of any lane.
func (s *Site) Address(w *wave.Wave, lane int) uint64 {
	return s.Base(w) + uint64(s.offset(s.offsetsIn(w), lane))
}

// Changed reports whether a store gave one of a lane's bytes a new value, or may have.
func (s *Site) Changed(w *wave.Wave, lane, offset int) bool {
	return s.changes == 0 || byte(w.Vector[int(s.changes)+offset/4][lane]>>(offset%4*8)) != 0
}
