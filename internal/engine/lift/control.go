package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

var controlDefs = []def{
	branch("s_branch", func(l *lifter) Bool { return l.Bool(true) }),
	branch("s_cbranch_scc0", func(l *lifter) Bool { return l.scc().Not() }),
	branch("s_cbranch_scc1", (*lifter).scc),
	branch("s_cbranch_vccz", func(l *lifter) Bool { return l.noLanes(wave.VCC) }),
	branch("s_cbranch_vccnz", func(l *lifter) Bool { return l.noLanes(wave.VCC).Not() }),
	branch("s_cbranch_execz", func(l *lifter) Bool { return l.noLanes(wave.Exec) }),
	branch("s_cbranch_execnz", func(l *lifter) Bool { return l.noLanes(wave.Exec).Not() }),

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
	define("s_cbranch_i_fork", func(l *lifter) { l.fork(l.Address(l.in.BranchTarget(l.pc()))) }),
	define("s_cbranch_g_fork", func(l *lifter) { l.fork(scalarSource[U64](l, 1)) }),
	define("s_cbranch_join", join),

	event("s_endpgm", ir.End),
	event("s_sleep", ir.Sleep).also("s_sleep_var"),
	define("s_trap", trap),
	define("s_sethalt", halt),
	define("s_sendmsg", sendMessage),
	define("s_sendmsg_rtn_b32", sendQuestion).also("s_sendmsg_rtn_b64"),

	// These change only timing, tracing, or a cache that is not modelled. To write a line back is one way to discard it.
	define("s_nop", func(*lifter) {}).also("ds_nop", "s_setprio", "s_wakeup", "s_icache_inv", "s_incperflevel",
		"s_decperflevel", "s_ttracedata", "s_atc_probe", "s_atc_probe_buffer", "s_dcache_discard", "s_dcache_discard_x2",
		"s_clause", "s_delay_alu", "s_waitcnt_depctr", "s_wait_alu", "s_wait_event", "s_version", "s_ttracedata_imm",
		"s_set_inst_prefetch_distance"),
	define("s_prefetch_data", func(l *lifter) { l.in.Mem = isa.Mem{} }).also("s_prefetch_data_pc_rel",
		"s_buffer_prefetch_data", "s_prefetch_inst", "s_prefetch_inst_pc_rel"),
	// No instruction can see the exception flags that v_clrexcp clears.
	define("v_nop", func(l *lifter) { take(&l.in.DPP) }).also("v_clrexcp", "v_pipeflush"),
}

func branch(mnemonic string, taken func(*lifter) Bool) def {
	return define(mnemonic, func(l *lifter) { l.branchIf(taken(l)) })
}

func (l *lifter) branchIf(taken Bool) { l.Branch(taken, l.Address(l.in.BranchTarget(l.pc()))) }

func jump(l *lifter) { l.Branch(l.Bool(true), scalarSource[U64](l, 0)) }

func (l *lifter) nextPC() U64 { return l.Address(l.pc() + uint64(l.in.Size)) }

func saveNextPC(l *lifter) { setUniform(l, l.in.Dst, l.nextPC()) }

// The branch stack starts at s0, and MODE holds its depth. An entry is an EXEC, then a PC.
const (
	stackDepthAt   = 29
	stackEntrySize = 4
)

// branchStack returns the first register of an entry, counted from the first free one,
// and the MODE whose depth ends there.
func (l *lifter) branchStack(entry int) (ir.Reg, U32) {
	m := uint32(l.mode) + uint32(entry)<<stackDepthAt
	return ir.Reg(m >> stackDepthAt * stackEntrySize), l.U32(m)
}

// fork sends the lanes of a mask to a target. If they part ways, the fewer go first and the others wait on the stack.
func (l *lifter) fork(target U64) {
	exec := l.pair(wave.Exec)
	pass := scalarSource[U64](l, 0).And(exec)
	fail := pass.Xor(exec)
	parts := nonZero(pass).And(nonZero(fail))
	taken := ir.Select(parts, atMost(pass.OnesCount(), fail.OnesCount()), isZero(fail))

	top, same := l.branchStack(0)
	_, deeper := l.branchStack(1)
	l.setPair(top, ir.Select(parts, ir.Select(taken, fail, pass), l.pair(top)))
	l.setPair(top+2, ir.Select(parts, ir.Select(taken, l.nextPC(), target), l.pair(top+2)))
	l.SetScalar(wave.Mode, ir.Select(parts, deeper, same))
	l.setPair(wave.Exec, ir.Select(taken, pass, fail))
	l.Branch(taken, target)
}

// join resumes the lanes on top of the stack, until it is as deep as its source says.
func join(l *lifter) {
	_, same := l.branchStack(0)
	top, shallower := l.branchStack(-1)
	waiting := notEqual(scalarSource[U32](l, 0), shr(same, stackDepthAt))
	l.SetScalar(wave.Mode, ir.Select(waiting, shallower, same))
	l.setPair(wave.Exec, ir.Select(waiting, l.pair(top), l.pair(wave.Exec)))
	l.Branch(waiting, l.pair(top+2))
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

// halt ends the dispatch, since no debugger can resume the wave. On RDNA3, LLVM puts it after each abort.
func halt(l *lifter) {
	if l.in.Imm&1 != 0 {
		l.RaiseWith(ir.Trap, l.U32(ir.Halted))
	}
}

// The messages that mean something to a kernel. All but the first are RDNA's.
const (
	interruptMessage = 1
	releaseMessage   = 3 // the wave has done with its VGPRs
	doorbellMessage  = 128
	realTimeMessage  = 131

	otherMessage = "this message"
)

func sendMessage(l *lifter) {
	switch {
	case l.in.Imm == interruptMessage:
		l.RaiseWith(ir.Signal, l.Scalar(wave.M0))
	case l.in.Imm != releaseMessage || l.gpu.Generation == target.GFX9:
		l.refuse(otherMessage)
	}
}

func sendQuestion(l *lifter) {
	switch l.in.Imm {
	case realTimeMessage:
		l.readClock(RealTimeMHz)
	case doorbellMessage: // it only names the queue in an interrupt, and the runtime needs no name
		l.answer(l.U64(0))
	default:
		l.refuse(otherMessage)
	}
}
