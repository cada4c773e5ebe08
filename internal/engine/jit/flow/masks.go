package flow

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A divergent branch saves some lanes in a mask, and switches them on again later. To see which lanes need a
// register meanwhile, this file follows one lane's bit of each mask through the instructions that combine them.

// A truthTable is a Boolean function of a lane's bits in EXEC and in a few other masks.
type truthTable uint64

const always = ^truthTable(0)

// isActive is the lane's bit in EXEC, and variables are those in the other masks.
const isActive truthTable = 0xaaaa_aaaa_aaaa_aaaa

var variables = [...]truthTable{
	0xcccc_cccc_cccc_cccc, 0xf0f0_f0f0_f0f0_f0f0, 0xff00_ff00_ff00_ff00, 0xffff_0000_ffff_0000, 0xffff_ffff_0000_0000,
}

// A laneBit says when a lane's bit of some value may be set, and when it must be.
type laneBit struct{ may, must truthTable }

var unknownBit = laneBit{may: always}

func exactly(t truthTable) laneBit { return laneBit{t, t} }
func (x laneBit) not() laneBit     { return laneBit{^x.must, ^x.may} }

func (x laneBit) and(y laneBit) laneBit { return laneBit{x.may & y.may, x.must & y.must} }
func (x laneBit) or(y laneBit) laneBit  { return laneBit{x.may | y.may, x.must | y.must} }

// lane is any one of the 32 that have their bits in one dword of each mask. A mask is named by its first register.
type lane struct {
	in    *ir.Instruction
	dword ir.Reg
	masks [len(variables)]ir.Reg // for which the variables stand
	count int
}

// after returns the lane's bit of a mask once the instruction has run, in terms of its bits before.
func (l *lane) after(mask ir.Reg) laneBit {
	for _, w := range slices.Backward(l.in.Writes) {
		if !w.Vector && w.Reg == mask+l.dword {
			return l.bitOf(w.Value, 0)
		}
	}
	return l.before(mask + l.dword)
}

// before returns the lane's bit of a register, for which it takes a variable if one is left.
func (l *lane) before(r ir.Reg) laneBit {
	mask := r - l.dword
	switch i := slices.Index(l.masks[:l.count], mask); {
	case mask == wave.Exec:
		return exactly(isActive)
	case i >= 0:
		return exactly(variables[i])
	case r < l.dword || l.count == len(variables):
		return unknownBit
	}
	l.masks[l.count] = mask
	l.count++
	return exactly(variables[l.count-1])
}

// bitOf returns the lane's bit in one dword of a uniform node, or its element of a varying Boolean.
func (l *lane) bitOf(r ir.Ref, dword ir.Reg) laneBit {
	n := &l.in.Nodes[r]
	x, y := n.Args[0], n.Args[1]
	switch n.Op {
	case ir.OpConst:
		if bits := uint32(n.Imm >> (32 * dword)); n.Type == ir.B1 && n.Imm != 0 || bits == ^uint32(0) {
			return exactly(always)
		} else if bits == 0 {
			return exactly(0)
		}
	case ir.OpScalar:
		return l.before(ir.Reg(n.Imm))
	case ir.OpPack:
		return l.bitOf(n.Args[dword], 0)
	case ir.OpLow, ir.OpHigh:
		return l.bitOf(x, ir.Reg(n.Op-ir.OpLow))
	case ir.OpLanes:
		return l.bitOf(x, l.dword)
	case ir.OpBallot:
		if dword == l.dword {
			return l.bitOf(x, 0)
		}
	case ir.OpAnd:
		return l.bitOf(x, dword).and(l.bitOf(y, dword))
	case ir.OpOr:
		return l.bitOf(x, dword).or(l.bitOf(y, dword))
	case ir.OpXor:
		first, second := l.bitOf(x, dword), l.bitOf(y, dword)
		return first.and(second.not()).or(second.and(first.not()))
	}
	return unknownBit
}

// cover returns few masks of which the lane is in one whenever a condition holds, unless there are none such.
func (l *lane) cover(condition truthTable) (masks []ir.Reg, ok bool) {
	var taken truthTable
	for i, mask := range l.masks[:l.count] {
		others := taken
		for _, later := range variables[i+1 : l.count] {
			others |= later
		}
		if condition&^others != 0 {
			masks, taken = append(masks, mask), taken|variables[i]
		}
	}
	return masks, condition&^taken == 0
}

// changesMasks reports whether an instruction writes any of those that say where vectors are live.
func (l *Live) changesMasks(in *ir.Instruction) bool {
	writes := func(s savedLanes) bool { return WritesScalar(in, s.mask) || !in.Narrow && WritesScalar(in, s.mask+1) }
	return WritesExec(in) || slices.ContainsFunc(l.saved, writes)
}

// rewindMasks restates where vectors are live, in terms of the masks as they are before an instruction.
func (l *Live) rewindMasks(in *ir.Instruction) {
	after := *l
	l.active, l.inactive, l.saved = RegisterSet{}, RegisterSet{}, nil
	for dword := ir.Reg(0); in.HoldsExec(wave.Exec + dword); dword++ {
		anyLane := lane{in: in, dword: dword}
		exec := anyLane.after(wave.Exec)
		l.addWhere(&after.active, &anyLane, exec)
		l.addWhere(&after.inactive, &anyLane, exec.not())
		for _, s := range after.saved {
			savedLane := anyLane
			isSaved := savedLane.after(s.mask)
			l.addWhere(&s.vectors, &savedLane, isSaved.and(exec.not()))
		}
	}
}

// addWhere makes some vectors live in each lane of which a condition may hold.
func (l *Live) addWhere(vectors *RegisterSet, in *lane, condition laneBit) {
	if *vectors == (RegisterSet{}) {
		return
	}
	if condition.may&isActive != 0 {
		l.active.merge(vectors)
	}
	masks, ok := in.cover(condition.may &^ isActive)
	if !ok {
		l.inactive.merge(vectors)
		return
	}
	for _, mask := range masks {
		l.addSaved(savedLanes{mask, *vectors})
	}
}
