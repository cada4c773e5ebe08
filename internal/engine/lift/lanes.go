package lift

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

var laneDefs = []def{
	define("v_readlane_b32", func(l *lifter) { l.readLane(scalarSource[U32](l, 1)) }),
	// With no lane active, the count of zeros wraps to lane 0.
	define("v_readfirstlane_b32", func(l *lifter) { l.readLane(l.laneBits(wave.Exec).TrailingZeros()) }),
	define("v_writelane_b32", func(l *lifter) {
		l.enabled = new(ir.Lanes(l.U64(1).Shl(scalarSource[U32](l, 1).And(l.U32(uint32(l.gpu.Lanes - 1))))))
		yield(l, scalarSource[U32](l, 0))
	}),
	binary("v_mbcnt_lo_u32_b32", countLanesBelow(0)),
	binary("v_mbcnt_hi_u32_b32", countLanesBelow(32)),
	swapLanes("v_permlane16_swap_b32", 16),
	swapLanes("v_permlane32_swap_b32", 32),
	permuteRows("v_permlane16_b32", 0, laneFromNibbles), permuteRows("v_permlanex16_b32", row, laneFromNibbles),
	permuteRows("v_permlane16_var_b32", 0, laneFromVector), permuteRows("v_permlanex16_var_b32", row, laneFromVector),
	define("v_permlane64_b32", fromOtherHalf),

	// These use the LDS's crossbar but none of its memory. An inactive lane gives zero.
	define("ds_bpermute_b32", func(l *lifter) {
		l.write(l.in.Dst, l.exec(), ir.Shuffle(l.activeOrZero(l.in.Mem.Data), l.addressedLane()))
	}),
	define("ds_bpermute_fi_b32", func(l *lifter) {
		l.write(l.in.Dst, l.exec(), ir.Shuffle(read[U32](l, l.in.Mem.Data, l.allLanes()), l.addressedLane()))
	}),
	define("ds_permute_b32", func(l *lifter) {
		l.write(l.in.Dst, l.exec(), ir.Send(read[U32](l, l.in.Mem.Data, l.exec()), l.addressedLane(), l.exec()))
	}),
	define("ds_swizzle_b32", func(l *lifter) {
		from := l.PerLane(func(lane int) uint32 { return swizzleSource(uint32(l.in.Mem.Offset), uint32(lane)) })
		l.write(l.in.Dst, l.exec(), ir.Shuffle(l.activeOrZero(l.in.Mem.Addr), from))
	}),
}

// row is the lanes among which DPP and its kin mostly move.
const row = 16

func (l *lifter) readLane(lane U32) {
	setUniform(l, l.in.Dst, ir.ReadLane(l.slot(l.in.Src[0], 0, formatOf[U32](), l.allLanes())[0], lane))
}

// countLanesBelow counts the bits of a mask's dword, which starts at lane
// first, that stand for lanes below one's own.
func countLanesBelow(first int) func(mask, sum U32) U32 {
	return func(mask, sum U32) U32 {
		below := mask.Builder().PerLane(func(lane int) uint32 { return uint32((uint64(1)<<lane - 1) >> first) })
		return mask.And(below).OnesCount().Add(sum)
	}
}

// swapLanes exchanges the odd groups of lanes of the destination with the even ones of the source.
func swapLanes(mnemonic string, group int) def {
	return define(mnemonic, func(l *lifter) {
		dpp, partner := take(&l.in.DPP), l.PerLane(func(lane int) uint32 { return uint32(lane ^ group) })
		partnerActive := nonZero(ir.Shuffle(oneIf(l.exec()), partner))
		move := func(to, from isa.Operand, parity int) {
			x := ir.Shuffle(read[U32](l, from, l.allLanes()), partner)
			mask := l.exec().And(l.lanesWhere(func(lane int) bool { return lane/group%2 == parity }))
			switch {
			case dpp.FetchInactive:
			case dpp.BoundCtrl:
				x = orZero(partnerActive, x)
			default:
				mask = mask.And(partnerActive)
			}
			l.write(to, mask, x)
		}
		move(l.in.Dst, l.in.Src[0], 1)
		move(l.in.Src[0], l.in.Dst, 0)
	})
}

// permuteRows reads a chosen lane of the row that is some lanes across. Its op_sel holds fi and bound_ctrl.
func permuteRows(mnemonic string, across int, choose func(*lifter) U32) def {
	return define(mnemonic, func(l *lifter) {
		dpp := isa.DPP{FetchInactive: take(&l.in.Src[0].OpSel), BoundCtrl: take(&l.in.Src[1].OpSel)}
		from := l.PerLane(func(lane int) uint32 { return uint32(lane&^(row-1) ^ across) }).Or(field(choose(l), 0, 4))
		l.yieldBits(l.fetch(dpp, from, l.allLanes(), l.exec(), l.dwords(l.in.Src[0], l.fetchable(dpp)))...)
	})
}

// fromOtherHalf gives each lane the source of the one that is 32 lanes away. In a wave of 32 it does nothing.
func fromOtherHalf(l *lifter) {
	if l.gpu.Lanes != 64 {
		return
	}
	x := read[U32](l, l.in.Src[0], l.allLanes())
	partner := l.PerLane(func(lane int) uint32 { return uint32(lane ^ 32) })
	yield(l, ir.Shuffle(x, partner))
}

// laneFromNibbles finds four bits for each lane of a row in two scalars.
func laneFromNibbles(l *lifter) U32 {
	inFirstHalf := l.lanesWhere(func(lane int) bool { return lane%row < row/2 })
	nibbles := ir.Select(inFirstHalf, scalarSource[U32](l, 1), scalarSource[U32](l, 2))
	return nibbles.Shr(l.PerLane(func(lane int) uint32 { return uint32(4 * lane % 32) }))
}

func laneFromVector(l *lifter) U32 { return source[U32](l, 1) }

func (l *lifter) activeOrZero(o isa.Operand) U32 {
	return orZero(l.exec(), read[U32](l, o, l.exec()))
}

// addressedLane stays in its own half of the wave on RDNA3, whose crossbar has only 32 lanes.
func (l *lifter) addressedLane() U32 {
	lane := shr(l.dwordAddress(), 2)
	if l.gpu.Generation == target.GFX11 && l.gpu.Lanes == 64 {
		return insert(l.Lane(), lane, 0, 5)
	}
	return lane
}

// swizzleSource returns the lane that ds_swizzle_b32 reads, always in the same 32.
func swizzleSource(pattern, lane uint32) uint32 {
	first, second, third := pattern&31, pattern>>5&31, pattern>>10&31
	var from uint32
	switch {
	case pattern >= 0xe000: // the bit reversal of an FFT
		from = bits.Reverse32(lane)>>27>>bits.OnesCount32(first) | lane&first
	case pattern >= 0xc000: // a rotation, to the right if the next bit is set
		if third&1 != 0 {
			second = -second
		}
		from = lane&first | (lane+second)&^first
	case pattern >= 0x8000:
		from = quadSource(pattern, lane)
	default:
		from = (lane&first | second) ^ third
	}
	return lane&^31 | from&31
}
