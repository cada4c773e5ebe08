package lower

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// A halving says which lanes' words of 64 bits each half holds.
type halving uint8

const (
	// byQuads gives each half two lanes of every four. Hosts make that from two registers of dwords in one step.
	byQuads halving = iota
	// inOrder gives the first half the first lanes, as memory has them.
	inOrder
)

// laneAt returns the lane whose word is at a position of a half.
func (l *Lowerer) laneAt(h halving, half, position int) int {
	if h == inOrder {
		return half*l.Lanes/2 + position
	}
	return position/2*4 + 2*half + position%2
}

// positionOf is the inverse of laneAt.
func (l *Lowerer) positionOf(h halving, lane int) (half, position int) {
	if h == inOrder {
		return lane / (l.Lanes / 2), lane % (l.Lanes / 2)
	}
	return lane % 4 / 2, lane/4*2 + lane%2
}

// halves returns a 64-bit value as two vectors of whole words.
func (l *Lowerer) halves(x ref, h halving) (halves [2]ref) {
	for half := range halves {
		halves[half] = x
		if l.Varies(x) {
			halves[half] = l.Pick(l.Low(x), l.High(x), func(i int) int { return l.laneAt(h, half, i/2) + i%2*l.Lanes })
		}
	}
	return halves
}

// dwordsOf returns, for each lane, one of the dwords that it has in two halves. A lane has each of them at
// a multiple of its position.
func (l *Lowerer) dwordsOf(halves [2]ref, h halving, multiple, which int) ref {
	return l.Pick(halves[0], halves[1], func(lane int) int {
		half, position := l.positionOf(h, lane)
		return half*l.Lanes + multiple*position + which
	})
}

// join is the inverse of halves.
func (l *Lowerer) join(halves [2]ref, h halving) ref {
	return l.Pack(l.dwordsOf(halves, h, 2, 0), l.dwordsOf(halves, h, 2, 1))
}

// halvingFor returns that in which most of some values are at hand already.
func (l *Lowerer) halvingFor(values ...ref) halving {
	var picks [2]int
	for _, x := range values {
		for h := range picks {
			if l.TypeOf(x) == ir.B64 && l.OpOf(l.halves(x, halving(h))[0]) == graph.OpPick {
				picks[h]++
			}
		}
	}
	if picks[inOrder] < picks[byQuads] {
		return inOrder
	}
	return byQuads
}

// onHalves applies an operation to the halves of up to three values.
func (l *Lowerer) onHalves(op ir.Op, t ir.Type, imm uint64, x, y, z ref) (results [2]ref, h halving) {
	h = l.halvingFor(x, y, z)
	xs, ys, zs := l.halves(x, h), l.halves(y, h), l.halves(z, h)
	for half := range results {
		results[half] = l.Vector(op, t, ir.B64, imm, xs[half], ys[half], zs[half])
	}
	return results, h
}

// product returns all 64 bits of a product whose upper half is the given operation.
func (l *Lowerer) product(upper ir.Op, x, y ref) ref {
	op := graph.OpMulWideU
	if upper == ir.OpMulHighS {
		op = graph.OpMulWideS
	}
	return l.join(l.onHalves(op, ir.B64, 0, l.Extend(x), l.Extend(y), 0))
}

func (l *Lowerer) expandSign(op ir.Op, x ref) ref {
	t := l.TypeOf(x)
	logic, bits := ir.OpAnd, l.Const(t, t.Ones()>>1)
	if op == ir.OpFNeg {
		logic, bits = ir.OpXor, l.Not(bits)
	}
	if t == ir.B32 || !l.Varies(x) {
		return l.Binary(logic, x, bits)
	}
	return l.join(l.onHalves(logic, t, 0, x, bits, 0))
}

// expandDouble does an operation that takes or gives doubles on each half.
// A conversion has its dwords at the start of a vector.
func (l *Lowerer) expandDouble(op ir.Op, t ir.Type, imm uint64, x, y, z ref) ref {
	switch {
	case l.TypeOf(x) == ir.B32:
		var results [2]ref
		for half := range results {
			dwords := l.Pick(x, x, func(i int) int { return l.laneAt(byQuads, half, i%(l.Lanes/2)) })
			results[half] = l.Vector(op, ir.B64, ir.B32, 0, dwords)
		}
		return l.join(results, byQuads)
	case t == ir.B1:
		results, h := l.onHalves(op, ir.B64, imm, x, y, z) // all ones or all zeros
		return l.Compare(ir.OpLessS, l.dwordsOf(results, h, 2, 0), l.Dword(0))
	case t == ir.B32:
		results, h := l.onHalves(op, t, imm, x, y, z)
		return l.dwordsOf(results, h, 1, 0)
	}
	return l.join(l.onHalves(op, t, imm, x, y, z))
}
