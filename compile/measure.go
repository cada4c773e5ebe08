package compile

import (
	"context"
	"slices"
)

// Answer says whether a compiler accepts a back-end option.
type Answer struct {
	Option     string // with its value, if it has one
	LLVM       int    // the compiler's major version
	Accepted   bool
	Diagnostic string // the compiler's own, if it refused
	Compiler   string // its exact version
}

// Measure tries each back-end option of c on c's compiler, whatever is known of it, and
// remembers the answers in c's cache. If any answer is unclear, it remembers none.
func Measure(ctx context.Context, c Config) (answers []Answer, err error) {
	o, err := parseOptions(c.Options)
	if err != nil {
		return nil, err
	}
	if len(o.driver) > 0 {
		return nil, malformed(o.driver[0], "is not for the back end: put -mllvm before it")
	}
	compiler, err := FindCompiler(ctx, c.Compiler)
	if err != nil {
		return nil, err
	}
	slices.Sort(o.backend)
	for _, option := range slices.Compact(o.backend) {
		answer, err := probe(ctx, compiler, option)
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer)
	}
	for _, a := range answers {
		openCache(c.Cache).remember(compiler, a)
	}
	return answers, nil
}
