package interp

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// DryRun shows what instructions would compute, and changes neither the
// wave nor memory. Stores and atomics are checked but not performed, so what
// depends on them is unspecified. Instructions must not index registers.
type DryRun struct {
	results
	real    *wave.Wave
	copy    wave.Wave
	vectors wave.VectorFile
	copied  [wave.NumVectors]bool
}

// Start begins a dry run from the present state of w.
func (r *DryRun) Start(w *wave.Wave, view *vm.View, lanes int) {
	r.real, r.copy = w, *w
	r.copy.Vector = &r.vectors
	clear(r.copied[:])
	r.machine.attach(&r.copy, view, lanes)
	r.machine.dry = true
}

// Step runs one more instruction, and reports whether it would complete.
func (r *DryRun) Step(in *ir.Instruction) bool {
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

func (r *DryRun) copyVector(reg ir.Reg) {
	if !r.copied[reg] {
		r.vectors[reg], r.copied[reg] = r.real.Vector[reg], true
	}
}
