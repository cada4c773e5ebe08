package lift

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// The model is the one that docs/matrix.md describes, in double precision.
// testdata/examples/dots.txt has values from cards.
func TestRadeonRounding(t *testing.T) {
	r, rng := newRig(t), rand.New(rand.NewPCG(25, 26))
	eachWaveProduct(t, noSuffix, func(w waveProduct, p program) {
		if w.sum == "i32" {
			return
		}
		m := radeonModel{w.gpu.Matrix, typeNamed(w.a, w.gpu), typeNamed(w.b, w.gpu), typeNamed(w.sum, w.gpu)}
		types := []numberType{m.a, m.b, m.sum}
		for _, spread := range []int{2, 7, 14, 1 << 10} {
			w.check(t, r, p, rng, func(operand int) uint32 { return types[operand].draw(rng, spread) }, m.dot)
		}
		// Products and sums around the least normal number.
		w.check(t, r, p, rng, func(operand int) uint32 {
			n := types[operand]
			size := math.Ldexp(rng.Float64(), min(rng.IntN(4)+(1-m.sum.bias)/[]int{2, 2, 1}[operand], 0))
			return n.code(size) | rng.Uint32N(2)<<(n.bits-1)
		}, m.dot)
	})
}

func TestRadeonDotProductsRoundAsItsMatrixProductsDo(t *testing.T) {
	r, rng := newRig(t), rand.New(rand.NewPCG(27, 28))
	gpus := []*target.GPU{target.GFX1100, target.GFX1201}
	for i, p := range assembleFor(t, gpus, "v_dot2_f32_f16 v0, v1, v2, v3")[0] {
		gpu := gpus[i]
		m := radeonModel{gpu.Matrix, typeNamed("f16", gpu), typeNamed("f16", gpu), typeNamed("f32", gpu)}
		for round := range 200 {
			factor := func(at ir.Reg, lane int) []float64 {
				return tabulate(2, func(k int) float64 {
					// A third are zero or denormal.
					code := m.a.draw(rng, 1<<(round%6)) & []uint32{0x8000, 0x83ff, 0xffff, 0xffff, 0xffff, 0xffff}[rng.IntN(6)]
					r.setItem(at, lane, 16, k, code)
					return m.a.value(code)
				})
			}
			want := tabulate(gpu.Lanes, func(lane int) float64 {
				c := m.sum.code(math.Ldexp(rng.Float64(), 8-rng.IntN(50))) | rng.Uint32N(2)<<31
				r.setItem(3, lane, 32, 0, c)
				return m.dot(factor(1, lane), factor(2, lane), m.sum.value(c))
			})
			r.complete(t, p)
			for lane, want := range want {
				if got := m.sum.value(r.item(0, lane, 32, 0)); canonical(got) != canonical(want) {
					t.Fatalf("%s: lane %d of round %d has %x, want %x", gpu.Name, lane, round, got, want)
				}
			}
		}
	}
}

type radeonModel struct {
	core      target.MatrixCore
	a, b, sum numberType
}

func (m radeonModel) dot(a, b []float64, c float64) float64 {
	size, step := 2, m.rdna3
	if m.core == target.RDNA4 {
		size, step = min(64/m.a.bits, len(a)), m.rdna4
	}
	for ; len(a) > 0; a, b = a[size:], b[size:] {
		x, y := m.factors(a[:size]), m.factors(b[:size])
		if plain := plainSum(x, y, c); plain-plain != 0 {
			c = plain
		} else {
			c = step(x, y, c)
		}
	}
	return c
}

func (m radeonModel) factors(x []float64) []float64 {
	if m.core == target.RDNA4 {
		return x
	}
	return tabulate(len(x), func(i int) float64 { return flushBelow(0x1p-126, x[i]) })
}

// exponent is the largest of the products'.
func (m radeonModel) exponent(a, b []float64) int {
	e := -500
	for k := range a {
		if a[k]*b[k] != 0 {
			e = max(e, max(math.Ilogb(a[k]), 1-m.a.bias)+max(math.Ilogb(b[k]), 1-m.b.bias))
		}
	}
	return e
}

func (m radeonModel) alignment(a, b []float64, c float64) int {
	return max(m.exponent(a, b), max(math.Ilogb(c), 1-m.sum.bias)-2)
}

func (m radeonModel) rdna3(a, b []float64, c float64) float64 {
	c = flushBelow(0x1p-126, c)
	e := m.alignment(a, b, c)
	total := keep(math.Trunc, c, e, 24)
	for k := range a {
		product := a[k] * b[k]
		total += keep(math.Trunc, product, e, 24)
		if math.Signbit(product) != math.Signbit(c) {
			total += math.Copysign(math.Ldexp(1, e-24), product)
		}
	}
	if m.sum.bias == 127 && total != 0 {
		total = flushBelow(0x1p-126, keep(math.RoundToEven, total, math.Ilogb(total), 23))
	}
	return m.round(total)
}

func (m radeonModel) rdna4(a, b []float64, c float64) float64 {
	e := m.alignment(a, b, c)
	total := keep(math.Floor, c, e, 24)
	if keep(math.Trunc, c, e, 24) == 0 && e-24 > 1-m.sum.bias {
		total = 0
	}
	for size := 32 / m.a.bits; len(a) > 0; a, b = a[size:], b[size:] {
		own, sum := m.exponent(a[:size], b[:size]), 0.0
		for k := range size {
			sum += keep(math.Floor, a[k]*b[k], own, 24)
		}
		total += keep(math.Floor, sum, e, 24)
	}
	return m.round(total)
}

func (m radeonModel) round(total float64) float64 {
	if m.sum == numberTypes["f16"] {
		return m.sum.round(total, nil, false) + 0
	}
	bits := math.Float32bits(float32(total) + 0)
	return m.sum.value(bits >> (32 - m.sum.bits))
}
