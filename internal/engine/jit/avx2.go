package jit

import (
	"encoding/binary"

	"github.com/wavetank/wavetank/internal/engine/jit/x86"
)

// avx2 runs a wave as strips of 8 lanes, with masks in vectors.
type avx2 struct {
	*x86.Assembler
	scratch x86.Operand
}

func newAVX2(a *x86.Assembler) vectorEmitter { return &avx2{a, x86.VectorRegister(15, 32)} }

func (a *avx2) constant(f func(lane int) uint32) x86.Operand {
	var data [32]byte
	for lane := range 8 {
		binary.LittleEndian.PutUint32(data[4*lane:], f(lane))
	}
	return a.Constant(data[:]).Sized(32)
}

func (a *avx2) compareIntegers(mask, x, m x86.Operand, test integerTest, negate bool) {
	switch {
	case test == equalTest:
		a.Emit(x86.VPCMPEQD, mask, x, m)
	case test == lessUnsignedTest:
		a.Emit(x86.VPMAXUD, a.scratch, x, m)
		a.Emit(x86.VPCMPEQD, mask, x, a.scratch)
		negate = !negate
	case m.Kind == x86.Memory:
		a.Emit(x86.VMOVUPS, a.scratch, m)
		a.Emit(x86.VPCMPGTD, mask, a.scratch, x)
	default:
		a.Emit(x86.VPCMPGTD, mask, m, x)
	}
	if negate {
		a.Emit(x86.VPXOR, mask, mask, a.constant(func(int) uint32 { return ^uint32(0) }))
	}
}

func (a *avx2) compareSingles(mask, x, m x86.Operand, predicate int64) {
	a.Emit(x86.VCMP.Single, mask, x, m, x86.Imm(predicate))
}

func (a *avx2) compareDoubles(half, x, m x86.Operand, predicate int64) {
	a.Emit(x86.VCMP.Double, half, x, m, x86.Imm(predicate))
}

func (a *avx2) blend(result, mask, m, otherwise x86.Operand) {
	a.Emit(x86.VBLENDVPS, result, otherwise, m, mask)
}

func (a *avx2) blendLanes(result x86.Operand, lanes uint64, m, otherwise x86.Operand) {
	a.Emit(x86.VBLENDPS, result, otherwise, m, x86.Imm(int64(lanes)))
}

func (a *avx2) increment(result, x, mask x86.Operand) { a.Emit(x86.VPSUBD, result, x, mask) }

func (a *avx2) maskOps() maskOps { return maskOps{x86.VMOVUPS, x86.VPAND, x86.VPOR, x86.VPXOR} }

func (a *avx2) maskFromBits(mask, m x86.Operand) {
	own := a.constant(func(lane int) uint32 { return 1 << lane })
	a.Emit(x86.VPBROADCASTB, mask, m.Sized(1))
	a.Emit(x86.VPAND, mask, mask, own)
	a.Emit(x86.VPCMPEQD, mask, mask, own)
}

func (a *avx2) maskToBits(m, mask x86.Operand) {
	a.maskToGeneral(scratchRegister.Sized(4), mask)
	a.Emit(x86.MOV, m.Sized(1), scratchRegister.Sized(1))
}

func (a *avx2) maskToGeneral(dword, mask x86.Operand) { a.Emit(x86.VMOVMSKPS, dword, mask) }

func (a *avx2) jumpIfAny(mask x86.Operand, to x86.Label) {
	a.Emit(x86.VTESTPS, mask, mask)
	a.JumpIf(x86.NotEqual, to)
}

func (a *avx2) jumpIfNonzero(x x86.Operand, to x86.Label) {
	a.Emit(x86.VPTEST, x, x)
	a.JumpIf(x86.NotEqual, to)
}

func (a *avx2) loadMasked(result, m, mask x86.Operand) { a.Emit(x86.VMASKMOVPS, result, mask, m) }
func (a *avx2) storeMasked(m, x, mask x86.Operand)     { a.Emit(x86.VMASKMOVPSStore, m, mask, x) }

func (a *avx2) gather(result, m, mask x86.Operand) {
	if mask.Kind == x86.None {
		a.Emit(x86.VPCMPEQD, a.scratch, a.scratch, a.scratch)
	} else {
		a.Emit(x86.VMOVUPS, a.scratch, mask)
	}
	a.Emit(x86.VPXOR, result, result, result) // or it would wait for the register's last value
	a.Emit(x86.VPGATHERDDUnder, result, m, a.scratch)
}

func (a *avx2) packWords(result, x x86.Operand) {
	const firstAndThirdQuadword = 0b1000
	a.Emit(x86.VPAND, result, x, a.constant(func(int) uint32 { return 0xffff }))
	a.Emit(x86.VPACKUSDW, result, result, result)
	a.Emit(x86.VPERMQ, result, result, x86.Imm(firstAndThirdQuadword))
}

func (a *avx2) storeWords(m, x x86.Operand) {
	a.packWords(a.scratch, x)
	a.Emit(x86.VMOVUPS, m, a.scratch.Sized(16))
}
