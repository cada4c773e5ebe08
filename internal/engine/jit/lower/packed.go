package lower

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// isPacked reports whether an operation takes or gives bytes or halves.
func isPacked(op ir.Op) bool { return op.Packed() || op == ir.OpHalfToFloat || op == ir.OpFloatToHalf }

// expandPacked does such an operation.
func (l *Lowerer) expandPacked(op ir.Op, imm uint64, x, y ref) ref {
	switch op {
	case ir.OpPickBytes:
		return l.pickBytes(x, y)
	case ir.OpWidenBytes:
		return l.widenBytes(x)
	case ir.OpDotBytes:
		return l.dotBytes(x, y, ir.Signs(imm))
	case ir.OpHalfToFloat:
		return l.packed(op, 0, l.lowHalves(x), 0)
	case ir.OpFloatToHalf:
		return l.packed(graph.OpWiden, 2, l.packed(op, imm, x, 0), 0)
	}
	return l.packed(op, 0, x, y)
}

func (l *Lowerer) packed(op ir.Op, imm uint64, x, y ref) ref {
	return l.Vector(op, ir.B32, ir.B32, imm, x, y)
}

// lowHalves puts those of all lanes side by side. The high ones come to lie behind them, so both take few steps.
func (l *Lowerer) lowHalves(x ref) ref {
	if l.OpOf(x) == graph.OpWiden && l.Nodes[x].Imm == 2 {
		return l.Arg(x, 0)
	}
	first := 0
	if l.OpOf(x) == ir.OpShrU && l.Is(l.Arg(x, 1), 16) {
		x, first = l.Arg(x, 0), l.Lanes/2
	}
	sorted := l.shuffleBytes(x, func(lane int) uint32 { return 0x05040100 + uint32(lane%2*8+lane%4/2*2)*everyByte })
	both := l.Pick(sorted, sorted, func(i int) int { return l.laneAt(byQuads, i/(l.Lanes/2), i%(l.Lanes/2)) })
	return l.Pick(both, both, func(i int) int {
		if i >= l.Lanes/2 {
			return graph.AnyLane
		}
		return first + i
	})
}

const everyByte = 0x01010101

// pickBytes moves each selector to its own lane, within the four that a host shuffles together.
func (l *Lowerer) pickBytes(x, selectors ref) ref {
	own := func(lane int) uint32 { return uint32(lane%4) * 4 * everyByte }
	selectors = l.And(selectors, l.Const(ir.B32, (ir.NoByte|3)*everyByte))
	if c, constant := l.Known(selectors); constant {
		return l.shuffleBytes(x, func(lane int) uint32 { return uint32(c) | own(lane) })
	}
	return l.packed(graph.OpShuffleBytes, 0, x, l.Or(selectors, l.Table(l.Tabulate(own))))
}

// shuffleBytes takes each lane's selectors from a function. Two such shuffles in a row become one.
func (l *Lowerer) shuffleBytes(x ref, selectors func(lane int) uint32) ref {
	first := l.TableOf(l.Arg(x, 1))
	if l.OpOf(x) != graph.OpShuffleBytes || first == nil {
		return l.packed(graph.OpShuffleBytes, 0, x, l.Table(l.Tabulate(selectors)))
	}
	return l.shuffleBytes(l.Arg(x, 0), func(lane int) (both uint32) {
		for at := 0; at < 32; at += 8 {
			s := selectors(lane) >> at
			both |= (first[lane&^3+int(s&0xf/4)]>>(s%4*8) | s&ir.NoByte) & 0xff << at
		}
		return both
	})
}

// widenBytes moves the bytes to the top of their halves, unless they have just come from there.
func (l *Lowerer) widenBytes(x ref) ref {
	var atTop ref
	switch {
	case l.OpOf(x) == ir.OpShrU && l.Is(l.Arg(x, 1), 8):
		atTop = l.Arg(x, 0)
	case l.OpOf(x) == graph.OpShuffleBytes:
		atTop = l.pickBytes(x, l.Dword(0x02020000))
	default:
		atTop = l.packed(graph.OpPairShl, 8, x, 0)
	}
	return l.packed(graph.OpPairShrS, 8, atTop, 0)
}

func (l *Lowerer) dotBytes(x, y ref, signs ir.Signs) ref {
	// A host's own product of bytes saturates, but not if the unsigned ones are small.
	small := func(x ref) bool { return l.PossibleBits(x)&(0x80*everyByte) == 0 }
	ones := l.Dword(0x00010001)
	switch {
	case small(x) && (signs&ir.SecondSigned != 0 || small(y)):
		return l.packed(ir.OpDotPairs, 0, l.packed(graph.OpMulBytes, 0, x, y), ones)
	case small(y) && signs&ir.FirstSigned != 0:
		return l.packed(ir.OpDotPairs, 0, l.packed(graph.OpMulBytes, 0, y, x), ones)
	}
	widened := func(x ref, shift int, signed ir.Signs) ref {
		if signs&signed != 0 {
			return l.widenBytes(l.Shr(x, shift))
		}
		return l.And(l.Shr(x, shift), l.Dword(0x00ff00ff))
	}
	half := func(shift int) ref {
		return l.packed(ir.OpDotPairs, 0, widened(x, shift, ir.FirstSigned), widened(y, shift, ir.SecondSigned))
	}
	return l.Add(half(0), half(8))
}
