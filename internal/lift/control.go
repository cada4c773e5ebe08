package lift

import (
	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/isa"
	"github.com/wavetank/wavetank/internal/wave"
)

var controlDefs = []def{
	branch("s_branch", func(l *lifter) Bool { return l.Bool(true) }),
	branch("s_cbranch_scc0", func(l *lifter) Bool { return l.scc().Not() }),
	branch("s_cbranch_scc1", (*lifter).scc),
	branch("s_cbranch_vccz", func(l *lifter) Bool { return isZero(l.pair(wave.VCC)) }),
	branch("s_cbranch_vccnz", func(l *lifter) Bool { return nonZero(l.pair(wave.VCC)) }),
	branch("s_cbranch_execz", func(l *lifter) Bool { return isZero(l.pair(wave.Exec)) }),
	branch("s_cbranch_execnz", func(l *lifter) Bool { return nonZero(l.pair(wave.Exec)) }),

	define("s_getpc_b64", saveNextPC),
	define("s_setpc_b64", jump),
	define("s_swappc_b64", func(l *lifter) {
		saveNextPC(l)
		jump(l)
	}),
	define("s_call_b64", func(l *lifter) {
		saveNextPC(l)
		l.branchIf(l.Bool(true))
	}),

	event("s_endpgm", ir.End),
	event("s_barrier", ir.Barrier),
	event("s_sleep", ir.Sleep),
	define("s_trap", trap),
	define("s_sendmsg", sendMessage),

	define("s_waitcnt", wait),
	fence("buffer_wbinvl1", ir.Acquire).also("buffer_wbinvl1_vol", "buffer_invl2", "buffer_inv"),
	fence("buffer_wbl2", ir.Release),
	fence("s_dcache_inv", ir.Acquire).also("s_dcache_inv_vol"),
	fence("s_dcache_wb", ir.Release).also("s_dcache_wb_vol"),

	// These change only timing, tracing, or a cache that is not modelled.
	define("s_nop", func(*lifter) {}).also(
		"v_nop", "ds_nop", "s_setprio", "s_wakeup", "s_icache_inv", "s_incperflevel", "s_decperflevel", "s_ttracedata"),
	// HIP sets up a global barrier whether or not any kernel uses it. The
	// instructions that could see its count are unsupported.
	define("ds_gws_init", func(l *lifter) { take(&l.in.Mem.GDS) }),
}

func branch(mnemonic string, taken func(*lifter) Bool) def {
	return define(mnemonic, func(l *lifter) { l.branchIf(taken(l)) })
}

func (l *lifter) branchIf(taken Bool) { l.Branch(taken, l.U64(l.in.BranchTarget(l.pc))) }

func jump(l *lifter) { l.Branch(l.Bool(true), scalarSource[U64](l, 0)) }

func saveNextPC(l *lifter) {
	next := l.pc + uint64(l.in.Size)
	l.write(l.in.Dst, l.allLanes(), l.U32(uint32(next)), l.U32(uint32(next>>32)))
}

func event(mnemonic string, e ir.Event) def {
	return define(mnemonic, func(l *lifter) { l.Raise(e) })
}

func trap(l *lifter) {
	const debugTrap = 3 // the runtime's handler returns from it when no debugger is attached
	if number := uint32(l.in.Imm & 0xff); number != debugTrap {
		l.RaiseWith(ir.Trap, l.U32(number))
	}
}

func sendMessage(l *lifter) {
	const interrupt = 1
	if l.in.Imm != interrupt {
		l.refuse("a message other than MSG_INTERRUPT")
	}
	l.RaiseWith(ir.Signal, l.Scalar(wave.M0))
}

func wait(l *lifter) {
	imm := uint32(l.in.Imm)
	for _, c := range []struct {
		counter          ir.Counters
		pending, noLimit uint32
	}{
		{ir.VectorCounter, imm&0xf | imm>>14<<4, 63},
		{ir.ExportCounter, imm >> 4 & 7, 7},
		{ir.LocalCounter, imm >> 8 & 0xf, 15},
	} {
		if c.pending != c.noLimit {
			l.Wait(c.counter, c.pending)
		}
	}
}

// fence is a cache operation. It acts as one of the widest scope, whichever it names.
func fence(mnemonic string, f ir.Fence) def {
	return define(mnemonic, func(l *lifter) {
		l.in.Mem.Cache &^= isa.SC0 | isa.SC1
		l.Fence(f)
	})
}
