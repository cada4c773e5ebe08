package amd64

import (
	"encoding/binary"

	"github.com/wavetank/wavetank/internal/engine/jit/amd64/x86"
)

// avx512 has vectors of 16 lanes, with masks in mask registers.
type avx512 struct{ *x86.Assembler }

func newAVX512(a *x86.Assembler) dialect { return &avx512{a} }

func (a *avx512) compareIntegers(mask, x, m x86.Operand, test integerTest, negate bool) {
	op, predicate := x86.VPCMPD, int64(1)
	switch test {
	case equalTest:
		predicate = 0
	case lessUnsignedTest:
		op = x86.VPCMPUD
	}
	if negate {
		predicate ^= negatedPredicate
	}
	a.Emit(op, mask, x, m, x86.Imm(predicate))
}

func (a *avx512) compareSingles(mask, x, m x86.Operand, predicate int64) {
	a.Emit(x86.VCMP.Single, mask, x, m, x86.Imm(predicate))
}

func (a *avx512) compareDoubles(half, x, m x86.Operand, predicate int64) {
	a.Emit(x86.VCMP.Double, scratchMask, x, m, x86.Imm(predicate))
	a.Emit(x86.VPMOVM2Q, half, scratchMask)
}

func (a *avx512) blend(result, mask, m, otherwise x86.Operand) {
	a.Emit(x86.VPBLENDMD, result.Merging(mask), otherwise, m)
}

func (a *avx512) blendLanes(result x86.Operand, lanes uint64, m, otherwise x86.Operand) {
	a.maskFromBits(scratchMask, a.constantMask(lanes))
	a.blend(result, scratchMask, m, otherwise)
}

func (a *avx512) pick(result, x, m x86.Operand, lanes []int8) {
	a.Emit(x86.VMOVUPS, result, indices(a.Assembler, lanes))
	a.Emit(x86.VPERMI2D, result, x, m)
}

func (a *avx512) maskOps() maskOps { return maskOps{x86.KMOVW, x86.KANDW, x86.KORW, x86.KXORW} }

func (a *avx512) constantMask(lanes uint64) x86.Operand {
	return a.Constant(binary.LittleEndian.AppendUint64(nil, lanes))
}

func (a *avx512) maskFromBits(mask, m x86.Operand) {
	if m.Kind == x86.Memory {
		a.Emit(x86.KMOVW, mask, m)
	} else {
		a.Emit(x86.KMOVWIn, mask, m)
	}
}

func (a *avx512) maskToBits(dword, mask x86.Operand) { a.Emit(x86.KMOVWOut, dword, mask) }

func (a *avx512) loadMasked(result, m, mask x86.Operand) {
	a.Emit(x86.VMOVUPS, result.Zeroing(mask), m)
}

func (a *avx512) storeMasked(m, x, mask x86.Operand) (rare func()) {
	a.Emit(x86.VMOVUPS, m.Merging(mask), x)
	return nil
}

// loadApart fills each half apart, since AMD's processors take twice as long to broadcast to a whole vector.
func (a *avx512) loadApart(result x86.Operand, m func(lane int) x86.Operand) {
	low, high := result.Sized(32), x86.VectorRegister(31, 32)
	a.Emit(x86.VPBROADCASTD, low, m(0))
	a.Emit(x86.VPBROADCASTD, high, m(8))
	a.Emit(x86.KXNORW, scratchMask, x86.K(0), x86.K(0))
	for lane := 1; lane < 8; lane++ {
		a.Emit(x86.KSHIFTLW, scratchMask, scratchMask, x86.Imm(1))
		a.Emit(x86.VPBROADCASTD, low.Merging(scratchMask), m(lane))
		a.Emit(x86.VPBROADCASTD, high.Merging(scratchMask), m(8+lane))
	}
	a.Emit(x86.VINSERTF32X8, result, result, high, x86.Imm(1))
}

func (a *avx512) gather(result, m, mask x86.Operand) {
	if mask.Kind == x86.None {
		a.Emit(x86.KXNORW, scratchMask, x86.K(0), x86.K(0))
	} else {
		a.Emit(x86.KMOVW, scratchMask, mask)
	}
	a.Emit(x86.VPXOR, result, result, result) // or it would wait for the register's last value
	a.Emit(x86.VPGATHERDD, result.Merging(scratchMask), m)
}

func (a *avx512) storeWords(m, x x86.Operand) { a.Emit(x86.VPMOVDW, m, x) }
func (a *avx512) storeBytes(m, x x86.Operand) { a.Emit(x86.VPMOVDB, m, x) }
