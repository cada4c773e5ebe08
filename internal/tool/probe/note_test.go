package probe

import (
	"testing"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

func TestAccessesShareANoteOnlyWhileTheirRegisterStays(t *testing.T) {
	notes, block := newNotebook(false), new(Block)
	add := func(build func(b *ir.Builder, all ir.Bool)) *Step {
		b := ir.NewBuilder(0, 4)
		build(b, b.Bool(true))
		step := &Step{Instruction: b.Finish(), Block: block}
		step.Reads, step.Writes = registersOf(step.Instruction)
		notes.annotate(step)
		return step
	}
	load := func(from ir.Reg, offset uint32, size int) *Site {
		return add(func(b *ir.Builder, all ir.Bool) {
			b.SetVector(9, b.Load(ir.Place{Space: ir.Local}, b.Vector(from, all).Add(b.U32(offset)), size, all)[0], all)
		}).Sites[0]
	}

	first, second := load(0, 12, 4), load(0, 4, 4)
	var w wave.Wave
	w.Scalar[first.scalars+2] = 112
	if second.note != nil || first.Base(&w) != 112 || second.Base(&w) != 104 {
		t.Errorf("the second has the note %v, and they start at %d and %d", second.note, first.Base(&w), second.Base(&w))
	}
	if load(1, 12, 4).note == nil || load(0, 12, 8).note == nil {
		t.Error("another register or size has no note")
	}
	add(func(b *ir.Builder, all ir.Bool) { b.SetVector(0, b.U32(0), all) })
	if load(0, 12, 4).note == nil {
		t.Error("there is no note after a write")
	}
	add(func(b *ir.Builder, all ir.Bool) { b.SetVectorAt(5, b.Scalar(0), b.U32(0), all) })
	if load(0, 12, 4).note == nil {
		t.Error("there is no note after a write that may be to the register")
	}
}
