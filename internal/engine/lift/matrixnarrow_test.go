package lift

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A narrowCase is what the name of a product of narrow types says. The layouts
// are the formulas of AMD's CDNA3 and CDNA4 manuals, chapter 7.
type narrowCase struct {
	mnemonic, modifiers string
	size, depth, blocks int
	a, b                string // the types
	sparse, scaled      bool
	indexSet, scaleByte int
}

const aAt, bAt, indicesAt, scalesAt = 0, 8, 16, 18

func bitsOf(name string) int { return cmp.Or(typeNamed(name, target.GFX950).bits, 8) }

func narrowCases() (all []narrowCase) {
	const pattern = `^v_(mfma|smfmac|mfma_scale)_[fi]32_(\d+)x\d+x(\d+)_?(?:(\d+)b_)?` +
		`(b?f16|xf32|i8|fp8|bf8|f8f6f4)(?:_(fp8|bf8)|_1k)?$`
	for _, m := range matching(pattern) {
		c := narrowCase{
			mnemonic: m[0], size: numberIn(m[2], 0), depth: numberIn(m[3], 0), blocks: numberIn(m[4], 1),
			a: m[5], b: cmp.Or(m[6], m[5]), sparse: m[1] == "smfmac", scaled: m[1] == "mfma_scale",
		}
		if old := !strings.Contains(m[0], "_"+m[5]); old { // the blocks are as many as fill the registers
			items := map[bool]int{false: 4, true: 2}[c.a == "bf16" && !strings.HasSuffix(m[0], "_1k")]
			c.blocks = lanes * items / c.size / c.depth
		}
		switch {
		case c.sparse:
			for c.indexSet = range 32 * lanes / c.size / c.depth {
				c.modifiers = fmt.Sprint("abid:", c.indexSet)
				all = append(all, c)
			}
		case c.a == "f8f6f4":
			formats := []string{"fp8", "bf8", "fp6", "bf6", "fp4"}
			for i := range formats {
				j := (2*i + 1) % len(formats)
				c.a, c.b = formats[i], formats[j]
				c.modifiers = fmt.Sprintf("cbsz:%d blgp:%d", i, j)
				c.scaleByte = i % 4
				if c.scaled {
					c.modifiers = fmt.Sprintf("op_sel:[%d,0,0] op_sel_hi:[%d,1,0] %s", i&1, i>>1&1, c.modifiers)
				}
				all = append(all, c)
			}
		default:
			all = append(all, c)
		}
	}
	return all
}

func (c narrowCase) perLane() int { return c.depth * c.size * c.blocks / lanes }

func (c narrowCase) text() string {
	sums, bitsOfA := registers("a", 0, 32*c.size*c.size*c.blocks/lanes), c.perLane()*bitsOf(c.a)
	third := sums
	if c.sparse {
		third = fmt.Sprint("v", indicesAt)
		bitsOfA /= 2
	} else if c.scaled {
		third += fmt.Sprintf(", v%d, v%d", scalesAt, scalesAt+1)
	}
	return fmt.Sprintf("%s %s, %s, %s, %s %s",
		c.mnemonic, sums, registers("v", aAt, bitsOfA), registers("v", bAt, c.perLane()*bitsOf(c.b)), third, c.modifiers)
}

// input says where element k of a dense row or column lies. Eight registers of whole bytes are two sets of four.
func (c narrowCase) input(bits, block, i, k int) (item, lane int) {
	run, depth := c.perLane(), c.depth
	if bits >= 8 && run*bits == 8*32 {
		run, depth = run/2, depth/2
	}
	return k/depth*run + k%run, i + c.size*(block+c.blocks*(k%depth/run))
}

func (c narrowCase) output(block, i, j int) (item, lane int) {
	const height = 4
	blocksInItem := (lanes*height + c.size*c.size - 1) / (c.size * c.size)
	rowsInItem := lanes / blocksInItem / c.size
	groups := c.size / (height * rowsInItem)
	return i%height + height*(i/(height*rowsInItem)+groups*(block/blocksInItem)),
		j + c.size*(i/height%rowsInItem+rowsInItem*(block%blocksInItem))
}

func valueOf(name string, gpu *target.GPU, code uint32) float64 {
	switch name {
	case "i8":
		return float64(int8(code))
	case "xf32":
		code &^= 1<<13 - 1
	}
	return typeNamed(name, gpu).value(code)
}

// factors returns a row of A and a column of B, without the elements that a sparse A lacks.
func (c narrowCase) factors(r *rig, gpu *target.GPU, block, i, j int) (row, column []float64) {
	at := func(reg ir.Reg, name string, item, lane int) float64 {
		return valueOf(name, gpu, r.item(reg, lane, bitsOf(name), item))
	}
	for k := range c.depth {
		item, lane := c.input(bitsOf(c.a), block, i, k)
		if stored := c.perLane() / 2; c.sparse {
			if k >= c.depth/2 {
				break
			}
			item, lane = k%stored, i+c.size*(k/stored)
			k = k/2*4 + int(r.item(indicesAt, lane, 2, c.indexSet*stored+item))
		}
		a := at(aAt, c.a, item, lane)
		item, lane = c.input(bitsOf(c.b), block, j, k)
		b := at(bAt, c.b, item, lane)
		if c.scaled {
			a = math.Ldexp(a, int(r.item(scalesAt, i+c.size*(k/32), 8, c.scaleByte))-127)
			b = math.Ldexp(b, int(r.item(scalesAt+1, j+c.size*(k/32), 8, 2))-127)
		}
		row, column = append(row, a), append(column, b)
	}
	return row, column
}

// check fills A, B and C with what draw gives, and compares each element of D with sum.
func (c narrowCase) check(t *testing.T, r *rig, p program, draw func(name string) uint32, sum dotModel) {
	t.Helper()
	sums := map[bool]string{false: "f32", true: "i32"}[c.a == "i8"]
	for lane := range lanes {
		for i := range c.perLane() {
			r.setItem(aAt, lane, bitsOf(c.a), i, draw(c.a))
			r.setItem(bAt, lane, bitsOf(c.b), i, draw(c.b))
		}
		for i := range 32 {
			r.setItem(wave.FirstAGPR, lane, 32, i, draw(sums))
		}
		r.Vector[indicesAt][lane] = draw("indices")
		r.Vector[scalesAt][lane], r.Vector[scalesAt+1][lane] = draw("scales"), draw("scales")
	}
	before := &rig{Wave: wave.Wave{Vector: new(*r.Vector)}}
	r.complete(t, p)

	for e := range c.blocks * c.size * c.size {
		block, i, j := e/c.size/c.size, e/c.size%c.size, e%c.size
		item, lane := c.output(block, i, j)
		element := func(r *rig) float64 {
			if bits := r.item(wave.FirstAGPR, lane, 32, item); sums == "f32" {
				return float64(math.Float32frombits(bits))
			}
			return float64(int32(r.item(wave.FirstAGPR, lane, 32, item)))
		}
		row, column := c.factors(before, p.gpu, block, i, j)
		got, want := element(r), sum(row, column, element(before))
		if got != want && (!math.IsNaN(got) || !math.IsNaN(want)) {
			t.Errorf("%s on %s: D[%d][%d] of block %d is %x, want %x\nrow %x\ncolumn %x\nC %x",
				c.text(), p.gpu, i, j, block, got, want, row, column, element(before))
			return
		}
	}
}

func assembleCases(t *testing.T, cases []narrowCase) [][]program {
	var texts []string
	for _, c := range cases {
		texts = append(texts, c.text())
	}
	return assemble(t, texts...)
}

// The values are so simple that no sum rounds.
func TestNarrowMatrixProducts(t *testing.T) {
	cases, r, rng := narrowCases(), newRig(t), rand.New(rand.NewPCG(11, 12))
	for i, programs := range assembleCases(t, cases) {
		for _, p := range programs {
			draw := func(name string) uint32 {
				switch name {
				case "i8", "i32", "indices":
					return rng.Uint32() >> 1
				case "scales":
					return 0x7e7e7e7e + rng.Uint32()&0x03030303
				}
				return typeNamed(name, p.gpu).code(float64(rng.IntN(9)-4) / 2)
			}
			cases[i].check(t, r, newProgram(p.gpu, p.code, FastMFMA), draw, func(a, b []float64, c float64) float64 {
				c = plainSum(a, b, c)
				if cases[i].a == "i8" {
					return float64(int32(int64(c)))
				}
				return c
			})
		}
	}
}

// The models are the published ones that docs/matrix.md describes, in double precision.
func TestExactMatrixRounding(t *testing.T) {
	cases, r, rng := narrowCases(), newRig(t), rand.New(rand.NewPCG(13, 14))
	for i, programs := range assembleCases(t, cases) {
		c := cases[i]
		for _, p := range programs {
			if p.gpu == target.GFX950 || c.sparse || c.a == "i8" {
				continue
			}
			a, b := typeNamed(c.a, p.gpu), typeNamed(c.b, p.gpu)
			model := map[*target.GPU]func(a, b []float64, c float64) float64{
				target.GFX90A: pairwiseModel(a, c.perLane()), target.GFX942: alignedModel(a, b),
			}[p.gpu]
			for _, spread := range []int{3, 14, 1 << 10} { // of the exponents
				draw := func(name string) uint32 {
					return typeNamed(name, p.gpu).draw(rng, spread)
				}
				c.check(t, r, p, draw, model)
			}
			// A long sum is far above its next terms. Next to a power of two, those may change its exponent.
			for range 4 {
				c.check(t, r, p, func(name string) uint32 {
					code := typeNamed(name, p.gpu).draw(rng, 4)
					if name != "f32" || code == 0 {
						return code
					}
					return (code+13<<23)&^(rng.Uint32N(2)*0x7fffff) + rng.Uint32N(1<<15) - 1<<14
				}, model)
			}
		}
	}
}

// draw returns the code of a zero, or of a number whose exponent is within spread of 0.
func (n numberType) draw(rng *rand.Rand, spread int) uint32 {
	if n.bits == 0 || rng.IntN(16) == 0 {
		return 0
	}
	spread = min(spread, n.bias+3)
	exponent := max(0, n.bias+rng.IntN(2*spread)-spread)
	return uint32(exponent<<n.fraction) | rng.Uint32()&(1<<n.fraction-1|1<<(n.bits-1))
}

// keep rounds x at a number of bits below an exponent.
func keep(round func(float64) float64, x float64, exponent, bits int) float64 {
	return math.Ldexp(round(math.Ldexp(x, bits-exponent)), exponent-bits)
}

func flushBelow(least, x float64) float64 { return x * float64(one[int64](!(math.Abs(x) < least))) }

func pairwiseModel(n numberType, group int) func(a, b []float64, c float64) float64 {
	step := func(x float64) float64 { return flushBelow(0x1p-126, float64(float32(x))) }
	least := math.Ldexp(1, 1-n.bias)
	return func(a, b []float64, c float64) float64 {
		product := func(k int) float64 { return step(flushBelow(least, a[k]) * flushBelow(least, b[k])) }
		c = step(c)
		for k := 0; k < len(a); k += group {
			sum := step(product(k) + product(k+1))
			if group == 4 {
				sum = step(sum + step(product(k+2)+product(k+3)))
			}
			c = step(c + sum)
		}
		return c
	}
}

func alignedModel(ofA, ofB numberType) func(a, b []float64, c float64) float64 {
	exponent := func(x float64, bias int) int { return max(math.Ilogb(x), 1-bias) }
	fused := func(a, b []float64, first, stride int) (sum float64, e int) {
		e = -500
		for k := first; k < len(a); k += stride {
			if a[k]*b[k] != 0 {
				e = max(e, exponent(a[k], ofA.bias)+exponent(b[k], ofB.bias))
			}
		}
		for k := first; k < len(a); k += stride {
			sum += keep(math.Trunc, a[k]*b[k], e, 24)
		}
		return sum, e
	}
	group := func(a, b []float64, c float64) float64 {
		var special float64 // the sum of what is no finite single
		for k := range len(a) + 1 {
			term := c
			if k < len(a) {
				term = float64(float32(a[k] * b[k]))
			}
			if term-term != 0 {
				special += term
			}
		}
		if special != 0 {
			return special
		}
		sum, e := fused(a, b, 0, 1)
		if ofA.bits == 8 {
			even, ofEven := fused(a, b, 0, 2)
			odd, ofOdd := fused(a, b, 1, 2)
			e = max(ofEven, ofOdd)
			sum = keep(math.Floor, even, e, 24) + keep(math.Floor, odd, e, 24)
			if exponent(c, 127) < e-25 {
				c = 0
			}
		}
		e = max(e, exponent(c, 127))
		total := keep(math.Floor, sum, e, 32) + keep(math.Floor, c, e, 24)
		return float64(float32(keep(math.Floor, total, exponent(total, 127), 31)))
	}
	return func(a, b []float64, c float64) float64 {
		for size := min(len(a), 128/ofA.bits); len(a) > 0; a, b = a[size:], b[size:] {
			c = group(a[:size], b[:size], c)
		}
		return c
	}
}
