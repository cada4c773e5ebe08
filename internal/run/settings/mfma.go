package settings

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/lift"
)

func parseMFMA(text string) (lift.MFMA, error) {
	if m := slices.Index(lift.MFMANames[:], foldName(text)); m >= 0 {
		return lift.MFMA(m), nil
	}
	return lift.ExactMFMA, fmt.Errorf("unknown rounding %q: choose %v or %v", text, lift.ExactMFMA, lift.FastMFMA)
}
