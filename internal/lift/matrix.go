package lift

import (
	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/isa"
)

// gfx942 renamed these, and its names come second.
var matrixDefs = []def{
	matrix[float32]("v_mfma_f32_32x32x1f32", shape{size: 32, depth: 1, blocks: 2}).also("v_mfma_f32_32x32x1_2b_f32"),
	matrix[float32]("v_mfma_f32_16x16x1f32", shape{size: 16, depth: 1, blocks: 4}).also("v_mfma_f32_16x16x1_4b_f32"),
	matrix[float32]("v_mfma_f32_4x4x1f32", shape{size: 4, depth: 1, blocks: 16}).also("v_mfma_f32_4x4x1_16b_f32"),
	matrix[float32]("v_mfma_f32_32x32x2f32", shape{size: 32, depth: 2, blocks: 1}).also("v_mfma_f32_32x32x2_f32"),
	matrix[float32]("v_mfma_f32_16x16x4f32", shape{size: 16, depth: 4, blocks: 1}).also("v_mfma_f32_16x16x4_f32"),
	matrix[float64]("v_mfma_f64_16x16x4f64", shape{size: 16, depth: 4, blocks: 1}).also("v_mfma_f64_16x16x4_f64"),
	matrix[float64]("v_mfma_f64_4x4x4f64", shape{size: 4, depth: 4, blocks: 4}).also("v_mfma_f64_4x4x4_4b_f64"),
}

// A shape is a number of independent products D = A×B + C, in which D is
// square and the sums have depth terms.
type shape struct{ size, depth, blocks int }

const matrixLanes = 64

// inputLane returns the lane that holds A[i][k], or B[k][i], of a block.
func (s shape) inputLane(block, i, k int) int { return (k*s.blocks+block)*s.size + i }

// output says which element of C and D a lane holds in its nth place. A lane
// holds run consecutive rows of one column. The lanes span the columns first,
// then as many blocks as fit whole, then further runs; the places do the rest.
func (s shape) output(n, lane, run int) (block, row, column int) {
	runs := s.size / run
	blocksAbreast := min(s.blocks, max(1, matrixLanes/(s.size*runs)))
	runsAbreast := matrixLanes / s.size / blocksAbreast
	group := lane / s.size
	at := n/run*runsAbreast + group/blocksAbreast
	return at/runs*blocksAbreast + group%blocksAbreast, at%runs*run + n%run, lane % s.size
}

// matrix is a chain of FMAs in the order of k, starting from C. It ignores EXEC.
func matrix[T ir.Real](mnemonic string, s shape) def {
	type F = ir.Float[T]
	dwords := formatOf[F]().bits / 32
	run := 4
	if dwords == 2 {
		run = 1
	}
	return define(mnemonic, func(l *lifter) {
		if l.mode.has(gprIndexing) {
			l.refuse("indexing on")
		}
		var m isa.Matrix
		a, b := matrixSource[T](l, 0, 0), matrixSource[T](l, 1, 0)
		if dwords == 1 {
			m = l.takeBroadcast(s)
			if l.mode.flushesSources(32) {
				a, b = flush(a), flush(b)
			}
		}

		var d []U32
		for n := range s.size * s.size * s.blocks / matrixLanes {
			sum := matrixSource[T](l, 2, n)
			for k := range s.depth {
				fromA := l.PerLane(func(lane int) uint32 {
					block, row, _ := s.output(n, lane, run)
					return uint32(s.inputLane(block>>m.CBSZ<<m.CBSZ+int(m.ABID), row, k))
				})
				fromB := l.PerLane(func(lane int) uint32 {
					block, _, column := s.output(n, lane, run)
					return uint32(broadcastLane(m.BLGP, s.inputLane(block, column, k)))
				})
				sum = shuffle(a, fromA).FMA(shuffle(b, fromB), sum)
			}
			d = append(d, ir.Dwords(sum)...)
		}
		l.write(l.in.Dst, l.allLanes(), d...)
		for i := range l.in.Src {
			take(&l.in.Src[i].Neg)
		}
	})
}

// matrixSource reads the nth element of source i. A constant fills every element.
func matrixSource[T ir.Real](l *lifter, i, n int) ir.Float[T] {
	o := l.in.Src[i]
	if isVector(o) {
		o.Reg += isa.Reg(n * formatOf[ir.Float[T]]().bits / 32)
	} else if o.Kind == isa.SGPR {
		l.refuse("a scalar register")
	}
	x := read[ir.Float[T]](l, o, l.allLanes())
	if o.Neg {
		return x.Neg()
	}
	return x
}

// takeBroadcast returns the modifiers. Block ABID of each 2^CBSZ gives its A to the others.
func (l *lifter) takeBroadcast(s shape) isa.Matrix {
	m := take(&l.in.Matrix)
	if group := 1 << m.CBSZ; group > s.blocks || int(m.ABID) >= group {
		l.refuse("cbsz or abid beyond its blocks")
	}
	return m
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

func shuffle[T ir.Typed](x T, from U32) T {
	dwords := ir.Dwords(x)
	return ir.FromDwords[T](tabulate(len(dwords), func(i int) U32 { return ir.Shuffle(dwords[i], from) })...)
}
