package graph

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// raw adds a floating node that no rule has looked at, and uses it.
func raw(g *Graph, op ir.Op, varying bool, args ...Ref) {
	n := Node{Op: op, Type: ir.B32, Varying: varying}
	copy(n.Args[:], args)
	use(g, g.Intern(&n))
}

// afterOneArm makes a value in one arm of a branch, and starts the block at which the arms meet.
func afterOneArm(g *Graph, t ir.Type) Ref {
	holds, fails := g.Branch(input(g, ir.B1))
	g.Continue(holds)
	x := input(g, t)
	g.Continue(g.Jump(), fails)
	return x
}

// enterPhi starts a block with a uniform phi of 32 bits.
func enterPhi(g *Graph, args ...Ref) {
	from := g.Jump()
	g.Connect(from, g.NewBlock(), args...)
	use(g, g.NewPhi(ir.B32, false))
}

func branchOn(g *Graph, condition Ref) {
	holds, fails := g.Branch(condition)
	g.Continue(holds, fails)
}

// Each builds a graph with one fault, apart from the end of its last block.
var malformed = []struct {
	name, complaint string
	level           Level
	build           func(g *Graph)
}{
	{"unfinished block", "block 1: it has no end", Waves, func(g *Graph) { g.NewBlock() }},
	{"jump without an edge", "block 1: it has no end", Waves, func(g *Graph) {
		g.Jump()
		g.NewBlock()
	}},
	{"branch on a dword", "no uniform condition", Waves, func(g *Graph) { branchOn(g, input(g, ir.B32)) }},
	{"branch on a mask", "no uniform condition", Waves, func(g *Graph) { branchOn(g, g.NewPhi(ir.B1, true)) }},
	{"branch with one edge", "leads nowhere", Waves, func(g *Graph) {
		holds, _ := g.Branch(input(g, ir.B1))
		g.Continue(holds)
	}},
	{"edge to the entry", "leads nowhere", Waves, func(g *Graph) {
		holds, fails := g.Branch(input(g, ir.B1))
		g.Connect(holds, Entry)
		g.Continue(fails)
	}},
	{"edge past the last block", "leads nowhere", Waves, func(g *Graph) {
		g.Connect(g.Jump(), 3)
		g.NewBlock()
	}},
	{"phi without a value", "0 values to the 1 phis", Waves, func(g *Graph) { enterPhi(g) }},
	{"phi with a wider value", "another type", Waves, func(g *Graph) { enterPhi(g, g.Qword(0)) }},
	{"phi with a varying value", "another type", Waves, func(g *Graph) { enterPhi(g, g.NewPhi(ir.B32, true)) }},
	{"unreachable block", "block 2: no earlier block", Waves, func(g *Graph) {
		end(g)
		g.NewBlock()
	}},
	{"unreachable loop", "block 2: no earlier block", Waves, func(g *Graph) {
		x := input(g, ir.B32)
		end(g)
		header := g.NewBlock()
		use(g, x)
		again, done := g.Branch(input(g, ir.B1))
		g.Connect(again, header)
		g.Continue(done)
	}},
	{"splat among waves", "other level", Waves, func(g *Graph) { raw(g, OpSplat, true, g.Dword(1)) }},
	{"group among host vectors", "other level", HostVectors, func(g *Graph) { raw(g, OpGroupID, false) }},
	{"pending constant", "never resolved", Waves, func(g *Graph) { use(g, g.Pending(ir.B32)) }},
	{"floating effect", "but floats", Waves, func(g *Graph) { raw(g, OpSpend, false, g.Dword(1)) }},
	{"use before its value", "precedes an argument", Waves, func(g *Graph) {
		early, late := guard(g, True), input(g, ir.B1)
		g.Nodes[early].Args[0] = late
	}},
	{"use outside the arm", "does not dominate it", Waves, func(g *Graph) { use(g, afterOneArm(g, ir.B32)) }},
	{"floating use outside the arm", "does not dominate it", Waves, func(g *Graph) {
		use(g, g.Plus(afterOneArm(g, ir.B32), 1))
	}},
	{"branch outside the arm", "dominate its end", Waves, func(g *Graph) { branchOn(g, afterOneArm(g, ir.B1)) }},
	{"edge outside the arm", "dominate its end", Waves, func(g *Graph) { enterPhi(g, afterOneArm(g, ir.B32)) }},
	{"vector of another block", "comes from another block", Waves, func(g *Graph) {
		x := g.NewPhi(ir.B32, true)
		g.Continue(g.Jump())
		use(g, x)
	}},
	{"uniform sum of a vector", "an argument varies", Waves, func(g *Graph) {
		raw(g, ir.OpAdd, false, g.Dword(1), g.NewPhi(ir.B32, true))
	}},
	{"host vector plus a scalar", "no operation on host vectors", HostVectors, func(g *Graph) {
		raw(g, ir.OpAdd, true, g.NewPhi(ir.B32, true), g.Dword(1))
	}},
	{"select by a dword", "wrong type", Waves, func(g *Graph) {
		raw(g, ir.OpSelect, false, g.Dword(1), g.Dword(2), g.Dword(3))
	}},
	{"shift by a qword", "wrong type", Waves, func(g *Graph) { raw(g, ir.OpShl, false, g.Dword(1), g.Qword(2)) }},
	{"sum of two widths", "differ in width", Waves, func(g *Graph) { raw(g, ir.OpAdd, false, g.Dword(1), g.Qword(2)) }},
}

func TestValidateRefusesMalformedGraphs(t *testing.T) {
	for _, c := range malformed {
		t.Run(c.name, func(t *testing.T) {
			g := newGraph(c.level)
			c.build(g)
			end(g)
			if err := g.Validate(); err == nil || !strings.Contains(err.Error(), c.complaint) {
				t.Errorf("the error is %v, want one with %q", err, c.complaint)
			}
		})
	}
}

func TestValidateAcceptsTheirRepairs(t *testing.T) {
	g := newGraph(Waves)
	early, pending := input(g, ir.B32), g.Pending(ir.B32)
	afterOneArm(g, ir.B32)
	raw(g, ir.OpShl, false, early, pending)
	enterPhi(g, early)
	branchOn(g, input(g, ir.B1))
	end(g)
	g.Resolve(pending, 4)
	if err := g.Validate(); err != nil {
		t.Errorf("%v\n%v", err, g)
	}
}
