package lift

import (
	"cmp"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A lifter records the meaning of one instruction.
type lifter struct {
	*ir.Builder
	gpu    *target.GPU
	mfma   MFMA
	mode   mode
	traits traits

	// in is the lifter's own copy. A meaning must [take] each modifier from it.
	in isa.Inst

	active Bool // EXEC, once it has been read
	// enabled is the lanes that a vector operation writes, if DPP makes them fewer than EXEC.
	enabled *Bool
	// result is what a vector operation has computed for its destination.
	result []U32
	// counters are those that the instruction counts on even if it makes no access, as a cache operation does.
	counters ir.Counters
	// approximation is set by a meaning whose results may not be the hardware's.
	approximation approximation

	address uint64 // read through [lifter.pc]
	usesPC  bool   // the meaning depends on the address

	variant   ir.Variant // read through [lifter.specialize]
	fields    []ir.Field // that choose it
	keepsHalf bool       // some variant reads the destination
}

// lift also reports whether the meaning would be another at another address.
func lift(e encoding, in isa.Inst, pc uint64) (_ *ir.Instruction, usesPC bool, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *UnsupportedError:
			err = r
		default:
			panic(r)
		}
	}()

	b, label := ir.NewBuilder(pc, in.Size), ir.Label{Name: in.Op.Mnemonic}
	record := func(in isa.Inst) *lifter {
		b.Rounding = ir.NearestEven // whatever the first of a pair has asked for
		l := &lifter{Builder: b, gpu: e.gpu, mfma: e.mfma, address: pc, mode: modeOf(e.gpu, e.mode), in: in}
		l.variant = e.variant
		l.record()
		label.Approximation = cmp.Or(label.Approximation, string(l.approximation))
		return l
	}
	l := record(in)
	if second, dual := in.Second(); dual {
		l = record(second)
		label.Name += " :: " + second.Op.Mnemonic
	}
	meaning := b.Finish()
	if l.fields != nil && !e.specialized {
		meaning = l.outline(e, in)
	}
	meaning.Label = label
	meaning.Narrow = e.gpu.Lanes == 32
	meaning.Specialized = e.specialized
	meaning.Counters = l.counters
	for _, a := range meaning.Accesses {
		meaning.Counters |= a.Counters
	}
	return meaning, l.usesPC, nil
}

func (l *lifter) record() {
	d, ok := definitionOf(l.in.Op.Mnemonic)
	if !ok {
		l.refuse("")
	}
	if l.mode.has(skipVector) && l.family() != scalarFamily {
		return
	}
	l.traits = d.traits
	if l.family() == "ds" {
		l.counters = ir.LocalCounter
	}
	d.meaning(l)
	if l.result != nil {
		l.writeResult()
	}
	l.refuseLeftovers()
}

func (l *lifter) pc() uint64 {
	l.usesPC = true
	return l.address
}

const scalarFamily = "s"

// family returns the first word of the mnemonic.
func (l *lifter) family() string {
	family, _, _ := strings.Cut(l.in.Op.Mnemonic, "_")
	return family
}

// refuse abandons the instruction as unsupported, because of a feature.
func (l *lifter) refuse(feature string) {
	panic(&UnsupportedError{Mnemonic: l.in.Op.Mnemonic, Feature: feature})
}

// take returns a modifier and clears it, to show that it has had its effect.
func take[T comparable](modifier *T) (value T) {
	value, *modifier = *modifier, value
	return value
}

// The features that several refusals name.
const (
	signModifier   = "neg or abs"
	partModifier   = "this op_sel"
	matrixModifier = "this cbsz, abid or blgp"
)

// refuseLeftovers refuses an instruction that still has a modifier.
func (l *lifter) refuseLeftovers() {
	in := &l.in
	refuseIf := func(present bool, feature string) {
		if present {
			l.refuse(feature)
		}
	}
	refuseIf(in.Clamp, "clamp")
	refuseIf(in.OMod != isa.NoOMod, "an output modifier")
	refuseIf(in.Unused != isa.UnusedPad, "dst_unused")
	refuseIf(in.DPP.Kind != isa.NoDPP, "DPP")
	refuseIf(in.Matrix != isa.Matrix{}, matrixModifier)
	refuseIf(in.Mem.OffEn || in.Mem.IdxEn, "offen or idxen")
	refuseIf(in.Mem.LDS, "lds")
	refuseIf(in.Mem.GDS, "gds")
	refuseIf(in.Mem.Cache != 0 || in.Mem.Hint != 0 || in.Mem.Scope != 0, "a cache policy")
	refuseIf(in.Mem.TFE, "tfe")
	for _, o := range [...]*isa.Operand{&in.Src[0], &in.Src[1], &in.Src[2], &in.Dst} {
		refuseIf(o.Neg || o.NegHi || o.Abs, signModifier)
		refuseIf(o.Sel != isa.Dword || o.Sext, "SDWA")
		refuseIf(o.OpSel || o.OpSelHi, partModifier)
	}
}

func (l *lifter) pair(r ir.Reg) U64 { return ir.Pack(l.Scalar(r), l.Scalar(r+1)) }

func (l *lifter) setPair(r ir.Reg, x U64) {
	l.SetScalar(r, x.Lo())
	l.SetScalar(r+1, x.Hi())
}

// laneBits reads a lane mask, such as EXEC or VCC, which fills one register or two.
func (l *lifter) laneBits(r ir.Reg) U64 {
	if l.gpu.Lanes == 32 {
		return l.Scalar(r).Extend()
	}
	return l.pair(r)
}

// laneDwords returns the registers' worth of a lane mask.
func (l *lifter) laneDwords(bits U64) []U32 { return ir.Dwords(bits)[:l.gpu.Lanes/32] }

// noLanes reports whether a lane mask is empty.
func (l *lifter) noLanes(r ir.Reg) Bool {
	if l.gpu.Lanes == 32 {
		return isZero(l.Scalar(r))
	}
	return isZero(l.pair(r))
}

func (l *lifter) exec() Bool {
	if l.active == (Bool{}) {
		l.active = ir.Lanes(l.laneBits(wave.Exec))
	}
	return l.active
}

func (l *lifter) allLanes() Bool { return l.Bool(true) }

// usually is [ir.Usually] for the lanes whose results count. A scalar instruction ignores EXEC.
func (l *lifter) usually(c Bool) Bool {
	if isVector(l.in.Dst) {
		return ir.Usually(c, l.exec())
	}
	return ir.Usually(c, l.allLanes())
}

// written returns the lanes whose results a vector operation keeps.
func (l *lifter) written() Bool {
	if l.enabled != nil {
		return *l.enabled
	}
	return l.exec()
}

// lanesWhere returns a constant mask.
func (l *lifter) lanesWhere(f func(lane int) bool) Bool {
	var bits uint64
	for lane := range l.gpu.Lanes {
		if f(lane) {
			bits |= 1 << lane
		}
	}
	if bits == 1<<l.gpu.Lanes-1 {
		return l.allLanes()
	}
	return ir.Lanes(l.U64(bits))
}

// ofWave makes uniform a value that is the same in every lane.
func ofWave(x U32) U32 {
	if x.Varying() {
		return ir.ReadLane(x, x.Const(0))
	}
	return x
}

func (l *lifter) scc() Bool { return nonZero(l.Scalar(wave.SCC)) }

func (l *lifter) setSCC(c Bool) { l.SetScalar(wave.SCC, oneIf(c)) }
