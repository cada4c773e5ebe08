package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// quadSource picks a lane of the same four, by one of four two-bit numbers.
func quadSource(pattern, lane uint32) uint32 { return lane&^3 | pattern>>(2*(lane&3))&3 }

// fromOtherLanes applies DPP to the first source.
func (l *lifter) fromOtherLanes(dwords []U32) []U32 {
	dpp := take(&l.in.DPP)
	from := l.PerLane(func(lane int) uint32 {
		source, _ := dppSource(dpp, lane)
		return uint32(source)
	})
	exists := l.lanesWhere(func(lane int) bool {
		_, ok := dppSource(dpp, lane)
		return ok
	})
	enabled := l.exec().And(l.lanesWhere(func(lane int) bool {
		return dpp.RowMask>>(lane/16)&1 != 0 && dpp.BankMask>>(lane/4%4)&1 != 0
	}))
	return l.fetch(dpp, from, exists, enabled, dwords)
}

// fetchable returns the lanes whose values others may get.
func (l *lifter) fetchable(dpp isa.DPP) Bool {
	if dpp.FetchInactive {
		return l.allLanes()
	}
	return l.exec()
}

// fetch moves dwords to the enabled lanes. One whose source is missing, or is inactive
// and may not be fetched, reads zero under bound_ctrl and otherwise is disabled.
func (l *lifter) fetch(dpp isa.DPP, from U32, exists, enabled Bool, dwords []U32) []U32 {
	if !dpp.BoundCtrl {
		enabled = enabled.And(exists)
		if !dpp.FetchInactive {
			enabled = enabled.And(nonZero(ir.Shuffle(oneIf(l.exec()), from)))
		}
	}
	l.enabled = &enabled

	return tabulate(len(dwords), func(i int) U32 {
		switch {
		case !dpp.BoundCtrl:
			return ir.Shuffle(dwords[i], from)
		case dpp.FetchInactive:
			return orZero(exists, ir.Shuffle(dwords[i], from))
		}
		return orZero(exists, ir.Shuffle(orZero(l.exec(), dwords[i]), from))
	})
}

// dppSource returns the lane that another reads, and whether there is one.
// Where there is none it continues the pattern, which keeps the shuffle regular.
func dppSource(dpp isa.DPP, lane int) (source int, ok bool) {
	const lanes = 64
	start, i, n := lane&^(row-1), lane%row, int(dpp.N)
	switch dpp.Kind {
	case isa.QuadPerm:
		return int(quadSource(uint32(n), uint32(lane))), true
	case isa.RowShl:
		return start + (i+n)%row, i+n < row
	case isa.RowShr, isa.RowRor:
		return start + (i-n+row)%row, i >= n || dpp.Kind == isa.RowRor
	case isa.WaveShl, isa.WaveRol:
		return (lane + 1) % lanes, lane < lanes-1 || dpp.Kind == isa.WaveRol
	case isa.WaveShr, isa.WaveRor:
		return (lane - 1 + lanes) % lanes, lane > 0 || dpp.Kind == isa.WaveRor
	case isa.RowMirror:
		return lane ^ (row - 1), true
	case isa.RowHalfMirror:
		return lane ^ (row/2 - 1), true
	case isa.RowXMask:
		return lane ^ n, true
	case isa.EightPerm:
		return lane&^7 | int(dpp.Lanes>>(lane%8*3)&7), true
	case isa.RowBcast: // the last lane of the previous group of n+1
		return max(lane&^n-1, n), lane > n
	default:
		return start + n, true
	}
}
