//go:build ruleguard

// Package gorules holds the project's own rules for golangci-lint.
package gorules

import "github.com/quasilyte/go-ruleguard/dsl"

// headerChangesState keeps to one thing a statement. A header may declare what it tests, as in
// `if err := f(); err != nil`, but may not change anything that outlives it.
func headerChangesState(m dsl.Matcher) {
	m.Match(
		`if $init; $_ { $*_ }`,
		`if $init; $_ { $*_ } else { $*_ }`,
		`if $init; $_ { $*_ } else if $*_ { $*_ }`,
		`switch $init; $_ { $*_ }`,
		`switch $init; { $*_ }`,
		`for $init; $_; $*_ { $*_ }`,
		`for $init; ; $*_ { $*_ }`,
		`for $init; ; { $*_ }`,
	).
		Where(!m["init"].Text.Matches(`^[\w, ]+ :=`)).
		At(m["init"]).
		Report("this header changes state: write that as a statement of its own")
}
