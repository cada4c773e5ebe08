package lift

import (
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/isa"
	"github.com/wavetank/wavetank/internal/settings"
	"github.com/wavetank/wavetank/internal/target"
	"github.com/wavetank/wavetank/internal/wave"
)

// A lifter records the meaning of one instruction.
type lifter struct {
	*ir.Builder
	gpu    *target.GPU
	mfma   settings.MFMA
	mode   mode
	traits traits

	// in is the lifter's own copy. A meaning must [take] each modifier from it.
	in isa.Inst

	active Bool // EXEC, once it has been read
	// enabled is the lanes that a vector operation writes, if DPP makes them fewer than EXEC.
	enabled *Bool
	// result is what a vector operation has computed for its destination.
	result []U32
	// approximation is set by a meaning whose results may not be the hardware's.
	approximation approximation

	address uint64 // read through [lifter.pc]
	placed  bool   // the meaning depends on it
}

// lift also reports whether the meaning would be another at another address.
func lift(gpu *target.GPU, mfma settings.MFMA, in isa.Inst, pc uint64, m ir.Mode) (_ *ir.Instruction, placed bool, err error) {
	d, ok := defsByMnemonic()[in.Op.Mnemonic]
	if !ok {
		return nil, false, &UnsupportedError{Mnemonic: in.Op.Mnemonic}
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *UnsupportedError:
			err = r
		default:
			panic(r)
		}
	}()

	l := &lifter{Builder: ir.NewBuilder(pc, in.Size), gpu: gpu, mfma: mfma, address: pc, mode: mode(m), traits: d.traits, in: in}
	if !l.mode.has(skipVector) || l.family() == scalarFamily {
		d.meaning(l)
		if l.result != nil {
			l.writeResult()
		}
		l.refuseLeftovers()
	}
	meaning := l.Finish()
	meaning.Label = ir.Label{Name: in.Op.Mnemonic, Approximation: string(l.approximation)}
	meaning.Counters, meaning.Unordered = l.countersOf(meaning), l.family() == scalarFamily
	return meaning, l.placed, nil
}

// countersOf adds those of the instructions that go to a memory unit without an access.
func (l *lifter) countersOf(in *ir.Instruction) (counters ir.Counters) {
	for _, a := range in.Accesses {
		counters |= a.Counters
	}
	switch {
	case l.family() == "ds" || slices.ContainsFunc(in.Nodes, func(n ir.Node) bool { return n.Op == ir.OpClock }):
		return ir.LocalCounter
	case l.family() == "buffer":
		return ir.VectorCounter
	}
	return counters
}

func (l *lifter) pc() uint64 {
	l.placed = true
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
	refuseIf(in.Mem.Cache != 0, "a cache policy")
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

func (l *lifter) exec() Bool {
	if l.active == (Bool{}) {
		l.active = ir.Lanes(l.pair(wave.Exec))
	}
	return l.active
}

func (l *lifter) allLanes() Bool { return l.Bool(true) }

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
	for lane := range ir.MaxLanes {
		if f(lane) {
			bits |= 1 << lane
		}
	}
	if bits == ^uint64(0) {
		return l.allLanes()
	}
	return ir.Lanes(l.U64(bits))
}

func (l *lifter) scc() Bool { return nonZero(l.Scalar(wave.SCC)) }

func (l *lifter) setSCC(c Bool) { l.SetScalar(wave.SCC, oneIf(c)) }
