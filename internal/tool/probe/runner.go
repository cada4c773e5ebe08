package probe

import (
	"errors"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/gpu"
)

// A Runner runs blocks for a tool.
type Runner struct {
	*gpu.TimeSlice
	Values  interp.Stepper // of the last instruction that was interpreted
	OnFault FaultHandler   // may be nil
}

// A FaultHandler hears that an instruction has faulted out of bounds, and says how it is to go on.
type FaultHandler interface {
	HandleFault(*gpu.TimeSlice, *ir.Instruction) Recovery
}

// A Recovery says what becomes of an instruction that went out of bounds.
type Recovery uint8

// The ways to recover.
const (
	Stop    Recovery = iota // it faults
	Rounded                 // it runs as it would unchecked, when sizes are rounded up
	Lenient                 // likewise, but a lane that has no memory reads zeros and stores nothing
)

// Run continues r's wave as an engine would. It calls runBlock for each block, which must have
// it run by [Program.Execute] or [Runner.Interpret], and report whether it completed.
func (p *Program[T]) Run(r *Runner, runBlock func(*Annotated[T]) bool) wave.Stop {
	for fuel, polls := r.Fuel, 0; fuel > 0; {
		b, err := p.blockAt(r.TimeSlice)
		if err != nil {
			return r.cannotFetch(err)
		}
		b.runs++
		completed := runBlock(b)
		polls += b.polls
		switch {
		case !completed:
			return wave.Faulted
		case b.event != ir.Continue:
			return wave.StopFor(b.event)
		case polls >= wave.PollLimit:
			return wave.Polling
		}
		fuel -= len(b.Steps)
	}
	return wave.OutOfFuel
}

func (r *Runner) cannotFetch(err error) wave.Stop {
	if errors.Is(err, ir.ErrOutside) {
		return wave.Left
	}
	r.Fault = wave.Fault{Kind: wave.BadInstruction, Lane: wave.NoLane, Err: err}
	return wave.Faulted
}

// Execute runs a block on the engine.
func (p *Program[T]) Execute(r *Runner, b *Block) (completed bool) {
	r.PC = b.entry
	for r.PC != 0 {
		stop := r.Continue()
		if stop != wave.Faulted {
			continue
		}
		c := p.copies[(r.PC-copiesAt)/copySize]
		recovered := r.recover(c.Instruction, c.step.Instruction, c.isProbe)
		if !recovered {
			r.PC = c.step.PC
			return false
		}
	}
	r.PC = b.next
	if b.branches {
		r.PC = r.Pair(nextPC)
	}
	return true
}

// Interpret runs one step, and leaves its values to be looked at.
func (r *Runner) Interpret(step *Step) (completed bool) {
	lanes := r.Source().Lanes()
	if step.probe != nil {
		completed = r.Values.Step(step.probe, r.Wave, r.View, lanes, true)
		if !completed {
			return false
		}
	}
	r.PC = step.PC
	completed = r.Values.Step(step.Instruction, r.Wave, r.View, lanes, false)
	if completed {
		return true
	}
	return r.Recover(step.Instruction)
}

// Recover completes an instruction that has just faulted, if the handler lets it.
func (r *Runner) Recover(in *ir.Instruction) (completed bool) { return r.recover(in, in, false) }

// recover runs a copy of an instruction, or its probe. A probe's fault is left for the instruction to repeat.
func (r *Runner) recover(in, original *ir.Instruction, isProbe bool) bool {
	recovery := Stop
	switch {
	case !r.Fault.Kind.OutOfBounds():
	case isProbe:
		recovery = Lenient
	case !r.Revoked && r.OnFault != nil:
		recovery = r.OnFault.HandleFault(r.TimeSlice, original)
	}
	if recovery == Stop {
		return false
	}
	// As on hardware, what lies within the rounding of a size is still reached.
	exact, lds, scratch := r.View.Exact(), r.LDS, r.Scratch
	r.View.SetExact(false)
	r.LDS, r.Scratch = lds[:cap(lds)], scratch[:cap(scratch)]
	completed := r.Values.Step(in, r.Wave, r.View, r.Source().Lanes(), recovery == Lenient)
	r.View.SetExact(exact)
	r.LDS, r.Scratch = lds, scratch
	return completed
}
