package graph

import (
	"testing"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

func TestOnlyADominatingGuardDropsItsEqual(t *testing.T) {
	g := newGraph(Waves)
	p, q := input(g, ir.B1), input(g, ir.B1)
	guard(g, p)
	holds, fails := g.Branch(input(g, ir.B1))
	g.Continue(holds)
	guard(g, p)
	guard(g, q)
	guard(g, q)
	first := g.Jump()
	g.Continue(fails)
	guard(g, q)
	g.Continue(first, g.Jump())
	guard(g, q)
	guard(g, p)
	end(g)

	g.DropRepeatedGuards(new(Order))
	wantText(t, g, `
		b1:
			%1 b1 = load [global+0]
			%2 b1 = load [global+0]
			guard %1 else x0
			%4 b1 = load [global+0]
			branch %4 b2 b3
		b2:
			after true
			guard %2 else x0
			after true
			jump b4
		b3:
			guard %2 else x0
			jump b4
		b4:
			guard %2 else x0
			after true
			end`)
}

func TestALocateIsDroppedOnlyForTheSameBytes(t *testing.T) {
	read := Site{From: 0, To: 16}
	for name, c := range map[string]struct {
		first, second Site
		offset        int
		dropped       bool
	}{
		"the same":        {read, read, 0, true},
		"another exit":    {read, Site{Word: 4, To: 16, Exit: 8}, 0, true},
		"another address": {read, read, 4, false},
		"further up":      {read, Site{To: 20}, 0, false},
		"further down":    {read, Site{From: -4, To: 16}, 0, false},
		"a write":         {read, Site{To: 16, Write: true}, 0, false},
		"probes":          {Site{}, Site{}, 0, false}, // the code reads the bounds from each one's own site
	} {
		g := newGraph(Waves)
		address := input(g, ir.B64)
		first := locate(g, address, c.first)
		g.Continue(g.Jump())
		second := locate(g, g.Plus(address, c.offset), c.second)
		end(g)

		g.DropRepeatedGuards(new(Order))
		dropped := g.OpOf(second) == OpAfter && g.Arg(second, 0) == first
		if dropped != c.dropped || g.OpOf(first) != OpLocate {
			t.Errorf("%s:\n%v", name, g)
		}
	}
}
