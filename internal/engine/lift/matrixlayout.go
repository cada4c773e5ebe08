package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Where the elements of matrices lie. Each lane holds a few items of each
// matrix, packed lowest first into the operand's registers.

// A shape is a number of independent products D = A×B + C, in which D is
// square and the sums have depth terms.
type shape struct{ size, depth, blocks int }

const matrixLanes = 64

// groups returns how many lanes share a row of A, or a column of B.
func (s shape) groups() int { return matrixLanes / s.size / s.blocks }

// inputItems returns how many elements of A, or of B, a lane holds.
func (s shape) inputItems() int { return s.depth / s.groups() }

// outputItems returns how many elements of C, or of D, a lane holds.
func (s shape) outputItems() int { return s.size / s.groups() }

// inputLane returns one of the lanes that share row i of A, or column i of B.
func (s shape) inputLane(block, i, group int) int { return (group*s.blocks+block)*s.size + i }

// inputRun returns how many consecutive k a lane holds before the next group
// takes its turn: 16 bytes' worth at most, unless elements are smaller than bytes.
func (s shape) inputRun(bits int) int {
	if bits < 8 {
		return s.inputItems()
	}
	return min(s.inputItems(), 128/bits)
}

// output says which element of C and D a lane holds as item n. A lane holds
// run consecutive rows of one column. The lanes span the columns first, then
// as many blocks as fit whole, then further runs; the items do the rest.
func (s shape) output(n, lane, run int) (block, row int) {
	runs := s.size / run
	blocksAbreast := min(s.blocks, max(1, matrixLanes/(s.size*runs)))
	runsAbreast := matrixLanes / s.size / blocksAbreast
	group := lane / s.size
	at := n/run*runsAbreast + group/blocksAbreast
	return at/runs*blocksAbreast + group%blocksAbreast, at%runs*run + n%run
}

var noBroadcast isa.Matrix

// routes returns those of a product whose results have a number of bits.
func (s shape) routes(bits int, m isa.Matrix) ir.Routes {
	run := 4
	if bits == 64 {
		run = 1
	}
	return routesOf(s.outputItems(), matrixLanes, func(n, lane int) (toRow, toColumn int) {
		block, row := s.output(n, lane, run)
		return s.inputLane(block>>m.CBSZ<<m.CBSZ+int(m.ABID), row, 0), s.inputLane(block, lane%s.size, 0)
	})
}

// routesOf tabulates where the row and the column start that each lane needs for its element n of D.
func routesOf(elements, lanes int, starts func(n, lane int) (toRow, toColumn int)) ir.Routes {
	routes := ir.Routes{make([][ir.MaxLanes]uint8, elements), make([][ir.MaxLanes]uint8, elements)}
	for n := range elements {
		for lane := range lanes {
			row, column := starts(n, lane)
			routes[ir.A][n][lane], routes[ir.B][n][lane] = uint8(row), uint8(column)
		}
	}
	return routes
}

// arrangement returns that of a factor whose lanes hold runs of some consecutive k.
func (s shape) arrangement(run int) arrangement {
	return func(k int) (item, lane int) {
		turn := k / run
		return turn/s.groups()*run + k%run, s.inputLane(0, 0, turn%s.groups())
	}
}

// broadcast gives each lane the dword of B that blgp puts in the place of its own.
func (l *lifter) broadcast(blgp uint8, x U32) U32 {
	if blgp == 0 {
		return x
	}
	return ir.Shuffle(x, l.PerLane(func(lane int) uint32 { return uint32(broadcastLane(blgp, lane)) }))
}

// broadcastLane returns the lane of B that blgp puts in the place of another.
func broadcastLane(blgp uint8, lane int) int {
	switch blgp {
	case 1, 2: // one half to both
		return lane%32 + 32*int(blgp-1)
	case 3:
		return (lane + 16) % matrixLanes
	default: // one quarter to all
		return lane%16 + 16*int(blgp-4)
	}
}

// An arrangement says which item holds element k of a row or a column, and how many lanes after the first of that.
type arrangement func(k int) (item, lane int)

// A factor is A or B, or something that lies as they do. Its items are decoded
// where they are, once, and only then travel to the lanes that need them.
type factor[T ir.Typed] struct {
	matrix ir.Matrix
	items  []T
	place  arrangement
}

// at gives a sum element k of its row or its column.
func (f factor[T]) at(k int) T {
	item, lane := f.place(k)
	return ir.TermOf(f.matrix, f.items[item], lane)
}

// singleItem returns the factor of which each lane holds one element.
func singleItem[T ir.Typed](matrix ir.Matrix, s shape, x T) factor[T] {
	return factor[T]{matrix, []T{x}, s.arrangement(1)}
}

// inPairs returns the arrangement of elements 2k and 2k+1 together. They always lie in one lane.
func (p arrangement) inPairs() arrangement {
	return func(k int) (item, lane int) {
		item, lane = p(2 * k)
		return item / 2, lane
	}
}

// pairs joins the elements of a factor, whose bits are those of small integers.
func pairs(f factor[F32]) factor[pair] {
	join := func(i int) pair { return packPair(U32(f.items[2*i]), U32(f.items[2*i+1])) }
	return factor[pair]{f.matrix, tabulate(len(f.items)/2, join), f.place.inPairs()}
}

// A fragment is a factor of narrow elements, as the lanes of a wave hold it.
type fragment struct {
	factor[F32]
	elements elementType
	dwords   []U32
}

func (t elementType) fragment(matrix ir.Matrix, dwords []U32, place arrangement) fragment {
	items := tabulate(len(dwords)*32/t.bits, func(i int) F32 { return t.element(dwords, i) })
	return fragment{factor[F32]{matrix, items, place}, t, dwords}
}

// converted applies a function to each element.
func (m fragment) converted(convert func(elementType, F32) F32) factor[F32] {
	items := tabulate(len(m.items), func(i int) F32 { return convert(m.elements, m.items[i]) })
	return factor[F32]{m.matrix, items, m.place}
}

// integerPairs returns the elements of a fragment of integers.
func (m fragment) integerPairs() factor[pair] {
	t := m.elements
	return factor[pair]{m.matrix, tabulate(len(m.items)/2, func(i int) pair {
		x, offset := m.dwords[2*i*t.bits/32], 2*i*t.bits%32
		if t.bits != 8 {
			low, high := integerField(x, offset, t.bits, t.signed), integerField(x, offset+t.bits, t.bits, t.signed)
			return packPair(U32(low), U32(high))
		}
		spread := ir.PickBytes(x, x.Const(ir.NoByte*0x01000100|0x00010000+uint32(offset/8)*0x00010001))
		if t.signed {
			return ir.WidenBytes(spread)
		}
		return pair(spread)
	}), m.place.inPairs()}
}
