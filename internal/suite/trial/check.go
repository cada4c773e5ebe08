package trial

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/wavetank/wavetank/internal/number"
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

var tolerances = [...]float64{1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1}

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
}

func (c *comparison) note(err error) { c.first = cmp.Or(c.first, err) }

func (c *comparison) findings() Findings {
	f := Findings{HostTime: c.hostTime, NormError: c.normError}
	for i, atol := range tolerances {
		for _, rtol := range tolerances {
			if c.rtols[i] <= rtol {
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
	var errors, squares float64
	checks := c.args.Checks
	for r := range a.runs(batch) {
		gotBytes, wantBytes := a.in(a.host, batch, r.row, r.column), a.in(a.expected, batch, r.row, r.column)
		if size := r.length * a.format.Size; !checks.Norm && bytes.Equal(gotBytes[:size], wantBytes[:size]) {
			continue
		}
		a.format.Decode(gots[:r.length], gotBytes)
		a.format.Decode(wants[:r.length], wantBytes)
		for i, want := range wants[:r.length] {
			if math.Abs(want) < math.Inf(1) {
				squares += want * want
			}
			if got := gots[i]; got != want && (!math.IsNaN(got) || !math.IsNaN(want)) {
				errors += (got - want) * (got - want)
				c.judge(a, r.plus(i), got, want)
			}
		}
	}
	if errors == 0 {
		return
	}
	relative := math.Sqrt(errors / squares)
	c.normError += relative
	limit, noise := c.normLimit(a)
	if tolerable := relative <= limit || math.Sqrt(errors/float64(a.rows*a.columns)) <= noise; checks.Norm && !checks.NormOnlyShown && !tolerable {
		c.note(mismatch("norm_check", "the error of %s in matrix %d is %.3g, and the limit %.3g", a.name, batch, relative, limit))
	}
}

// judge takes one element that differs.
func (c *comparison) judge(a *array, at run, got, want float64) {
	difference := math.Abs(got - want)
	wrong := func(check string) {
		if c.first == nil {
			c.first = mismatch(check, "%s has %v in %v, where the host has %v", a.name, got, at, want)
		}
	}
	if c.args.Checks.Unit && (c.sum.IsInteger() || !(difference <= 4*step(c.sum, want))) {
		wrong("unit_check")
	}
	// Between 8-bit floats, even the next one is further off than any tolerance.
	if !c.args.Checks.Close || a.format.Size == 1 && !a.format.IsInteger() && difference <= step(a.format, want) {
		return
	}
	for i, atol := range tolerances {
		if difference <= atol {
			break
		}
		c.rtols[i] = max(c.rtols[i], (difference-atol)/math.Abs(got))
	}
	if last := len(tolerances) - 1; !(c.rtols[last] <= tolerances[last]) {
		wrong("allclose_check")
	}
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
	epsilon, k := step(t.sum, 1), float64(t.args.K)
	if t.args.Alpha.Value != 0 {
		noise = epsilon * k * t.a.largest * t.b.largest * math.Abs(t.args.Alpha.Value)
	}
	return max(limit, epsilon*math.Sqrt(k)), noise
}
