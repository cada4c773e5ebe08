package jit

import (
	"math/bits"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/x86"
)

// A loop may keep values in these from one strip to the next. Any step can do with the others.
var lastingRegisters = generalRegisters[len(generalRegisters)-3:]

const (
	// maxHoistingSteps is where loading a loop's invariants again stops mattering.
	maxHoistingSteps = 64
	// stepVectors is the most vector registers that one step needs.
	stepVectors = 4
)

// emitLoop emits the steps of the present phase, to run once for each strip.
func (e *emitter) emitLoop() {
	steps := e.steps[e.step : e.phaseEnd+1]
	e.startBallots(steps)
	guarded := slices.ContainsFunc(steps, func(r ref) bool { return e.opOf(r) == opGuardZero })
	if guarded {
		e.Emit(x86.VPXOR, e.strayBits(), e.strayBits(), e.strayBits())
		e.vectors.withheld = 1 << (len(e.vectors.registers) - 1)
	}
	if len(steps) <= maxHoistingSteps {
		e.hoist(steps)
	}

	strip, stripBits := stripRegister.Sized(4), bitsRegister.Sized(4)
	e.Emit(x86.XOR, strip, strip)
	e.Emit(x86.XOR, stripBits, stripBits)
	e.countsBits, e.cursor = false, cursor{}
	top := e.Here()
	e.emitSteps()
	if e.countsBits {
		e.Emit(x86.ADD, stripBits, x86.Imm(int64(e.target.width/8)))
	}
	e.Emit(x86.ADD, strip, x86.Imm(int64(e.target.bytes())))
	e.Emit(x86.CMP, strip, x86.Imm(int64(4*e.lanes)))
	e.JumpIf(x86.Below, top)

	e.finishBallots()
	e.freeWithheld()
	if guarded {
		e.vector.jumpIfNonzero(e.strayBits(), e.failed)
	}
}

// strayBits is where a loop gathers what must be zero.
func (e *emitter) strayBits() x86.Operand { return e.vectors.registers[len(e.vectors.registers)-1] }

// stripOfBits returns the present strip's part of a word in memory that has a bit for each lane.
func (e *emitter) stripOfBits(word x86.Operand) x86.Operand {
	e.countsBits = true
	return e.indexed(word, bitsRegister, 0)
}

// startBallots gives the first few a register. One that is stored a strip at a time stalls the load of its whole word.
func (e *emitter) startBallots(steps []ref) {
	e.ballots = e.ballots[:0]
	for _, r := range steps {
		if n := len(e.ballots); e.opOf(r) == ir.OpBallot && n < len(lastingRegisters) {
			e.Emit(x86.XOR, lastingRegisters[n].Sized(4), lastingRegisters[n].Sized(4))
			e.ballots = append(e.ballots, r)
		}
	}
	e.general.withheld = (1<<len(e.ballots) - 1) << (len(generalRegisters) - len(lastingRegisters))
}

func (e *emitter) finishBallots() {
	for i, r := range e.ballots {
		if e.lanes < 64 {
			e.Emit(x86.SHR, lastingRegisters[i], x86.Imm(int64(64-e.lanes)))
		}
		e.Emit(x86.MOV, e.memory(r), lastingRegisters[i])
	}
}

// hoist loads what is the same in every strip, into the registers that the loop can spare.
func (e *emitter) hoist(steps []ref) {
	bases := len(lastingRegisters) - len(e.ballots)
	vectors := len(e.vectors.registers) - bits.OnesCount32(e.vectors.withheld) - max(e.peakVectors(), stepVectors)
	for _, r := range steps {
		e.eachUse(r, func(used, user ref) {
			spare := &vectors
			if u := &e.nodes[user]; opLoad <= u.op && u.op <= opStore && used == u.args[0] && !e.varies(used) {
				spare = &bases
			} else if !e.sameInEveryStrip(used) || e.opOf(user) == opStripOffset {
				return
			}
			if *spare > 0 && !e.inRegister(used) {
				*spare--
				e.register(used)
				e.withhold(used)
			}
		})
	}
}

func (e *emitter) sameInEveryStrip(r ref) bool {
	return e.opOf(r) == opSplat || e.opOf(r) == ir.OpTable && e.repeats(r)
}

// peakVectors estimates the most vector registers that the loop's other values take at once.
func (e *emitter) peakVectors() (peak int) {
	var live []ref
	for step := e.step; step <= e.phaseEnd; step++ {
		note := func(r, _ ref) {
			if e.bankOf(r) == e.vectors && !e.sameInEveryStrip(r) && !slices.Contains(live, r) {
				live = append(live, r)
			}
		}
		e.eachUse(e.steps[step], note)
		note(e.steps[step], 0)
		peak = max(peak, len(live))
		live = slices.DeleteFunc(live, func(r ref) bool { return e.useAfter(r, step) == notInPhase })
	}
	return peak
}
