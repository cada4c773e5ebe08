package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Validate reports the first way in which g breaks the rules that passes rely on.
func (g *Graph) Validate() error {
	// Dominators can be found only once these hold.
	entered := map[BlockID]bool{Entry: true}
	for id := Entry; int(id) < len(g.Blocks); id++ {
		if !entered[id] {
			return fmt.Errorf("block %d: no earlier block leads to it", id)
		}
		if err := g.validateEdges(id); err != nil {
			return fmt.Errorf("block %d: %w", id, err)
		}
		for _, e := range g.Blocks[id].End.Successors() {
			entered[e.To] = true
		}
	}
	v := validator{Graph: g, home: make([]BlockID, len(g.Nodes))}
	v.order.Find(g)
	v.liveness.Find(g, g.Kept())
	for r, live := range v.liveness.Live {
		if !live {
			continue
		}
		if err := v.validateNode(Ref(r)); err != nil {
			return fmt.Errorf("node %d, a %s: %w", r, nameOf(g.OpOf(Ref(r))), err)
		}
	}
	for id := Entry; int(id) < len(g.Blocks); id++ {
		if err := v.validateEnd(id); err != nil {
			return fmt.Errorf("block %d: %w", id, err)
		}
	}
	return nil
}

func (g *Graph) validateEdges(id BlockID) error {
	end := &g.Blocks[id].End
	needsEdge := end.Ending == Jump || end.Ending == Barrier
	switch {
	case end.Ending == Unfinished || needsEdge && len(end.Successors()) == 0:
		return errors.New("it has no end")
	case end.Ending == Branch && (g.TypeOf(end.Arg) != ir.B1 || g.Varies(end.Arg)):
		return errors.New("its branch has no uniform condition")
	}
	for _, e := range end.Successors() {
		if e.To <= Entry || int(e.To) >= len(g.Blocks) {
			return errors.New("an edge leads nowhere")
		}
		phis := g.Blocks[e.To].Phis
		if len(e.Args) != len(phis) {
			return fmt.Errorf("it gives %d values to the %d phis of block %d", len(e.Args), len(phis), e.To)
		}
		for i, phi := range phis {
			if g.TypeOf(phi) != g.TypeOf(e.Args[i]) && !g.Varies(phi) || g.Varies(phi) != g.Varies(e.Args[i]) {
				return fmt.Errorf("phi %d of block %d gets a value of another type", i, e.To)
			}
		}
	}
	return nil
}

type validator struct {
	*Graph
	order    Order
	liveness Liveness
	home     []BlockID // by node: the first block in which it can be had
}

func (v *validator) validateNode(r Ref) (err error) {
	n := &v.Nodes[r]
	if foreign := [...]traits{Waves: hostOnly, HostVectors: wavesOnly}[v.Level]; ops[n.Op].traits&foreign != 0 {
		return errors.New("it belongs to the other level")
	} else if n.Op == OpPending {
		return errors.New("it was never resolved")
	} else if v.HasEffect(r) && n.Block == 0 {
		return errors.New("it has an effect, but floats")
	}

	v.home[r] = max(Entry, n.Block)
	v.EachArg(r, func(a Ref) {
		if n.Block == 0 {
			v.home[r] = max(v.home[r], v.home[a])
		}
	})
	v.EachArg(r, func(a Ref) {
		switch {
		case a >= r:
			err = errors.New("it precedes an argument")
		case !v.order.Dominates(v.home[a], v.home[r]):
			err = fmt.Errorf("argument %d does not dominate it", a)
		case v.Level == Waves && v.Varies(a) && v.Nodes[a].Block != 0 && v.home[a] != v.home[r]:
			err = fmt.Errorf("the varying argument %d comes from another block", a)
		}
	})
	if err != nil || !n.Op.Lanewise() {
		return err
	}
	isFrame := func(a Ref) bool { return v.OpOf(a) == OpBase && Base(v.Nodes[a].Imm) == Frame }
	if v.Waves > 0 && n.Block == 0 && v.home[r] == Entry && slices.ContainsFunc(n.Args[:], isFrame) {
		return errors.New("it could keep the frame's address while the wave is suspended, and the frame may then move")
	}
	return v.validateTypes(n)
}

func (v *validator) validateTypes(n *Node) error {
	x, y, z := n.Args[0], n.Args[1], n.Args[2]
	shifts := ir.OpShl <= n.Op && n.Op <= ir.OpShrS
	switch host := v.Level == HostVectors && n.Varying; {
	case !n.Varying && (v.Varies(x) || v.Varies(y) || v.Varies(z)):
		return errors.New("it is uniform, but an argument varies")
	case host && (!v.Varies(x) || y != 0 && !v.Varies(y) || n.Op == ir.OpPack):
		return errors.New("it is no operation on host vectors")
	case n.Op == ir.OpSelect && v.TypeOf(z) != ir.B1, shifts && v.TypeOf(y) != ir.B32:
		return errors.New("its last argument has the wrong type")
	case !host && !shifts && y != 0 && v.TypeOf(x) != v.TypeOf(y):
		return errors.New("its arguments differ in width")
	}
	return nil
}

func (v *validator) validateEnd(id BlockID) error {
	end := &v.Blocks[id].End
	used := []Ref{end.Arg}
	for _, e := range end.Successors() {
		used = append(used, e.Args...)
	}
	for _, r := range used {
		if v.liveness.Live[r] && !v.order.Dominates(max(v.home[r], Entry), id) {
			return fmt.Errorf("node %d does not dominate its end", r)
		}
	}
	return nil
}
