package settings

import (
	"fmt"
	"slices"
)

// MFMA says how matrix and dot products of floats of under 32 bits round their sums.
type MFMA uint8

// The choices.
const (
	ExactMFMA MFMA = iota // as the hardware does, where that is published
	FastMFMA              // as a chain of fused multiply-adds
)

var mfmaNames = [...]string{ExactMFMA: "exact", FastMFMA: "fast"}

func (m MFMA) String() string { return mfmaNames[m] }

func parseMFMA(text string) (MFMA, error) {
	if m := slices.Index(mfmaNames[:], squeeze(text)); m >= 0 {
		return MFMA(m), nil
	}
	return ExactMFMA, fmt.Errorf("unknown rounding %q: choose %v or %v", text, ExactMFMA, FastMFMA)
}
