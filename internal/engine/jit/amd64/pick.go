package amd64

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/jit/amd64/x86"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// follows reports whether a pick takes lane f(i) for each lane i that matters.
func follows(lanes []int8, f func(i int) int) bool {
	for i, from := range lanes {
		if from != graph.AnyLane && int(from) != f(i) {
			return false
		}
	}
	return true
}

// emitPick uses an instruction with an immediate, if there is one that suits.
func (e *emitter) emitPick(x, y ref, lanes []int8) {
	width := len(lanes)
	binary := func(op *x86.Op, x, y ref, immediate ...x86.Operand) (result x86.Operand) {
		first, second := e.register(x), e.operand(y)
		result = e.result()
		e.Emit(op, append([]x86.Operand{result, first, second}, immediate...)...)
		return result
	}
	unpacks := func(half int) bool {
		return follows(lanes, func(i int) int { return i/4*4 + 2*half + i%4/2 + i%2*width })
	}
	sources := [...]ref{x, y}

	if fromX, ok := asBlend(lanes); ok {
		otherwise, source := e.register(y), e.operand(x)
		e.dialect.blendLanes(e.result(), fromX, source, otherwise)
	} else if first, second, control, ok := asShuffle(lanes); ok {
		binary(x86.VSHUFPS, sources[first], sources[second], x86.Imm(control))
	} else if unpacks(0) {
		binary(x86.VUNPCKLPS, x, y)
	} else if unpacks(1) {
		binary(x86.VUNPCKHPS, x, y)
	} else if control, ok := asQuads(lanes); ok {
		binary(x86.VPERM2F128, x, y, x86.Imm(control))
	} else if first, second, control, ok := asShuffle(swapMiddle(lanes)); ok && width == 8 && x != y {
		const middleSwapped = 0b11_01_10_00
		result := binary(x86.VSHUFPS, sources[first], sources[second], x86.Imm(control))
		e.Emit(x86.VPERMQ, result, result, x86.Imm(middleSwapped))
	} else if control, ok := asPairs(lanes); ok && x == y {
		source := e.operand(x)
		e.Emit(x86.VPERMQ, e.result(), source, x86.Imm(control))
	} else if x == y {
		source := e.operand(x)
		e.Emit(x86.VMOVUPS, e.scratchVector(), indices(&e.Assembler, lanes))
		e.Emit(x86.VPERMD, e.result(), e.scratchVector(), source)
	} else {
		first, second := e.register(x), e.operand(y)
		e.dialect.pick(e.freshResult(), first, second, lanes)
	}
}

func indices(a *x86.Assembler, lanes []int8) x86.Operand {
	return dwords(a, len(lanes), func(i int) uint32 { return uint32(max(lanes[i], 0)) })
}

// asBlend returns the lanes that come from the first vector, if no lane moves.
func asBlend(lanes []int8) (fromFirst uint64, ok bool) {
	for i, from := range lanes {
		if int(from) == i {
			fromFirst |= 1 << i
		} else if from != graph.AnyLane && int(from) != i+len(lanes) {
			return 0, false
		}
	}
	return fromFirst, true
}

// asShuffle matches a pick that fills every four lanes alike: two from those four of one vector, and two
// from those of one more.
func asShuffle(lanes []int8) (first, second int, control int64, ok bool) {
	width := len(lanes)
	var vectors [2]int
	var within [4]int
	for i, from := range lanes {
		if from != graph.AnyLane {
			vectors[i%4/2], within[i%4] = int(from)/width, int(from)%4
		}
	}
	for i, lane := range within {
		control |= int64(lane) << (2 * i)
	}
	shuffled := func(i int) int { return vectors[i%4/2]*width + i/4*4 + within[i%4] }
	return vectors[0], vectors[1], control, follows(lanes, shuffled)
}

// swapMiddle exchanges the second and third pair of lanes. A pick of every other lane is then a shuffle.
func swapMiddle(lanes []int8) []int8 {
	return slices.Concat(lanes[:2], lanes[4:6], lanes[2:4], lanes[6:])
}

// asQuads matches a pick of eight lanes that moves only whole fours.
func asQuads(lanes []int8) (control int64, ok bool) {
	if len(lanes) != 8 {
		return 0, false
	}
	var quads [2]int
	for i, from := range lanes {
		if from != graph.AnyLane {
			quads[i/4] = int(from) / 4
		}
	}
	return int64(quads[0] | quads[1]<<4), follows(lanes, func(i int) int { return 4*quads[i/4] + i%4 })
}

// asPairs matches a pick of eight lanes of one vector that moves only whole pairs.
func asPairs(lanes []int8) (control int64, ok bool) {
	if len(lanes) != 8 {
		return 0, false
	}
	for i, from := range lanes {
		control |= int64(max(from, 0)/2%4) << (i / 2 * 2)
	}
	return control, follows(lanes, func(i int) int { return int(control>>(i/2*2)&3)*2 + i%2 })
}
