package wave

import "github.com/wavetank/wavetank/internal/engine/ir"

// A Start is the state in which a wave starts, but for what it gets from its workgroup.
// A short kernel runs in tens of nanoseconds, so this is laid out to be copied by a few wide moves.
type Start struct {
	IDs   Register             // for v0
	First [firstScalars]uint32 // from s0 on
	Last  [lastScalars]uint32  // from LastScalarsAt on
	PC    uint64
	More  []uint32 // after First. Few kernels need any
}

const firstScalars, lastScalars = 16, 32

// LastScalarsAt is the register at which [Start.Last] begins.
const LastScalarsAt = FirstScalarProbe - lastScalars

// Set gives a value to a scalar register below [FirstScalarProbe].
func (s *Start) Set(r ir.Reg, x uint32) {
	switch {
	case r < firstScalars:
		s.First[r] = x
	case r >= LastScalarsAt:
		s.Last[r-LastScalarsAt] = x
	default:
		more := make([]uint32, max(len(s.More), int(r-firstScalars)+1)) // copies of s share the old one
		copy(more, s.More)
		more[r-firstScalars], s.More = x, more
	}
}

// SetPair sets scalar registers r and r+1.
func (s *Start) SetPair(r ir.Reg, x uint64) {
	s.Set(r, uint32(x))
	s.Set(r+1, uint32(x>>32))
}

// Mode returns the MODE register.
func (s *Start) Mode() ir.Mode { return ir.Mode(s.Last[Mode-LastScalarsAt]) }

// Exec returns the lanes that hold work-items.
func (s *Start) Exec() uint64 {
	return uint64(s.Last[Exec-LastScalarsAt]) | uint64(s.Last[Exec+1-LastScalarsAt])<<32
}

// An Origin is what the waves of one workgroup start with alike.
// For the next workgroup in x, X and CU are 1 more.
type Origin struct {
	X, Y, Z, CU Assignment // in this order, should they share a register
	CUMask      uint32     // at which CU wraps
}

// An Assignment gives a value to a scalar register.
type Assignment struct {
	Reg   uint8
	Value uint32
}

// Begin makes w a new wave. Its other registers hold whatever was left in them.
func (w *Wave) Begin(s *Start, o *Origin) {
	w.Vector[0], w.PC = s.IDs, s.PC
	copy(w.Scalar[:], s.First[:])
	copy(w.Scalar[firstScalars:], s.More)
	copy(w.Scalar[LastScalarsAt:], s.Last[:])
	for _, a := range [...]*Assignment{&o.X, &o.Y, &o.Z, &o.CU} {
		w.Scalar[a.Reg] = a.Value
	}
}
