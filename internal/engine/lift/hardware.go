package lift

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// RealTimeMHz is the rate of the clock that s_memrealtime reads.
const RealTimeMHz = 100

var hardwareDefs = []def{
	define("s_getreg_b32", getHardwareRegister),
	define("s_setreg_b32", setHardwareRegister).also("s_setreg_imm32_b32"),
	define("s_memtime", func(l *lifter) { l.readClock(l.gpu.ClockMHz) }),
	define("s_memrealtime", func(l *lifter) { l.readClock(RealTimeMHz) }),
	define("s_setvskip", func(l *lifter) {
		skip := scalarSource[U32](l, 0).Shr(scalarSource[U32](l, 1))
		l.setMode(skip, bits.TrailingZeros(uint(skipVector)), 1)
	}),
	define("s_round_mode", func(l *lifter) { l.setMode(l.U32(uint32(l.in.Imm)), 0, 4) }),
	define("s_denorm_mode", func(l *lifter) { l.setMode(l.U32(uint32(l.in.Imm)), 4, 4) }),
}

// hardwareRegisters has those that a kernel can read, by LLVM's names without HW_REG_ or HW_REG_WAVE_.
var hardwareRegisters = map[string]func(*lifter) U32{
	"MODE":      held(wave.Mode),
	"STATUS":    (*lifter).status,
	"GPR_ALLOC": held(wave.GPRAllocation),
	"LDS_ALLOC": held(wave.LDSAllocation),
	"HW_ID":     (*lifter).hardwareID,
	"HW_ID1":    (*lifter).pairedHardwareID,
	"HW_ID2":    fixedAt(0), // the first queue, of the first process
	"IB_STS":    fixedAt(0), // every access is complete when its instruction is
	"XCC_ID":    fixedAt(0), // every wave seems to run on the first chiplet

	"SH_MEM_BASES":     fixedAt(uint32(target.SharedAperture>>48<<16 | target.PrivateAperture>>48)),
	"SHADER_CYCLES":    func(l *lifter) U32 { return field(l.ticks(l.gpu.ClockMHz).Lo(), 0, 20) },
	"SHADER_CYCLES_LO": func(l *lifter) U32 { return l.ticks(l.gpu.ClockMHz).Lo() },
	"SHADER_CYCLES_HI": func(l *lifter) U32 { return l.ticks(l.gpu.ClockMHz).Hi() },
}

// unreadRegisters take writes, which change nothing that is modelled: exception flags, and hints for scheduling.
var unreadRegisters = []string{"TRAPSTS", "EXCP_FLAG_USER", "SCHED_MODE"}

func held(r ir.Reg) func(*lifter) U32    { return func(l *lifter) U32 { return l.Scalar(r) } }
func fixedAt(x uint32) func(*lifter) U32 { return func(l *lifter) U32 { return l.U32(x) } }

// hardwareField decodes the hwreg operand. It refuses a register that is neither readable nor one of others.
func (l *lifter) hardwareField(others ...string) (name string, offset, width int) {
	name, id, offset, width := l.in.HardwareRegister()
	name = strings.TrimPrefix(strings.TrimPrefix(name, "HW_REG_"), "WAVE_")
	if hardwareRegisters[name] == nil && !slices.Contains(others, name) {
		l.refuse(fmt.Sprintf("hardware register %d", id))
	}
	return name, offset, width
}

func getHardwareRegister(l *lifter) {
	name, offset, width := l.hardwareField()
	setUniform(l, l.in.Dst, field(hardwareRegisters[name](l), offset, width))
}

// Of the registers that a kernel can read, it can change only MODE.
func setHardwareRegister(l *lifter) {
	if name, offset, width := l.hardwareField(unreadRegisters...); name == "MODE" {
		l.setMode(scalarSource[U32](l, 0), offset, width)
	}
}

func (l *lifter) setMode(x U32, offset, width int) {
	l.SetScalar(wave.Mode, insert(l.Scalar(wave.Mode), x, offset, width))
}

// pairedHardwareID does as hardwareID, where a workgroup has the four SIMDs of two compute units.
func (l *lifter) pairedHardwareID() U32 {
	const simdAt, pairAt, arrayAt, engineAt, simdBits, pairBits = 8, 10, 16, 18, 2, 2
	index, pair := l.Scalar(wave.Index), shr(l.Scalar(wave.ComputeUnit), 1)
	id := insert(insert(shr(index, simdBits), index, simdAt, simdBits), pair, pairAt, pairBits)
	return insert(id, shr(pair, pairBits), arrayAt, 1).Or(shl(shr(pair, pairBits+1), engineAt))
}

// hardwareID deals the waves of a workgroup to the SIMDs in turn.
func (l *lifter) hardwareID() U32 {
	const simdAt, cuAt, engineAt, cuBits, simdBits = 4, 8, 13, 4, 2
	index, cu := l.Scalar(wave.Index), l.Scalar(wave.ComputeUnit)
	id := insert(shr(index, simdBits), index, simdAt, simdBits)
	return insert(id, cu, cuAt, cuBits).Or(shl(shr(cu, cuBits), engineAt))
}

func (l *lifter) status() U32 {
	const trapHandler, execZero, vccZero, inWorkgroup, valid = 1 << 6, 1 << 9, 1 << 10, 1 << 11, 1 << 16
	l.approximation = "STATUS shows no priorities, and every wave as one of a workgroup"
	ifEmpty := func(mask ir.Reg, flag uint32) U32 { return orZero(l.noLanes(mask), l.U32(flag)) }
	flags := ifEmpty(wave.Exec, execZero).Or(ifEmpty(wave.VCC, vccZero)).Or(l.U32(trapHandler | inWorkgroup | valid))
	if l.gpu.Generation == target.GFX12 { // which keeps SCC in a trap handler's register
		return flags
	}
	return flags.Or(l.Scalar(wave.SCC))
}

// readClock takes the way of a scalar load.
func (l *lifter) readClock(megahertz int) { l.answer(l.ticks(megahertz)) }

// answer delivers a value as a scalar load would.
func (l *lifter) answer(x U64) {
	l.counters = ir.ScalarCounter
	l.write(l.in.Dst, l.allLanes(), ir.Dwords(x)[:l.in.Dst.Dwords]...)
}

// ticks converts the time to a clock's count, in fixed point for want of a division.
func (l *lifter) ticks(megahertz int) U64 {
	ns := l.Clock()
	whole, fraction := uint64(megahertz/1000), uint64(megahertz%1000)<<32/1000
	return ns.Mul(l.U64(whole)).
		Add(shr(ns, 32).Mul(l.U64(fraction))).
		Add(ns.Lo().MulHigh(l.U32(uint32(fraction))).Extend())
}
