package interp_test

import (
	"testing"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// This is how the check of bounds goes on after a fault.
func TestARepeatedAtomicActsOnce(t *testing.T) {
	b := ir.NewBuilder(0, 4)
	for r, address := range []uint32{0, 64} {
		all := b.Bool(true)
		old := ir.Atomic(ir.Place{Space: ir.Local}, ir.Swap, b.Vector(2, all).Add(b.U32(address)), all, b.U32(9))
		b.SetVector(ir.Reg(r), old, all)
	}
	in, w := b.Finish(), &wave.Wave{Vector: new(wave.VectorFile), LDS: []byte{5, 0, 0, 0}}
	var stepper interp.Stepper
	var view vm.View
	view.SetExact(true)
	if stepper.Step(in, w, &view, 32, false) || w.LDS[0] != 5 {
		t.Fatalf("the fault is %+v, and the LDS %v", w.Fault, w.LDS)
	}
	if !stepper.Step(in, w, &view, 32, true) || w.LDS[0] != 9 || w.Vector[0][0] != 5 || w.Vector[1][0] != 0 {
		t.Errorf("the LDS is %v, and the old values are %d and %d", w.LDS, w.Vector[0][0], w.Vector[1][0])
	}
}
