package flow

import "github.com/wavetank/wavetank/internal/engine/ir"

// A demand is the dwords of a node's value that matter.
type demand uint8

const (
	lowDword demand = 1 << iota
	highDword
	allDwords = lowDword | highDword
)

// maxDemands is the most nodes that an instruction may have, if it is to be looked into.
const maxDemands = 48

// demands says which nodes of a short instruction matter, so that a register which only feeds dead ones is
// dead too. Compilers leave many such, as when they use a 64-bit product for its low half.
type demands [maxDemands]demand

// find works them out, given what is live after the instruction.
func (d *demands) find(in *ir.Instruction, after *Live) {
	for _, w := range in.Writes {
		if w.Vector && (after.Active.Has(w.Reg) || after.Inactive.Has(w.Reg)) ||
			!w.Vector && (after.Scalars.Has(w.Reg) || isWatched(w.Reg)) {
			d[w.Value], d[w.Mask] = allDwords, allDwords
		}
	}
	for i := range in.Accesses {
		a := &in.Accesses[i]
		d[a.Addr], d[a.Mask] = allDwords, allDwords
		for _, x := range a.Data {
			d[x] = allDwords
		}
	}
	d[in.Taken], d[in.Target], d[in.Payload] = allDwords, allDwords, allDwords

	for i := len(in.Nodes) - 1; i > 0; i-- {
		n := &in.Nodes[i]
		x, y, z := n.Args[0], n.Args[1], n.Args[2]
		switch lowOnly := d[i] == lowDword; {
		case d[i] == 0 && !n.Op.Effect():
		case n.Op == ir.OpLow:
			d[x] |= lowDword
		case n.Op == ir.OpPack && lowOnly:
			d[x] = allDwords
		case lowOnly && (n.Op == ir.OpAdd || n.Op == ir.OpSub || n.Op == ir.OpMul):
			d[x] |= lowDword
			d[y] |= lowDword
		default:
			d[x], d[y], d[z] = allDwords, allDwords, allDwords
		}
	}
}
