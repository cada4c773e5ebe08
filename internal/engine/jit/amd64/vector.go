package amd64

import (
	"encoding/binary"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/amd64/x86"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// vectorOps are the operations that take one instruction in every dialect, by the width of their operands.
var vectorOps = [...]x86.Precision{
	ir.OpAdd: {Single: x86.VPADDD}, ir.OpSub: {Single: x86.VPSUBD}, ir.OpMul: {Single: x86.VPMULLD},
	ir.OpAnd: {Single: x86.VPAND, Double: x86.VANDPD}, ir.OpOr: {Single: x86.VPOR},
	ir.OpXor: {Single: x86.VPXOR, Double: x86.VXORPD},
	ir.OpShl: {Single: x86.VPSLLVD}, ir.OpShrU: {Single: x86.VPSRLVD}, ir.OpShrS: {Single: x86.VPSRAVD},
	ir.OpMinU: {Single: x86.VPMINUD}, ir.OpMinS: {Single: x86.VPMINSD},
	ir.OpMaxU: {Single: x86.VPMAXUD}, ir.OpMaxS: {Single: x86.VPMAXSD},
	ir.OpFAdd: x86.VADD, ir.OpFSub: x86.VSUB, ir.OpFMul: x86.VMUL, ir.OpFDiv: x86.VDIV,
	graph.OpFLesser: x86.VMIN, graph.OpFGreater: x86.VMAX,
	graph.OpMulWideU: {Double: x86.VPMULUDQ}, graph.OpMulWideS: {Double: x86.VPMULDQ},
}

// packedOps are those on bytes and halves. They cannot broadcast an operand.
var packedOps = [...]*x86.Op{
	ir.OpDotPairs: x86.VPMADDWD, ir.OpPairAdd: x86.VPADDW, ir.OpPairSub: x86.VPSUBW, ir.OpPairMul: x86.VPMULLW,
	ir.OpPairAddSatU: x86.VPADDUSW, ir.OpPairAddSatS: x86.VPADDSW,
	ir.OpPairSubSatU: x86.VPSUBUSW, ir.OpPairSubSatS: x86.VPSUBSW,
	ir.OpPairMinU: x86.VPMINUW, ir.OpPairMinS: x86.VPMINSW, ir.OpPairMaxU: x86.VPMAXUW, ir.OpPairMaxS: x86.VPMAXSW,
	graph.OpShuffleBytes: x86.VPSHUFB, graph.OpMulBytes: x86.VPMADDUBSW,
	graph.OpPairShl: x86.VPSLLW, graph.OpPairShrS: x86.VPSRAW,
}

var vectorShiftsByConstant = [...]*x86.Op{ir.OpShl: x86.VPSLLD, ir.OpShrU: x86.VPSRLD, ir.OpShrS: x86.VPSRAD}

var integerTests = [...]integerTest{ir.OpEqual: equalTest, ir.OpLessU: lessUnsignedTest, ir.OpLessS: lessSignedTest}

var floatPredicates = [...]int64{ir.OpFEqual: 0, ir.OpFLess: 1, ir.OpFLessEqual: 2, ir.OpFUnordered: 3}

// Immediates of vector instructions.
const (
	negatedPredicate = 4
	quietRounding    = 8 // the IR numbers the directions as x86 does
)

func forType(ops x86.Precision, t ir.Type) *x86.Op {
	if t == ir.B64 {
		return ops.Double
	}
	return ops.Single
}

func (e *emitter) emitVector(n *graph.Node) {
	x, y, z := n.Args[0], n.Args[1], n.Args[2]
	switch {
	case graph.Compares(n.Op):
		e.emitComparison(n)
	case n.Op == ir.OpHalfToFloat:
		source := e.part(x, 2)
		e.Emit(x86.VCVTPH2PS, e.result(), source)
	case n.Op == graph.OpWiden:
		source := e.part(x, int(n.Imm))
		e.Emit([...]*x86.Op{1: x86.VPMOVZXBD, 2: x86.VPMOVZXWD}[n.Imm], e.result(), source)
	case n.Op >= ir.OpIntToFloat && n.Op <= ir.OpFloatToHalf:
		e.emitConversion(n)
	case n.Op == ir.OpLanes:
		bits := e.operand(x).Sized(4)
		e.dialect.maskFromBits(e.result(), bits)
	case n.Type == ir.B1:
		op := [...]*x86.Op{ir.OpAnd: e.masks.and, ir.OpOr: e.masks.or, ir.OpXor: e.masks.xor}[n.Op]
		first, second := e.register(x), e.register(y)
		e.Emit(op, e.result(), first, second)
	case int(n.Op) < len(vectorOps) && vectorOps[n.Op] != x86.Precision{}:
		e.emitBinary(n)
	case int(n.Op) < len(packedOps) && packedOps[n.Op] != nil:
		e.emitPacked(n)

	case n.Op == ir.OpFMA:
		e.emitFMA(n.Operand, x, y, z)
	case n.Op == ir.OpFSqrt:
		source := e.operand(x)
		e.Emit(forType(x86.VSQRT, n.Type), e.result(), source)
	case n.Op == ir.OpFRound:
		source := e.operand(x)
		e.Emit(forType(x86.VROUND, n.Type), e.result(), source, x86.Imm(int64(n.Imm|quietRounding)))
	case n.Op == ir.OpSelect:
		e.emitSelect(x, y, z)
	case n.Op == graph.OpSplat:
		e.emitSplat(x)
	case n.Op == graph.OpPick:
		e.emitPick(x, y, e.Picks[n.Imm][:e.Lanes])
	case n.Op == ir.OpShuffle:
		from, source := e.register(y), e.operand(x)
		e.Emit(x86.VPERMD, e.result(), from, source)
	default:
		panic("amd64: unknown vector operation")
	}
}

func (e *emitter) setRounding(r ir.Rounding) {
	const maskedExceptions, roundingAt = 0x1f80, 13
	control := binary.LittleEndian.AppendUint32(nil, maskedExceptions|uint32(r)<<roundingAt)
	e.Emit(x86.VLDMXCSR, e.Constant(control).Sized(4))
}

func (e *emitter) emitSplat(x ref) {
	source, size := e.operand(x), e.sizeOf(x)
	result := e.result()
	if source.Kind != x86.Memory {
		e.Emit(movesIn[size], result.Sized(16), source)
		source = result.Sized(16)
	}
	e.Emit(broadcasts[size], result, source)
}

// isSplatOf reports whether every lane of x is the constant c.
func (e *emitter) isSplatOf(x ref, c uint64) bool {
	return e.OpOf(x) == graph.OpSplat && e.Is(e.Nodes[x].Args[0], c)
}

func (e *emitter) emitSelect(x, y, mask ref) {
	switch inVector := !e.target.Masks; {
	case inVector && e.isSplatOf(y, 0) && e.isSplatOf(x, ir.B32.Ones()):
		e.resultFrom(mask)
	case inVector && e.isSplatOf(y, 0):
		mask, source := e.register(mask), e.operand(x)
		e.Emit(x86.VPAND, e.result(), mask, source)
	case inVector && e.isSplatOf(x, 0):
		mask, source := e.register(mask), e.operand(y)
		e.Emit(x86.VPANDN, e.result(), mask, source)
	default:
		mask, otherwise, source := e.register(mask), e.register(y), e.operandOf(x, ir.B32)
		e.dialect.blend(e.result(), mask, source, otherwise)
	}
}

// isShiftCount reports whether a node takes r as an immediate.
func (e *emitter) isShiftCount(r ref, n *graph.Node) bool {
	return ir.OpShl <= n.Op && n.Op <= ir.OpShrS && r == n.Args[1] && e.OpOf(r) == graph.OpSplat &&
		e.OpOf(e.Nodes[r].Args[0]) == ir.OpConst
}

func (e *emitter) emitBinary(n *graph.Node) {
	x, y := n.Args[0], n.Args[1]
	if e.isShiftCount(y, n) {
		source, count := e.register(x), min(e.Nodes[e.Nodes[y].Args[0]].Imm, 32)
		e.Emit(vectorShiftsByConstant[n.Op], e.result(), source, x86.Imm(int64(count)))
		return
	}
	if graph.Commutes(n.Op) && !e.inRegister(x) && e.inRegister(y) {
		x, y = y, x
	}
	first, second := e.register(x), e.operandOf(y, n.Operand)
	e.Emit(forType(vectorOps[n.Op], n.Operand), e.result(), first, second)
}

func (e *emitter) emitPacked(n *graph.Node) {
	x, y := n.Args[0], n.Args[1]
	if graph.Commutes(n.Op) && !e.inRegister(x) && e.inRegister(y) {
		x, y = y, x
	}
	first, second := e.register(x), x86.Imm(int64(n.Imm))
	if y != 0 {
		second = e.operand(y)
	}
	e.Emit(packedOps[n.Op], e.result(), first, second)
}

// emitFMA overwrites the addend, or else the first factor. Both forms keep the order of operands that decides
// among NaNs.
func (e *emitter) emitFMA(t ir.Type, x, y, z ref) {
	op, overwritten, kept := x86.VFMADD231, z, x
	if e.inRegister(z) && !e.dying(z) {
		op, overwritten, kept = x86.VFMADD132, x, z
	}
	first, second := e.register(kept), e.operandOf(y, t)
	e.Emit(forType(op, t), e.resultFrom(overwritten), first, second)
}

func (e *emitter) emitComparison(n *graph.Node) {
	x, y := e.register(n.Args[0]), e.operandOf(n.Args[1], n.Operand)
	switch negate := int64(n.Imm); {
	case !n.Op.Float():
		e.dialect.compareIntegers(e.result(), x, y, integerTests[n.Op], negate != 0)
	case n.Operand == ir.B32:
		e.dialect.compareSingles(e.result(), x, y, floatPredicates[n.Op]^negate*negatedPredicate)
	default:
		e.dialect.compareDoubles(e.result(), x, y, floatPredicates[n.Op]^negate*negatedPredicate)
	}
}

func (e *emitter) emitConversion(n *graph.Node) {
	x := e.register(n.Args[0])
	result, half := e.result(), e.target.Bytes()/2
	switch {
	case n.Op == ir.OpFloatToHalf:
		e.Emit(x86.VCVTPS2PH, result.Sized(half), x, x86.Imm(int64(n.Imm)))
	case n.Op == ir.OpIntToFloat && n.Type == ir.B32:
		e.Emit(x86.VCVTDQ2PS, result, x)
	case n.Op == ir.OpIntToFloat:
		e.Emit(x86.VCVTDQ2PD, result, x.Sized(half))
	case n.Op == ir.OpFloatToInt && n.Operand == ir.B32:
		e.Emit(x86.VCVTTPS2DQ, result, x)
	case n.Op == ir.OpFloatToInt:
		e.Emit(x86.VCVTTPD2DQ, result.Sized(half), x)
	case n.Type == ir.B64:
		e.Emit(x86.VCVTPS2PD, result, x.Sized(half))
	default:
		e.Emit(x86.VCVTPD2PS, result.Sized(half), x)
	}
}
