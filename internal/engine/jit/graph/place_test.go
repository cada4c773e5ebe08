package graph

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// withEdges returns a graph whose blocks have these successors, from the entry on.
func withEdges(successors ...[]BlockID) *Graph {
	g := newGraph(HostVectors)
	for i, targets := range successors {
		if i > 0 {
			g.NewBlock()
		}
		g.Finish([...]Ending{EndWave, Jump, Branch}[len(targets)], True, 0)
		for j, to := range targets {
			g.Connect(Outlet{g.Current(), j}, to)
		}
	}
	return g
}

func TestOrderFindsDominatorsAndLoops(t *testing.T) {
	type blocks = []BlockID
	type shape struct {
		Dominators blocks
		Depths     []int
	}
	for name, c := range map[string]struct {
		graph *Graph
		want  shape
	}{
		"diamond": {
			withEdges(blocks{2, 3}, blocks{4}, blocks{4}, nil),
			shape{blocks{0, 1, 1, 1}, []int{0, 0, 0, 0}},
		},
		"nested loops": {
			withEdges(blocks{2}, blocks{3}, blocks{3, 4}, blocks{2, 5}, nil),
			shape{blocks{0, 1, 2, 3, 4}, []int{0, 1, 2, 1, 0}},
		},
		// Only the backward edge shows that block 3 can be reached without block 2.
		"loop with two entries": {
			withEdges(blocks{2, 5}, blocks{3}, blocks{4}, blocks{5, 6}, blocks{3}, nil),
			shape{blocks{0, 1, 1, 3, 1, 4}, []int{0, 0, 1, 1, 1, 0}},
		},
		// And only a second round shows the same of block 4, which block 2 also leads to.
		"dominator that changes late": {
			withEdges(blocks{2, 5}, blocks{3, 4}, blocks{4}, nil, blocks{3}),
			shape{blocks{0, 1, 1, 1, 1}, []int{0, 0, 1, 1, 1}},
		},
	} {
		var order Order
		order.Find(c.graph)
		var got shape
		for _, b := range order.Blocks[Entry:] {
			got.Dominators, got.Depths = append(got.Dominators, b.Dominator), append(got.Depths, b.Depth)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestPlaceTakesInvariantsOutOfLoops(t *testing.T) {
	g := newGraph(HostVectors)
	x := input(g, ir.B32)
	enter := g.Jump()
	header := g.NewBlock()
	count := g.NewPhi(ir.B32, false)
	use(g, g.Xor(count, g.Mul(x, x)))
	afterwards := g.Shl(count, 2)
	again, done := g.Branch(g.Less(count, x))
	g.Connect(enter, header, g.Dword(0))
	g.Connect(again, header, g.Plus(count, 1))
	g.Continue(done)
	use(g, afterwards)
	end(g)

	new(Placer).Place(g)
	wantText(t, g, `
		b1:
			%1 b32 = load [global+0]
			%2 b32 = mul %1, %1
			jump b2(0)
		b2(%3 b32):
			%4 b32 = xor %3, %2
			store %4 [global+0]
			%6 b1 = ltu %3, %1
			%7 b32 = add %3, 1
			branch %6 b2(%7) b3
		b3:
			%8 b32 = shl %3, 2
			store %8 [global+0]
			end`)
}

func TestPlaceSinksANodeToItsUses(t *testing.T) {
	g := newGraph(HostVectors)
	x := input(g, ir.B32)
	input(g, ir.B64) // nothing needs it
	inOne, inBoth := g.Plus(x, 1), g.Plus(x, 2)
	holds, fails := g.Branch(g.IsZero(x))
	g.Continue(holds)
	use(g, inOne)
	use(g, inBoth)
	end(g)
	g.Continue(fails)
	use(g, inBoth)
	end(g)

	new(Placer).Place(g)
	wantText(t, g, `
		b1:
			%1 b32 = load [global+0]
			%2 b32 = add %1, 2
			%3 b1 = eq %1, 0
			branch %3 b2 b3
		b2:
			%4 b32 = add %1, 1
			store %4 [global+0]
			store %2 [global+0]
			end
		b3:
			store %2 [global+0]
			end`)
}
