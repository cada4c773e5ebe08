package graph

import "slices"

// DropRepeatedGuards removes each guard that an equal one dominates. A loop's first round is usually part of
// the block before it, so this also takes guards on invariants out of loops.
func (g *Graph) DropRepeatedGuards(order *Order) {
	order.Find(g)
	type test struct {
		args [4]Ref
		site Site
	}
	passed := map[test][]Ref{}
	for id := Entry; int(id) < len(g.Blocks); id++ {
		for _, r := range g.Blocks[id].Nodes {
			n := &g.Nodes[r]
			if n.Op != OpGuard && n.Op != OpLocate {
				continue
			}
			t := test{args: n.Args}
			if n.Op == OpLocate {
				s := &g.Sites[n.Imm]
				if s.IsProbe() {
					continue
				}
				t.site = Site{From: s.From, To: s.To, Write: s.Write}
			}
			dominates := func(earlier Ref) bool { return order.Dominates(g.Nodes[earlier].Block, id) }
			i := slices.IndexFunc(passed[t], dominates)
			switch {
			case i < 0:
				passed[t] = append(passed[t], r)
			case n.Op == OpLocate:
				n.Op, n.Imm, n.Args = OpAfter, 0, [4]Ref{passed[t][i]}
			default:
				n.Op, n.Imm, n.Args = OpAfter, 0, [4]Ref{True}
			}
		}
	}
}
