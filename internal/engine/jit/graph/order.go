package graph

// Order is the structure of a graph's control flow. It can be used again and again.
type Order struct {
	Blocks []BlockOrder // by block
	Loops  []Loop
}

// BlockOrder is what an [Order] knows of one block.
type BlockOrder struct {
	Dominator BlockID // the nearest
	Entries   int     // edges that lead to it
	Depth     int     // loops that it lies in
	Last      BlockID // of the loop that it heads, if it does
}

// A Loop is the blocks from the target of a backward edge to the last from which control can return to it.
// Loops thus nest. Control may also enter one in the middle,
// since a GPU's loop has one form for all lanes and another for some.
type Loop struct{ Header, Last BlockID }

// Find works out the order of g.
func (o *Order) Find(g *Graph) {
	o.Blocks, o.Loops = Resized(o.Blocks, len(g.Blocks)), o.Loops[:0]
	g.eachEdge(func(from, to BlockID) {
		o.Blocks[to].Entries++
		if to <= from {
			o.Blocks[to].Last = from
		}
	})
	for b := range BlockID(len(o.Blocks)) {
		if header := &o.Blocks[b]; header.Last != 0 {
			for inside := b; inside <= header.Last; inside++ {
				o.Blocks[inside].Depth++
				header.Last = max(header.Last, o.Blocks[inside].Last)
			}
			o.Loops = append(o.Loops, Loop{b, header.Last})
		}
	}
	// This is the iteration of Cooper, Harvey and Kennedy.
	for changed := true; changed; {
		changed = false
		g.eachEdge(func(from, to BlockID) {
			old := o.Blocks[to].Dominator
			o.Blocks[to].Dominator = o.Common(old, from)
			changed = changed || len(o.Loops) > 0 && old != o.Blocks[to].Dominator
		})
	}
}

func (g *Graph) eachEdge(visit func(from, to BlockID)) {
	for from := Entry; int(from) < len(g.Blocks); from++ {
		for _, e := range g.Blocks[from].End.Successors() {
			visit(from, e.To)
		}
	}
}

// Common returns the nearest block that dominates both a and b. The first may be missing.
func (o *Order) Common(a, b BlockID) BlockID {
	for a != 0 && a != b {
		if a > b {
			a = o.Blocks[a].Dominator
		} else {
			b = o.Blocks[b].Dominator
		}
	}
	return b
}

// Dominates reports whether every way to b leads through a.
func (o *Order) Dominates(a, b BlockID) bool {
	for b > a {
		b = o.Blocks[b].Dominator
	}
	return a == b
}
