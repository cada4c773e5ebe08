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

// routes names the lanes from which an item of D takes its row of A, or its
// column of B. It is indexed by that item, and then by group.
type routes [][]U32

var noBroadcast isa.Matrix

// route returns the routes of A and B, for results of a number of bits.
func (l *lifter) route(s shape, bits int, m isa.Matrix) (a, b routes) {
	run := 4
	if bits == 64 {
		run = 1
	}
	var previous [matrixLanes]int
	var toB []U32
	for n := range s.outputItems() {
		var block, row [matrixLanes]int
		for first := 0; first < matrixLanes; first += s.size {
			itsBlock, itsRow := s.output(n, first, run)
			for lane := first; lane < first+s.size; lane++ {
				block[lane], row[lane] = itsBlock, itsRow
			}
		}
		toA := tabulate(s.groups(), func(group int) U32 {
			return l.PerLane(func(lane int) uint32 {
				return uint32(s.inputLane(block[lane]>>m.CBSZ<<m.CBSZ+int(m.ABID), row[lane], group))
			})
		})
		if toB == nil || block != previous {
			toB = tabulate(s.groups(), func(group int) U32 {
				return l.PerLane(func(lane int) uint32 {
					return uint32(broadcastLane(m.BLGP, s.inputLane(block[lane], lane%s.size, group)))
				})
			})
		}
		a, b = append(a, toA), append(b, toB)
		previous = block
	}
	return a, b
}

// broadcastLane returns the lane of B that blgp puts in the place of another.
func broadcastLane(blgp uint8, lane int) int {
	switch blgp {
	case 0:
		return lane
	case 1, 2: // one half to both
		return lane%32 + 32*int(blgp-1)
	case 3:
		return (lane + 16) % matrixLanes
	default: // one quarter to all
		return lane%16 + 16*int(blgp-4)
	}
}

// A factor is A or B, or something that lies as they do. Its items are decoded
// where they are, once, and only then travel to the lanes that need them.
type factor[T ir.Typed] struct {
	items  []T
	run    int // see [shape.inputRun]
	routes routes
}

// at gives each lane element k of the row or column that its item n of D needs.
func (f factor[T]) at(n, k int) T {
	from := f.routes[n]
	turn := k / f.run
	return shuffle(f.items[turn/len(from)*f.run+k%f.run], from[turn%len(from)])
}

// converted applies a function to each element.
func (f factor[T]) converted(t elementType, convert func(elementType, T) T) factor[T] {
	f.items = convertEach(f.items, t, convert)
	return f
}

func convertEach[T ir.Typed](items []T, t elementType, convert func(elementType, T) T) []T {
	return tabulate(len(items), func(i int) T { return convert(t, items[i]) })
}

// singleItem returns the factor of which each lane holds one element.
func singleItem[T ir.Typed](x T, r routes) factor[T] { return factor[T]{[]T{x}, 1, r} }

func shuffle[T ir.Typed](x T, from U32) T {
	if dwords := ir.Dwords(x); len(dwords) == 2 {
		return T(ir.Pack(ir.Shuffle(dwords[0], from), ir.Shuffle(dwords[1], from)))
	}
	return T(ir.Shuffle(U32(x), from))
}
