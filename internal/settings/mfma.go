package settings

import (
	"fmt"
	"slices"
)

// MFMA says how matrix instructions on floats of under 32 bits round their sums.
type MFMA uint8

// The choices.
const (
	FastMFMA  MFMA = iota // as a chain of fused multiply-adds
	ExactMFMA             // as the hardware does, where that is published
)

var mfmaNames = [...]string{FastMFMA: "fast", ExactMFMA: "exact"}

func (m MFMA) String() string { return mfmaNames[m] }

func parseMFMA(text string) (MFMA, error) {
	if m := slices.Index(mfmaNames[:], squeeze(text)); m >= 0 {
		return MFMA(m), nil
	}
	return FastMFMA, fmt.Errorf("unknown rounding %q: choose %v or %v", text, FastMFMA, ExactMFMA)
}
