package interp

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// Rehearsal shows what instructions would compute, and changes neither the
// wave nor memory. Stores and atomics are checked but not performed, so what
// depends on them is unspecified. Instructions must not index registers.
type Rehearsal struct {
	results
	real    *wave.Wave
	double  wave.Wave
	vectors wave.VectorFile
	copied  [wave.NumVectors]bool
}

// Start begins a rehearsal from the present state of w.
func (r *Rehearsal) Start(w *wave.Wave, view *vm.View, lanes int) {
	r.real, r.double = w, *w
	r.double.Vector = &r.vectors
	clear(r.copied[:])
	r.machine.attach(&r.double, view, lanes)
	r.machine.dry = true
}

// Step rehearses one more instruction, and reports whether it would complete.
func (r *Rehearsal) Step(in *ir.Instruction) bool {
	for _, n := range in.Nodes {
		if n.Op == ir.OpVector {
			r.copyVector(ir.Reg(n.Imm))
		}
	}
	for _, w := range in.Writes {
		if w.Vector {
			r.copyVector(w.Reg)
		}
	}
	return r.machine.execute(in)
}

func (r *Rehearsal) copyVector(reg ir.Reg) {
	if !r.copied[reg] {
		r.vectors[reg], r.copied[reg] = r.real.Vector[reg], true
	}
}
