package trial

import (
	"cmp"
	"math"
	"math/rand/v2"
)

// Data names the kind of numbers that the operands hold.
type Data string

// The defaults of the bench and of the suite.
const (
	Uniform  Data = "hpl"
	Integers Data = "rand_int"
)

// A draw makes one number.
type draw func(*rand.Rand) float64

func between(least, most int) draw {
	return func(r *rand.Rand) float64 { return float64(least + r.IntN(most-least+1)) }
}

func oneOf(values ...float64) draw {
	return func(r *rand.Rand) float64 { return values[r.IntN(len(values))] }
}

// A distribution says how the elements of each operand are drawn.
type distribution struct {
	a, b, c draw // the last is for the bias too
	// largestTerm is that of a sum if the numbers are small integers, whose sums are exact in any order.
	// Otherwise it is 0.
	largestTerm float64
	perRow      int // if not 0, all but so many elements in a row of A are zero
}

func alike(d draw, largestTerm float64) distribution { return distribution{d, d, d, largestTerm, 0} }

func (d distribution) isIntegral() bool { return d.largestTerm > 0 }

var distributions = map[Data]distribution{
	Integers:        alike(between(-3, 3), 9),
	"integer_exact": {between(0, 2), between(-2, 2), between(0, 2), 4, 0},
	"sparse_k":      {between(1, 2), between(-2, 2), between(0, 2), 4, 17},
	"ternary":       alike(between(-1, 1), 1),
	"zero":          alike(oneOf(0), 1),
	Uniform:         alike(func(r *rand.Rand) float64 { return r.Float64() - 0.5 }, 0),
	"uniform_01":    alike((*rand.Rand).Float64, 0),
	"norm_dist":     alike((*rand.Rand).NormFloat64, 0),
	"trig_float":    alike(func(r *rand.Rand) float64 { return math.Sin(2 * math.Pi * r.Float64()) }, 0),
	"special":       {a: oneOf(65280), b: oneOf(0x1p-14), c: between(-3, 3)}, // the ends of f16's range
}

// gapFiller lies between the columns of an input, and spoils any sum that takes it in.
const gapFiller = 40

func (t *Trial) distribution() distribution {
	if p := distributions[cmp.Or(t.args.Pattern, t.args.Data)]; p.isIntegral() || !t.sum.IsInteger() {
		return p
	}
	return distributions[Integers]
}

// generate fills the inputs, in the same way each time.
func (t *Trial) generate() {
	random := rand.New(rand.NewPCG(1, 1))
	p := t.distribution()
	if t.args.Alpha.Poison {
		p.a, p.b = oneOf(math.NaN()), oneOf(math.NaN())
	}
	if p.perRow > 0 {
		t.a.scatter(random, p.a, p.perRow)
	} else {
		t.a.fill(random, p.a)
	}
	t.b.fill(random, p.b)
	t.bias.fill(random, p.c)
	if t.args.Beta.Poison {
		p.c = oneOf(math.NaN())
	}
	t.c.fill(random, p.c)

	// No factor is 1, so that leaving one out shows, and each has few bits, so that results stay exact.
	factors := oneOf(0.25, 0.5, 0.75, 1.5)
	if t.sum.IsInteger() {
		factors = between(2, 3)
	}
	for _, scale := range t.scales() {
		scale.fill(random, factors)
	}
}

// fill picks each element from 256 draws, so that gigabytes take seconds.
func (a *array) fill(random *rand.Rand, d draw) {
	if a == nil || len(a.host) == 0 {
		return
	}
	var choices [256]uint64
	for i := range choices {
		choices[i] = a.format.Bits(d(random))
		a.largest = max(a.largest, math.Abs(a.format.Value(choices[i])))
	}
	if a.Leading > a.rows || a.Stride > a.rows*a.columns {
		a.spread(a.host, gapFiller)
	}
	for batch := range a.distinct() {
		for column := range a.columns {
			var picks uint64
			for i, data := 0, a.in(a.host, batch, 0, column); i < a.rows; i, picks = i+1, picks>>8 {
				if i%8 == 0 {
					picks = random.Uint64()
				}
				a.format.Put(data[i*a.format.Size:], choices[byte(picks)])
			}
		}
	}
}

// scatter leaves at most some elements of each row that are not zero.
func (o operand) scatter(random *rand.Rand, d draw, perRow int) {
	o.fill(random, oneOf(0))
	rows, depth, rowStep, depthStep := o.swizzling()
	for batch := range o.distinct() * min(len(o.host), 1) {
		for i := range rows * perRow {
			x := d(random)
			at := batch*o.Stride + i/perRow*rowStep + random.IntN(depth)*depthStep
			o.format.Put(o.host[at*o.format.Size:], o.format.Bits(x))
			o.largest = max(o.largest, x)
		}
	}
}
