package lift

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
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

type radeonModel struct {
	core      target.MatrixCore
	a, b, sum numberType
}

func (m radeonModel) dot(a, b []float64, c float64) float64 {
	size, step := 2, m.rdna3
	if m.core == target.RDNA4 {
		size, step = 64/m.a.bits, m.rdna4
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
