package lower

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// phase numbers a stretch of a block's code. Even phases are scalar and run once. Odd ones run for each part.
type phase int32

// distant follows all others.
const distant phase = 1 << 30

func (p phase) varies() bool { return p&1 != 0 }

// atLeast returns the first phase from p on that is for each part, or is not.
func (p phase) atLeast(varying bool) phase {
	if p.varies() != varying {
		return p + 1
	}
	return p
}

// atMost is like atLeast, but goes back.
func (p phase) atMost(varying bool) phase { return (p - 1).atLeast(varying) }

// moment orders the steps of a block.
type moment struct {
	phase phase
	order int32
}

func (m moment) compare(n moment) int {
	return cmp.Compare(int64(m.phase)<<32+int64(m.order), int64(n.phase)<<32+int64(n.order))
}

func later(m, n moment) moment {
	if m.compare(n) < 0 {
		return n
	}
	return m
}

func earlier(m, n moment) moment {
	if m.compare(n) > 0 {
		return n
	}
	return m
}

// A moment and a step fit in one word. There are at most two phases and six places in the order for each node.
const (
	refBits   = 20
	orderBits = refBits + 3
	// MaxNodes is the most that a graph may have, if it is to be lowered.
	MaxNodes = 1 << refBits
)

// schedule orders the nodes of a block so that every guard precedes every effect.
type schedule struct {
	*graph.Graph // of waves
	lowerer      *Lowerer
	block        graph.BlockID
	straight     bool // every phase is written out for each part
	unrolled     bool // besides, values pass between the phases in registers
	sparse       bool // its loops skip the parts that have no active lane

	members []ref // that depend on the block, or vary
	steps   []ref // those of them that do not float, in order
	facts   []nodeFacts
	keys    []uint64
	order   memoryOrder
}

type nodeFacts struct {
	block graph.BlockID // of which it is a member
	moment
	firstUse moment
	lastUse  moment // of one that is read whole, the start of the next phase for each part
	users    int32

	early    bool // a guard needs it
	floating bool // it is computed in each phase that uses it, instead of being a step
	whole    bool // it is read with all its parts at once
	written  bool // to a register. It must not read another whole that late, or each write could wait for the other
	byLane   bool // it is an access that takes lanes or columns one by one, or a result of one
	portable bool // it can be computed in any later phase at no cost
	sinkTo   phase
	deadline phase // of a load: the first that may overwrite what it reads, or 0
	depth    int32 // see [schedule.criticalPath]
	tree     ref   // see [schedule.treesOf]

	inPlace bool   // it is a product whose result goes straight to its registers
	first   ir.Reg // of those
}

func (s *schedule) reset(l *Lowerer) {
	s.Graph, s.lowerer = l.in, l
	s.facts = graph.Resized(s.facts, len(l.in.Nodes))
}

func (s *schedule) arrange(block graph.BlockID) {
	s.block = block
	s.findMembers()
	s.straight = false // until it is known not to be sparse
	s.sparse = s.isSparse()
	s.unrolled = !s.sparse && s.lowerer.unrolls()
	s.straight = !s.sparse && (s.unrolled || s.lowerer.straightens())
	s.classify()
	s.placeEarliest()
	s.sink()
	s.steps = s.steps[:0]
	for _, r := range s.members {
		if !s.facts[r].floating {
			s.steps = append(s.steps, r)
		}
	}
	s.sortSteps()
	s.tileChains()
	s.followItems()
	s.delayRegisterWrites()
	s.sinkLoads()
	s.multiplyInPlace()
	s.sortSteps()
}

func (s *schedule) isMember(r ref) bool { return s.facts[r].block == s.block }

// eachMemberArg visits the arguments of r that are members.
func (s *schedule) eachMemberArg(r ref, visit func(ref)) {
	s.EachArg(r, func(a ref) {
		if s.isMember(a) {
			visit(a)
		}
	})
}

func (s *schedule) findMembers() {
	s.members = s.members[:0]
	pinned, pending := s.Blocks[s.block].Nodes, 0
	add := func(r ref) {
		if !s.isMember(r) && (s.Varies(r) || s.DependsOn(r, s.block) && s.OpOf(r) != graph.OpPhi) {
			s.facts[r] = nodeFacts{block: s.block}
			pending++
		}
		s.facts[r].users++
	}
	for _, r := range pinned {
		add(r)
		s.facts[r].users = 0
	}
	for r := ref(0); pending > 0; r-- {
		if r == 0 {
			r = pinned[len(pinned)-1]
		}
		if s.isMember(r) {
			s.members = append(s.members, r)
			pending--
			s.EachArg(r, add)
		}
	}
	slices.Reverse(s.members)
}

// classify passes what each node asks of its arguments down to them.
func (s *schedule) classify() {
	for _, r := range s.members {
		switch n := &s.Nodes[r]; n.Op {
		case ir.OpAccess:
			s.facts[r].byLane = s.lowerer.goesByLane(n)
		case ir.OpResult:
			s.facts[r].byLane = s.facts[n.Args[0]].byLane
		case ir.OpProduct:
			s.joinRun(n)
		}
	}
	for _, r := range slices.Backward(s.members) {
		n, f := &s.Nodes[r], &s.facts[r]
		f.early = f.early || graph.Guards(n.Op) || n.Op == graph.OpYield || n.Op == ir.OpFence
		f.floating = s.floats(n, f)
		s.eachMemberArg(r, func(a ref) {
			s.facts[a].early = s.facts[a].early || f.early
			s.facts[a].written = s.facts[a].written || n.Op == graph.OpSetVector || f.written && f.floating
			s.facts[a].whole = s.facts[a].whole || s.readsWhole(r, a)
		})
	}
}

// floats reports whether n is so cheap, and so sure to give the same value, that it need not be a step.
func (s *schedule) floats(n *graph.Node, f *nodeFacts) bool {
	switch n.Op {
	case ir.OpTable, ir.OpVector, ir.OpItem:
		return true
	case graph.OpOperand:
		return n.Position().InHome
	case ir.OpProduct:
		return f.floating // as the next of its run has said
	case ir.OpResult:
		return f.byLane
	case graph.OpAffine, ir.OpLanes, ir.OpPack, ir.OpLow, ir.OpHigh:
		return !f.whole
	case ir.OpShuffle:
		return !f.whole && !f.written && s.lowerer.planOf(n.Args[1]).isOneLoad()
	}
	return n.Block == 0 && !n.Varying
}

// forEachPart reports whether r belongs in a phase that runs for each part.
func (s *schedule) forEachPart(r ref) bool {
	switch s.OpOf(r) {
	case ir.OpBallot:
		return true
	case graph.OpStream:
		return s.unrolled
	case ir.OpAccess:
		return !s.facts[r].byLane
	case ir.OpProduct:
		return false
	}
	return s.Varies(r)
}

// readsWhole reports whether a user needs every part of its argument x to be complete.
func (s *schedule) readsWhole(user, x ref) bool {
	switch n := &s.Nodes[user]; n.Op {
	case ir.OpReadLane:
		return x == n.Args[0]
	case ir.OpProduct:
		return s.OpOf(x) == graph.OpOperand
	case ir.OpShuffle:
		return x == n.Args[0] && !s.lowerer.planOf(n.Args[1]).inside
	case ir.OpAccess:
		return s.facts[user].byLane && s.Varies(x) && s.OpOf(x) != ir.OpLanes
	}
	return false
}

// ready returns the first phase in which the arguments of r are at hand.
func (s *schedule) ready(r ref) phase {
	n := &s.Nodes[r]
	if n.Op == ir.OpVector || n.Op == ir.OpTable {
		return -1 // all parts are there from the start
	}
	p := phase(0)
	s.eachMemberArg(r, func(a ref) {
		at := s.facts[a].phase
		switch op := s.OpOf(a); {
		case op == ir.OpResult && s.facts[a].byLane, op == ir.OpItem, op == ir.OpLanes && !s.forEachPart(r):
			at-- // it is there before the first phase that could use a part of it
		case op == ir.OpBallot || op == graph.OpGuardAtMost || s.readsWhole(r, a):
			at++
		}
		p = max(p, at)
	})
	return p.atLeast(s.forEachPart(r))
}

// placeEarliest puts the guards and what they need as early as they can go, and everything else as early as
// it can go after them.
func (s *schedule) placeEarliest() {
	var floor, end phase
	s.order.reset()
	for _, early := range []bool{true, false} {
		for _, r := range s.members {
			f := &s.facts[r]
			if f.early != early {
				continue
			}
			f.phase, f.order = s.ready(r), 2*int32(r)
			if early {
				floor = max(floor, f.phase.atLeast(false))
				continue
			}
			f.order += 2 * int32(len(s.Nodes))
			if s.OpOf(r) == ir.OpResult && !f.floating && s.facts[s.Nodes[r].Args[0]].early {
				f.early, f.order = true, 2*int32(r) // it comes with the other results of its access
			} else if !f.floating {
				f.phase = s.placeAccess(r, max(f.phase, floor).atLeast(s.forEachPart(r)))
			}
			end = max(end, f.phase)
		}
	}
	for _, r := range s.Blocks[s.block].Nodes {
		if s.OpOf(r) == graph.OpSetScalar { // lest the loads of the old values need registers
			s.facts[r].phase = end.atLeast(false)
		}
	}
}

// sink delays arithmetic until it is needed, to spare a trip through memory. It moves only if none of its
// arguments would make the trip instead.
func (s *schedule) sink() {
	for _, r := range s.members {
		n, f := &s.Nodes[r], &s.facts[r]
		f.sinkTo, f.portable = distant, n.Varying && (n.Block == 0 || n.Op == ir.OpVector)
		s.eachMemberArg(r, func(a ref) {
			f.portable = f.portable && (s.facts[a].portable || !s.Varies(a) || s.readsWhole(r, a))
		})
	}
	for _, r := range slices.Backward(s.members) {
		f := &s.facts[r]
		needed := f.sinkTo
		if !f.floating {
			if f.portable {
				f.phase = max(f.phase, needed.atMost(true))
			}
			needed = f.phase
		}
		s.eachMemberArg(r, func(a ref) {
			by := needed
			if s.readsWhole(r, a) {
				by = needed.atMost(true) - 1
				if !s.forEachPart(r) {
					by = needed - 1
				}
			}
			s.facts[a].sinkTo = min(s.facts[a].sinkTo, by)
		})
	}
}

// sortSteps sorts plain numbers, which is several times as fast as comparing facts.
func (s *schedule) sortSteps() {
	s.keys = s.keys[:0]
	for _, r := range s.steps {
		at := &s.facts[r].moment
		s.keys = append(s.keys, (uint64(at.phase)<<orderBits|uint64(at.order))<<refBits|uint64(r))
	}
	slices.Sort(s.keys)
	for i, key := range s.keys {
		s.steps[i] = ref(key % MaxNodes)
	}
}

// findLastUses gives each member the last moment at which a step reads it, even through floating nodes.
func (s *schedule) findLastUses() {
	for _, r := range slices.Backward(s.members) {
		f := &s.facts[r]
		at := f.moment
		if f.floating {
			at = f.lastUse
		}
		s.eachMemberArg(r, func(a ref) {
			free := at
			if s.readsWhole(r, a) {
				free = moment{phase: (at.phase + 1).atLeast(true)}
			} else if s.OpOf(a) == graph.OpOperand { // its room is that of the whole matrix
				free = f.lastUse
			}
			s.facts[a].lastUse = later(s.facts[a].lastUse, free)
		})
	}
}

// delayRegisterWrites puts each write right after its value, or else after the last use of what it overwrites.
func (s *schedule) delayRegisterWrites() {
	pinned := s.Blocks[s.block].Nodes
	s.lowerer.findHomes(pinned)
	for _, r := range pinned {
		if n, f := &s.Nodes[r], &s.facts[r]; n.Op == graph.OpSetVector {
			f.order = 2 * int32(len(s.Nodes))
			s.followArguments(r, &f.moment)
			f.order++
		}
	}
	// A write that is delayed may itself read a register, and so delay that one's.
	for moved := true; moved; {
		s.findLastUses()
		moved = false
		for _, r := range pinned {
			n, f := &s.Nodes[r], &s.facts[r]
			if n.Op != graph.OpSetVector {
				continue
			}
			if free := s.facts[s.lowerer.homes[n.Imm]].lastUse; f.compare(free) < 0 {
				moved = moved || free.phase > f.phase
				f.moment = moment{free.phase, max(free.order, 2*int32(len(s.Nodes))) | 1}
			}
		}
	}
	s.findLastUses()
}

// followArguments moves a moment after the steps that r needs.
func (s *schedule) followArguments(r ref, at *moment) {
	s.eachMemberArg(r, func(a ref) {
		if !s.facts[a].floating {
			*at = later(*at, s.facts[a].moment)
		} else if s.Varies(a) {
			s.followArguments(a, at)
		}
	})
}
