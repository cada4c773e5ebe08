package amd64

import (
	"slices"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/jit/amd64/x86"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// The first edge that is emitted to a block decides what its registers hold, and later ones conform.

// entry is the start of a block.
type entry struct {
	label   x86.Label
	decided bool
	holders [numBanks][maxBank]ref
}

// A move puts a value where a block expects it. One that is lazy has no source.
type move struct {
	to, from x86.Operand
	value    ref
}

func (e *emitter) enterBlock() {
	entry, isLoop := &e.entries[e.block], e.order.Blocks[e.block].Last != 0
	if isLoop && e.Waves > 0 {
		e.Align()
	}
	e.Bind(entry.label)
	e.at = e.spans[e.block].start
	inLoop := e.order.Blocks[e.block].Depth > 0
	for k := range e.banks {
		b := &e.banks[k]
		for i, r := range b.holders[:len(b.registers)] {
			if r != entry.holders[k][i] {
				e.unbind(r)
			}
		}
		for i, r := range entry.holders[k][:len(b.registers)] {
			if r != 0 {
				b.holders[i], e.values[r].register = r, int8(i+1)
				e.values[r].held = isLoop || inLoop && e.values[r].held
			}
		}
	}
	for _, phi := range e.Blocks[e.block].Phis {
		if e.inRegister(phi) {
			e.define(phi)
		}
	}
}

func (e *emitter) emitEnd() {
	end := &e.Blocks[e.block].End
	e.node, e.at = 0, e.spans[e.block].end-1
	switch end.Ending {
	case graph.Jump:
		e.follow(&end.Edges[0], e.movesFor(&end.Edges[0], 0))
	case graph.Branch:
		e.emitBranch(end)
	case graph.Leave:
		e.emitLeave(end)
	case graph.Switch:
		e.emitSwitch(end)
	case graph.Resume:
		e.Emit(x86.MOV, vectorsRegister, e.operand(end.Arg))
		e.JumpTo(inRecord(unsafe.Offsetof(frame.Record{}.Resume)))
	case graph.GoTo:
		e.JumpTo(e.operand(end.Arg))
	case graph.Return:
		e.Return()
	case graph.Restart:
		e.Assembler.Jump(e.entries[graph.Entry].label)
	}
	e.unpin()
}

func (e *emitter) emitBranch(end *graph.Terminator) {
	condition := e.test(end.Arg)
	jumps, falls := &end.Edges[0], &end.Edges[1]
	jumpMoves, fallMoves := e.movesFor(jumps, 0), e.movesFor(falls, 1)
	// The edge with moves goes last, or else that to the next block.
	if len(jumpMoves) > 0 && len(fallMoves) == 0 && jumps.To <= e.block || jumps.To == e.nextBlock() {
		condition, jumps, falls, jumpMoves, fallMoves = condition.Not(), falls, jumps, fallMoves, jumpMoves
	}
	target := e.labelOf(jumps.To)
	if len(jumpMoves) > 0 {
		detour, to, moves := e.NewLabel(), target, slices.Clone(jumpMoves)
		target = detour
		e.rare = append(e.rare, func() {
			e.Bind(detour)
			e.emitMoves(moves)
			e.Assembler.Jump(to)
		})
	}
	e.JumpIf(condition, target)
	e.follow(falls, fallMoves)
}

// follow takes an edge.
func (e *emitter) follow(edge *graph.Edge, moves []move) {
	e.emitMoves(moves)
	if e.onlyLeaves(edge.To) {
		e.emitExit(e.Blocks[edge.To].End.Exit)
	} else if edge.To != e.nextBlock() {
		e.Assembler.Jump(e.entries[edge.To].label)
	}
}

// onlyLeaves reports whether a block does nothing but take an exit. It is then no part of the main line.
func (e *emitter) onlyLeaves(id graph.BlockID) bool {
	b := &e.Blocks[id]
	return id != graph.Entry && b.End.Ending == graph.Leave && b.End.Arg == 0 && len(b.Nodes) == 0
}

func (e *emitter) nextBlock() graph.BlockID {
	next := e.block + 1
	for int(next) < len(e.Blocks) && e.onlyLeaves(next) {
		next++
	}
	return next
}

func (e *emitter) labelOf(id graph.BlockID) x86.Label {
	if e.onlyLeaves(id) {
		return e.exitLabel(e.Blocks[id].End.Exit)
	}
	return e.entries[id].label
}

// emitSwitch goes on with another wave, which leaves nothing of this one's in the registers.
func (e *emitter) emitSwitch(end *graph.Terminator) {
	resume, resumed := inRecord(unsafe.Offsetof(frame.Record{}.Resume)), e.entries[graph.Entry].label
	if len(end.Successors()) > 0 {
		resumed = e.NewLabel()
	}
	next := e.operand(end.Arg)
	e.Emit(x86.LEA, scratchRegister, resumed.Address())
	e.Emit(x86.MOV, resume, scratchRegister)
	e.Emit(x86.MOV, vectorsRegister, next)
	e.JumpTo(resume)
	if len(end.Successors()) == 0 {
		return
	}

	e.vacate()
	e.Bind(resumed)
	e.follow(&end.Edges[0], e.movesFor(&end.Edges[0], 0))
}

// reaches reports whether r, as it is at the end of this block, may be needed in another.
func (e *emitter) reaches(r ref, to graph.BlockID) bool {
	home := e.Nodes[r].Block
	return r != 0 && e.values[r].end >= e.spans[to].start && home != to && e.order.Dominates(home, to)
}

// movesFor returns the moves that an edge needs, in one of two buffers.
func (e *emitter) movesFor(edge *graph.Edge, buffer int) []move {
	if e.onlyLeaves(edge.To) {
		return nil
	}
	entry, phis, moves := &e.entries[edge.To], e.Blocks[edge.To].Phis, e.moves[buffer][:0]
	if !entry.decided {
		e.decide(edge)
	}
	add := func(to x86.Operand, r ref) {
		from := e.values[r].slot
		if e.inRegister(r) {
			from = e.bankOf(r).registers[e.values[r].register-1].Sized(e.sizeOf(r))
		}
		to = to.Sized(e.sizeOf(r))
		if to != from {
			moves = append(moves, move{to, from, r})
		}
	}
	for k := range e.banks {
		b, holders := &e.banks[k], entry.holders[k][:len(e.banks[k].registers)]
		for i, r := range holders {
			if phi := slices.Index(phis, r); phi >= 0 {
				add(b.registers[i], edge.Args[phi])
			} else if r != 0 {
				add(b.registers[i], r)
			}
		}
		for i, r := range b.holders[:len(holders)] {
			if r != holders[i] && e.reaches(r, edge.To) && !slices.Contains(holders, r) {
				e.spill(r)
			}
		}
	}
	for i, phi := range phis {
		if v := &e.values[phi]; v.first == 0 {
			add(v.slot, edge.Args[i])
		}
	}
	e.moves[buffer] = moves
	return moves
}

// decide chooses what the registers hold at the target of an edge.
func (e *emitter) decide(edge *graph.Edge) {
	entry, facts := &e.entries[edge.To], &e.order.Blocks[edge.To]
	entry.decided = true
	for k := range e.banks {
		for i, r := range e.banks[k].holders[:len(e.banks[k].registers)] {
			// Another edge could not compute a lazy value that needs registers.
			if e.reaches(r, edge.To) && (facts.Entries == 1 || e.isPortable(r)) {
				entry.holders[k][i] = r
			}
		}
	}
	var invariants []ref
	if facts.Last != 0 {
		invariants = e.planLoop(edge.To, entry)
	}

	// A phi takes the register of its first value, if that is free.
	phis := e.Blocks[edge.To].Phis
	for i, phi := range phis {
		if first := e.values[edge.Args[i]].register; first != 0 && entry.holders[e.bankIndex(phi)][first-1] == 0 {
			entry.holders[e.bankIndex(phi)][first-1], e.values[phi].first = phi, first
		}
	}
	for _, r := range slices.Concat(phis, invariants) {
		v, holders := &e.values[r], entry.holders[e.bankIndex(r)][:len(e.bankOf(r).registers)]
		isPhi := e.Nodes[r].Block == edge.To
		switch free := slices.Index(holders, 0); {
		case slices.Contains(holders, r):
		case free >= 0 && isPhi:
			holders[free], v.first = r, int8(free+1)
		case free >= 0:
			holders[free] = r
		case isPhi: // edges write its slot outside its span, so no other value can share that
			v.slot = e.areaFor(v).add(max(e.sizeOf(r), 8)).Sized(e.sizeOf(r))
		}
	}
}

func (e *emitter) isPortable(r ref) bool {
	n := &e.Nodes[r]
	return !e.values[r].lazy || e.isConstant(r) || graph.Addresses(n.Op) && e.hasFixedAddress(n)
}

// maxPlannedLoop is where loading a loop's invariants again stops mattering.
const maxPlannedLoop = 160

// planLoop leaves a loop's own values enough registers, so that they evict nothing that the backward edge
// would have to load again. It returns the invariants that get the others.
func (e *emitter) planLoop(header graph.BlockID, entry *entry) (invariants []ref) {
	const margin = 2 // for lazy operands, and for results that need a register of their own
	last, start := e.order.Blocks[header].Last, e.spans[header].start
	var bases, others []ref
	note := func(used, user ref) {
		v, n := &e.values[used], &e.Nodes[user]
		switch isAddress := graph.Addresses(n.Op) && (used == n.Args[0] || used == n.Args[1]); {
		case v.def >= start || !e.isPortable(used) || e.OpOf(used) == graph.OpBase || !e.reaches(used, header):
		case isAddress && (e.OpOf(used) != graph.OpData || n.Args[1] != 0):
			bases = append(bases, used)
		case e.Varies(used) && !e.isShiftCount(used, n) || !v.lazy:
			others = append(others, used)
		}
	}
	for id := header; id <= last && e.spans[last].end-start <= maxPlannedLoop; id++ {
		for _, r := range e.Blocks[id].Nodes {
			if !e.values[r].lazy {
				e.eachUse(r, note)
			}
		}
		if r := e.Blocks[id].End.Arg; r != 0 {
			e.eachUse(r, note)
		}
	}

	room := e.peak(header, last)
	for k := range room {
		room[k] = len(e.banks[k].registers) - room[k] - margin
	}
	var present []ref
	for k := range e.banks {
		present = append(present, entry.holders[k][:len(e.banks[k].registers)]...)
	}
	for _, r := range slices.Concat(bases, others, present) {
		if k := e.bankIndex(r); r != 0 && room[k] > 0 && !slices.Contains(invariants, r) {
			invariants = append(invariants, r)
			room[k]--
		}
	}
	for k := range e.banks {
		for i, r := range &entry.holders[k] {
			if r != 0 && !slices.Contains(invariants, r) {
				entry.holders[k][i] = 0
			}
		}
	}
	return invariants
}

// peak returns, for each bank, the most values that are defined in some blocks and live at once.
func (e *emitter) peak(first, last graph.BlockID) (peak [numBanks]int) {
	start, end := e.spans[first].start, e.spans[last].end
	e.changes = graph.Resized(e.changes, int(end-start+1))
	for id := first; id <= last; id++ {
		for _, list := range [...][]ref{e.Blocks[id].Phis, e.Blocks[id].Nodes} {
			for _, r := range list {
				if v := &e.values[r]; !v.lazy && v.end > v.def {
					e.changes[v.def-start][e.bankIndex(r)]++
					e.changes[min(v.end, end)-start][e.bankIndex(r)]--
				}
			}
		}
	}
	var live [numBanks]int
	for _, change := range e.changes {
		for k := range live {
			live[k] += int(change[k])
			peak[k] = max(peak[k], live[k])
		}
	}
	return peak
}

// emitMoves does some moves as if all at once.
func (e *emitter) emitMoves(moves []move) {
	same := func(x, y x86.Operand) bool { return x.Sized(0) == y.Sized(0) }
	for len(moves) > 0 {
		i := slices.IndexFunc(moves, func(m move) bool {
			return !slices.ContainsFunc(moves, func(other move) bool { return same(other.from, m.to) })
		})
		if i >= 0 {
			e.emitMove(moves[i])
			moves = slices.Delete(moves, i, i+1)
			continue
		}
		// Only cycles are left. Setting one source aside breaks one.
		first := moves[0]
		spare := e.spare.Sized(int(first.from.Size))
		e.emitMove(move{spare, first.from, first.value})
		for i := range moves {
			if same(moves[i].from, first.from) {
				moves[i].from = spare
			}
		}
	}
}

func (e *emitter) emitMove(m move) {
	through, op := m.to, e.bankOf(m.value).move
	if m.to.Kind == x86.Memory && (m.from.Kind == x86.Memory || m.from.Kind == x86.None) {
		scratch := [...]x86.Operand{generalBank: scratchRegister, vectorBank: e.scratchVector(), maskBank: scratchMask}
		through = scratch[e.bankIndex(m.value)].Sized(int(m.to.Size))
	}
	if m.from.Kind == x86.None {
		e.load(through, m.value)
	} else {
		e.Emit(op, through, m.from)
	}
	if through != m.to {
		e.Emit(op, m.to, through)
	}
}
