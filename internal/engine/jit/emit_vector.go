package jit

import (
	"encoding/binary"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/x86"
)

// vectorOps are the operations that take one instruction on every target, by
// the width of their operands.
var vectorOps = [...]x86.Precision{
	ir.OpAdd: {Single: x86.VPADDD}, ir.OpSub: {Single: x86.VPSUBD}, ir.OpMul: {Single: x86.VPMULLD},
	ir.OpAnd: {Single: x86.VPAND, Double: x86.VANDPD}, ir.OpOr: {Single: x86.VPOR},
	ir.OpXor: {Single: x86.VPXOR, Double: x86.VXORPD},
	ir.OpShl: {Single: x86.VPSLLVD}, ir.OpShrU: {Single: x86.VPSRLVD}, ir.OpShrS: {Single: x86.VPSRAVD},
	ir.OpMinU: {Single: x86.VPMINUD}, ir.OpMinS: {Single: x86.VPMINSD},
	ir.OpMaxU: {Single: x86.VPMAXUD}, ir.OpMaxS: {Single: x86.VPMAXSD},
	ir.OpFAdd: x86.VADD, ir.OpFSub: x86.VSUB, ir.OpFMul: x86.VMUL, ir.OpFDiv: x86.VDIV,
	opUnpackLow: {Single: x86.VUNPCKLPS}, opUnpackHigh: {Single: x86.VUNPCKHPS},
	opMulWideU: {Double: x86.VPMULUDQ}, opMulWideS: {Double: x86.VPMULDQ},
}

var vectorShiftsByConstant = [...]*x86.Op{ir.OpShl: x86.VPSLLD, ir.OpShrU: x86.VPSRLD, ir.OpShrS: x86.VPSRAD}

var integerTests = [...]integerTest{ir.OpEqual: equalTest, ir.OpLessU: lessUnsignedTest, ir.OpLessS: lessSignedTest}

var floatPredicates = [...]int64{ir.OpFEqual: 0, ir.OpFLess: 1, ir.OpFLessEqual: 2, ir.OpFUnordered: 3}

// Immediates of vector instructions.
const (
	negatedPredicate = 4
	evenDwords       = 0b10_00_10_00
	oddDwords        = 0b11_01_11_01
	quietRounding    = 8 // the IR numbers the directions as x86 does
)

func forType(ops x86.Precision, t ir.Type) *x86.Op {
	if t == ir.B64 {
		return ops.Double
	}
	return ops.Single
}

func (e *emitter) emitVector(r ref, n *node) {
	x, y, z := n.args[0], n.args[1], n.args[2]
	switch {
	case compares(n.op):
		e.emitComparison(n)
	case n.op >= ir.OpIntToFloat && n.op <= ir.OpFloatToHalf:
		e.emitConversion(n)
	case n.op >= opLoad && n.op <= opStore:
		e.emitAccess(n)
	case n.typ == ir.B1:
		op := [...]*x86.Op{ir.OpAnd: e.maskOps.and, ir.OpOr: e.maskOps.or, ir.OpXor: e.maskOps.xor}[n.op]
		first, second := e.register(x), e.register(y)
		e.Emit(op, e.result(), first, second)
	case int(n.op) < len(vectorOps) && vectorOps[n.op] != x86.Precision{}:
		e.emitBinary(n)

	case n.op == ir.OpFMA:
		e.emitFMA(n.typ, x, y, z)
	case n.op == ir.OpFSqrt:
		source := e.operand(x)
		e.Emit(forType(x86.VSQRT, n.typ), e.result(), source)
	case n.op == ir.OpFRound:
		source := e.operand(x)
		e.Emit(forType(x86.VROUND, n.typ), e.result(), source, x86.Imm(int64(n.imm|quietRounding)))
	case n.op == ir.OpSelect:
		mask, otherwise, source := e.register(z), e.register(y), e.operandOf(x, ir.B32)
		e.vector.blend(e.result(), mask, source, otherwise)
	case n.op == opBlend:
		otherwise, source := e.register(y), e.operandOf(x, ir.B32)
		e.vector.blendLanes(e.result(), n.imm, source, otherwise)
	case n.op == opIncrement:
		source, mask := e.register(x), e.register(y)
		e.vector.increment(e.result(), source, mask)
	case n.op == opEven || n.op == opOdd:
		first, second := e.register(x), e.operand(y)
		e.Emit(x86.VSHUFPS, e.result(), first, second, x86.Imm([...]int64{evenDwords, oddDwords}[n.op-opEven]))
	case n.op == opPermute:
		from, source := e.register(y), e.operand(x)
		e.Emit(x86.VPERMD, e.result(), from, source)
	case n.op == opPermute2:
		first, second := e.register(x), e.operand(y)
		e.Emit(x86.VPERMI2D, e.resultFrom(z), first, second)

	case n.op == ir.OpBallot:
		e.emitBallot(r, e.register(x))
	case n.op == opGuardNone:
		e.emitGuardNone(n)
	case n.op == opGuardZero:
		e.Emit(x86.VPOR, e.strayBits(), e.strayBits(), e.operand(x))
	case n.op == opSetVector:
		e.Emit(x86.VMOVUPS, vectorHome(n.imm).Indexed(stripRegister, 0).Sized(e.target.bytes()), e.register(x))
	default:
		panic("jit: unknown vector operation")
	}
}

// emitBallot adds a strip's bits to those of the strips before.
func (e *emitter) emitBallot(r ref, mask x86.Operand) {
	e.assignSlot(r)
	i := slices.Index(e.ballots, r)
	if i < 0 {
		e.vector.maskToBits(e.stripOfBits(e.memory(r)), mask)
		return
	}
	e.vector.maskToGeneral(scratchRegister.Sized(4), mask)
	e.Emit(x86.OR, lastingRegisters[i], scratchRegister)
	e.Emit(x86.RORX, lastingRegisters[i], lastingRegisters[i], x86.Imm(int64(e.target.width)))
}

// control is the bits in which MXCSR differs from Go's.
type control uint32

const flushesDenormals control = 1<<15 | 1<<6 // results, and operands

func rounds(r ir.Rounding) control { return control(r) << 13 }

func (e *emitter) setControl(c control) {
	const maskedExceptions = 0x1f80
	e.Emit(x86.VLDMXCSR, e.Constant(binary.LittleEndian.AppendUint32(nil, maskedExceptions|uint32(c))).Sized(4))
}

func (e *emitter) emitBinary(n *node) {
	x, y := n.args[0], n.args[1]
	if ir.OpShl <= n.op && n.op <= ir.OpShrS && e.opOf(y) == opSplat {
		if count, ok := e.known(e.nodes[y].args[0]); ok {
			source := e.register(x)
			e.Emit(vectorShiftsByConstant[n.op], e.result(), source, x86.Imm(int64(count)))
			return
		}
	}
	if commutes(n.op) && !e.inRegister(x) && e.inRegister(y) {
		x, y = y, x
	}
	first := e.register(x)
	if e.opOf(y) == ir.OpTable && !e.inRegister(y) && !e.repeats(y) {
		e.Emit(vectorOps[n.op].Single, e.result(), first, e.stripOfTable(y))
		return
	}
	second := e.operandOf(y, n.operand)
	e.Emit(forType(vectorOps[n.op], n.operand), e.result(), first, second)
}

// emitFMA overwrites the addend, or else the first factor. Both forms keep the
// order of operands that decides among NaNs.
func (e *emitter) emitFMA(t ir.Type, x, y, z ref) {
	op, overwritten, kept := x86.VFMADD231, z, x
	if e.inRegister(z) && !e.dying(z) {
		op, overwritten, kept = x86.VFMADD132, x, z
	}
	first, second := e.register(kept), e.operandOf(y, t)
	if n := &e.nodes[y]; n.op == opLoadSplat && e.facts[y].floating && second.Kind == x86.Memory && n.args[1] != 0 {
		second = e.nearCursor(n, second)
	}
	e.Emit(forType(op, t), e.resultFrom(overwritten), first, second)
}

// A cursor is an address that a loop keeps in secondScratch. The front end limits
// a matrix product, and an FMA that needs no index or long displacement is half the work for it.
type cursor struct {
	base, offset ref
	displacement int
}

// nearCursor restates m, the place of a broadcast, and first moves the cursor if that is out of reach.
func (e *emitter) nearCursor(n *node, m x86.Operand) x86.Operand {
	const reach = 128 * 4 // of one byte, which counts dwords
	c := &e.cursor
	if d := m.Displacement() - c.displacement; c.base != n.args[0] || c.offset != n.args[1] || d < -reach || d >= reach {
		*c = cursor{n.args[0], n.args[1], m.Displacement() + reach/2}
		e.Emit(x86.LEA, secondScratch, e.address(n).Plus(reach/2).Sized(8))
	}
	return x86.At(secondScratch, m.Displacement()-c.displacement).Sized(4).Broadcast()
}

func (e *emitter) emitComparison(n *node) {
	x, y := e.register(n.args[0]), e.operandOf(n.args[1], n.operand)
	switch negate := int64(n.imm); {
	case !n.op.Float():
		e.vector.compareIntegers(e.result(), x, y, integerTests[n.op], negate != 0)
	case n.operand == ir.B32:
		e.vector.compareSingles(e.result(), x, y, floatPredicates[n.op]^negate*negatedPredicate)
	default:
		e.vector.compareDoubles(e.result(), x, y, floatPredicates[n.op])
	}
}

func (e *emitter) emitConversion(n *node) {
	x := e.register(n.args[0])
	result, half := e.result(), e.target.bytes()/2
	switch {
	case n.op == ir.OpHalfToFloat:
		e.vector.packWords(result, x)
		e.Emit(x86.VCVTPH2PS, result, result.Sized(half))
	case n.op == ir.OpFloatToHalf:
		e.Emit(x86.VCVTPS2PH, result.Sized(half), x, x86.Imm(int64(n.imm)))
		e.Emit(x86.VPMOVZXWD, result, result.Sized(half))
	case n.op == ir.OpIntToFloat && n.typ == ir.B32:
		e.Emit(x86.VCVTDQ2PS, result, x)
	case n.op == ir.OpIntToFloat:
		e.Emit(x86.VCVTDQ2PD, result, x.Sized(half))
	case n.op == ir.OpFloatToInt && n.operand == ir.B32:
		e.Emit(x86.VCVTTPS2DQ, result, x)
	case n.op == ir.OpFloatToInt:
		e.Emit(x86.VCVTTPD2DQ, result.Sized(half), x)
	case n.typ == ir.B64:
		e.Emit(x86.VCVTPS2PD, result, x.Sized(half))
	default:
		e.Emit(x86.VCVTPD2PS, result.Sized(half), x)
	}
}

func (e *emitter) emitAccess(n *node) {
	var mask x86.Operand
	if n.args[2] != 0 {
		mask = e.register(n.args[2])
	}
	switch m, masked := e.address(n), mask.Kind != x86.None; {
	case n.op == opLoadSplat:
		e.Emit(x86.VPBROADCASTD, e.result(), m.Sized(4))
	case n.op == opLoadPair:
		e.Emit(x86.VPBROADCASTQ, e.result(), m.Sized(8))
	case n.op == opLoadQuad:
		e.Emit(x86.VBROADCASTF128, e.result(), m.Sized(16))
	case n.op == opLoadNarrow:
		size := e.accesses[n.access].size
		e.Emit([...]*x86.Op{1: x86.VPMOVZXBD, 2: x86.VPMOVZXWD}[size], e.result(), m.Sized(size*e.target.width))
	case n.op == opStoreWords:
		e.vector.storeWords(m.Sized(2*e.target.width), e.register(n.args[3]))
	case n.op == opStoreFirstQuad:
		e.Emit(x86.VMOVUPS, m.Sized(16), e.register(n.args[3]).Sized(16))
	case n.op == opStoreSecondQuad:
		e.Emit(x86.VEXTRACTF128, m.Sized(16), e.register(n.args[3]), x86.Imm(1))
	case n.op == opGather:
		e.vector.gather(e.freshResult(), m.Sized(4), mask)
	case n.op == opLoad && masked:
		e.vector.loadMasked(e.result(), m, mask)
	case n.op == opLoad:
		e.Emit(x86.VMOVUPS, e.result(), m)
	case masked:
		e.vector.storeMasked(m, e.register(n.args[3]), mask)
	default:
		e.Emit(x86.VMOVUPS, m, e.register(n.args[3]))
	}
}

func (e *emitter) emitGuardNone(n *node) {
	var low, high x86.Operand
	if n.imm != 0 {
		low, high = e.register(n.args[1]), e.register(n.args[2])
	}
	mask := e.register(n.args[0])
	e.vector.jumpIfAny(mask, e.failure(n, func() {
		e.Emit(x86.VMOVUPS, x86.At(frameRegister, missLowOffset).Sized(e.target.bytes()), low)
		e.Emit(x86.VMOVUPS, x86.At(frameRegister, missHighOffset).Sized(e.target.bytes()), high)
		e.vector.maskToBits(x86.At(frameRegister, missLanesOffset), mask)
	}))
}
