package compile

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Measure asks c's compiler about the table's options, and the back-end options
// among c's. It records the answers in that compiler's column, remembers them in
// c's cache, and returns them. If any answer is unclear, it records none.
func (t *Table) Measure(ctx context.Context, c Config) ([]Answer, error) {
	more, err := parseOptions(c.Options)
	if err != nil {
		return nil, err
	}
	if len(more.driver) > 0 {
		return nil, malformed(more.driver[0], "is not for the back end: put -mllvm before it")
	}
	compiler, err := FindCompiler(ctx, c.Compiler)
	if err != nil {
		return nil, err
	}
	answers, err := probeAll(ctx, compiler, append(t.options(), more.backend...))
	if err != nil {
		return nil, err
	}
	for _, a := range answers {
		t.record(a)
		openCache(c.Cache).remember(compiler, a)
	}
	return answers, nil
}

// Verify measures a compiler anew. It fails if the table lacks an answer for it, or holds another.
func (t *Table) Verify(ctx context.Context, compiler Compiler) error {
	if len(t.answers) == 0 {
		return fmt.Errorf("%s has no column for LLVM %d, nor any option", t.name, compiler.LLVM)
	}
	answers, err := probeAll(ctx, compiler, t.options())
	if err != nil {
		return err
	}
	verb := map[bool]string{true: "accepts", false: "refuses"}
	var problems []error
	for _, a := range answers {
		switch recorded, known := t.lookup(a.Option, a.LLVM); {
		case !known:
			problems = append(problems, fmt.Errorf("%s: %s has no column for LLVM %d", t.name, a.Option, a.LLVM))
		case recorded.Accepted != a.Accepted:
			problems = append(problems, fmt.Errorf("%s: it says that LLVM %d %s %s, but %v %s it",
				t.name, a.LLVM, verb[recorded.Accepted], a.Option, compiler, verb[a.Accepted]))
		}
	}
	return errors.Join(problems...)
}

func probeAll(ctx context.Context, compiler Compiler, options []string) (answers []Answer, err error) {
	slices.Sort(options)
	for _, option := range slices.Compact(options) {
		answer, err := probe(ctx, compiler, option)
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer)
	}
	return answers, nil
}
