package amd64

import (
	"encoding/binary"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/amd64/x86"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// A node asks for its operands through the methods here. Each register that they return stays reserved until
// the node is done. None of them changes the flags, except to produce a uniform comparison as a number.
//
// A uniform value fills its register: a dword is zero-extended, and a Boolean is 0 or 1.

var baseRegisters = [...]x86.Operand{
	graph.Frame:      frameRegister,
	graph.VectorFile: vectorsRegister,
	graph.Wave:       waveRegister,
}

// holder returns the value whose register stands for r.
func (e *emitter) holder(r ref) ref {
	if e.values[r].lazy && e.OpOf(r) == ir.OpPack {
		return e.Nodes[r].Args[0]
	}
	return r
}

// register returns a register that holds r.
func (e *emitter) register(r ref) x86.Operand {
	size := e.sizeOf(r)
	if n := &e.Nodes[r]; n.Op == graph.OpBase {
		return baseRegisters[n.Imm]
	}
	r = e.holder(r)
	b := e.bankOf(r)
	if !e.inRegister(r) {
		i := e.reserve(b)
		e.load(b.registers[i], r)
		e.bind(r, b, i)
	}
	i := e.values[r].register - 1
	b.pinned |= 1 << i
	return b.registers[i].Sized(size)
}

// operand returns r in a register or in memory, whichever is at hand.
func (e *emitter) operand(r ref) x86.Operand {
	if e.inRegister(r) {
		return e.register(r)
	} else if n := &e.Nodes[r]; n.Op == ir.OpLow && e.values[r].lazy {
		return e.operand(n.Args[0]).Sized(4)
	} else if m := e.memory(r); m.Kind != x86.None {
		return m
	}
	return e.register(r)
}

// operandOf is like operand, for an instruction whose elements have the given type. Such an instruction can
// take a value that is the same in every lane from one element in memory.
func (e *emitter) operandOf(r ref, element ir.Type) x86.Operand {
	if !e.inRegister(r) && e.target.Broadcasts && e.values[r].lazy && e.elementBytes(r) == int(element.Bits()/8) {
		return e.element(r).Broadcast()
	}
	return e.operand(r)
}

// immediateOr is like operand, but gives a small constant as an immediate.
func (e *emitter) immediateOr(r ref) x86.Operand {
	if c, ok := e.Known(r); ok && (e.sizeOf(r) == 4 || int64(c) == int64(int32(c))) {
		return x86.Imm(int64(int32(c)))
	}
	return e.operand(r)
}

// wanted returns the register of the phi that the present node becomes, if that has one and the node can take it.
func (e *emitter) wanted(overwrites bool) (int, bool) {
	phi := e.values[e.node].phi
	i, b := int(e.values[phi].first)-1, e.bankOf(e.node)
	if phi == 0 || i < 0 {
		return 0, false
	}
	pinned := b.pinned>>i&1 != 0
	return i, b.holders[i] == 0 && !pinned || overwrites && pinned && e.dying(b.holders[i])
}

// result returns the register for the node's result. It may be that of an operand which is not needed afterward.
func (e *emitter) result() x86.Operand {
	if i, ok := e.wanted(true); ok {
		return e.resultIn(i)
	}
	b := e.bankOf(e.node)
	for i, holder := range b.holders[:len(b.registers)] {
		if b.pinned>>i&1 != 0 && holder != 0 && e.dying(holder) {
			return e.resultIn(i)
		}
	}
	return e.freshResult()
}

// freshResult returns a register for the node's result that is no operand's.
func (e *emitter) freshResult() x86.Operand {
	i, ok := e.wanted(false)
	if !ok {
		i = e.reserve(e.bankOf(e.node))
	}
	return e.resultIn(i)
}

// resultFrom returns the register for the node's result, holding r for now.
func (e *emitter) resultFrom(r ref) x86.Operand {
	r = e.holder(r)
	b := e.bankOf(r)
	if !e.inRegister(r) {
		result := e.freshResult()
		e.load(result, r)
		return result
	}
	from := e.register(r)
	if e.dying(r) {
		return e.resultIn(int(e.values[r].register - 1))
	}
	result := e.freshResult()
	e.Emit(b.move, result.Sized(int(from.Size)), from)
	return result
}

func (e *emitter) resultIn(i int) x86.Operand {
	b := e.bankOf(e.node)
	b.pinned |= 1 << i
	e.resultRegister = i
	return b.registers[i].Sized(e.sizeOf(e.node))
}

// load puts r, which is in no register, into one.
func (e *emitter) load(to x86.Operand, r ref) {
	n, general := &e.Nodes[r], &e.banks[generalBank]
	pinned := general.pinned
	to = to.Sized(e.sizeOf(r))
	switch lazy := e.values[r].lazy; {
	case !lazy:
		e.Emit(e.bankOf(r).move, to, e.values[r].slot)
	case n.Op == ir.OpConst:
		e.Set(to, n.Imm)
	case n.Op == graph.OpBase:
		e.Emit(x86.MOV, to, baseRegisters[n.Imm])
	case n.Op == graph.OpData:
		e.Emit(x86.LEA, to, e.data(n))
	case n.Op == ir.OpLow:
		e.Emit(x86.MOV, to, e.operand(r))
	case n.Op == graph.OpLoadPart:
		e.loadPart(to, n)
	case n.Op == graph.OpSplat && e.Is(n.Args[0], 0):
		e.Emit(x86.VPXOR, to, to, to)
	case e.elementBytes(r) > 0:
		e.Emit(broadcasts[e.elementBytes(r)], to, e.element(r))
	case graph.Compares(n.Op):
		e.SetIf(e.test(r), to)
		e.Emit(x86.MOVZXB, to, to.Sized(1))
	default:
		e.Emit(e.bankOf(r).move, to, e.memory(r))
	}
	general.pinned = pinned // what r was made from is no longer needed
}

var broadcasts = [...]*x86.Op{4: x86.VPBROADCASTD, 8: x86.VPBROADCASTQ, 16: x86.VBROADCASTF128}

// memory returns a place that holds r, if there is one.
func (e *emitter) memory(r ref) (m x86.Operand) {
	switch n, v := &e.Nodes[r], &e.values[r]; {
	case !v.lazy:
		return v.slot
	case n.Op == ir.OpConst:
		m = e.Constant(binary.LittleEndian.AppendUint64(make([]byte, 0, 8), n.Imm))
	case n.Op == graph.OpLoad:
		m = e.address(n)
	case n.Op == ir.OpTable:
		m = dwords(&e.Assembler, e.Lanes, func(lane int) uint32 { return e.TableOf(r)[lane] })
	case n.Op == ir.OpLanes:
		m = e.dialect.constantMask(e.Nodes[n.Args[0]].Imm)
	case n.Op == graph.OpSplat && e.OpOf(n.Args[0]) == ir.OpConst && !e.target.Broadcasts:
		word := e.Nodes[n.Args[0]].Imm
		m = dwords(&e.Assembler, e.Lanes, func(lane int) uint32 { return uint32(word >> (32 * uint(lane) % n.Type.Bits())) })
	}
	return m.Sized(e.sizeOf(r))
}

// dwords returns a vector of constants.
func dwords(a *x86.Assembler, lanes int, f func(lane int) uint32) x86.Operand {
	data := make([]byte, 0, 64)
	for lane := range lanes {
		data = binary.LittleEndian.AppendUint32(data, f(lane))
	}
	return a.Constant(data).Sized(len(data))
}

// elementBytes returns the size of the one element that fills r, or 0.
func (e *emitter) elementBytes(r ref) int {
	switch n := &e.Nodes[r]; n.Op {
	case graph.OpSplat:
		return int(n.Type.Bits() / 8)
	case graph.OpLoadSplat:
		return int(n.Memory().Size)
	}
	return 0
}

// element returns the place of that element, for a lazy r.
func (e *emitter) element(r ref) x86.Operand {
	n := &e.Nodes[r]
	if n.Op == graph.OpSplat {
		return e.memory(n.Args[0])
	}
	return e.address(n).Sized(e.elementBytes(r))
}

func (e *emitter) data(n *graph.Node) x86.Operand { return e.Constant([]byte(e.Data[n.Imm])) }

// address returns the place that a node loads or stores.
func (e *emitter) address(n *graph.Node) (m x86.Operand) {
	memory, base, index := n.Memory(), n.Args[0], n.Args[1]
	if e.OpOf(base) == graph.OpData && index == 0 {
		m = e.data(&e.Nodes[base])
	} else {
		m = x86.At(e.register(base), 0)
	}
	if index != 0 {
		m = m.Indexed(e.register(index), int(memory.Shift))
	}
	return m.Plus(int(memory.Offset)).Sized(int(memory.Size))
}
