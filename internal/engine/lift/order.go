package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// Waits, cache operations and barriers.
var orderDefs = []def{
	define("s_waitcnt", func(l *lifter) {
		counters := [...]ir.Counters{ir.VectorCounter, ir.ExportCounter, sharedCounter}
		for i, c := range l.in.Counters() {
			l.wait(counters[i], c.Pending, c.Limit)
		}
	}),
	waitFor("s_waitcnt_vmcnt", ir.VectorCounter, 63).also("s_wait_loadcnt"),
	waitFor("s_waitcnt_vscnt", ir.StoreCounter, 63).also("s_wait_storecnt"),
	waitFor("s_waitcnt_expcnt", ir.ExportCounter, 7).also("s_wait_expcnt"),
	waitFor("s_waitcnt_lgkmcnt", sharedCounter, 63),
	waitFor("s_wait_dscnt", ir.LocalCounter, 63),
	waitFor("s_wait_kmcnt", ir.ScalarCounter, 31),
	waitWithLDS("s_wait_loadcnt_dscnt", ir.VectorCounter),
	waitWithLDS("s_wait_storecnt_dscnt", ir.StoreCounter),
	define("s_wait_idle", func(l *lifter) { l.Wait(^ir.Counters(0), 0) }),
	waitFor("s_wait_samplecnt", ir.SampleCounter, 63),
	define("s_wait_bvhcnt", func(*lifter) {}), // only rays count on that

	fence("buffer_wbinvl1", ir.Acquire, ir.VectorCounter).
		also("buffer_wbinvl1_vol", "buffer_invl2", "buffer_inv", "buffer_gl1_inv"),
	fence("buffer_gl0_inv", ir.Acquire|ir.Nearby, ir.VectorCounter),
	fence("buffer_wbl2", ir.Release, ir.VectorCounter),
	fence("s_dcache_inv", ir.Acquire, 0).also("s_dcache_inv_vol", "s_gl1_inv"),
	fence("s_dcache_wb", ir.Release, 0).also("s_dcache_wb_vol"),
	scopedFence("global_inv", ir.Acquire, ir.VectorCounter),
	scopedFence("global_wb", ir.Release, ir.StoreCounter),
	scopedFence("global_wbinv", ir.Acquire|ir.Release, ir.StoreCounter),

	event("s_barrier", ir.Barrier),
	define("s_barrier_signal", signalBarrier),
	define("s_barrier_signal_isfirst", func(l *lifter) {
		signalBarrier(l)
		l.setSCC(isZero(l.Scalar(wave.Index)))
	}).approximately("wave 0 of the workgroup counts as the first to signal"),
	define("s_barrier_wait", func(l *lifter) {
		if int16(l.in.Imm) != workgroupBarrier {
			l.refuse(otherBarrier)
		}
		l.Raise(ir.Barrier)
	}),
}

// sharedCounter is lgkmcnt.
const sharedCounter = ir.LocalCounter | ir.ScalarCounter

func (l *lifter) wait(counters ir.Counters, pending, limit uint16) {
	if pending&limit != limit {
		l.Wait(counters, uint32(pending&limit))
	}
}

func waitFor(mnemonic string, counters ir.Counters, limit uint16) def {
	return define(mnemonic, func(l *lifter) {
		if l.in.Src[0].Kind == isa.SGPR {
			l.refuse("a count in a register")
		}
		l.wait(counters, l.in.Imm, limit)
	})
}

func waitWithLDS(mnemonic string, counters ir.Counters) def {
	return define(mnemonic, func(l *lifter) {
		l.wait(counters, l.in.Imm>>8, 63)
		l.wait(ir.LocalCounter, l.in.Imm, 63)
	})
}

// fence is a cache operation. It acts as one of the widest scope, whichever it names.
func fence(mnemonic string, f ir.Fence, counters ir.Counters) def {
	return define(mnemonic, func(l *lifter) {
		l.in.Mem.Cache &^= isa.SC0 | isa.SC1
		l.counters = counters
		l.Fence(f)
	})
}

func scopedFence(mnemonic string, f ir.Fence, counters ir.Counters) def {
	return define(mnemonic, func(l *lifter) {
		l.in.Mem.Hint = 0
		l.counters = counters
		scope := ir.Scope(take(&l.in.Mem.Scope))
		if scope < ir.DeviceScope {
			l.Fence(f | ir.Nearby)
		} else {
			l.Fence(f)
		}
	})
}

const (
	workgroupBarrier = -1
	otherBarrier     = "a barrier other than the workgroup's"
)

// signalBarrier only counts. The scheduler compares the counts when a wave waits.
func signalBarrier(l *lifter) {
	if o := l.in.Src[0]; o.Kind != isa.InlineInt || o.Int() != workgroupBarrier {
		l.refuse(otherBarrier)
	}
	l.SetScalar(wave.Arrivals, plus(l.Scalar(wave.Arrivals), 1))
}
