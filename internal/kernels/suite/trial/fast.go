package trial

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
)

// fast_check is Freivalds' test: for a random x, D·x must be alpha·A·(B·x) + beta·C·x + bias·Σx.
// The numbers are integers and the arithmetic is modulo a prime, so it is exact, and costs one pass over each matrix.

// A residue is an integer modulo the prime.
type residue uint64

const prime = 1<<61 - 1

func (a residue) plus(b residue) residue {
	a += b
	if a >= prime {
		return a - prime
	}
	return a
}

func (a residue) times(b residue) residue {
	high, low := bits.Mul64(uint64(a), uint64(b))
	return residue(low & prime).plus(residue(high<<3 | low>>61))
}

func residueOf(x float64) residue {
	n := int64(x)
	return residue(n + n>>63&prime)
}

func (t *Trial) fastBytes() int {
	if !t.args.Checks.Fast {
		return 0
	}
	return 8 * (2*t.args.M + t.args.N + t.args.K)
}

// declineFast says why fast_check would not be exact, if it is wanted.
func (t *Trial) declineFast() error {
	args := &t.args
	p := t.distribution()
	const largest = 3 // in any integral distribution
	limit := math.Ldexp(1, t.sum.Fraction+1)
	if t.sum.IsInteger() {
		limit = 1 << 31
	}
	bound := t.terms()*p.largestTerm*max(math.Abs(args.Alpha.Value), 1) + largest*(math.Abs(args.Beta.Value)+1)
	switch {
	case !args.Checks.Fast:
		return nil
	case !p.isIntegral():
		return errors.New("fast_check needs small integers: set initialization to integer_exact")
	case math.Mod(args.Alpha.Value, 1) != 0 || math.Mod(args.Beta.Value, 1) != 0:
		return errors.New("fast_check needs alpha and beta to be integers")
	case args.Activation != "none" || args.HasE || len(t.scales()) > 0:
		return errors.New("fast_check cannot check an activation, E or scales: use unit_check or norm_check")
	case bound >= limit:
		return fmt.Errorf("fast_check is exact below %.0f, and a sum could reach %.0f: "+
			"set integer_exact_pattern to sparse_k or ternary", limit, bound)
	}
	return nil
}

// accumulate adds a matrix times x to y, or its transpose times x.
func (a *array) accumulate(y, x []residue, batch int, transposed bool) {
	var values [maxRun]float64
	for r := range a.runs(batch) {
		a.read(values[:r.length], batch, r.row, r.column)
		if transposed {
			sum := y[r.column]
			for i, v := range values[:r.length] {
				sum = sum.plus(residueOf(v).times(x[r.row+i]))
			}
			y[r.column] = sum
			continue
		}
		for i, v := range values[:r.length] {
			y[r.row+i] = y[r.row+i].plus(residueOf(v).times(x[r.column]))
		}
	}
}

func scaled(x []residue, by float64) []residue {
	result := make([]residue, len(x))
	for i := range x {
		result[i] = x[i].times(residueOf(by))
	}
	return result
}

func (t *Trial) checkFast(batch int) error {
	args := &t.args
	random := rand.New(rand.NewPCG(2, uint64(batch)))
	x := make([]residue, args.N)
	var total residue
	for i := range x {
		x[i] = residue(random.Uint64N(prime))
		total = total.plus(x[i])
	}
	want := make([]residue, args.M)
	if args.Alpha.Value != 0 {
		inner := make([]residue, args.K)
		t.b.accumulate(inner, scaled(x, args.Alpha.Value), batch, !t.b.deepFirst)
		t.a.accumulate(want, inner, batch, t.a.deepFirst)
	}
	if args.Beta.Value != 0 {
		t.c.accumulate(want, scaled(x, args.Beta.Value), batch, false)
	}
	if t.bias != nil {
		t.bias.accumulate(want, []residue{total}, batch, false)
	}

	got, err := t.resultTimes(x, batch)
	for row := 0; err == nil && row < args.M; row++ {
		for column := 0; err == nil && got[row] != want[row] && column < args.N; column++ {
			_, err = t.checkOne(run{batch, row, column, 1})
		}
	}
	return err
}

// resultTimes returns D·x. An element that may have been rounded or saturated is checked by itself,
// and counts with its exact value.
func (t *Trial) resultTimes(x []residue, batch int) (y []residue, err error) {
	y = make([]residue, t.args.M)
	format := t.d.format
	exactBelow := math.Ldexp(1, format.Fraction+1)
	if format.IsInteger() {
		exactBelow = format.Round(math.Inf(1))
	}
	var values [maxRun]float64
	for r := range t.d.runs(batch) {
		t.d.read(values[:r.length], batch, r.row, r.column)
		for i, v := range values[:r.length] {
			whole := math.Round(v)
			if !(math.Abs(v) < exactBelow) || math.Abs(v-whole) > t.drift {
				whole, err = t.checkOne(r.plus(i))
				if err != nil {
					return nil, err
				}
			}
			y[r.row+i] = y[r.row+i].plus(residueOf(whole).times(x[r.column]))
		}
	}
	return y, nil
}

// readDeep fills values with what goes into one row or column of the result, from a depth on.
func (o operand) readDeep(values []float64, batch, line, k int) {
	if o.deepFirst {
		o.read(values, batch, k, line)
	} else {
		o.format.Gather(values, o.host[o.offset(batch, line, k):], o.Leading)
	}
}

func (t *Trial) checkOne(at run) (exact float64, err error) {
	var a, b [maxRun]float64
	for k := 0; k < t.args.K && t.args.Alpha.Value != 0; k += maxRun {
		n := min(t.args.K-k, maxRun)
		t.a.readDeep(a[:n], at.batch, at.row, k)
		t.b.readDeep(b[:n], at.batch, at.column, k)
		for i, x := range a[:n] {
			exact += t.args.Alpha.Value * x * b[i]
		}
	}
	if t.args.Beta.Value != 0 {
		exact += t.args.Beta.Value * t.c.at(at.batch, at.row, at.column)
	}
	if t.bias != nil {
		exact += t.bias.at(at.batch, at.row, 0)
	}
	got := t.d.at(at.batch, at.row, at.column)
	round := t.d.format.Round
	if !(round(exact-t.drift) <= got && got <= round(exact+t.drift)) {
		return 0, mismatch("fast_check", "D has %v in %v, where the host has %v", got, at, round(exact))
	}
	return exact, nil
}
