package gpu

import (
	"math/rand/v2"
	"regexp"
	"slices"
)

// dice makes a generator's random choices.
type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// between includes both bounds.
func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// A permit is a set of things that generated code may do at some place.
type permit uint16

// A grammar gives the productions of each symbol. Their text names other symbols, as in "($word + 1)".
// The first production of a symbol needs no permit, and leads to no recursion.
type grammar map[string][]productions

// productions are texts that need the same permit. Each is as likely as any other of its symbol.
type productions struct {
	needs permit
	texts []string
}

func always(texts ...string) productions             { return productions{0, texts} }
func when(needs permit, texts ...string) productions { return productions{needs, texts} }

// choose returns a production of a symbol that is permitted.
func (g grammar) choose(d dice, symbol string, permitted permit) string {
	var texts []string
	for _, p := range g[symbol] {
		if p.needs&^permitted == 0 {
			texts = slices.Concat(texts, p.texts)
		}
	}
	return pick(d, texts...)
}

func (g grammar) simplest(symbol string) string { return g[symbol][0].texts[0] }

var symbolPattern = regexp.MustCompile(`\$[a-zA-Z0-9]+`)

// substitute replaces each symbol in a text, from left to right.
func substitute(text string, expand func(symbol string) string) string {
	return symbolPattern.ReplaceAllStringFunc(text, func(match string) string { return expand(match[1:]) })
}
