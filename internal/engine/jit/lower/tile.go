package lower

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/backend"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// A routine computes D one tile at a time. A tile is as many host vectors of it as the registers hold, and is
// chosen so that they share most of the terms that they load.

// An output is one host vector of a tile.
type output struct {
	offset int            // of its first item in C and D, in lanes from the tile's corner
	starts [ir.C]laneList // of its rows and its columns, from the tile's corner
}

// A laneList names a lane of the wave for each lane of a host vector.
type laneList = trace.Pattern

// A corner is where a tile lies in A, B and C, in lanes.
type corner [ir.C + 1]int

// A tiling is some tiles that differ only in their corners.
type tiling struct {
	outputs []output
	corners []corner
}

// tile covers the result of a product with tiles of at most some outputs, in the way that loads least.
func tile(p *ir.Product, lanes int, target *backend.Target, outputs int) (best []tiling) {
	parts, least := lanes/target.Width, 0
	for high := 1; high <= min(outputs, p.Elements()); high *= 2 {
		wide := min(outputs/high, parts)
		if p.Elements()%high != 0 {
			break
		}
		var tilings []tiling
		for n := 0; n < p.Elements(); n += high {
			for part := 0; part < parts; part += wide {
				outputs, at := tileAt(p, target.Width, n, high, part, wide)
				tilings = withTile(tilings, outputs, at)
			}
		}
		if cost := loadsOf(tilings); best == nil || cost < least {
			best, least = tilings, cost
		}
	}
	return best
}

// tileAt returns the tile of some elements and some parts.
func tileAt(p *ir.Product, width, element, elements, part, parts int) (outputs []output, at corner) {
	for m, routes := range p.Routes {
		at[m] = int(routes[element][part*width])
	}
	itemLanes := p.Dwords() * ir.MaxLanes
	at[ir.C] = element*itemLanes + part*width
	for n := range elements {
		for first := 0; first < parts*width; first += width {
			o := output{offset: n*itemLanes + first}
			for m, routes := range p.Routes {
				for i, lane := range routes[element+n][part*width+first:][:width] {
					o.starts[m][i] = int32(int(lane) - at[m])
				}
			}
			outputs = append(outputs, o)
		}
	}
	return outputs, at
}

func withTile(tilings []tiling, outputs []output, at corner) []tiling {
	i := slices.IndexFunc(tilings, func(t tiling) bool { return slices.Equal(t.outputs, outputs) })
	if i < 0 {
		return append(tilings, tiling{outputs, []corner{at}})
	}
	tilings[i].corners = append(tilings[i].corners, at)
	return tilings
}

// loadsOf returns how many vectors some tilings load for each term.
func loadsOf(tilings []tiling) (loads int) {
	for _, t := range tilings {
		for m := range ir.C {
			distinct := map[laneList]bool{}
			for _, o := range t.outputs {
				distinct[o.starts[m]] = true
			}
			loads += len(distinct) * len(t.corners)
		}
	}
	return loads
}

// A sumPlan is the nodes of a sum that one way through it needs, in stages. A tile's outputs take turns by the stage,
// which gives the host independent work while it waits for a result.
type sumPlan struct {
	stages [][]ir.Ref
	held   int // the most registers that an output takes between two stages
}

// planSum ends a stage wherever fewer values are live than will soon be again.
// If the usual conditions are assumed, it also has the nodes that test them.
func planSum(f *ir.Function, assumed bool) (plan sumPlan) {
	const soon = 8
	order, lastUse := neededOf(f, assumed)
	live := make([]int, len(order))
	for i, r := range order {
		if n := &f.Nodes[r]; n.Op != ir.OpConst && n.Op != ir.OpParam && n.Op != ir.OpPack {
			for j := i; j < len(order) && order[j] < lastUse[r]; j++ {
				live[j] += max(1, int(n.Type.Bits())/32)
			}
		}
	}
	first := 0
	for i := range order {
		if next := live[i:min(i+soon, len(live))]; live[i] > 0 && live[i] == slices.Min(next) || i == len(order)-1 {
			plan.stages, first = append(plan.stages, order[first:i+1]), i+1
			plan.held = max(plan.held, live[i])
		}
	}
	return plan
}

// neededOf returns the nodes that a sum needs, and the last that uses each.
func neededOf(f *ir.Function, assumed bool) (order, lastUse []ir.Ref) {
	lastUse = make([]ir.Ref, len(f.Nodes))
	lastUse[f.Result] = ir.Ref(len(f.Nodes))
	for i, n := range slices.Backward(f.Nodes[1:]) {
		r := ir.Ref(i + 1)
		if lastUse[r] == 0 {
			continue
		}
		order = append(order, r)
		if assumed && n.Op == ir.OpSelect && f.Nodes[n.Args[2]].Op == ir.OpUsual {
			n.Args[1] = 0
		}
		for _, a := range n.Args {
			lastUse[a] = max(lastUse[a], r)
		}
	}
	slices.Reverse(order)
	return order, lastUse
}
