package amd64

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/amd64/x86"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

var scalarOps = [...]*x86.Op{
	ir.OpAdd: x86.ADD, ir.OpSub: x86.SUB, ir.OpAnd: x86.AND, ir.OpOr: x86.OR, ir.OpXor: x86.XOR,
	ir.OpShl: x86.SHLX, ir.OpShrU: x86.SHRX, ir.OpShrS: x86.SARX,
	ir.OpOnesCount: x86.POPCNT, ir.OpLeadingZeros: x86.LZCNT, ir.OpTrailingZeros: x86.TZCNT,
}

var scalarShiftsByConstant = [...]*x86.Op{ir.OpShl: x86.SHL, ir.OpShrU: x86.SHR, ir.OpShrS: x86.SAR}

var scalarConditions = [...]x86.Condition{ir.OpEqual: x86.Equal, ir.OpLessU: x86.Below, ir.OpLessS: x86.Less}

func (e *emitter) emitScalar(n *graph.Node) {
	x, y, z := n.Args[0], n.Args[1], n.Args[2]
	switch n.Op {
	case ir.OpAdd, ir.OpSub, ir.OpAnd, ir.OpOr, ir.OpXor:
		e.emitArithmetic(n.Op, x, y)
	case ir.OpMul:
		source := e.operand(y)
		e.Emit(x86.IMUL, e.resultFrom(x), source)
	case ir.OpShl, ir.OpShrU, ir.OpShrS:
		if count, ok := e.Known(y); ok {
			e.Emit(scalarShiftsByConstant[n.Op], e.resultFrom(x), x86.Imm(int64(count)))
		} else {
			source, count := e.operand(x), e.register(y).Sized(e.sizeOf(x))
			e.Emit(scalarOps[n.Op], e.result(), source, count)
		}
	case ir.OpOnesCount, ir.OpLeadingZeros, ir.OpTrailingZeros:
		source := e.operand(x)
		e.Emit(scalarOps[n.Op], e.result().Sized(e.sizeOf(x)), source)
	case ir.OpEqual, ir.OpLessU, ir.OpLessS:
		condition, result := e.compare(n), e.result()
		e.SetIf(condition, result)
		e.Emit(x86.MOVZXB, result, result.Sized(1))
	case ir.OpSelect:
		condition, source := e.test(z), e.operand(x)
		e.MoveIf(condition, e.resultFrom(y), source)
	case ir.OpPack:
		e.emitPack(x, y)
	case ir.OpLow:
		source := e.operand(x).Sized(4)
		e.Emit(x86.MOV, e.result(), source)
	case ir.OpHigh:
		e.Emit(x86.SHR, e.resultFrom(x).Sized(8), x86.Imm(32))
	case graph.OpSignExtend:
		source := e.operand(x)
		e.Emit(x86.MOVSXD, e.result(), source)
	case ir.OpBallot:
		mask := e.register(x)
		e.dialect.maskToBits(e.result().Sized(4), mask)
	case ir.OpReadLane:
		e.emitReadLane(x, y)

	case graph.OpGuard:
		e.JumpIf(e.test(x).Not(), e.exitLabel(frame.Word(n.Imm)))
	case graph.OpLocate:
		e.emitLocate(n)
	case graph.OpYield:
		e.emitYield(frame.Word(n.Imm))
	case graph.OpSpend:
		e.Emit(x86.SUB, fuelRegister, e.immediateOr(x))
	case graph.OpFuel:
		e.Emit(x86.MOV, e.result(), fuelRegister)
	case graph.OpCall:
		e.vacate()
		e.Call(e.data(&e.Nodes[x]))
	case ir.OpFence:
		e.Lock()
		e.Emit(x86.OR, inFrame(unsafe.Offsetof(frame.Header{}.Fence)), x86.Imm(0))
	default:
		panic("amd64: unknown scalar operation")
	}
}

func (e *emitter) emitArithmetic(op ir.Op, x, y ref) {
	if graph.Commutes(op) && e.dying(e.holder(y)) && !e.dying(e.holder(x)) {
		x, y = y, x
	}
	source := e.immediateOr(y)
	if op != ir.OpAdd || !e.inRegister(e.holder(x)) || source.Kind == x86.Memory {
		e.Emit(scalarOps[op], e.resultFrom(x), source)
		return
	}
	sum := x86.At(e.register(x), source.Displacement())
	if source.Kind == x86.General {
		sum = sum.Indexed(source, 0)
	}
	e.Emit(x86.LEA, e.result(), sum)
}

func (e *emitter) emitPack(low, high ref) {
	switch {
	case e.Is(high, 0):
		e.resultFrom(low)
	case e.Is(low, 0):
		e.Emit(x86.SHL, e.resultFrom(high).Sized(8), x86.Imm(32))
	default:
		e.Emit(x86.MOV, scratchRegister.Sized(4), e.operand(high))
		e.Emit(x86.SHL, scratchRegister, x86.Imm(32))
		e.Emit(x86.OR, e.resultFrom(low), scratchRegister)
	}
}

// emitReadLane takes any lane but the first from memory.
func (e *emitter) emitReadLane(x, lane ref) {
	size := e.sizeOf(e.node)
	i, constant := e.Known(lane)
	if constant && i == 0 && e.inRegister(x) {
		source := e.register(x).Sized(16)
		e.Emit(movesOut[size], e.result(), source)
		return
	}
	e.spill(x)
	vector := e.memory(x)
	if vector.Kind == x86.None || !constant {
		vector = e.spare.Sized(e.sizeOf(x))
		e.Emit(x86.VMOVUPS, vector, e.register(x))
	}
	if constant {
		vector = vector.Plus(4 * int(i))
	} else {
		vector = vector.Indexed(e.register(lane), 2)
	}
	e.Emit(x86.MOV, e.result(), vector.Sized(size))
}

// These move a dword or two between the start of a vector and a general register or memory.
var (
	movesIn  = [...]*x86.Op{4: x86.VMOVD, 8: x86.VMOVQ}
	movesOut = [...]*x86.Op{4: x86.VMOVDOut, 8: x86.VMOVQOut, 16: x86.VMOVUPS}
)

// test sets the flags, and returns the condition under which a uniform Boolean holds.
func (e *emitter) test(r ref) x86.Condition {
	if n := &e.Nodes[r]; graph.Compares(n.Op) && e.values[r].lazy {
		return e.compare(n)
	}
	x := e.register(r)
	e.Emit(x86.TEST, x, x)
	return x86.NotEqual
}

func (e *emitter) compare(n *graph.Node) x86.Condition {
	general := &e.banks[generalBank]
	pinned := general.pinned
	if y := e.immediateOr(n.Args[1]); y.Kind == x86.Memory {
		e.Emit(x86.CMP, e.register(n.Args[0]), y)
	} else {
		e.Emit(x86.CMP, e.operand(n.Args[0]), y)
	}
	general.pinned = pinned
	if n.Imm != 0 {
		return scalarConditions[n.Op].Not()
	}
	return scalarConditions[n.Op]
}
