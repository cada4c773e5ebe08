package check

import (
	"slices"
	"sync"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/tool/probe"
)

// A plan is what the checks make of a block.
type plan struct {
	steps     []*step
	stretches []stretch

	reads     probe.Registers // before it has written them
	writes    probe.Registers
	underExec probe.Registers // the vectors of those that keep their inactive lanes
	indexes   bool            // it chooses registers at run time
	intricate bool            // it moves what it loads in a way that only its values tell
}

// A stretch is some steps, of which only the last may wait, acquire or access memory.
type stretch struct {
	uses     []use
	waits    []wait
	acquires bool
	issues   *step
}

type use struct {
	register probe.Register
	by       *step
}

type step struct {
	*probe.Step
	sites     []*site
	queue     queueID
	straddles bool             // it counts on the vector queue as well
	uses      []probe.Register // those that no earlier step has shown to be ready
	delivers  []probe.Register // once it is awaited
}

type wait struct {
	counters ir.Counters
	pending  int
}

type site struct {
	// What each access needs lies together, in copies.
	probe.Site
	ir.Place
	manner
	number uint32    // among its owner's sites
	owner  *follower // the last that met it

	allocation *allocation // that it last reached
	unmarked   unmarked
	landings   []landing
	purpose    func() purpose
}

// A landing is a register that depends on one dword of a load.
type landing struct {
	register probe.Register
	dword    int
	whole    bool // it gets that dword as it is
}

func (c *Checker) planFor(s *probe.Block) *plan {
	p := new(plan)
	var ready probe.Registers
	var uses []use
	for i, probed := range s.Steps {
		st := p.add(probed)
		touched := st.Reads
		if st.Counters == 0 { // one load may follow another into a register
			touched.Merge(&st.Writes)
		} else if st.sites != nil { // or into its other half
			touched = st.AccessOperands()
		}
		for r := range touched.All() {
			if !ready.Has(r) && c.missingWaits {
				ready.Add(r)
				st.uses, uses = append(st.uses, r), append(uses, use{r, st})
			}
		}
		for r := range st.Writes.All() {
			if st.Counters != 0 && r < probe.RegisterOf(wave.SCC, false) {
				ready.Remove(r)
				st.delivers = append(st.delivers, r)
			}
		}
		if e := stretchTo(st); e.waits != nil || e.acquires || e.issues != nil || i == len(s.Steps)-1 {
			e.uses, uses = uses, nil
			p.stretches = append(p.stretches, e)
		}
	}
	return p
}

func stretchTo(last *step) (s stretch) {
	if last.Counters != 0 {
		s.issues = last
	}
	for _, n := range last.Nodes {
		switch n.Op {
		case ir.OpWait:
			s.waits = append(s.waits, wait{ir.Counters(n.Imm), int(last.Nodes[n.Args[0]].Imm)})
		case ir.OpFence:
			s.acquires = s.acquires || ir.Fence(n.Imm)&(ir.Acquire|ir.Nearby) == ir.Acquire
		}
	}
	return s
}

func (p *plan) add(probed *probe.Step) *step {
	st, nodes := &step{Step: probed}, probed.Nodes
	st.queue, st.straddles = queueOf(probed.Counters)
	for _, s := range probed.Sites {
		planned := &site{Site: *s, Place: s.Place, manner: mannerOf(s.Access)}
		planned.purpose, st.sites = sync.OnceValue(func() purpose { return purposeOf(planned) }), append(st.sites, planned)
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
