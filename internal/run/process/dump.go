package process

import (
	"fmt"
	"io"

	"github.com/wavetank/wavetank/internal/tool/finding"
)

// dumper returns a function that prints each stage of the translations in the functions that a pattern matches.
func dumper(w io.Writer, pattern string) (func(function string, stage fmt.Stringer), error) {
	functions, err := finding.ParsePattern(pattern)
	if err != nil {
		return nil, fmt.Errorf("--dump-jit: %w", err)
	}
	return func(function string, stage fmt.Stringer) {
		if functions.MatchString(function) {
			_, _ = fmt.Fprintf(w, "== %s: %v\n", function, stage) // a lost dump is no reason to stop a kernel
		}
	}, nil
}
