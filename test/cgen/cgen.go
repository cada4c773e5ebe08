// Package cgen writes random C programs whose results the language defines, so
// that any two correct compilers and machines must agree on them.
// It keeps clear of the faults of Clang's that docs/testing.md lists.
package cgen

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"
)

//go:embed prelude.h
var prelude string

// Program returns the source of a number of functions, which a seed determines.
//
// On a GPU, kernel kN runs function N for each work-item: see prelude.h. On the
// host, the program does the same for all of them, from its input to its output.
func Program(seed uint64, functions int) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.text.WriteString(prelude)
	for i := range helpers {
		g.function(fmt.Sprint("helper", i), "__attribute__((noinline))", 4)
		g.callable = i + 1
	}
	var names []string
	for i := range functions {
		names = append(names, fmt.Sprint("function", i))
		g.function(names[i], "", 4+g.IntN(12))
		g.line("KERNEL(%d)", i)
	}
	g.line("MAIN(%s)", strings.Join(names, ", "))
	return g.text.String()
}

const (
	helpers   = 3 // functions that others call
	maxNested = 3 // blocks
)

type generator struct {
	*rand.Rand
	text     strings.Builder
	callable int // helpers

	// Of the current function.
	variables, arrays []variable
	counters          []variable // of the loops around the current statement
	nested            int
}

type variable struct {
	name   string
	kind   kind
	length int // of an array; a power of two
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) line(format string, args ...any) {
	g.text.WriteString(strings.Repeat("    ", g.nested))
	fmt.Fprintf(&g.text, format+"\n", args...)
}

// function takes a and b, which differ from lane to lane, and u, which does not.
// So some of it runs on the scalar unit, and some branches diverge.
func (g *generator) function(name, attributes string, statements int) {
	g.line("\nstatic %s u64 %s(u64 a, u64 b, u64 u) {", attributes, name)
	g.nested = 1
	g.arrays, g.variables = nil, nil
	for i := range 3 + g.IntN(6) {
		v := variable{name: fmt.Sprint("v", i), kind: pick(g, kinds...)}
		g.line("%s %s = %s;", v.kind.name, v.name, g.input(v.kind))
		g.variables = append(g.variables, v)
	}
	for i := range g.IntN(3) {
		v := variable{fmt.Sprint("t", i), pick(g, kinds...), 4 << g.IntN(4)}
		g.line("%s %s[%d];", v.kind.name, v.name, v.length)
		g.line("for (u32 i = 0; i < %d; i++) %s[i] = ADD(%s, %s, (%[3]s)i);", v.length, v.name, v.kind.name, g.input(v.kind))
		g.arrays = append(g.arrays, v)
	}
	g.line("u64 sum = 0;")
	for range statements {
		g.statement()
	}
	for _, v := range g.variables {
		g.line("MIX(%s, %s);", v.kind.name, v.name)
	}
	for _, v := range g.arrays {
		g.line("for (u32 i = 0; i < %d; i++) MIX(%s, %s[i]);", v.length, v.kind.name, v.name)
	}
	g.line("return sum;")
	g.nested = 0
	g.line("}")
}

func (g *generator) statement() {
	v, nests := pick(g, g.variables...), g.nested < maxNested
	switch n := g.IntN(20); {
	case n < 3 && nests:
		g.block("if (%s)", g.condition(2))
		if g.IntN(2) == 0 {
			g.block("else")
		}
	case n < 5 && nests:
		counter := variable{name: fmt.Sprint("i", g.nested), kind: u32}
		bound := g.expression(u32, 1)
		g.counters = append(g.counters, counter)
		g.block("for (u32 %[1]s = 0, n = %s & 7; %[1]s < n; %[1]s++)", counter.name, bound)
		g.counters = g.counters[:len(g.counters)-1]
	case n < 6 && nests:
		g.line("switch (%s %% 3) {", g.expression(u32, 1))
		for _, label := range []string{"case 0:", "case 1:", "default:"} {
			g.block("%s", label)
			g.line("break;")
		}
		g.line("}")
	case n < 8 && len(g.counters) > 0:
		g.line("if (%s) %s;", g.condition(1), pick(g, "break", "continue", "return sum"))
	case n < 11 && len(g.arrays) > 0:
		t := pick(g, g.arrays...)
		g.line("%s = %s;", g.element(t, 1), g.expression(t.kind, 2))
	case n < 12 && g.callable > 0:
		g.line("sum += helper%d(%s, sum, %s);", g.IntN(g.callable), g.expression(u64, 1), pick(g, "u", "b"))
	default:
		// Mixing each value in keeps the compiler from dropping it.
		g.line("%s = %s; MIX(%s, %[1]s);", v.name, g.expression(v.kind, 3), v.kind.name)
	}
}

func (g *generator) block(head string, args ...any) {
	g.line(head+" {", args...)
	g.nested++
	for range 1 + g.IntN(3) {
		g.statement()
	}
	g.nested--
	g.line("}")
}
