package flow

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// A demand is the bits of a node's value that matter.
type demand uint64

const (
	lowHalf  demand = 1<<16 - 1
	lowDword demand = 1<<32 - 1
	allBits         = ^demand(0)
)

// maxDemands is the most nodes that an instruction may have, if it is to be looked into.
const maxDemands = 48

// demands says which bits of a short instruction's nodes matter, so that a register which only feeds dead ones is
// dead too. Compilers leave many such, as when they use a 64-bit product for its low dword, or write the two
// halves of a register one after the other.
type demands [maxDemands]demand

// find works them out, given what is live after the instruction.
func (d *demands) find(in *ir.Instruction, after *Live) {
	for i := range in.Writes {
		w := &in.Writes[i]
		if needed := after.demandOf(in, w); needed != 0 {
			d[w.Value] |= needed
			d[w.Mask] = allBits
		}
	}
	for i := range in.Accesses {
		a := &in.Accesses[i]
		d[a.Addr], d[a.Mask] = allBits, allBits
		for _, x := range a.Data {
			d[x] = allBits
		}
	}
	for _, items := range in.Items {
		for _, x := range items {
			d[x] = allBits
		}
	}
	d[in.Taken], d[in.Target], d[in.Payload] = allBits, allBits, allBits

	for i := len(in.Nodes) - 1; i > 0; i-- {
		if n := &in.Nodes[i]; d[i] != 0 || n.Op.Effect() {
			x, y := passDown(in, n, d[i]&demand(n.Type.Ones()))
			d[n.Args[0]] |= x
			d[n.Args[1]] |= y
			d[n.Args[2]] = allBits
		}
	}
}

// passDown returns what a node needs of its first two arguments, to give some bits of its result.
func passDown(in *ir.Instruction, n *ir.Node, d demand) (x, y demand) {
	second := &in.Nodes[n.Args[1]]
	constant, count := second.Op == ir.OpConst, second.Imm&uint64(n.Type.Bits()-1)
	switch {
	case n.Op == ir.OpAnd && constant:
		return d & demand(second.Imm), d
	case n.Op == ir.OpAnd, n.Op == ir.OpOr, n.Op == ir.OpXor, n.Op == ir.OpSelect, n.Op == ir.OpLow:
		return d, d
	case n.Op == ir.OpHigh:
		return d << 32, 0
	case n.Op == ir.OpPack:
		return d & lowDword, d >> 32
	case n.Op == ir.OpAdd, n.Op == ir.OpSub, n.Op == ir.OpMul:
		below := allBits >> bits.LeadingZeros64(uint64(d))
		return below, below
	case n.Op == ir.OpShl && constant:
		return d >> count, allBits
	case n.Op == ir.OpShrU && constant:
		return d << count, allBits
	case n.Op == ir.OpHalfToFloat:
		return lowHalf, 0
	}
	return allBits, allBits
}
