package npy

import (
	"fmt"
	"math"
	"slices"
)

// Tolerance lets a result be off by Absolute + Relative times the expected value.
type Tolerance struct{ Absolute, Relative float64 }

var usualRelative = map[Type]float64{F16: 1e-3, BF16: 1.6e-2, F32: 1e-5, F64: 1e-10}

// UsualRelative returns the relative tolerance that suits results of a type. It is 0 for integers.
func (t Type) UsualRelative() float64 { return usualRelative[t] }

// ToleranceFor returns a tolerance for results of a type, whose absolute part is in scale with what is expected.
// That part is for the elements in which terms cancel, since their errors have the size of the other elements'.
func ToleranceFor(t Type, want Array, relative float64) Tolerance {
	if t.Kind != Float || relative == 0 {
		return Tolerance{Relative: relative}
	}
	const share = 0.1
	underflow := t.float.Least() / 2 // no result can be nearer than that to every number
	return Tolerance{Absolute: max(share*relative*want.typicalSize(), underflow), Relative: relative}
}

// typicalSize returns the median of the finite magnitudes other than 0. It leaves out the greatest, however often that
// comes, since it may stand for "masked" or "out of reach". If there is no other, the greatest counts for at most 1.
func (a Array) typicalSize() float64 {
	var sizes []float64
	for i := range a.Len() {
		if size := math.Abs(a.At(i).Float); size > 0 && size < math.Inf(1) {
			sizes = append(sizes, size)
		}
	}
	if len(sizes) == 0 {
		return 0
	}
	slices.Sort(sizes)
	greatest := sizes[len(sizes)-1]
	others, _ := slices.BinarySearch(sizes, greatest)
	if others == 0 {
		return min(greatest, 1)
	}
	return sizes[(others-1)/2]
}

// Differences counts the elements that are not as expected, and describes the
// first few. The arrays have as many elements. A NaN matches any other.
func (a Array) Differences(want Array, within Tolerance, few int) (count int, first []string) {
	for i := range a.Len() {
		if within.allows(a.At(i), want.At(i)) {
			continue
		}
		count++
		if count <= few {
			first = append(first, fmt.Sprintf("%s is %s, expected %s", a.Shape.position(i), a.Text(i), want.Text(i)))
		}
	}
	return count, first
}

func (t Tolerance) allows(got, want Number) bool {
	if got == want || math.IsNaN(got.Float) && math.IsNaN(want.Float) {
		return true
	}
	distance := math.Abs(got.Float - want.Float)
	if got.whole && want.whole && got.Float < 0 == (want.Float < 0) { // a float64 may not tell them apart
		distance = float64(max(got.magnitude, want.magnitude) - min(got.magnitude, want.magnitude))
	}
	return !math.IsInf(distance, 0) && distance <= t.Absolute+t.Relative*math.Abs(want.Float)
}

// Matches reports whether two shapes of as many elements put them in the same rows.
// A list fits any shape, and a table any whose last dimension is that of its columns.
func (s Shape) Matches(other Shape) bool {
	switch min(len(s), len(other)) {
	case 0, 1:
		return true
	case 2:
		return s[len(s)-1] == other[len(other)-1]
	}
	return slices.Equal(s, other)
}
