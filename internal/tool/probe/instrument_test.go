package probe

import (
	"testing"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

func TestAccessesShareAProbeOnlyWhileTheirRegisterStays(t *testing.T) {
	probes, block := newInstrumenter(false), new(Block)
	add := func(build func(b *ir.Builder, all ir.Bool)) *Step {
		b := ir.NewBuilder(0, 4)
		build(b, b.Bool(true))
		step := &Step{Instruction: b.Finish(), Block: block}
		step.Reads, step.Writes = registersOf(step.Instruction)
		probes.instrument(step)
		return step
	}
	load := func(from ir.Reg, offset uint32, size int) *Site {
		return add(func(b *ir.Builder, all ir.Bool) {
			address := b.Vector(from, all).Add(b.U32(offset))
			b.SetVector(9, b.Load(ir.Place{Space: ir.Local}, address, size, all)[0], all)
		}).Sites[0]
	}

	first, second := load(0, 12, 4), load(0, 4, 4)
	var w wave.Wave
	w.Scalar[first.scalars+2] = 112
	if second.probe != nil || first.Base(&w) != 112 || second.Base(&w) != 104 {
		t.Errorf("the second has the probe %v, and they start at %d and %d",
			second.probe, first.Base(&w), second.Base(&w))
	}
	if load(1, 12, 4).probe == nil || load(0, 12, 8).probe == nil {
		t.Error("another register or size has no probe")
	}
	add(func(b *ir.Builder, all ir.Bool) { b.SetVector(0, b.U32(0), all) })
	if load(0, 12, 4).probe == nil {
		t.Error("there is no probe after a write")
	}
	add(func(b *ir.Builder, all ir.Bool) { b.SetVectorAt(5, b.Scalar(0), b.U32(0), all) })
	if load(0, 12, 4).probe == nil {
		t.Error("there is no probe after a write that may be to the register")
	}
}
