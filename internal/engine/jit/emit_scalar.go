package jit

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/x86"
)

// A uniform value fills its register: a dword is zero-extended, and a Boolean is 0 or 1.

var scalarOps = [...]*x86.Op{
	ir.OpAdd: x86.ADD, ir.OpSub: x86.SUB, ir.OpAnd: x86.AND, ir.OpOr: x86.OR, ir.OpXor: x86.XOR,
	ir.OpShl: x86.SHLX, ir.OpShrU: x86.SHRX, ir.OpShrS: x86.SARX,
	ir.OpOnesCount: x86.POPCNT, ir.OpLeadingZeros: x86.LZCNT, ir.OpTrailingZeros: x86.TZCNT,
}

var scalarShiftsByConstant = [...]*x86.Op{ir.OpShl: x86.SHL, ir.OpShrU: x86.SHR, ir.OpShrS: x86.SAR}

var scalarConditions = [...]x86.Condition{ir.OpEqual: x86.Equal, ir.OpLessU: x86.Below, ir.OpLessS: x86.Less}

func (e *emitter) emitScalar(n *node) {
	x, y, z := n.args[0], n.args[1], n.args[2]
	switch n.op {
	case ir.OpAdd, ir.OpSub, ir.OpAnd, ir.OpOr, ir.OpXor:
		e.emitArithmetic(n.op, x, y)
	case ir.OpMul:
		source := e.operand(y)
		e.Emit(x86.IMUL, e.resultFrom(x), source)
	case ir.OpShl, ir.OpShrU, ir.OpShrS:
		if count, ok := e.known(y); ok {
			e.Emit(scalarShiftsByConstant[n.op], e.resultFrom(x), x86.Imm(int64(count)))
		} else {
			source, count := e.operand(x), e.register(y).Sized(e.sizeOf(x))
			e.Emit(scalarOps[n.op], e.result(), source, count)
		}
	case ir.OpOnesCount, ir.OpLeadingZeros, ir.OpTrailingZeros:
		source := e.operand(x)
		e.Emit(scalarOps[n.op], e.result().Sized(e.sizeOf(x)), source)
	case ir.OpSelect:
		condition, source := e.test(z), e.operand(x)
		e.MoveIf(condition, e.resultFrom(y), source)
	case ir.OpPack:
		e.emitPack(x, y)
	case opSignExtend:
		source := e.operand(x)
		e.Emit(x86.MOVSXD, e.result(), source)
	case ir.OpReadLane:
		source := e.wholeMemory(x).Sized(4)
		if lane, ok := e.known(y); ok {
			source = source.Plus(4 * int(lane))
		} else {
			source = e.indexed(source, e.register(y), 2).Sized(4)
		}
		e.Emit(x86.MOV, e.result(), source)

	case opScalarLoad:
		source := e.scalarAddress(n)
		e.loadGeneral(e.result(), source)
	case opScalarStore:
		to := e.scalarAddress(n)
		e.Emit(x86.MOV, to, e.register(y).Sized(int(to.Size)))
	case opLaneLoop:
		e.emitLaneLoop(n)
	case opPrefetch:
		e.emitPrefetch(n)
	case opGuard:
		e.emitGuard(n)
	case opSetScalar:
		e.storeScalar(scalarHome(n.imm), x)
	case opSetPC:
		e.storeScalar(x86.At(waveRegister, int(pcOffset)-waveBias), x)
	case opExit:
		e.emitExit(x)
	default:
		panic("jit: unknown scalar operation")
	}
}

func (e *emitter) emitArithmetic(op ir.Op, x, y ref) {
	if commutes(op) && e.dying(y) && !e.dying(x) {
		x, y = y, x
	}
	source := e.immediateOr(y)
	switch {
	case e.is(y, 0) && op != ir.OpAnd: // it was pending when the node was simplified
		e.resultFrom(x)
	case op == ir.OpAdd && source.Kind == x86.Immediate && e.inRegister(x):
		sum := x86.At(e.register(x), source.Displacement())
		e.Emit(x86.LEA, e.result(), sum)
	default:
		e.Emit(scalarOps[op], e.resultFrom(x), source)
	}
}

func (e *emitter) emitPack(low, high ref) {
	if e.is(high, 0) {
		e.resultFrom(low)
		return
	}
	if e.is(low, 0) {
		e.Emit(x86.SHL, e.resultFrom(high).Sized(8), x86.Imm(32))
		return
	}
	e.Emit(x86.MOV, scratchRegister.Sized(4), e.operand(high))
	e.Emit(x86.SHL, scratchRegister, x86.Imm(32))
	e.Emit(x86.OR, e.resultFrom(low), scratchRegister)
}

// test sets the flags, and returns the condition under which a uniform Boolean holds.
func (e *emitter) test(r ref) x86.Condition {
	n := &e.nodes[r]
	if !compares(n.op) {
		x := e.register(r)
		e.Emit(x86.TEST, x, x)
		return x86.NotEqual
	}
	pinned := e.general.pinned
	e.Emit(x86.CMP, e.register(n.args[0]), e.immediateOr(n.args[1]))
	e.general.pinned = pinned
	if n.imm != 0 {
		return scalarConditions[n.op].Not()
	}
	return scalarConditions[n.op]
}

func (e *emitter) emitGuard(n *node) {
	var offset x86.Operand
	if n.imm != 0 {
		offset = e.register(n.args[1])
	}
	e.JumpIf(e.test(n.args[0]).Not(), e.failure(n, func() {
		e.Emit(x86.MOV, x86.At(frameRegister, missWordOffset), offset)
	}))
}

func (e *emitter) scalarAddress(n *node) x86.Operand {
	size := int(n.typ.Bits() / 8)
	if n.access != 0 {
		size = min(size, e.accesses[n.access].size)
	}
	return x86.At(e.register(n.args[0]), int(n.imm)).Sized(size)
}

// loadGeneral loads memory of any size into a register, zero-extended.
func (e *emitter) loadGeneral(to, from x86.Operand) {
	switch from.Size {
	case 1:
		e.Emit(x86.MOVZXB, to.Sized(4), from)
	case 2:
		e.Emit(x86.MOVZXW, to.Sized(4), from)
	default:
		e.Emit(x86.MOV, to.Sized(int(from.Size)), from)
	}
}

func (e *emitter) storeScalar(to x86.Operand, r ref) {
	source := e.immediateOr(r)
	if source.Kind == x86.Memory {
		source = e.register(r)
	}
	e.Emit(x86.MOV, to.Sized(e.sizeOf(r)), source)
}
