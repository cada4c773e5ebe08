package graph

// A Placer gives every floating node a block, by Click's global code motion. It can be used again and again.
//
// A node may run anywhere from the last block that defines an argument to the nearest block that dominates
// all its uses. Of those, it takes the latest that lies in the fewest loops. Invariants thus leave their
// loops, and what only a rare branch needs is computed there.
type Placer struct {
	Order
	liveness    Liveness
	early, late []BlockID // by node
}

// Place drops the nodes of g that nothing needs, and pins the others.
func (p *Placer) Place(g *Graph) {
	p.Find(g)
	p.liveness.Find(g, nil)
	p.liveness.Prune(g)
	p.early, p.late = Resized(p.early, len(g.Nodes)), Resized(p.late, len(g.Nodes))
	p.findEarliest(g)
	p.findLatest(g)

	for b := range g.Blocks {
		g.Blocks[b].Nodes = g.Blocks[b].Nodes[:0]
	}
	for r, live := range p.liveness.Live {
		if n := &g.Nodes[r]; live && n.Op != OpPhi {
			b := &g.Blocks[n.Block]
			b.Nodes = append(b.Nodes, Ref(r))
		}
	}
}

func (p *Placer) findEarliest(g *Graph) {
	for r, live := range p.liveness.Live {
		if n := &g.Nodes[r]; live {
			// The blocks of the arguments all dominate the node, so the last of them is the deepest.
			args := &n.Args
			p.early[r] = max(Entry, n.Block, p.early[args[0]], p.early[args[1]], p.early[args[2]], p.early[args[3]])
		}
	}
}

func (p *Placer) findLatest(g *Graph) {
	use := func(r Ref, in BlockID) {
		if r != 0 && p.late[r] != in {
			p.late[r] = p.Common(p.late[r], in)
		}
	}
	for id := Entry; int(id) < len(g.Blocks); id++ {
		end := &g.Blocks[id].End
		use(end.Arg, id)
		for _, e := range end.Successors() {
			for _, a := range e.Args {
				use(a, id)
			}
		}
	}
	for r := len(g.Nodes) - 1; r > 0; r-- {
		n := &g.Nodes[r]
		if !p.liveness.Live[r] {
			continue
		}
		if n.Block == 0 {
			n.Block = p.shallowest(p.early[r], p.late[r])
		}
		for _, a := range &n.Args {
			use(a, n.Block)
		}
	}
}

func (p *Placer) shallowest(early, late BlockID) BlockID {
	best := late
	for b := late; b > early && p.Blocks[best].Depth > 0; {
		b = p.Blocks[b].Dominator
		if p.Blocks[b].Depth < p.Blocks[best].Depth {
			best = b
		}
	}
	return best
}
