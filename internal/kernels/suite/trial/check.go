package trial

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/format/number"
)

// MismatchError means that a result is wrong.
type MismatchError struct{ Check, Detail string }

func (e *MismatchError) Error() string { return e.Check + ": " + e.Detail }

func mismatch(check, format string, args ...any) error {
	return &MismatchError{check, fmt.Sprintf(format, args...)}
}

// Findings are the figures of a comparison with the host.
type Findings struct {
	HostTime time.Duration
	// NormError is the relative Frobenius error, added up over the matrices.
	NormError float64
	// Atol and Rtol are the first of [tolerances] within which all elements lie, or 0 if there are none.
	Atol, Rtol float64
}

var tolerances = [...]float64{1e-6, 1e-5, 1e-4, 1e-3, 1e-2, closeness}

// Check judges the one run since [Trial.Reset]. If it returns a [*MismatchError], the findings are still good.
func (t *Trial) Check(ctx context.Context) (Findings, error) {
	checks := t.args.Checks
	if checks.needReference() && t.hostTime == 0 {
		start := time.Now()
		if err := t.computeReference(ctx); err != nil {
			return Findings{}, err
		}
		t.hostTime = max(time.Since(start), 1)
	}
	t.drift = t.boundDrift()
	c := comparison{Trial: t}
	for _, a := range append(t.inputs(), t.outputs()...) {
		c.note(a.checkGuards())
	}
	for _, a := range t.outputs() {
		if err := a.data.ReadInto(a.host); err != nil {
			return Findings{}, err
		}
		for batch := range a.batch * min(len(a.host), 1) {
			if checks.needReference() {
				c.compare(a, batch)
			}
			if checks.Fast {
				c.note(t.checkFast(batch))
			}
		}
		c.note(a.checkGaps(t.filler(a)))
	}
	return c.findings(), c.first
}

type comparison struct {
	*Trial
	first     error
	normError float64
	// rtols holds what is needed with each of the tolerances as atol.
	rtols [len(tolerances)]float64
	// farthest is the element of the current matrix that needs the greatest atol.
	farthest difference
	isFar    bool // in some matrix, that atol is too great for the size of the elements
}

// closeness is the atol and the rtol of allclose_check.
const closeness = 0.1

// A difference is an element that is not the host's.
type difference struct {
	at        run
	got, want float64
}

func (d difference) size() float64 { return math.Abs(d.got - d.want) }

// atol returns the least with which the element is close.
func (d difference) atol() float64 { return d.size() - closeness*math.Abs(d.got) }

func (d difference) mismatch(check string, a *array) error {
	return mismatch(check, "%s has %v in %v, where the host has %v", a.name, d.got, d.at, d.want)
}

func (c *comparison) note(err error) { c.first = cmp.Or(c.first, err) }

func (c *comparison) findings() Findings {
	f := Findings{HostTime: c.hostTime, NormError: c.normError}
	for i, atol := range tolerances {
		for _, rtol := range tolerances {
			if c.rtols[i] <= rtol && !c.isFar {
				f.Atol, f.Rtol = atol, rtol
				return f
			}
		}
	}
	return f
}

// compare applies the checks that have a reference to one matrix.
func (c *comparison) compare(a *array, batch int) {
	var gots, wants [maxRun]float64
	var errorNorm, norm float64 // not their squares, which f64 may be too narrow for
	checks := c.args.Checks
	c.farthest = difference{}
	for r := range a.runs(batch) {
		gotBytes, wantBytes := a.in(a.host, batch, r.row, r.column), a.in(a.expected, batch, r.row, r.column)
		size := r.length * a.format.Size
		if !checks.Norm && !checks.Close && bytes.Equal(gotBytes[:size], wantBytes[:size]) {
			continue
		}
		a.format.Decode(gots[:r.length], gotBytes)
		a.format.Decode(wants[:r.length], wantBytes)
		for i, want := range wants[:r.length] {
			if math.Abs(want) < math.Inf(1) {
				norm = math.Hypot(norm, want)
			}
			if got := gots[i]; got != want && (!math.IsNaN(got) || !math.IsNaN(want)) {
				errorNorm = math.Hypot(errorNorm, got-want)
				c.judge(a, difference{r.plus(i), got, want})
			}
		}
	}
	if errorNorm != 0 {
		c.judgeMatrix(a, batch, errorNorm, norm)
	}
}

// judgeMatrix takes the Frobenius norms of a matrix's error, and of what is expected.
func (c *comparison) judgeMatrix(a *array, batch int, errorNorm, norm float64) {
	checks := c.args.Checks
	relative := errorNorm / norm
	c.normError += relative
	limit, noise := c.normLimit(a)
	root := math.Sqrt(float64(a.rows * a.columns))
	tolerable := relative <= limit || errorNorm/root <= noise
	if checks.Norm && !checks.NormOnlyShown && !tolerable {
		c.note(mismatch("norm_check", "the error of %s in matrix %d is %.3g, and the limit %.3g",
			a.name, batch, relative, limit))
	}
	// A fixed atol would let zeros pass for a matrix of small elements.
	if c.farthest.atol() > max(closeness*norm/root, noise) {
		c.note(c.farthest.mismatch("allclose_check", a))
		c.isFar = true
	}
}

// judge takes one element that differs.
func (c *comparison) judge(a *array, d difference) {
	wrong := func(check string) {
		if c.first == nil {
			c.first = d.mismatch(check, a)
		}
	}
	if c.args.Checks.Unit && (c.sum.IsInteger() || !(d.size() <= c.unitLimit(a, d.want))) {
		wrong("unit_check")
	}
	// Between 8-bit floats, even the next one is further off than any tolerance.
	isFloat := !a.format.IsInteger()
	if !c.args.Checks.Close || a.format.Size == 1 && isFloat && d.size() <= step(a.format, d.want) {
		return
	}
	for i, atol := range tolerances {
		if d.size() <= atol {
			break
		}
		c.rtols[i] = max(c.rtols[i], (d.size()-atol)/math.Abs(d.got))
	}
	if !(c.rtols[len(tolerances)-1] <= closeness) {
		wrong("allclose_check")
	}
	// So is the next one among the least subnormal numbers.
	if d.atol() > c.farthest.atol() && d.size() > a.format.Least() {
		c.farthest = d
	}
}

// unitLimit returns how far an element may be off under unit_check. Any drift can turn a tie the other way.
func (t *Trial) unitLimit(a *array, want float64) float64 {
	limit := 4 * step(t.sum, want)
	if t.drift > 0 {
		limit = max(limit, step(a.format, want), a.format.Least()) + t.drift
	}
	return limit
}

// boundDrift returns how far a sum that should be exact may be off, once it is scaled. That is less than any term.
func (t *Trial) boundDrift() float64 {
	if !t.rig.GPU().Has(target.DriftingSums) || t.a.format.Size != 2 {
		return 0
	}
	drift := min(t.roundingOfSums(), 0.25) * math.Abs(t.args.Alpha.Value)
	for _, scale := range t.scales() {
		drift *= max(scale.largest, 1)
	}
	return drift
}

// terms returns how many of those in a sum are not zero, at most.
func (t *Trial) terms() float64 {
	if perRow := t.distribution().perRow; perRow > 0 {
		return float64(min(t.args.K, perRow))
	}
	return float64(t.args.K)
}

// roundingOfSums is what a sum loses if each term loses a last place of the largest.
func (t *Trial) roundingOfSums() float64 {
	if t.args.Alpha.Value == 0 { // A and B may then hold NaNs
		return 0
	}
	return step(t.sum, 1) * t.terms() * t.a.largest * t.b.largest
}

// step returns the distance from x to the next float, if x is normal.
func step(f *number.Format, x float64) float64 {
	if x == 0 || math.IsInf(x, 0) {
		return 0
	}
	_, exponent := math.Frexp(x)
	return math.Ldexp(1, exponent-1-f.Fraction)
}

// normLimit returns hipBLASLt's limit, or what the rounding of long sums comes to if that is more.
// Where terms cancel, no relative limit can be kept, so an error of noise in each element passes too.
func (t *Trial) normLimit(a *array) (limit, noise float64) {
	limit = max(types[t.a.Type].normLimit, types[t.b.Type].normLimit, types[a.Type].normLimit)
	if t.sum.IsInteger() {
		return limit, 0
	}
	return max(limit, step(t.sum, 1)*math.Sqrt(t.terms())), t.roundingOfSums() * math.Abs(t.args.Alpha.Value)
}
