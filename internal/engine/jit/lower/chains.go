package lower

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// A chain is a run of FMAs, each of which adds to the one before. A kernel that multiplies matrices without matrix
// instructions has more chains under way than the host has registers, so each step would load and store its sum.
// Instead, a tile of chains that share their factors is finished before the next is started.
type chain []ref

// tileChains reorders each phase of a region that has too many chains.
func (s *schedule) tileChains() {
	size := s.lowerer.target.Registers * 9 / 16 // the others are for the factors
	for rest := s.steps; len(rest) > 0 && s.Waves > 0; {
		first, n := s.facts[rest[0]], 1
		for n < len(rest) && s.facts[rest[n]].phase == first.phase && s.facts[rest[n]].early == first.early {
			n++
		}
		if !first.early && n > 3*size {
			if chains := s.findChains(rest[:n]); len(chains) > size*4/3 {
				s.reorder(rest[:n], s.tilesOf(chains, size))
			}
		}
		rest = rest[n:]
	}
}

// findChains returns those of more than one link. It finds none if the steps cannot be reordered.
func (s *schedule) findChains(steps []ref) (chains []chain) {
	chainOf := map[ref]int{}
	for _, r := range steps {
		n := &s.Nodes[r]
		if space, _, ok := s.spaceOf(r); ok && space == ir.Private { // whose loads and stores share phases
			return nil
		} else if n.Op != ir.OpFMA {
			continue
		}
		i, continues := chainOf[n.Args[2]]
		if !continues || s.facts[n.Args[2]].users > 1 {
			i, chains = len(chains), append(chains, nil)
		}
		chainOf[r], chains[i] = i, append(chains[i], r)
	}
	return slices.DeleteFunc(chains, func(c chain) bool { return len(c) == 1 })
}

// tilesOf returns the links of each tile, in their first order. A tile takes the chain that shares most with it.
// A factor counts for less the more it is shared already, which keeps the tile about square.
func (s *schedule) tilesOf(chains []chain, size int) (tiles [][]ref) {
	uses := map[ref]int{}
	shared := func(c chain) (score int) {
		const whole = 60
		for _, factor := range s.Nodes[c[len(c)/2]].Args[:2] {
			if n := uses[factor]; n > 0 {
				score += whole + whole/n
			}
		}
		return score
	}
	for len(chains) > 0 {
		clear(uses)
		var links []ref
		// Tiles of equal size keep the last from being too small to hide the FMA's latency.
		for range len(chains) / ((len(chains) + size - 1) / size) {
			best := slices.MaxFunc(chains, func(a, b chain) int { return cmp.Compare(shared(a), shared(b)) })
			chains = slices.DeleteFunc(chains, func(c chain) bool { return c[0] == best[0] })
			for _, r := range best {
				uses[s.Nodes[r].Args[0]]++
				uses[s.Nodes[r].Args[1]]++
			}
			links = append(links, best...)
		}
		slices.Sort(links)
		tiles = append(tiles, links)
	}
	return tiles
}

// reorder takes one tile after another. The factors of each come first, so that no sum waits in a register meanwhile.
func (s *schedule) reorder(steps []ref, tiles [][]ref) {
	start := s.facts[steps[0]].moment
	const unplaced = -1
	for _, r := range steps {
		s.facts[r].order = unplaced
	}
	var place func(r ref)
	place = func(r ref) {
		switch f := &s.facts[r]; {
		case f.floating && s.Varies(r):
			s.eachMemberArg(r, place)
		case f.order == unplaced:
			s.eachMemberArg(r, place)
			f.order = start.order
			start.order += 2
		}
	}
	for _, links := range tiles {
		for _, r := range links {
			for _, factor := range s.Nodes[r].Args[:2] {
				if s.isMember(factor) {
					place(factor)
				}
			}
		}
		for _, r := range links {
			place(r)
		}
	}
	for _, r := range steps {
		place(r)
	}
}
