package amd64

import (
	"github.com/wavetank/wavetank/internal/engine/jit/amd64/x86"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// avx2 has vectors of 8 lanes, with masks in vectors.
type avx2 struct {
	*x86.Assembler
	scratch x86.Operand
}

func newAVX2(a *x86.Assembler) dialect { return &avx2{a, x86.VectorRegister(15, 32)} }

func (a *avx2) constant(f func(lane int) uint32) x86.Operand { return dwords(a.Assembler, 8, f) }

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

func (a *avx2) pick(result, x, m x86.Operand, lanes []int8) {
	var needed [2]uint64 // the lanes of each source
	var fromSecond uint64
	for i, from := range lanes {
		if from != graph.AnyLane {
			needed[from/8] |= 1 << (from % 8)
			fromSecond |= uint64(from/8) << i
		}
	}
	a.Emit(x86.VMOVUPS, a.scratch, indices(a.Assembler, lanes))
	if needed[0]&needed[1] == 0 { // as when lanes shift from one vector into the next
		a.blendLanes(result, needed[1], m, x)
		a.Emit(x86.VPERMD, result, a.scratch, result)
		return
	}
	a.Emit(x86.VPERMD, result, a.scratch, x)
	a.Emit(x86.VPERMD, a.scratch, a.scratch, m)
	a.blendLanes(result, fromSecond, a.scratch, result)
}

func (a *avx2) maskOps() maskOps { return maskOps{x86.VMOVUPS, x86.VPAND, x86.VPOR, x86.VPXOR} }

func (a *avx2) constantMask(lanes uint64) x86.Operand {
	return a.constant(func(lane int) uint32 { return -uint32(lanes >> lane & 1) })
}

func (a *avx2) maskFromBits(mask, m x86.Operand) {
	if m.Kind != x86.Memory {
		a.Emit(x86.VMOVD, mask.Sized(16), m)
		m = mask.Sized(16)
	}
	own := a.constant(func(lane int) uint32 { return 1 << lane })
	a.Emit(x86.VPBROADCASTD, mask, m)
	a.Emit(x86.VPAND, mask, mask, own)
	a.Emit(x86.VPCMPEQD, mask, mask, own)
}

func (a *avx2) maskToBits(dword, mask x86.Operand) { a.Emit(x86.VMOVMSKPS, dword, mask) }

func (a *avx2) loadMasked(result, m, mask x86.Operand) { a.Emit(x86.VMASKMOVPS, result, mask, m) }

// storeMasked avoids the masked store if it can, since AMD's processors take a dozen cycles for that.
func (a *avx2) storeMasked(m, x, mask x86.Operand) (rare func()) {
	bits, partial := scratchRegister.Sized(4), a.NewLabel()
	a.maskToBits(bits, mask)
	a.Emit(x86.CMP, bits, x86.Imm(0xff))
	a.JumpIf(x86.NotEqual, partial)
	a.Emit(x86.VMOVUPS, m, x)
	done := a.Here()
	return func() {
		a.Bind(partial)
		a.Emit(x86.TEST, bits, bits)
		a.JumpIf(x86.Equal, done)
		a.Emit(x86.VMASKMOVPSStore, m, mask, x)
		a.Jump(done)
	}
}

func (a *avx2) loadApart(result x86.Operand, m func(lane int) x86.Operand) {
	a.Emit(x86.VPBROADCASTD, result, m(0))
	for lane := 1; lane < 8; lane++ {
		a.Emit(x86.VPBROADCASTD, a.scratch, m(lane))
		a.blendLanes(result, 1<<lane, a.scratch, result)
	}
}

func (a *avx2) gather(result, m, mask x86.Operand) {
	if mask.Kind == x86.None {
		a.Emit(x86.VPCMPEQD, a.scratch, a.scratch, a.scratch)
	} else {
		a.Emit(x86.VMOVUPS, a.scratch, mask)
	}
	a.Emit(x86.VPXOR, result, result, result) // or it would wait for the register's last value
	a.Emit(x86.VPGATHERDDUnder, result, m, a.scratch)
}

// packBits puts some bits of the low word of each dword side by side.
func (a *avx2) packBits(result, x x86.Operand, kept uint16) {
	const firstAndThirdQuadword = 0b1000
	a.Emit(x86.VPAND, result, x, a.constant(func(int) uint32 { return uint32(kept) }))
	a.Emit(x86.VPACKUSDW, result, result, result)
	a.Emit(x86.VPERMQ, result, result, x86.Imm(firstAndThirdQuadword))
}

func (a *avx2) storeWords(m, x x86.Operand) {
	a.packBits(a.scratch, x, 0xffff)
	a.Emit(x86.VMOVUPS, m, a.scratch.Sized(16))
}

func (a *avx2) storeBytes(m, x x86.Operand) {
	a.packBits(a.scratch, x, 0xff)
	a.Emit(x86.VPACKUSWB, a.scratch, a.scratch, a.scratch)
	a.Emit(x86.VMOVQOut, m, a.scratch.Sized(16))
}
