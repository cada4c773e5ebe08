package lower

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// A chain is a run of FMAs, each of which adds to the one before, as a matrix
// product's are. In the order of the instructions, more chains may be under way
// than there are registers, so that each step loads and stores its sum.
type chain struct {
	links []ref
	kin   int // the first chain whose first FMA has the same second factor
}

// factorRegisters is how many vector registers are left for the factors, and for the emitter.
const factorRegisters = 4

// blockChains reorders each phase that has too many chains, to finish a block of them before starting the next.
func (s *schedule) blockChains() {
	for rest := s.steps; len(rest) > 0; {
		first, n := s.facts[rest[0]], 1
		for n < len(rest) && s.facts[rest[n]].phase == first.phase && s.facts[rest[n]].early == first.early {
			n++
		}
		if size := s.lowerer.target.Registers - factorRegisters; !first.early && n > 2*size {
			if chains := s.findChains(rest[:n]); len(chains) > size {
				s.reorder(rest[:n], chains, size)
			}
		}
		rest = rest[n:]
	}
}

// findChains returns those of more than one link, with kin together. It finds none if the steps cannot be reordered.
func (s *schedule) findChains(steps []ref) (chains []chain) {
	chainOf, kinOf := map[ref]int{}, map[ref]int{}
	for _, r := range steps {
		n := &s.Nodes[r]
		if space, _, ok := s.spaceOf(r); ok && space == ir.Private { // whose loads and stores share phases
			return nil
		} else if n.Op != ir.OpFMA {
			continue
		}
		i, continues := chainOf[n.Args[2]]
		if !continues || s.facts[n.Args[2]].users > 1 {
			i = len(chains)
			if _, ok := kinOf[n.Args[1]]; !ok {
				kinOf[n.Args[1]] = i
			}
			chains = append(chains, chain{kin: kinOf[n.Args[1]]})
		}
		chainOf[r], chains[i].links = i, append(chains[i].links, r)
	}
	chains = slices.DeleteFunc(chains, func(c chain) bool { return len(c.links) == 1 })
	slices.SortStableFunc(chains, func(a, b chain) int { return cmp.Compare(a.kin, b.kin) })
	return chains
}

// reorder takes the chains of each block in step with each other. Any other step comes when it is first needed.
func (s *schedule) reorder(steps []ref, chains []chain, size int) {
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

	// Blocks of equal size keep the last from being too small to hide the FMA's latency.
	blocks := (len(chains) + size - 1) / size
	for block := range slices.Chunk(chains, min(size, ((len(chains)+blocks-1)/blocks+1)&^1)) {
		for i, more := 0, true; more; i++ {
			more = false
			for _, c := range block {
				if i < len(c.links) {
					place(c.links[i])
					more = true
				}
			}
		}
	}
	for _, r := range steps {
		place(r)
	}
}
