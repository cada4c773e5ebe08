package check

import (
	"slices"
	"sync"

	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/tool/probe"
	"github.com/wavetank/wavetank/internal/wave"
)

// A plan is what the checks make of a segment.
type plan struct {
	steps    []*step
	eventful []*step // those that any check must look at

	reads     probe.Registers // before it has written them
	writes    probe.Registers
	underExec probe.Registers // the vectors of those that keep their inactive lanes
	indexes   bool            // it chooses registers at run time
	intricate bool            // it moves what it loads in a way that only its values tell
}

type step struct {
	*probe.Step
	sites    []*site
	waits    []wait
	acquires bool
	uses     []probe.Register // those that no earlier step has shown to be ready
	delivers []probe.Register // once it is awaited
}

type wait struct {
	counters ir.Counters
	pending  int
}

type site struct {
	*probe.Site
	ir.Place // a copy that lies nearer
	landings []landing
	manner
	purpose func() purpose

	// These are caches.
	allocation *allocation
	owner      *follower
	number     uint32 // among that one's sites
}

// A landing is a register that depends on one dword of a load.
type landing struct {
	register probe.Register
	dword    int
	whole    bool // it gets that dword as it is
}

func (c *Checker) planFor(s *probe.Segment) *plan {
	p := new(plan)
	var ready probe.Registers
	for _, probed := range s.Steps {
		st := p.add(probed)
		touched := st.Reads
		if st.Counters == 0 { // one load may follow another into a register
			touched.Merge(&st.Writes)
		}
		for r := range touched.All() {
			if !ready.Has(r) && c.missingWaits {
				ready.Add(r)
				st.uses = append(st.uses, r)
			}
		}
		for r := range st.Writes.All() {
			if st.Counters != 0 && r < probe.RegisterOf(wave.SCC, false) {
				ready.Remove(r)
				st.delivers = append(st.delivers, r)
			}
		}
		if st.Counters != 0 || st.acquires || st.waits != nil || st.uses != nil {
			p.eventful = append(p.eventful, st)
		}
	}
	return p
}

func (p *plan) add(probed *probe.Step) *step {
	st, nodes := &step{Step: probed}, probed.Nodes
	for _, s := range probed.Sites {
		planned := &site{Site: s, Place: s.Place, manner: mannerOf(s.Access)}
		planned.purpose, st.sites = sync.OnceValue(func() purpose { return purposeOf(planned) }), append(st.sites, planned)
	}
	for _, n := range nodes {
		switch n.Op {
		case ir.OpWait:
			st.waits = append(st.waits, wait{ir.Counters(n.Imm), int(nodes[n.Args[0]].Imm)})
		case ir.OpFence:
			st.acquires = st.acquires || ir.Fence(n.Imm)&ir.Acquire != 0
		}
	}
	for r := range st.Reads.All() {
		if !p.writes.Has(r) {
			p.reads.Add(r)
		}
	}
	p.writes.Merge(&st.Writes)
	for _, w := range probed.Instruction.Writes {
		r := probe.RegisterOf(w.Reg, w.Vector)
		if w.Vector && probed.IsExecMask(w.Mask) {
			p.underExec.Add(r)
		}
		if st.sites != nil && !st.land(r, w.Value, true) {
			p.intricate = true
		}
	}
	for _, s := range st.sites {
		p.intricate = p.intricate || slices.ContainsFunc(s.Data, func(data ir.Ref) bool { return dependsOnLoad(nodes, data) })
	}
	p.indexes, p.steps = p.indexes || probed.Indexes(), append(p.steps, st)
	return st
}

// land notes which loaded dwords a value has in it. It reports false if they come from other lanes.
func (st *step) land(r probe.Register, value ir.Ref, whole bool) bool {
	switch n := st.Nodes[value]; {
	case !dependsOnLoad(st.Nodes, value):
		return true
	case n.Op == ir.OpResult:
		s := st.sites[st.Nodes[n.Args[0]].Imm]
		s.landings = append(s.landings, landing{r, int(n.Imm), whole})
		return true
	case n.Op.Lanewise():
		whole = whole && n.Op == ir.OpSelect // of the access that the lane took
		return st.land(r, n.Args[0], whole) && st.land(r, n.Args[1], whole) && st.land(r, n.Args[2], false)
	}
	return false
}

func dependsOnLoad(nodes []ir.Node, r ir.Ref) bool {
	depends := make([]bool, r+1)
	for i, n := range nodes[:r+1] {
		depends[i] = n.Op == ir.OpResult || depends[n.Args[0]] || depends[n.Args[1]] || depends[n.Args[2]]
	}
	return depends[r]
}
