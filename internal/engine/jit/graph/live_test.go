package graph

import (
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

func prune(g *Graph) {
	var l Liveness
	l.Find(g, g.Kept())
	l.Prune(g)
}

func TestPruneDropsAPhiThatOnlyFeedsItself(t *testing.T) {
	g := newGraph(Waves)
	step, start := input(g, ir.B32), input(g, ir.B32)
	enter := g.Jump()
	header := g.NewBlock()
	idle, count := g.NewPhi(ir.B32, false), g.NewPhi(ir.B32, false)
	again, done := g.Branch(g.Less(count, g.Dword(10)))
	g.Connect(enter, header, g.Dword(7), start)
	g.Connect(again, header, g.Add(idle, step), g.Plus(count, 1))
	g.Continue(done)
	end(g)

	prune(g)
	wantText(t, g, `
		b1:
			%1 b32 = load [global+0]
			jump b2(%1)
		b2(%2 b32):
			%3 b1 ~ ltu %2, 10
			%4 b32 ~ add %2, 1
			branch %3 b2(%4) b3
		b3:
			end`)
}

func TestPruneKeepsEffectsAndWhatAnExitRestores(t *testing.T) {
	g := newGraph(Waves)
	restored, stored := input(g, ir.B32), input(g, ir.B32)
	input(g, ir.B32)
	g.Accesses = []Access{{Kind: ir.Load}, {Kind: ir.Store, Data: []Ref{stored}}}
	g.Pin(Node{Op: ir.OpAccess, Imm: 0})
	store := g.Pin(Node{Op: ir.OpAccess, Imm: 1})
	g.NewExit(Exit{State: &Snapshot{Scalars: []Binding{{Reg: 4, Value: g.Plus(restored, 1)}}}})
	end(g)

	if got, want := g.Kept(), []Ref{restored}; !slices.Equal(got, want) {
		t.Errorf("Kept is %v, want %v", got, want)
	}
	prune(g)
	if got, want := g.Blocks[Entry].Nodes, []Ref{restored, stored, store}; !slices.Equal(got, want) {
		t.Errorf("the block has the nodes %v, want %v", got, want)
	}
}
