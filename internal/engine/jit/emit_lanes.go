package jit

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/x86"
)

// A lane loop is in a scalar phase, so it borrows the registers that count strips.
var (
	lanesLeft   = bitsRegister
	presentLane = stripRegister
)

// unrolledLanes is how many lanes a loop takes in each round, if all are active.
const unrolledLanes = 4

// emitLaneLoop does an access for each active lane in turn, in general registers.
func (e *emitter) emitLaneLoop(n *node) {
	a := &e.accesses[n.access]
	base, offset := e.register(n.args[0]), e.temporary()
	var operand, expected x86.Operand
	if a.kind.Atomic() {
		operand, expected = e.temporary(), e.temporary()
	}
	for _, r := range a.results {
		e.assignSlot(r)
	}
	if a.kind == ir.AtomicFAddFlushing {
		e.setControl(flushesDenormals)
		defer e.setControl(0)
	}
	// lane emits the access of the lane that is ahead of the present one by some number.
	lane := func(ahead int, p *pattern) {
		e.lanesAhead = ahead
		m := x86.At(base, int(n.imm)).Indexed(offset, 0)
		if p != nil && ahead > 0 {
			m = m.Plus(int(p[ahead]))
		} else {
			e.Emit(x86.MOVSXD, offset, e.ofLane(n.args[1]))
		}
		if a.kind.Atomic() {
			e.emitLaneAtomic(a, m.Sized(a.size), operand, expected)
		} else {
			e.emitLaneTransfer(a, m)
		}
	}

	if e.is(n.args[2], e.everyLane()) {
		round := unrolledLanes
		if a.pattern != nil {
			round = e.target.width
		}
		e.Emit(x86.XOR, presentLane.Sized(4), presentLane.Sized(4))
		top := e.Here()
		for i := range round {
			lane(i, a.pattern)
		}
		e.Emit(x86.ADD, presentLane, x86.Imm(int64(round)))
		e.Emit(x86.CMP, presentLane, x86.Imm(int64(e.lanes)))
		e.JumpIf(x86.Below, top)
		return
	}

	done := e.NewLabel()
	e.Emit(x86.MOV, lanesLeft, e.operand(n.args[2]))
	e.Emit(x86.TEST, lanesLeft, lanesLeft)
	e.JumpIf(x86.Equal, done)
	top := e.Here()
	e.Emit(x86.TZCNT, presentLane, lanesLeft)
	lane(0, nil)
	e.Emit(x86.BLSR, lanesLeft, lanesLeft)
	e.JumpIf(x86.NotEqual, top)
	e.Bind(done)
}

func (e *emitter) emitLaneAtomic(a *accessInfo, m, operand, expected x86.Operand) {
	words := a.size / 4
	e.fromLane(operand, a.data[:words])
	if ir.AtomicAdd <= a.kind && a.kind <= ir.AtomicXor && a.results == nil {
		if a.space == ir.Global {
			e.Lock()
		}
		e.Emit(scalarOps[a.kind.Op()], m, operand.Sized(a.size))
		return
	}
	if a.kind == ir.CompareSwap {
		e.fromLane(expected, a.data[words:])
	}
	e.emitAtomic(a, m, operand.Sized(a.size), expected.Sized(a.size))
	if a.results != nil {
		e.toLane(a.results, scratchRegister)
	}
}

// emitLaneTransfer moves dwords in pairs where another worker could see a word of 8 bytes torn.
func (e *emitter) emitLaneTransfer(a *accessInfo, m x86.Operand) {
	if a.space == ir.Global && a.size == quadBytes {
		e.emitLaneQuad(a, m)
		return
	}
	step := 4
	if a.space == ir.Global {
		step = 8
	}
	for at := 0; at < a.size; at += step {
		size := min(a.size-at, step)
		first, end := at/4, (at+size+3)/4
		if a.kind == ir.Load {
			e.loadGeneral(scratchRegister, m.Plus(at).Sized(size))
			e.toLane(a.results[first:end], scratchRegister)
		} else {
			e.fromLane(scratchRegister, a.data[first:end])
			e.Emit(x86.MOV, m.Plus(at).Sized(size), scratchRegister.Sized(size))
		}
	}
}

// quadBytes is the most that the host moves at once, if it is aligned.
const quadBytes = 16

// emitLaneQuad uses vector registers, which are all free in a scalar phase.
func (e *emitter) emitLaneQuad(a *accessInfo, m x86.Operand) {
	const lowPairs, highPairs = 0b01_00_01_00, 0b11_10_11_10
	quad, high := x86.VectorRegister(0, quadBytes), x86.VectorRegister(1, quadBytes)
	if a.kind == ir.Load {
		e.Emit(x86.VMOVUPS, quad, m.Sized(quadBytes))
		e.Emit(x86.VSHUFPS, high, quad, quad, x86.Imm(highPairs))
		for i, pair := range []x86.Operand{quad, high} {
			e.Emit(x86.VMOVQOut, scratchRegister, pair)
			e.toLane(a.results[2*i:][:2], scratchRegister)
		}
		return
	}
	for i, pair := range []x86.Operand{quad, high} {
		e.fromLane(scratchRegister, a.data[2*i:][:2])
		e.Emit(x86.VMOVQ, pair, scratchRegister)
	}
	e.Emit(x86.VSHUFPS, quad, quad, high, x86.Imm(lowPairs))
	e.Emit(x86.VMOVUPS, m.Sized(quadBytes), quad)
}

func (e *emitter) ofLane(r ref) x86.Operand {
	return e.wholeMemory(r).Indexed(presentLane, 2).Plus(4 * e.lanesAhead).Sized(4)
}

// fromLane loads the present lane of one or two dwords.
func (e *emitter) fromLane(to x86.Operand, dwords []ref) {
	e.Emit(x86.MOV, to.Sized(4), e.ofLane(dwords[0]))
	if len(dwords) == 2 {
		e.Emit(x86.MOV, secondScratch.Sized(4), e.ofLane(dwords[1]))
		e.Emit(x86.SHL, secondScratch, x86.Imm(32))
		e.Emit(x86.OR, to, secondScratch)
	}
}

// toLane is the inverse of fromLane.
func (e *emitter) toLane(dwords []ref, from x86.Operand) {
	e.Emit(x86.MOV, e.ofLane(dwords[0]), from.Sized(4))
	if len(dwords) == 2 {
		e.Emit(x86.SHR, from, x86.Imm(32))
		e.Emit(x86.MOV, e.ofLane(dwords[1]), from.Sized(4))
	}
}

// emitAtomic updates the word m, and leaves its old value in the scratch register.
func (e *emitter) emitAtomic(a *accessInfo, m, operand, expected x86.Operand) {
	old, updated := scratchRegister.Sized(a.size), secondScratch.Sized(a.size)
	shared := a.space == ir.Global
	if shared && a.kind == ir.AtomicAdd {
		e.Emit(x86.MOV, old, operand)
		e.Lock()
		e.Emit(x86.XADD, m, old)
		return
	}

	e.Emit(x86.MOV, old, m)
	retry := e.Here()
	keepOldIf := func(c x86.Condition, against x86.Operand) {
		e.Emit(x86.CMP, old, against)
		e.MoveIf(c, updated, old)
	}
	e.Emit(x86.MOV, updated, operand)
	switch a.kind {
	case ir.Swap:
	case ir.CompareSwap:
		keepOldIf(x86.NotEqual, expected)
	case ir.AtomicMinU:
		keepOldIf(x86.Below, operand)
	case ir.AtomicMaxU:
		keepOldIf(x86.Above, operand)
	case ir.AtomicMinS:
		keepOldIf(x86.Less, operand)
	case ir.AtomicMaxS:
		keepOldIf(x86.Greater, operand)
	case ir.AtomicFAdd, ir.AtomicFAddFlushing:
		e.emitScalarFloatAdd(updated, old, operand)
	default:
		e.Emit(scalarOps[a.kind.Op()], updated, old)
	}
	if !shared {
		e.Emit(x86.MOV, m, updated)
		return
	}
	e.Lock()
	e.Emit(x86.CMPXCHG, m, updated)
	e.JumpIf(x86.NotEqual, retry)
}

// emitScalarFloatAdd uses vector registers, which are all free in a scalar phase.
func (e *emitter) emitScalarFloatAdd(sum, x, y x86.Operand) {
	in, add, out := x86.VMOVD, x86.VADDSS, x86.VMOVDOut
	if sum.Size == 8 {
		in, add, out = x86.VMOVQ, x86.VADDSD, x86.VMOVQOut
	}
	first, second := x86.VectorRegister(0, 16), x86.VectorRegister(1, 16)
	e.Emit(in, first, x)
	e.Emit(in, second, y)
	e.Emit(add, first, first, second)
	e.Emit(out, sum, first)
}
