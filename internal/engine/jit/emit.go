package jit

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/x86"
)

// unit is what the emitter must know of a unit, beyond its schedule.
type unit struct {
	instructions int
	polls        int
	fenced       bool
	counter      uintptr            // the first worker's count of its runs, if there is one
	fallback     *link              // where to go when a guard fails
	miss         func(siteID) *link // where to go when a range is not the cached one
}

// emitter turns a schedule into machine code.
type emitter struct {
	x86.Assembler
	allocator
	madeFor *targetInfo
	vector  vectorEmitter
	maskOps maskOps

	unit           unit
	failed, leave  x86.Label
	stubs          []func() // rarely run code, for after the unit
	lanesAhead     int      // of the present lane, in a lane loop
	ballots        []ref    // those of the present loop that are gathered in lastingRegisters
	countsBits     bool     // the present loop needs bitsRegister
	cursor         cursor   // of the present loop
	resultRegister int      // the present step's, in its bank
}

// emit returns the code of a unit, or none if it needs more slots than a frame has.
func (e *emitter) emit(s *schedule, u unit) x86.Image {
	if e.madeFor != s.target {
		e.makeBanks(s.target)
		e.madeFor, e.vector = s.target, s.target.emitter(&e.Assembler)
		e.maskOps = e.vector.maskOps()
	}
	e.Reset()
	e.reset(s)
	e.unit, e.stubs = u, e.stubs[:0]
	e.failed, e.leave = e.NewLabel(), e.NewLabel()

	if u.fenced {
		e.Lock()
		e.Emit(x86.OR, x86.At(frameRegister, fenceOffset), x86.Imm(0))
	}
	e.step = 0
	for int(e.step) < len(e.steps) {
		e.emitPhase()
	}
	e.Bind(e.failed)
	e.Set(scratchRegister, u.fallback.address())
	e.follow()
	e.Bind(e.leave)
	e.Return()
	for _, stub := range e.stubs {
		stub()
	}
	if !e.fits() {
		return x86.Image{}
	}
	return e.Finish()
}

func (e *emitter) emitPhase() {
	p := e.facts[e.steps[e.step]].phase
	e.phaseEnd = e.step
	for int(e.phaseEnd+1) < len(e.steps) && e.facts[e.steps[e.phaseEnd+1]].phase == p {
		e.phaseEnd++
	}
	if p.loops() {
		e.emitLoop()
	} else {
		e.emitSteps()
	}
	e.endPhase()
}

func (e *emitter) emitSteps() {
	for ; e.step <= e.phaseEnd; e.step++ {
		e.emitStep(e.steps[e.step])
	}
}

func (e *emitter) emitStep(r ref) {
	e.resultRegister = -1
	switch n := &e.nodes[r]; {
	case n.op == ir.OpResult: // its lane loop has left it in a slot
	case n.op == opCopy:
		e.resultFrom(n.args[0])
	case n.op.Arithmetic() && n.imm != uint64(ir.NearestEven):
		e.setControl(rounds(ir.Rounding(n.imm)))
		e.emitVector(r, n)
		e.setControl(0)
	case inLoop(n):
		e.emitVector(r, n)
	default:
		e.emitScalar(n)
	}
	e.release(r)
	if e.resultRegister < 0 {
		return
	}
	e.bind(r, e.bankOf(r), e.resultRegister)
	if e.values[r].lastUse > e.phaseEnd {
		e.save(r)
	}
	if e.dying(r) {
		e.unbind(r)
	}
}

// failure returns where a guard goes if it fails. One that checks a cached
// range first runs report, to leave the offending offset in the frame.
func (e *emitter) failure(guard *node, report func()) x86.Label {
	if guard.imm == 0 {
		return e.failed
	}
	label := e.NewLabel()
	e.stubs = append(e.stubs, func() {
		e.Bind(label)
		report()
		e.Set(scratchRegister, e.unit.miss(siteID(guard.imm-1)).address())
		e.Return()
	})
	return label
}

// emitExit pays for the unit, and goes on to the link next if it can.
func (e *emitter) emitExit(next ref) {
	if e.inRegister(next) {
		e.Emit(x86.MOV, scratchRegister, e.register(next))
	} else {
		e.load(scratchRegister, next)
	}
	if e.unit.counter != 0 {
		e.Set(secondScratch, uint64(e.unit.counter))
		e.Emit(x86.ADD, secondScratch, x86.At(frameRegister, sheetOffset))
		e.Emit(x86.ADD, x86.At(secondScratch, 0), x86.Imm(1))
	}
	spend := func(counter, amount int) {
		e.Emit(x86.SUB, x86.At(frameRegister, counter), x86.Imm(int64(amount)))
		e.JumpIf(x86.LessEqual, e.leave)
	}
	spend(fuelOffset, e.unit.instructions)
	if e.unit.polls > 0 {
		spend(pollsOffset, e.unit.polls)
	}
	e.follow()
}

// follow jumps to the code of the link in the scratch register, if it has any.
func (e *emitter) follow() {
	e.Emit(x86.MOV, secondScratch, x86.At(scratchRegister, linkCodeOffset))
	e.Emit(x86.TEST, secondScratch, secondScratch)
	e.JumpIf(x86.Equal, e.leave)
	e.JumpTo(secondScratch)
}
