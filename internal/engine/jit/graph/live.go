package graph

import "slices"

// Liveness says which nodes a graph needs. It can be used again and again.
type Liveness struct {
	Live    []bool // by node
	pending []Ref
	entries [][]Outlet // by block
}

// Find marks all that has an effect, some further roots, and whatever those need.
func (l *Liveness) Find(g *Graph, roots []Ref) {
	l.Live, l.entries = Resized(l.Live, len(g.Nodes)), Resized(l.entries, len(g.Blocks))
	for _, r := range roots {
		l.mark(r)
	}
	for id := Entry; int(id) < len(g.Blocks); id++ {
		b := &g.Blocks[id]
		for _, r := range b.Nodes {
			if g.HasEffect(r) {
				l.mark(r)
			}
		}
		if s := b.Shortcut; s != nil {
			l.mark(s.Condition)
			for _, r := range s.Values {
				l.mark(r)
			}
		}
		l.mark(b.End.Arg)
		for i, e := range b.End.Successors() {
			if len(e.Args) > 0 {
				l.entries[e.To] = append(l.entries[e.To], Outlet{id, i})
			}
		}
	}

	for len(l.pending) > 0 {
		r := l.pending[len(l.pending)-1]
		l.pending = l.pending[:len(l.pending)-1]
		g.EachArg(r, l.mark)
		if n := &g.Nodes[r]; n.Op == OpPhi {
			i := slices.Index(g.Blocks[n.Block].Phis, r)
			for _, o := range l.entries[n.Block] {
				l.mark(g.Blocks[o.From].End.Edges[o.Index].Args[i])
			}
		}
	}
}

func (l *Liveness) mark(r Ref) {
	if r != 0 && !l.Live[r] {
		l.Live[r] = true
		l.pending = append(l.pending, r)
	}
}

// Prune takes all that is not live out of the blocks of g.
func (l *Liveness) Prune(g *Graph) {
	dead := func(r Ref) bool { return !l.Live[r] }
	for id := Entry; int(id) < len(g.Blocks); id++ {
		b := &g.Blocks[id]
		b.Nodes = slices.DeleteFunc(b.Nodes, dead)
		if !slices.ContainsFunc(b.Phis, dead) {
			continue
		}
		for _, o := range l.entries[id] {
			e := &g.Blocks[o.From].End.Edges[o.Index]
			var args []Ref
			for i, phi := range b.Phis {
				if !dead(phi) {
					args = append(args, e.Args[i])
				}
			}
			e.Args = args
		}
		b.Phis = slices.DeleteFunc(b.Phis, dead)
	}
}
