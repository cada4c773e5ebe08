package check

import (
	"slices"
	"sync"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/tool/probe"
)

// An analysis is what the checks work out about a block, once, before any wave runs it.
type analysis struct {
	steps    []*step
	sections []section

	reads       probe.Registers // before it has written them
	writes      probe.Registers
	underExec   probe.Registers // the vectors of those that keep their inactive lanes
	indexes     bool            // it chooses registers at run time
	needsValues bool            // it moves what it loads in a way that only its values tell
}

// A section is some consecutive steps, of which only the last may wait, acquire or access memory.
type section struct {
	uses     []use
	waits    []wait
	acquires bool
	issues   *step // the last, if it is a memory instruction
}

// A use is a step's need for a register, on which no load may be pending.
type use struct {
	register probe.Register
	by       *step
}

// A step is an instruction, with what the checks need of it.
type step struct {
	*probe.Step
	sites    []*site
	queue    queueID
	flat     bool             // it counts on the LDS's queue as well
	uses     []probe.Register // those that no earlier step has shown to be ready
	delivers []probe.Register // once it is awaited
}

// A wait stalls a wave until at most some instructions are pending on each of its counters.
type wait struct {
	counters ir.Counters
	pending  int
}

// A site is one access of a step, with what the checks keep about it.
type site struct {
	// These are copies, so that what each access needs lies together in memory.
	probe.Site
	ir.Place
	semantics
	number uint32      // among its owner's sites
	owner  *probeWatch // the last that met it

	allocation   *allocation // that it last reached
	clean        cleanRange
	destinations []destination
	blended      bool           // its step computes with what it loads, as a linear filter does
	purpose      func() purpose // found on the first call
}

// A destination is a register that depends on one dword of a load.
type destination struct {
	register probe.Register
	dword    int
	whole    bool // it gets that dword as it is
}

func (c *Checker) analyze(b *probe.Block) *analysis {
	a := new(analysis)
	var ready probe.Registers // an earlier use has shown that no load is pending on these
	var uses []use
	for i, probed := range b.Steps {
		st := a.add(probed)
		touched := st.Reads
		if st.Counters == 0 { // one load may follow another into a register
			touched.Merge(&st.Writes)
		} else if st.sites != nil { // or into its other half
			touched = st.AccessOperands()
		}
		for r := range touched.All() {
			if !ready.Has(r) && c.missingWaits {
				ready.Add(r)
				st.uses = append(st.uses, r)
				uses = append(uses, use{r, st})
			}
		}
		for r := range st.Writes.All() {
			if st.Counters != 0 && r < probe.RegisterOf(wave.SCC, false) {
				ready.Remove(r)
				st.delivers = append(st.delivers, r)
			}
		}
		if s := sectionTo(st); s.waits != nil || s.acquires || s.issues != nil || i == len(b.Steps)-1 {
			s.uses = uses
			uses = nil
			a.sections = append(a.sections, s)
		}
	}
	return a
}

// sectionTo returns the section that would end at a step, without its uses.
func sectionTo(last *step) (s section) {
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

// add appends the block's next step.
func (a *analysis) add(probed *probe.Step) *step {
	st := &step{Step: probed}
	st.queue, st.flat = queueOf(probed.Counters)
	for _, s := range probed.Sites {
		st.sites = append(st.sites, newSite(s))
	}
	for r := range st.Reads.All() {
		if !a.writes.Has(r) {
			a.reads.Add(r)
		}
	}
	a.writes.Merge(&st.Writes)
	for _, w := range probed.Instruction.Writes {
		r := probe.RegisterOf(w.Reg, w.Vector)
		if w.Vector && probed.IsExecMask(w.Mask) {
			a.underExec.Add(r)
		}
		if st.sites != nil {
			inLane := st.addDestinations(r, w.Value, true)
			a.needsValues = a.needsValues || !inLane
		}
	}
	isLoaded := func(data ir.Ref) bool { return dependsOnLoad(probed.Nodes, data) }
	for _, s := range st.sites {
		a.needsValues = a.needsValues || slices.ContainsFunc(s.Data, isLoaded)
	}
	a.indexes = a.indexes || probed.Indexes()
	a.steps = append(a.steps, st)
	return st
}

func newSite(probed *probe.Site) *site {
	s := &site{Site: *probed, Place: probed.Place, semantics: semanticsOf(probed.Access)}
	s.blended = slices.ContainsFunc(probed.Nodes, func(n ir.Node) bool { return n.Op == ir.OpFMA })
	s.purpose = sync.OnceValue(func() purpose { return purposeOf(s) })
	return s
}

// addDestinations makes a register a destination of each loaded dword that a value has in it.
// It stops and reports false if one comes from another lane.
func (st *step) addDestinations(r probe.Register, value ir.Ref, whole bool) (inLane bool) {
	switch n := st.Nodes[value]; {
	case !dependsOnLoad(st.Nodes, value):
		return true
	case n.Op == ir.OpResult:
		s := st.sites[st.Nodes[n.Args[0]].Imm]
		s.destinations = append(s.destinations, destination{r, int(n.Imm), whole})
		return true
	case n.Op.Lanewise():
		whole = whole && n.Op == ir.OpSelect // of the access that the lane took
		return st.addDestinations(r, n.Args[0], whole) &&
			st.addDestinations(r, n.Args[1], whole) &&
			st.addDestinations(r, n.Args[2], false)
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
