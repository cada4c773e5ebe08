package lift

import (
	"fmt"
	"math/bits"

	"github.com/wavetank/wavetank/internal/isa"
	"github.com/wavetank/wavetank/internal/wave"
)

// RealTimeMHz is the rate of the clock that s_memrealtime reads.
const RealTimeMHz = 100

var hardwareDefs = []def{
	define("s_getreg_b32", getHardwareRegister),
	define("s_setreg_b32", setHardwareRegister).also("s_setreg_imm32_b32"),
	define("s_memtime", func(l *lifter) { setUniform(l, l.in.Dst, l.ticks(l.gpu.ClockMHz)) }),
	define("s_memrealtime", func(l *lifter) { setUniform(l, l.in.Dst, l.ticks(RealTimeMHz)) }),
	define("s_setvskip", func(l *lifter) {
		skip := scalarSource[U32](l, 0).Shr(scalarSource[U32](l, 1))
		l.SetScalar(wave.Mode, insert(l.Scalar(wave.Mode), skip, bits.TrailingZeros(uint(skipVector)), 1))
	}),

	define("s_set_gpr_idx_on", func(l *lifter) {
		l.SetScalar(wave.Mode, l.Scalar(wave.Mode).Or(l.U32(uint32(gprIndexing))))
		l.SetScalar(wave.M0, l.withIndexedSlots(l.withIndex(l.Scalar(wave.M0))))
	}),
	define("s_set_gpr_idx_off", func(l *lifter) {
		l.SetScalar(wave.Mode, l.Scalar(wave.Mode).And(l.U32(uint32(^gprIndexing))))
	}),
	define("s_set_gpr_idx_idx", func(l *lifter) { l.SetScalar(wave.M0, l.withIndex(l.Scalar(wave.M0))) }),
	define("s_set_gpr_idx_mode", func(l *lifter) { l.SetScalar(wave.M0, l.withIndexedSlots(l.Scalar(wave.M0))) }),

	define("s_movrels_b32", moveFromIndexed).also("s_movrels_b64"),
	define("s_movreld_b32", moveToIndexed).also("s_movreld_b64"),
}

// The numbers of hardware registers.
const (
	hwMode        = 1
	hwStatus      = 2
	hwTrapStatus  = 3
	hwID          = 4
	hwGPRAlloc    = 5
	hwLDSAlloc    = 6
	hwPending     = 7
	hwMemoryBases = 15
	hwXCCID       = 20
)

// hardwareField decodes the hwreg operand.
func (l *lifter) hardwareField() (id, offset, width int) {
	imm := int(l.in.Imm)
	return imm & 63, imm >> 6 & 31, imm>>11 + 1
}

func getHardwareRegister(l *lifter) {
	id, offset, width := l.hardwareField()
	var value U32
	switch id {
	case hwMode:
		value = l.Scalar(wave.Mode)
	case hwStatus:
		value = l.status()
	case hwID:
		value = l.hardwareID()
	case hwGPRAlloc:
		value = l.Scalar(wave.GPRAllocation)
	case hwLDSAlloc:
		value = l.Scalar(wave.LDSAllocation)
	case hwPending:
		value = l.U32(0) // every access is complete when its instruction is
	case hwMemoryBases:
		value = l.U32(uint32(wave.SharedAperture>>48<<16 | wave.PrivateAperture>>48))
	case hwXCCID:
		value = l.U32(0) // the emulated card is one die
	default:
		l.refuse(fmt.Sprintf("hardware register %d", id))
	}
	setUniform(l, l.in.Dst, field(value, offset, width))
}

// hardwareID deals the waves of a workgroup to the SIMDs in turn.
func (l *lifter) hardwareID() U32 {
	const simdAt, cuAt, engineAt, cuBits, simdBits = 4, 8, 13, 4, 2
	seat, cu := l.Scalar(wave.Seat), l.Scalar(wave.ComputeUnit)
	id := insert(shr(seat, simdBits), seat, simdAt, simdBits)
	return insert(id, cu, cuAt, cuBits).Or(shl(shr(cu, cuBits), engineAt))
}

func (l *lifter) status() U32 {
	const execZero, vccZero, trapHandler, inWorkgroup, valid = 1 << 9, 1 << 10, 1 << 6, 1 << 11, 1 << 16
	l.approximation = "STATUS shows no priorities, and every wave as one of a workgroup"
	return l.Scalar(wave.SCC).Or(l.U32(trapHandler | inWorkgroup | valid)).
		Or(orZero(isZero(l.pair(wave.Exec)), l.U32(execZero))).
		Or(orZero(isZero(l.pair(wave.VCC)), l.U32(vccZero)))
}

func setHardwareRegister(l *lifter) {
	switch id, offset, width := l.hardwareField(); id {
	case hwMode:
		l.SetScalar(wave.Mode, insert(l.Scalar(wave.Mode), scalarSource[U32](l, 0), offset, width))
	case hwTrapStatus: // which cannot be read back
	case hwStatus, hwID, hwGPRAlloc, hwLDSAlloc, hwPending, hwMemoryBases, hwXCCID: // read-only to a kernel
	default:
		l.refuse(fmt.Sprintf("hardware register %d", id))
	}
}

// ticks converts the time to a clock's count, in fixed point for want of a division.
func (l *lifter) ticks(megahertz int) U64 {
	ns := l.Clock()
	whole, fraction := uint64(megahertz/1000), uint64(megahertz%1000)<<32/1000
	return ns.Mul(l.U64(whole)).
		Add(shr(ns, 32).Mul(l.U64(fraction))).
		Add(ns.Lo().MulHigh(l.U32(uint32(fraction))).Extend())
}

// While VGPRs are indexed, M0 holds the index and a bit for each operand that it applies to.
const (
	indexBits      = 8
	indexedSlotsAt = 12
)

func (l *lifter) withIndex(m0 U32) U32 { return insert(m0, scalarSource[U32](l, 0), 0, indexBits) }

func (l *lifter) withIndexedSlots(m0 U32) U32 {
	return insert(m0, l.U32(uint32(l.in.Imm)), indexedSlotsAt, dstSlot+1)
}

// scalarIndex returns M0, as an index from o.
func (l *lifter) scalarIndex(o isa.Operand) U32 {
	if o.Kind != isa.SGPR {
		l.refuse("an indexed operand that is not an SGPR")
	}
	return l.Scalar(wave.M0)
}

func moveFromIndexed(l *lifter) {
	from := l.in.Src[0]
	index := l.scalarIndex(from)
	dwords := tabulate(int(from.Dwords), func(i int) U32 { return l.ScalarAt(register(from, i), index) })
	l.write(l.in.Dst, l.allLanes(), dwords...)
}

func moveToIndexed(l *lifter) {
	index := l.scalarIndex(l.in.Dst)
	for i, x := range l.dwords(l.in.Src[0], l.allLanes()) {
		l.SetScalarAt(register(l.in.Dst, i), index, x)
	}
}
