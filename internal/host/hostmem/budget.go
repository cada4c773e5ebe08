package hostmem

import (
	"fmt"
	"math/bits"
	"regexp"
	"strconv"
	"strings"
)

// LimitVariable caps the memory that the GEMM clients take to be at hand.
const LimitVariable = "HIPBLASLT_CLIENT_HOST_MEMORY_LIMIT"

// A Budget tells the memory at hand, as [Available] does. None at all differs from an unknown amount.
type Budget func() (bytes uint64, known bool)

var limitPattern = regexp.MustCompile(`^([0-9]+)([KMGT]?)$`)

// Capped returns a budget of at most a limit such as "64G".
// If that is empty, or an error is returned, nothing is capped.
func (b Budget) Capped(limit string) (Budget, error) {
	if limit == "" {
		return b, nil
	}
	refusal := fmt.Errorf("%s=%q has no effect: write digits and at most one of K, M, G and T, such as 64G",
		LimitVariable, limit)
	match := limitPattern.FindStringSubmatch(strings.ToUpper(limit))
	if match == nil {
		return b, refusal
	}
	n, err := strconv.ParseUint(match[1], 10, 64)
	overflow, most := bits.Mul64(n, 1<<(10*strings.Index(" KMGT", match[2])))
	if err != nil || overflow != 0 {
		return b, refusal
	}
	return func() (uint64, bool) {
		if bytes, known := b(); known {
			return min(bytes, most), true
		}
		return most, true
	}, nil
}

// Allows reports whether some bytes are not known to be too many.
func (b Budget) Allows(bytes uint64) bool {
	atHand, known := b()
	return !known || bytes <= atHand
}

// GiB spells a size to three digits, and never with an exponent.
func GiB(bytes uint64) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", float64(bytes)/(1<<30)), 64) // it is a number
	return strconv.FormatFloat(rounded, 'f', -1, 64) + " GiB"
}
