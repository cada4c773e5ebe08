package lift

import (
	"slices"

	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// specialize gives the instruction a variant for each value of some fields, and returns the values for the one that
// is being recorded. The meaning is first recorded with zeros, to see whether it is refused. It must not be refused
// for other values alone, and must call this before it records any effect.
func (l *lifter) specialize(fields ...ir.Field) ir.Variant {
	l.fields = fields
	differences := l.U32(0)
	for i, f := range fields {
		differences = differences.Or(l.Scalar(f.Reg).And(l.U32(f.Mask)).Xor(l.U32(l.variant[i])))
	}
	l.Require(isZero(differences), "the wave has chosen another variant")
	return l.variant
}

// outline returns what stands for all the variants of an instruction. It has each of their reads and writes.
func (l *lifter) outline(e encoding, in isa.Inst) *ir.Instruction {
	l.Builder, l.active = ir.NewBuilder(l.address, in.Size), Bool{}
	m, exec := &in.Mem, l.exec()
	var reads []U32
	for _, o := range []isa.Operand{m.Resource, in.Image.Sampler, m.SOffset, m.Addr, m.Data} {
		reads = append(reads, l.dwords(o, exec)...)
	}
	for _, r := range in.Image.Addr[:in.Image.Addresses] {
		reads = append(reads, l.Vector(ir.Reg(r), exec))
	}
	if m.LDS {
		reads = append(reads, l.Scalar(wave.M0))
	}
	if l.keepsHalf {
		reads = append(reads, l.dwords(in.Dst, exec)...)
	}
	digest := combineAll(len(reads), func(i int) U32 { return reads[i] }, U32.Add)
	l.Require(isZero(digest).And(exec), "no variant was chosen")
	l.write(in.Dst, exec, slices.Repeat([]U32{digest}, int(in.Dst.Dwords))...)
	outline := l.Finish()
	outline.Variants = &ir.Variants{Fields: l.fields, Fetch: func(v ir.Variant) *ir.Instruction {
		return fetchVariant(e, &in, v)
	}}
	return outline
}

func fetchVariant(e encoding, in *isa.Inst, v ir.Variant) *ir.Instruction {
	e.specialized, e.variant = true, v
	if same := known.get(e); same != nil {
		return same
	}
	meaning, _, err := lift(e, *in, 0)
	if err != nil {
		panic("lift: only a variant is refused: " + err.Error())
	}
	known.put(e, meaning)
	return meaning
}
