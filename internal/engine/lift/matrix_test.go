package lift

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A matrixLayout gives the places of elements as AMD's documents state them.
type matrixLayout struct {
	names               [2]string
	size, depth, blocks int
	input               func(b, i, k int) (lane int)
	output              func(b, i, j int) (element, lane int)
}

var singleLayouts = []matrixLayout{
	{
		[2]string{"v_mfma_f32_32x32x1f32", "v_mfma_f32_32x32x1_2b_f32"}, 32, 1, 2,
		func(b, i, _ int) int { return 32*b + i },
		func(b, i, j int) (int, int) { return 16*b + 4*(i/8) + i%4, 32*(i/4)%64 + j },
	}, {
		[2]string{"v_mfma_f32_16x16x1f32", "v_mfma_f32_16x16x1_4b_f32"}, 16, 1, 4,
		func(b, i, _ int) int { return 16*b + i },
		func(b, i, j int) (int, int) { return 4*b + i%4, 16*(i/4) + j },
	}, {
		[2]string{"v_mfma_f32_4x4x1f32", "v_mfma_f32_4x4x1_16b_f32"}, 4, 1, 16,
		func(b, i, _ int) int { return 4*b + i },
		func(b, i, j int) (int, int) { return i, 4*b + j },
	}, {
		[2]string{"v_mfma_f32_32x32x2f32", "v_mfma_f32_32x32x2_f32"}, 32, 2, 1,
		func(_, i, k int) int { return 32*k + i },
		func(_, i, j int) (int, int) { return 4*(i/8) + i%4, 32*(i/4)%64 + j },
	}, {
		[2]string{"v_mfma_f32_16x16x4f32", "v_mfma_f32_16x16x4_f32"}, 16, 4, 1,
		func(_, i, k int) int { return 16*k + i },
		func(_, i, j int) (int, int) { return i % 4, 16*(i/4) + j },
	},
}

var doubleLayouts = []matrixLayout{
	{
		[2]string{"v_mfma_f64_16x16x4f64", "v_mfma_f64_16x16x4_f64"}, 16, 4, 1,
		func(_, i, k int) int { return 16*k + i },
		func(_, i, j int) (int, int) { return i / 4, 16*(i%4) + j },
	}, {
		[2]string{"v_mfma_f64_4x4x4f64", "v_mfma_f64_4x4x4_4b_f64"}, 4, 4, 4,
		func(b, i, k int) int { return 16*k + 4*b + i },
		func(b, i, j int) (int, int) { return 0, 16*i + 4*b + j },
	},
}

// A matrixCase is a layout with modifiers, and what they do.
type matrixCase struct {
	matrixLayout
	modifiers string
	blockOfA  func(b int) int
	quarterOf [4]int // where each quarter of B's lanes comes from
}

func TestMatrixProducts(t *testing.T) {
	own, plain := func(b int) int { return b }, [4]int{0, 1, 2, 3}
	var singles, doubles []matrixCase
	for _, l := range singleLayouts {
		for blgp, quarters := range [][4]int{
			plain, {0, 1, 0, 1}, {2, 3, 2, 3}, {1, 2, 3, 0}, {0, 0, 0, 0}, {1, 1, 1, 1}, {2, 2, 2, 2}, {3, 3, 3, 3},
		} {
			singles = append(singles, matrixCase{l, fmt.Sprint("blgp:", blgp), own, quarters})
		}
		if l.blocks >= 2 {
			singles = append(singles, matrixCase{l, "cbsz:1 abid:1", func(b int) int { return b | 1 }, plain})
		}
		if l.blocks >= 4 {
			singles = append(singles, matrixCase{l, "cbsz:2 abid:2", func(b int) int { return b/4*4 + 2 }, plain})
		}
	}
	for _, l := range doubleLayouts {
		doubles = append(doubles, matrixCase{l, "", own, plain})
	}
	checkMatrices(t, singles, func(a, b, c float32) float32 {
		return float32(fmaToOdd(float64(a), float64(b), float64(c)))
	})
	checkMatrices(t, doubles, math.FMA)
}

func checkMatrices[T float32 | float64](t *testing.T, cases []matrixCase, fma func(a, b, c T) T) {
	dwords := bitsIn[T]() / 32
	var texts []string
	for _, c := range cases {
		sums := fmt.Sprintf("a[0:%d]", c.size*c.size*c.blocks*dwords/lanes-1)
		for _, name := range c.names {
			texts = append(texts, fmt.Sprintf("%s %s, %s, %s, %s %s",
				name, sums, operandText[T]('v', 0), operandText[T]('v', 2), sums, c.modifiers))
		}
	}
	r, rng := newRig(t), rand.New(rand.NewPCG(5, 6))
	r.SetPair(wave.Exec, 1) // which they ignore
	for n, programs := range assemble(t, texts...) {
		for reg := range r.Vector {
			for lane := range lanes {
				r.Vector[reg][lane] = rng.Uint32()&0x81ffffff | 0x3e000000
			}
		}
		c, before := cases[n/2], rig{Wave: wave.Wave{Vector: new(*r.Vector)}}
		r.complete(t, programs[0])
		for e := range c.blocks * c.size * c.size {
			b, i, j := e/c.size/c.size, e/c.size%c.size, e%c.size
			element, lane := c.output(b, i, j)
			reg := wave.FirstAGPR + ir.Reg(element*dwords)
			want := fromBits[T](before.lane(reg, lane))
			for k := range c.depth {
				ofB := c.input(b, j, k)
				want = fma(fromBits[T](before.lane(0, c.input(c.blockOfA(b), i, k))),
					fromBits[T](before.lane(2, 16*c.quarterOf[ofB/16]+ofB%16)), want)
			}
			if got := fromBits[T](r.lane(reg, lane)); got != want {
				t.Fatalf("%s: D[%d][%d] of block %d is %g, want %g", texts[n], i, j, b, got, want)
			}
		}
	}
}
