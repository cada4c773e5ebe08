package wave

import "github.com/wavetank/wavetank/internal/engine/ir"

// A Launch says how the waves of some workgroups start. Those have one shape, and belong to one dispatch.
// It does not change once a wave has started.
type Launch struct {
	Layout
	Starts []Start   // one for each wave of a workgroup
	Groups [2]uint32 // how many workgroups the grid has in x and in y
	Waves  uint64    // about how many the whole grid has
}

// A Layout is what a [Launch] has in common with that of any other dispatch of the kernel in the same shape.
// It determines the work-items' ids, and every register in which one wave's start differs from another's.
type Layout struct {
	PC   uint64
	Mode ir.Mode

	Size    [3]uint32 // of a workgroup
	ItemIDs int       // how many of a work-item's x, y and z are set

	IDRegs  [3]ir.Reg // get the workgroup's id, or are [Nowhere]
	IDShift int       // if not 0, z is shifted by this and joined by y
	InfoReg ir.Reg    // gets the workgroup info
	CUMask  uint32    // a workgroup's index, masked by this, names its compute unit

	// The kernel's arguments and the dispatch's packet. Neither may change while the dispatch runs.
	Segments [2]Segment
}

// Nowhere takes the values that a kernel has not asked for. It is overwritten afterward.
const Nowhere = ComputeUnit

// A Segment is some bytes to which a pair of scalar registers points. It may have none.
type Segment struct {
	Reg   ir.Reg
	Bytes uint32
}

// A Group is a workgroup of a dispatch.
type Group struct {
	ID    [3]uint32
	Index uint32 // the low bits of its linear index
}

// A Start is the state in which a wave starts, but for what it gets from its workgroup.
// A short kernel runs in tens of nanoseconds, so this is laid out to be copied by a few wide moves.
type Start struct {
	IDs   Register // for v0
	first [firstScalars]uint32
	last  [lastScalars]uint32
	more  []uint32 // after first. Few kernels need any
}

const (
	firstScalars, lastScalars = 16, 32
	lastScalarsAt             = FirstScalarProbe - lastScalars
)

// Set gives a value to a scalar register below [FirstScalarProbe].
func (s *Start) Set(r ir.Reg, x uint32) {
	switch {
	case r < firstScalars:
		s.first[r] = x
	case r >= lastScalarsAt:
		s.last[r-lastScalarsAt] = x
	default:
		more := make([]uint32, max(len(s.more), int(r-firstScalars)+1)) // copies of s share the old one
		copy(more, s.more)
		more[r-firstScalars] = x
		s.more = more
	}
}

// SetPair sets scalar registers r and r+1.
func (s *Start) SetPair(r ir.Reg, x uint64) {
	s.Set(r, uint32(x))
	s.Set(r+1, uint32(x>>32))
}

// Scalar returns a register below [FirstScalarProbe], or 0 if it has not been set.
func (s *Start) Scalar(r ir.Reg) uint32 {
	switch {
	case r < firstScalars:
		return s.first[r]
	case r >= lastScalarsAt:
		return s.last[r-lastScalarsAt]
	case int(r-firstScalars) < len(s.more):
		return s.more[r-firstScalars]
	}
	return 0
}

// Pair returns scalar registers r and r+1 as one word.
func (s *Start) Pair(r ir.Reg) uint64 { return uint64(s.Scalar(r)) | uint64(s.Scalar(r+1))<<32 }

// Begin makes w a new wave of a workgroup. Its other registers hold whatever was left in them.
func (w *Wave) Begin(l *Launch, index int, g Group) {
	s := &l.Starts[index]
	w.Vector[0] = s.IDs
	w.PC = l.PC
	w.Suspension = nil
	copy(w.Scalar[:], s.first[:])
	copy(w.Scalar[firstScalars:], s.more)
	copy(w.Scalar[lastScalarsAt:], s.last[:])
	if l.IDShift != 0 {
		g.ID[2] = g.ID[2]<<l.IDShift | g.ID[1]
	}
	for i, r := range l.IDRegs {
		w.Scalar[r] = g.ID[i]
	}
	w.Scalar[ComputeUnit] = g.Index & l.CUMask
}

// ItemIDBits is the width of each of a work-item's x, y and z, as they lie side by side in v0.
const ItemIDBits = 10

// ItemID returns one of those.
func ItemID(ids uint32, dimension int) uint32 {
	return ids >> (dimension * ItemIDBits) & (1<<ItemIDBits - 1)
}
