package lower

import (
	"encoding/binary"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// phaseState says which part of which phase is being lowered.
type phaseState struct {
	phase phase
	lane  ref // the first of the loop's present round; 0 if the phase is unrolled
	part  int // from there

	epoch   int32        // values of earlier ones are gone
	stride  int          // how many parts can have values at once
	vectors []value      // by node, and then by part
	wholes  []whole      // by node
	totals  []total      // of the phase
	loads   map[load]ref // likewise
	homes   [wave.NumVectors]ref
}

// value is one part of a varying node.
type value struct {
	ref
	epoch int32
}

// A total gathers the parts of a ballot, or the greatest lanes of those guards that have one limit.
type total struct {
	node ref // the ballot, or the first of the guards
	sum  ref
}

func (l *Lowerer) parts() int { return l.in.Lanes / l.Lanes }

func (l *Lowerer) resetPhases() {
	l.stride, l.epoch = 1, 0
	if l.in.Waves > 0 {
		l.stride = l.parts()
	}
	l.vectors = graph.Resized(l.vectors, len(l.in.Nodes)*l.stride)
	l.wholes = graph.Resized(l.wholes, len(l.in.Nodes))
}

// findHomes notes the nodes by which a block reads each vector register.
func (l *Lowerer) findHomes(pinned []ref) {
	for _, r := range pinned {
		if n := &l.in.Nodes[r]; n.Op == graph.OpSetVector {
			l.homes[n.Imm] = 0
		}
	}
	for _, r := range pinned {
		if n := &l.in.Nodes[r]; n.Op == ir.OpVector {
			l.homes[n.Imm] = r
		}
	}
}

// phases lowers the steps of the block that has been scheduled.
func (l *Lowerer) phases() {
	s := &l.schedule
	l.temporaries.reset()
	l.epoch++
	for steps := s.steps; len(steps) > 0; {
		l.phase = s.facts[steps[0]].phase
		n := 1
		for n < len(steps) && s.facts[steps[n]].phase == l.phase {
			n++
		}
		if l.phase.varies() {
			l.vectorPhase(steps[:n])
		} else {
			for _, r := range steps[:n] {
				if l.scalars[r] == 0 { // or else it is part of the shortcut
					l.scalarStep(r)
				}
			}
		}
		steps = steps[n:]
	}
}

func (l *Lowerer) vectorPhase(steps []ref) {
	l.findTotals(steps)
	clear(l.loads)
	if group := l.interleaving(steps); l.schedule.unrolled {
		for first := 0; first < l.parts(); first += group {
			l.interleave(steps, first, group)
		}
	} else {
		l.planWholes(steps)
		l.epoch++
		switch {
		case l.schedule.sparse:
			l.sparseLoop(steps)
		case l.schedule.straight:
			l.straightPhase(steps)
		case group == l.parts():
			l.interleave(steps, 0, group)
		default:
			l.loop(steps, group)
		}
		l.epoch++
	}
	for _, t := range l.totals {
		if n := &l.in.Nodes[t.node]; n.Op == ir.OpBallot {
			l.define(t.node, t.sum)
		} else {
			limit := l.scalar(n.Args[1])
			if !l.Is(limit, 0) {
				t.sum = l.Binary(ir.OpMaxU, t.sum, limit)
			}
			within := l.Equal(l.Ballot(l.Equal(t.sum, limit)), l.Const(ir.B64, l.EveryLane()))
			l.Pin(graph.Node{Op: graph.OpGuard, Imm: n.Imm, Args: [4]ref{within}})
		}
	}
}

// interleave lowers some steps for a group of parts.
func (l *Lowerer) interleave(steps []ref, first, count int) {
	for _, r := range steps {
		for i := range count {
			l.part = first + i
			l.vectorStep(r)
		}
	}
}

// loop runs some steps for a group of parts at a time.
func (l *Lowerer) loop(steps []ref, group int) {
	header, lane := l.startPhaseLoop(l.Qword(0))
	l.lane = lane
	l.interleave(steps, 0, group)
	next := l.Plus(lane, group*l.Lanes)
	l.endPhaseLoop(header, next, l.Less(next, l.Qword(l.in.Lanes)))
}

// startPhaseLoop begins a loop with a phi that says where it is, and one for each total.
func (l *Lowerer) startPhaseLoop(first ref) (header graph.BlockID, position ref) {
	header, position = l.startLoop(l.Jump(), l.withTotals(first)...)
	for i := range l.totals {
		t := &l.totals[i]
		t.sum = l.NewPhi(l.TypeOf(t.sum), l.Varies(t.sum))
	}
	return header, position
}

func (l *Lowerer) endPhaseLoop(header graph.BlockID, next, goesOn ref) {
	again, done := l.Branch(goesOn)
	l.Connect(again, header, l.withTotals(next)...)
	l.Continue(done)
	l.lane = 0
}

func (l *Lowerer) withTotals(position ref) []ref {
	args := []ref{position}
	for _, t := range l.totals {
		args = append(args, t.sum)
	}
	return args
}

func (l *Lowerer) findTotals(steps []ref) {
	l.totals = l.totals[:0]
	for _, r := range steps {
		switch op := l.in.OpOf(r); {
		case op == ir.OpBallot:
			l.totals = append(l.totals, total{node: r, sum: l.Qword(0)})
		case op == graph.OpGuardAtMost && l.totalOf(r) == nil:
			l.totals = append(l.totals, total{node: r, sum: l.Splat(l.Dword(0))})
		}
	}
}

func (l *Lowerer) totalOf(r ref) *total {
	n := &l.in.Nodes[r]
	for i := range l.totals {
		t := &l.totals[i]
		m := &l.in.Nodes[t.node]
		sameLimit := n.Op == graph.OpGuardAtMost && m.Op == n.Op && m.Args[1] == n.Args[1] && m.Imm == n.Imm
		if t.node == r || sameLimit {
			return t
		}
	}
	return nil
}

// firstLane returns that of the present part, less that of the loop's round.
func (l *Lowerer) firstLane() int { return l.part * l.Lanes }

// laneNumber returns the first lane of the present part.
func (l *Lowerer) laneNumber() ref {
	if l.lane == 0 {
		return l.Dword(l.firstLane())
	}
	return l.Plus(l.Low(l.lane), l.firstLane())
}

// partOf returns the place of the present part, in that of all lanes.
func (l *Lowerer) partOf(all graph.Place) graph.Place {
	return all.Plus(4*l.firstLane()).Indexed(l.lane, 2)
}

func (l *Lowerer) vectorStep(r ref) {
	switch n := &l.in.Nodes[r]; n.Op {
	case ir.OpBallot:
		t := l.totalOf(r)
		t.sum = l.Or(t.sum, l.Binary(ir.OpShl, l.Ballot(l.vector(n.Args[0])), l.laneNumber()))
	case graph.OpGuardAtMost:
		t, x := l.totalOf(r), l.Splat(l.vector(n.Args[0]))
		if l.Is(l.Arg(t.sum, 0), 0) && l.OpOf(t.sum) == graph.OpSplat {
			t.sum = x
		} else {
			t.sum = l.Binary(ir.OpMaxU, t.sum, x)
		}
	case graph.OpStream:
		l.stream(n, l.part, l.parts())
	case graph.OpSetVector:
		l.setVector(n)
	case graph.OpOperand:
		l.operand(r)
	case ir.OpAccess:
		l.access(r)
	case ir.OpResult: // its access has set it
	default:
		l.set(r, l.compute(r))
	}
}

func (l *Lowerer) vectorHome(r uint64) graph.Place {
	return l.Field(graph.VectorFile, graph.VectorClass(ir.Reg(r)), uintptr(r)*frame.RegisterBytes, 0)
}

func (l *Lowerer) setVector(n *graph.Node) {
	// Another write may yet need the old value.
	var old ref
	if home := l.homes[n.Imm]; home != 0 {
		old = l.vector(home)
	}
	x := l.vector(n.Args[0])
	if p, i := l.promoted(ir.Reg(n.Imm)); p != nil {
		p.stored[i] = l.Splat(x)
	}
	if x != old && (l.lane != 0 || l.in.OpOf(n.Args[1]) != ir.OpLanes || l.vector(n.Args[1]) != graph.False) {
		l.storeVector(l.partOf(l.vectorHome(n.Imm)), x)
	}
}

func (l *Lowerer) loadVector(at graph.Place) ref {
	return l.Transfer(graph.OpLoad, ir.B32, true, at, 0, 0)
}

func (l *Lowerer) storeVector(at graph.Place, x ref) {
	l.Transfer(graph.OpStore, ir.Void, true, at, 0, l.Splat(x))
}

// set gives the present part of a step its value.
func (l *Lowerer) set(r, x ref) {
	l.vectors[int(r)*l.stride+l.part] = value{x, l.epoch}
	if w := &l.wholes[r]; w.block == l.schedule.block && !w.inHome {
		l.storeWhole(w, x)
	}
}

// vector returns the present part of x. It is uniform if all its lanes are evidently equal.
func (l *Lowerer) vector(x ref) ref {
	if !l.in.Varies(x) {
		return l.scalar(x)
	}
	v := &l.vectors[int(x)*l.stride+l.part]
	if v.epoch != l.epoch {
		if w := &l.wholes[x]; w.block == l.schedule.block {
			*v = value{l.loadWhole(w, l.in.TypeOf(x)), l.epoch}
		} else {
			*v = value{l.compute(x), l.epoch}
		}
	}
	return v.ref
}

func (l *Lowerer) compute(r ref) ref {
	switch n := &l.in.Nodes[r]; n.Op {
	case ir.OpVector:
		if p, i := l.promoted(ir.Reg(n.Imm)); p != nil {
			return p.phis[i]
		}
		return l.loadVector(l.partOf(l.vectorHome(n.Imm)))
	case ir.OpTable:
		return l.table(l.in.TableOf(r))
	case graph.OpAffine:
		offsets := l.table(l.in.Entries(graph.TableID(n.Imm)))
		return l.apply(ir.OpAdd, n.Type, 0, l.Resize(offsets, n.Type), l.scalar(n.Args[0]), 0)
	case ir.OpLanes:
		return l.mask(l.scalar(n.Args[0]))
	case ir.OpShuffle:
		return l.shuffle(n.Args[0], n.Args[1])
	default:
		return l.apply(n.Op, n.Type, n.Imm, l.vector(n.Args[0]), l.vector(n.Args[1]), l.vector(n.Args[2]))
	}
}

// mask returns the present part of the mask whose bits are in a word.
func (l *Lowerer) mask(word ref) ref {
	if bits, ok := l.Known(word); ok && l.lane != 0 && bits == bits&l.EveryLane()*(l.in.EveryLane()/l.EveryLane()) {
		return l.Mask(word) // it is the same in every part
	}
	if l.lane == 0 && l.PossibleLanes(word)>>l.firstLane()&l.EveryLane() == 0 {
		return graph.False
	}
	return l.Mask(l.Binary(ir.OpShrU, word, l.laneNumber()))
}

// repeats reports whether a table is the same in every part.
func (l *Lowerer) repeats(t *ir.Table) bool {
	return slices.Equal(t[l.Lanes:l.in.Lanes], t[:l.in.Lanes-l.Lanes])
}

// table returns the present part of one.
func (l *Lowerer) table(t *ir.Table) ref {
	if l.lane != 0 && !l.repeats(t) {
		return l.loadVector(l.partOf(l.tableAt(t)))
	}
	return l.Table(l.Tabulate(func(lane int) uint32 { return t[l.firstLane()+lane] }))
}

func (l *Lowerer) tableAt(t *ir.Table) graph.Place {
	data := make([]byte, 0, 4*ir.MaxLanes)
	for _, entry := range t[:l.in.Lanes] {
		data = binary.LittleEndian.AppendUint32(data, entry)
	}
	return l.constantAt(l.NewData(data))
}
