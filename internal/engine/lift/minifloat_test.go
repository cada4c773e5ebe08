package lift

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strconv"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A numberType is a format as the specifications tabulate it.
type numberType struct {
	bits, fraction, bias int
	greatest             float64
	infinite             bool // the code after the greatest is
	oneZero              bool // the code of -0 is the NaN
}

func typeNamed(name string, gpu *target.GPU) numberType {
	if gpu == target.GFX942 && strings.HasSuffix(name, "8") {
		name += "fnuz"
	}
	return numberTypes[name]
}

var numberTypes = map[string]numberType{
	"f32":  {32, 23, 127, math.MaxFloat32, true, false},
	"xf32": {32, 23, 127, math.MaxFloat32, true, false},
	"f16":  {16, 10, 15, 65504, true, false}, "bf16": {16, 7, 127, 0x1.fep127, true, false},
	"fp8": {8, 3, 7, 448, false, false}, "fp8fnuz": {8, 3, 8, 240, false, true},
	"bf8": {8, 2, 15, 57344, true, false}, "bf8fnuz": {8, 2, 16, 57344, false, true},
	"fp6": {6, 3, 1, 7.5, false, false}, "bf6": {6, 2, 3, 28, false, false}, "fp4": {4, 1, 1, 6, false, false},
}

// size returns the value of a code without a sign, as if no exponent were special.
func (n numberType) size(code int) float64 {
	exponent, fraction := code>>n.fraction, code&(1<<n.fraction-1)
	if exponent > 0 {
		fraction += 1 << n.fraction
	}
	return math.Ldexp(float64(fraction), max(exponent, 1)-n.bias-n.fraction)
}

func (n numberType) value(code uint32) float64 {
	sign, rest := 1-2*float64(code>>(n.bits-1)&1), int(code&(1<<(n.bits-1)-1))
	switch x := n.size(rest); {
	case n.oneZero && x == 0 && sign < 0:
		return math.NaN()
	case x <= n.greatest:
		return sign * x
	case n.infinite && n.size(rest-1) == n.greatest:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// below returns the greatest code without a sign whose value is at most x.
func (n numberType) below(x float64) int {
	return sort.Search(1<<(n.bits-1)+2, func(code int) bool { return n.size(code) > x }) - 1
}

// code returns the code of a number that the type holds.
func (n numberType) code(x float64) uint32 {
	return uint32(n.below(math.Abs(x))) | one[uint32](x < 0)<<(n.bits-1)
}

// round picks between the neighbours of x. With a seed, the nearer is the likelier.
func (n numberType) round(x float64, seed *uint32, saturate bool) float64 {
	code := n.below(math.Abs(x))
	low, high := n.size(code), n.size(code+1)
	position := (math.Abs(x) - low) / (high - low)
	up := position > 0.5 || position == 0.5 && code%2 == 1
	if precision := 23 - n.fraction; seed != nil {
		up = math.Floor(math.Ldexp(position, precision))+float64(*seed>>(32-precision)) >= math.Ldexp(1, precision)
	}
	size := map[bool]float64{false: low, true: high}[up]
	switch {
	case n.bits < 8 && (size > n.greatest || math.IsNaN(x)):
		size = n.greatest
	case math.IsNaN(x), math.IsInf(x, 0) && n.bits >= 16:
		return x
	case size > n.greatest && saturate:
		size = n.greatest
	case size > n.greatest && n.infinite:
		size = math.Inf(1)
	case size > n.greatest:
		return math.NaN()
	case size == 0 && n.oneZero:
		return 0
	}
	return math.Copysign(size, x)
}

// item and setItem reach field i of the registers from reg on.
func (r *rig) item(reg ir.Reg, lane, bits, i int) uint32 {
	return uint32(r.lane(reg+ir.Reg(i*bits/32), lane) >> (i * bits % 32) & (1<<bits - 1))
}

func (r *rig) setItem(reg ir.Reg, lane, bits, i int, x uint32) {
	reg, at := reg+ir.Reg(i*bits/32), i*bits%32
	r.setLane(reg, lane, r.lane(reg, lane)&^((1<<bits-1)<<at)|uint64(x)&(1<<bits-1)<<at)
}

func registers(file string, first, bits int) string {
	return fmt.Sprintf("%s[%d:%d]", file, first, first+(bits-1)/32)
}

// A conversion is what the name of one says.
type conversion struct {
	mnemonic, from, to string
	scaled, stochastic bool
	count, sources     int // of values, and of the operands that hold them
	part               int // the byte or half that op_sel picks
}

const resultAt, valuesAt, seedAt, scaleAt = 0, 40, 120, 121

func (c conversion) text() string {
	from, to := typeNamed(c.from, target.GFX950).bits*c.count, typeNamed(c.to, target.GFX950).bits*c.count
	operands := []string{registers("v", resultAt, to)}
	for i := range c.sources {
		operands = append(operands, registers("v", valuesAt+32*i, from/c.sources))
	}
	if c.stochastic {
		operands = append(operands, fmt.Sprint("v", seedAt))
	}
	if c.scaled {
		operands = append(operands, fmt.Sprint("v", scaleAt))
	}
	text, low, high := c.mnemonic+" "+strings.Join(operands, ", "), c.part&1, c.part>>1
	switch {
	case c.part == 0:
		return text
	case to == 8 && from > to:
		return text + fmt.Sprintf(" op_sel:[0,0,%d,%d]", low, high)
	case from > to:
		return text + " op_sel:[" + strings.Repeat("0,", len(operands)-1) + "1]"
	case c.scaled:
		return text + fmt.Sprintf(" op_sel:[%d,%d,0]", low, high)
	}
	return text + fmt.Sprintf(" src0_sel:%s_%d", map[int]string{8: "BYTE", 16: "WORD"}[from], c.part)
}

func conversions() (all []conversion) {
	const float = `(f32|b?f16|(?:fp|bf)[468])`
	for _, m := range matching(`^v_cvt_(scalef32_)?(sr_)?(pk_|pk32_|2xpk16_)?` + float + `_` + float + `$`) {
		if m[0] == "v_cvt_f32_f16" || m[0] == "v_cvt_f16_f32" { // which follow older rules
			continue
		}
		c := conversion{mnemonic: m[0], to: m[4], from: m[5], scaled: m[1] != "", stochastic: m[2] != "", sources: 1}
		c.count = map[string]int{"": 1, "pk_": 2, "pk32_": 32, "2xpk16_": 32}[m[3]]
		if c.from == "f32" && c.count > 1 && !c.stochastic {
			c.sources = 2
		}
		narrowest := c.count * min(typeNamed(c.from, target.GFX950).bits, typeNamed(c.to, target.GFX950).bits)
		for c.part = range max(1, 32/narrowest) {
			all = append(all, c)
		}
	}
	return all
}

func TestConversionsDoAsTheyAreNamed(t *testing.T) {
	all := conversions()
	var texts []string
	for _, c := range all {
		texts = append(texts, c.text())
	}
	r, rng := newRig(t), rand.New(rand.NewPCG(9, 10))
	// RDNA4 has other words for a source's part, and for a byte of the result.
	respell := strings.NewReplacer("src0_sel:BYTE_", "byte_sel:", "src0_sel:WORD_1", "op_sel:[1,0]",
		"op_sel:[0,0,1,0]", "byte_sel:1", "op_sel:[0,0,0,1]", "byte_sel:2", "op_sel:[0,0,1,1]", "byte_sel:3")
	respelled := strings.Split(respell.Replace(strings.Join(texts, "\n")), "\n")
	onRDNA4 := assembleFor(t, []*target.GPU{target.GFX1201.WithLanes(lanes)}, respelled...)
	for i, programs := range assemble(t, texts...) {
		onCDNA := slices.DeleteFunc(programs, func(p program) bool { return p.gpu.Generation != target.GFX9 })
		for _, p := range append(onCDNA, onRDNA4[i]...) {
			for trial := range 2 + 32/all[i].count {
				if complaint := all[i].check(t, r, p, rng, trial%2 == 1); complaint != "" {
					t.Errorf("%s on %s, trial %d: %s", texts[i], p.gpu, trial, complaint)
					break
				}
			}
		}
	}
}

// drawNear returns a code whose value, once scaled, is mostly at or next to a tie between two values of another type.
func drawNear(rng *rand.Rand, n, other numberType, scale float64) uint32 {
	code := rng.IntN(1 << (other.bits - 1))
	tie := (other.size(code) + other.size(code+rng.IntN(2))) / 2 * scale
	switch rng.IntN(8) {
	case 0:
		return rng.Uint32()
	case 1:
		return (n.code(n.greatest) + rng.Uint32N(3)) | rng.Uint32()<<(n.bits-1)
	}
	return n.code(min(tie, n.greatest)) + rng.Uint32N(3) - 1 ^ rng.Uint32()<<(n.bits-1)
}

func (c conversion) check(t *testing.T, r *rig, p program, rng *rand.Rand, saturate bool) string {
	from, to := typeNamed(c.from, p.gpu), typeNamed(c.to, p.gpu)
	firstIn, firstOut := c.part*c.count, 0
	if from.bits > to.bits {
		firstIn, firstOut = 0, firstIn
	}
	place := func(i int) (ir.Reg, int) { return ir.Reg(valuesAt + 32*(i%c.sources)), firstIn + i/c.sources }

	var scales [lanes]float64
	for lane := range lanes {
		r.Vector[resultAt][lane] = junk
		r.Vector[seedAt][lane] = rng.Uint32()
		r.Vector[valuesAt][lane] = rng.Uint32()
		exponent := []int{127, 120 + rng.IntN(16), rng.IntN(255)}[rng.IntN(3)]
		r.Vector[scaleAt][lane] = uint32(exponent)<<23 | rng.Uint32()&0x807fffff
		scales[lane] = map[bool]float64{false: 1, true: math.Ldexp(1, exponent-127)}[c.scaled]
		for i := range c.count {
			reg, item := place(i)
			r.setItem(reg, lane, from.bits, item, rng.Uint32())
			if from.bits > to.bits {
				r.setItem(reg, lane, from.bits, item, drawNear(rng, from, to, scales[lane]))
			}
		}
	}
	r.Scalar[wave.Mode] = defaultMode | one[uint32](saturate)<<23
	r.complete(t, p)

	for lane, scale := range scales {
		seed := map[bool]*uint32{true: new(r.Vector[seedAt][lane])}[c.stochastic]
		for i := range c.count {
			reg, item := place(i)
			x := from.value(r.item(reg, lane, from.bits, item))
			scaled := float64(float32(x * map[bool]float64{false: scale, true: 1 / scale}[from.bits > to.bits]))
			got, want := to.value(r.item(resultAt, lane, to.bits, firstOut+i)), to.round(scaled, seed, saturate)
			if math.IsNaN(x) && to.bits < 8 {
				got, want = math.Abs(got), math.Abs(want)
			}
			if canonical(got) != canonical(want) {
				return fmt.Sprintf("value %d, %x, with scale %x gave %x, want %x", i, x, scale, got, want)
			}
			if seed != nil {
				*seed = *seed<<1 ^ 197*(*seed>>31)
			}
		}
		if width := c.count * to.bits; width < 32 && (c.scaled || c.stochastic || to.bits == 8) {
			if kept := ^uint32((1<<width - 1) << (firstOut * to.bits)); r.Vector[resultAt][lane]&kept != junk&kept {
				return fmt.Sprintf("the rest of the register became %#x", r.Vector[resultAt][lane])
			}
		}
	}
	return ""
}

// numberIn reads a number of a name, in which it may be absent.
func numberIn(text string, otherwise int) int {
	n, _ := strconv.Atoi(text)
	return cmp.Or(n, otherwise)
}
