package main

import (
	"fmt"
)

// A row is the names and the values of some CSV columns. No value is the user's own text.
type row struct{ names, values []string }

func put[T ~string | ~int](r *row, name string, value T) {
	r.names, r.values = append(r.names, name), append(r.values, fmt.Sprint(value))
}

func sixDigits(x float64) string { return fmt.Sprintf("%.6g", x) }

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
