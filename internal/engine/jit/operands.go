package jit

import (
	"encoding/binary"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/x86"
)

// A step asks for its operands through the methods here. Each register that
// they return stays reserved until the step ends. None of them changes the
// flags, except to produce a uniform comparison as a number.

// sizeOf returns the size of the register that holds r.
func (e *emitter) sizeOf(r ref) int {
	switch {
	case e.bankOf(r) != e.general:
		return e.target.bytes()
	case e.typeOf(r) == ir.B64:
		return 8
	}
	return 4
}

// reserve returns a free register of a bank, spilling its value if need be.
func (e *emitter) reserve(b *bank) int {
	i := e.victim(b)
	if holder := b.holders[i]; holder != 0 {
		e.save(holder)
		e.unbind(holder)
	}
	b.pinned |= 1 << i
	return i
}

// temporary returns a general register for the step's own use.
func (e *emitter) temporary() x86.Operand { return e.general.registers[e.reserve(e.general)] }

// save makes sure that r, which is in a register, can be had without it.
func (e *emitter) save(r ref) {
	if v := &e.values[r]; !e.facts[r].floating && v.slot.Kind == x86.None {
		e.assignSlot(r)
		from := e.bankOf(r).registers[v.register-1]
		e.Emit(e.moveOp(r), e.memory(r).Sized(int(from.Size)), from)
	}
}

func (e *emitter) moveOp(r ref) *x86.Op {
	switch e.bankOf(r) {
	case e.general:
		return x86.MOV
	case e.vectors:
		return x86.VMOVUPS
	}
	return e.maskOps.move
}

// register returns a register that holds r.
func (e *emitter) register(r ref) x86.Operand {
	b := e.bankOf(r)
	if !e.inRegister(r) {
		i := e.reserve(b)
		e.load(b.registers[i], r)
		e.bind(r, b, i)
	}
	i := e.values[r].register - 1
	b.pinned |= 1 << i
	return b.registers[i].Sized(e.sizeOf(r))
}

// operand returns r in a register or in memory, whichever is at hand.
func (e *emitter) operand(r ref) x86.Operand {
	if !e.inRegister(r) {
		if m := e.memory(r); m.Kind != x86.None {
			return m
		}
	}
	return e.register(r)
}

// operandOf is like operand, for an instruction whose elements have the given
// type. Such an instruction can take a value that is the same in every lane
// from one element in memory.
func (e *emitter) operandOf(r ref, element ir.Type) x86.Operand {
	if n := &e.nodes[r]; !e.inRegister(r) && e.target.broadcasts && n.typ == element {
		if m := e.element(r); m.Kind != x86.None {
			return m.Broadcast()
		}
	}
	return e.operand(r)
}

// immediateOr is like operand, but gives a small constant as an immediate.
func (e *emitter) immediateOr(r ref) x86.Operand {
	if c, ok := e.known(r); ok && (e.sizeOf(r) == 4 || int64(c) == int64(int32(c))) {
		return x86.Imm(int64(int32(c)))
	}
	return e.operand(r)
}

// result returns the register for the step's result. It may be that of an
// operand which is not needed afterward.
func (e *emitter) result() x86.Operand {
	b := e.bankOf(e.steps[e.step])
	for i, holder := range b.holders {
		if b.pinned>>i&1 != 0 && holder != 0 && e.dying(holder) {
			return e.resultIn(i)
		}
	}
	return e.freshResult()
}

// freshResult returns a register for the step's result that is no operand's.
func (e *emitter) freshResult() x86.Operand { return e.resultIn(e.reserve(e.bankOf(e.steps[e.step]))) }

// resultFrom returns the register for the step's result, holding r for now.
func (e *emitter) resultFrom(r ref) x86.Operand {
	b := e.bankOf(r)
	if e.inRegister(r) {
		i := int(e.values[r].register - 1)
		b.pinned |= 1 << i
		if e.dying(r) {
			return e.resultIn(i)
		}
	}
	i := e.reserve(b)
	if e.inRegister(r) {
		from := e.register(r)
		e.Emit(e.moveOp(r), b.registers[i].Sized(int(from.Size)), from)
	} else {
		e.load(b.registers[i], r)
	}
	return e.resultIn(i)
}

func (e *emitter) resultIn(i int) x86.Operand {
	r := e.steps[e.step]
	e.resultRegister = i
	return e.bankOf(r).registers[i].Sized(e.sizeOf(r))
}

// load puts r, which is in no register, into one.
func (e *emitter) load(to x86.Operand, r ref) {
	n, pinned := &e.nodes[r], e.general.pinned
	to = to.Sized(e.sizeOf(r))
	if n.op == ir.OpConst {
		e.Set(to, n.imm)
	} else if m := e.memory(r); m.Kind != x86.None {
		e.Emit(e.moveOp(r), to, m)
	} else {
		e.compute(to, r)
	}
	e.general.pinned = pinned // what r was made from is no longer needed
}

// compute emits a floating node that is more than a place in memory.
func (e *emitter) compute(to x86.Operand, r ref) {
	switch n := &e.nodes[r]; n.op {
	case opSplat, opLoadSplat:
		op := x86.VPBROADCASTD
		if n.typ == ir.B64 {
			op = x86.VPBROADCASTQ
		}
		e.Emit(op, to, e.element(r))
	case ir.OpLow:
		e.Emit(x86.MOV, to, e.register(n.args[0]).Sized(4))
	case ir.OpHigh:
		e.Emit(x86.RORX, to.Sized(8), e.register(n.args[0]), x86.Imm(32))
		e.Emit(x86.MOV, to, to)
	case ir.OpTable:
		e.Emit(x86.VMOVUPS, to, e.stripOfTable(r))
	case ir.OpLanes:
		e.vector.maskFromBits(to, e.stripOfBits(e.memory(n.args[0])))
	case opStripOffset:
		e.Emit(x86.MOVSXD, to, e.indexed(e.wholeMemory(n.args[0]), stripRegister, 0).Plus(4*int(n.imm)).Sized(4))
	case opLoad:
		e.vector.loadMasked(to, e.address(n), e.register(n.args[2]))
	default:
		e.SetIf(e.test(r), to)
		e.Emit(x86.MOVZXB, to, to.Sized(1))
	}
}

// stripOfTable is good until the scratch register is next used.
func (e *emitter) stripOfTable(r ref) x86.Operand {
	return e.indexed(e.wholeMemory(r), stripRegister, 0).Sized(e.target.bytes())
}

// indexed adds an index to a place in memory. It may use the scratch register.
func (e *emitter) indexed(m, index x86.Operand, shift int) x86.Operand {
	if m.Relative() {
		e.Emit(x86.LEA, scratchRegister, m)
		m = x86.At(scratchRegister, 0)
	}
	return m.Indexed(index, shift)
}

// memory returns the place that holds r, or the present strip of it, if there is one.
func (e *emitter) memory(r ref) (m x86.Operand) {
	n, v := &e.nodes[r], &e.values[r]
	switch {
	case v.lasting || n.op == ir.OpVector:
		m = e.wholeMemory(r).Indexed(stripRegister, 0)
	case v.slot.Kind != x86.None:
		m = v.slot
	case n.op == ir.OpConst:
		m = e.Constant(binary.LittleEndian.AppendUint64(make([]byte, 0, 8), n.imm))
	case n.op == ir.OpScalar:
		m = scalarHome(n.imm)
	case n.op == ir.OpLow || n.op == ir.OpHigh:
		m = e.memory(n.args[0]).Plus(4 * int(n.op-ir.OpLow))
	case n.op == opWaveField:
		m = x86.At(waveRegister, int(n.imm)-waveBias)
	case n.op == opFrameField:
		m = x86.At(frameRegister, int(n.imm))
	case n.op == opLoad && n.args[2] == 0 && e.facts[r].floating:
		m = e.address(n)
	case n.op == ir.OpTable && e.repeats(r):
		m = e.tableMemory(r, e.target.width)
	case n.op == opSplat && e.opOf(n.args[0]) == ir.OpConst && !e.target.broadcasts:
		m = e.splatMemory(&e.nodes[n.args[0]])
	}
	return m.Sized(e.sizeOf(r))
}

// splatMemory returns a vector filled with a constant, which an instruction can take without a register.
func (e *emitter) splatMemory(constant *node) x86.Operand {
	var data [maxVectorBytes]byte
	for at := 0; at < e.target.bytes(); at += int(constant.typ.Bits() / 8) {
		binary.LittleEndian.PutUint64(data[at:], constant.imm)
	}
	return e.Constant(data[:e.target.bytes()])
}

// element returns the place of the one element that fills r, if there is one.
func (e *emitter) element(r ref) x86.Operand {
	switch n := &e.nodes[r]; {
	case n.op == opSplat:
		return e.memory(n.args[0])
	case n.op == opLoadSplat && e.facts[r].floating:
		return e.address(n).Sized(4)
	}
	return x86.Operand{}
}

// wholeMemory returns the place of the first lane of r.
func (e *emitter) wholeMemory(r ref) x86.Operand {
	switch n := &e.nodes[r]; n.op {
	case ir.OpVector:
		return vectorHome(n.imm)
	case ir.OpTable:
		return e.tableMemory(r, e.lanes)
	}
	return e.values[r].slot
}

func scalarHome(register uint64) x86.Operand {
	return x86.At(waveRegister, int(scalarsOffset)+4*int(register)-waveBias)
}

func vectorHome(register uint64) x86.Operand {
	return x86.At(vectorsRegister, 4*ir.MaxLanes*int(register)-vectorsBias)
}

// repeats reports whether a table is the same in every strip.
func (e *emitter) repeats(r ref) bool {
	table := e.tables[e.nodes[r].imm].Value()
	for lane := e.target.width; lane < e.lanes; lane++ {
		if table[lane] != table[lane-e.target.width] {
			return false
		}
	}
	return true
}

func (e *emitter) tableMemory(r ref, lanes int) x86.Operand {
	table, data := e.tables[e.nodes[r].imm].Value(), make([]byte, 0, 4*ir.MaxLanes)
	for _, x := range table[:lanes] {
		data = binary.LittleEndian.AppendUint32(data, x)
	}
	return e.Constant(data)
}

// address returns the place that a vector access goes to.
func (e *emitter) address(n *node) (m x86.Operand) {
	base, offset := n.args[0], n.args[1]
	if e.varies(base) {
		m = e.wholeMemory(base)
	} else {
		m = x86.At(e.register(base), 0)
	}
	m = m.Plus(int(n.imm)).Sized(e.target.bytes())
	if c, ok := e.known(offset); ok {
		return m.Plus(int(int32(c)))
	} else if offset == 0 {
		return m.Indexed(stripRegister, 0)
	}
	return m.Indexed(e.register(offset), 0)
}
