package graph

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// A Residue is the small part of a region's graph that Go still evaluates once the code has been made.
// It is plain data, and so can be stored.
type Residue struct {
	Lanes, Waves int
	Nodes        []Node // a pinned one has no arguments
	Tables       []*ir.Table
	PerWave      []PerWave
	Exits        []Exit
	Assumptions  []Ref
}

// Residue returns that of the exits, the assumptions and some further nodes, which it renumbers in place.
// The nodes keep their order.
func (g *Graph) Residue(further []*Ref) Residue {
	r := Residue{Lanes: g.Lanes, Waves: g.Waves, Exits: slices.Clone(g.Exits), Assumptions: slices.Clone(g.Assumptions)}
	roots := append(r.roots(), further...)
	moved := make([]Ref, len(g.Nodes)) // at first, it only marks the nodes that are needed
	for _, x := range roots {
		moved[*x] = 1
	}
	for x := Ref(len(g.Nodes) - 1); x > 0; x-- {
		if moved[x] != 0 && g.Nodes[x].Block == 0 {
			g.EachArg(x, func(a Ref) { moved[a] = 1 })
		}
	}

	moved[0], r.Nodes, r.Tables = 0, []Node{{}}, []*ir.Table{Zeros: g.tables[Zeros]}
	for x, n := range g.Nodes {
		if moved[x] != 0 {
			moved[x] = r.add(g, n, moved)
		}
	}
	for _, x := range roots {
		*x = moved[*x]
	}
	return r
}

// roots gives each snapshot a copy of its own, and returns all references to nodes.
func (r *Residue) roots() (roots []*Ref) {
	copies := map[*Snapshot]*Snapshot{nil: nil}
	for i := range r.Exits {
		state := &r.Exits[i].State
		if _, copied := copies[*state]; !copied {
			own := &Snapshot{slices.Clone((*state).Scalars), slices.Clone((*state).Vectors)}
			copies[*state] = own
			for _, bindings := range [][]Binding{own.Scalars, own.Vectors} {
				for j := range bindings {
					roots = append(roots, &bindings[j].Value)
				}
			}
		}
		*state = copies[*state]
	}
	for i := range r.Assumptions {
		roots = append(roots, &r.Assumptions[i])
	}
	return roots
}

func (r *Residue) add(g *Graph, n Node, moved []Ref) Ref {
	for i, a := range n.Args {
		n.Args[i] = moved[a]
	}
	switch {
	case n.Block != 0:
		n.Args = [len(n.Args)]Ref{}
	case n.Op == OpAffine || n.Op == OpBelow:
		if !slices.Contains(r.Tables, g.tables[n.Imm]) {
			r.Tables = append(r.Tables, g.tables[n.Imm])
		}
		n.Imm = uint64(slices.Index(r.Tables, g.tables[n.Imm]))
	case n.Op == OpPerWave:
		r.PerWave = append(r.PerWave, g.perWave[n.Imm])
		n.Imm = uint64(len(r.PerWave) - 1)
	}
	r.Nodes = append(r.Nodes, n)
	return Ref(len(r.Nodes) - 1)
}

// Graph returns the residue in the form that an [Evaluator] takes. No node can be added to that.
func (r *Residue) Graph() *Graph {
	return &Graph{
		Lanes: r.Lanes, Waves: r.Waves, Nodes: r.Nodes, Exits: r.Exits, Assumptions: r.Assumptions,
		constants: constants{tables: r.Tables, perWave: r.PerWave},
	}
}
