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
	Values interp.Stepper // of the last instruction that was interpreted
	Judge  Judge          // may be nil
}

// A Judge hears that an instruction has faulted out of bounds, and says whether it is to go on leniently.
type Judge interface {
	Excuse(*gpu.TimeSlice, *ir.Instruction) Verdict
}

// A Verdict says what becomes of an instruction that went out of bounds.
type Verdict uint8

// The verdicts.
const (
	Stop    Verdict = iota // it faults
	Rounded                // it runs as it would unchecked
	Lenient                // likewise, but a lane that has no memory reads zeros and stores nothing
)

// Run continues r's wave as an engine would. It calls follow for each block, which must have
// it run by [Program.Execute] or [Runner.Interpret], and report whether it completed.
func (p *Program[T]) Run(r *Runner, follow func(*Annotated[T]) bool) wave.Stop {
	for fuel, polls := r.Fuel, 0; fuel > 0; {
		s, err := p.blockAt(r.TimeSlice)
		if err != nil && errors.Is(err, ir.ErrOutside) {
			return wave.Left
		} else if err != nil {
			r.Fault = wave.Fault{Kind: wave.BadInstruction, Lane: wave.NoLane, Err: err}
			return wave.Faulted
		}
		if s.runs++; !follow(s) {
			return wave.Faulted
		} else if s.event != ir.Continue {
			return wave.StopFor(s.event)
		} else if polls += s.polls; polls >= wave.PollLimit {
			return wave.Polling
		}
		fuel -= len(s.Steps)
	}
	return wave.OutOfFuel
}

// Execute runs a block on the engine.
func (p *Program[T]) Execute(r *Runner, s *Block) (completed bool) {
	for r.PC = s.entry; r.PC != 0; {
		if r.Continue() != wave.Faulted {
			continue
		}
		if c := p.copies[(r.PC-copiesAt)/copySize]; !r.recover(c.Instruction, c.step.Instruction, c.isNote) {
			r.PC = c.step.PC
			return false
		}
	}
	if r.PC = s.next; s.branches {
		r.PC = r.Pair(nextPC)
	}
	return true
}

// Interpret runs one step, and leaves its values to be looked at.
func (r *Runner) Interpret(step *Step) (completed bool) {
	lanes := r.Source().Lanes()
	if step.note != nil && !r.Values.Step(step.note, r.Wave, r.View, lanes, true) {
		return false
	}
	r.PC = step.PC
	return r.Values.Step(step.Instruction, r.Wave, r.View, lanes, false) || r.Recover(step.Instruction)
}

// Recover completes an instruction that has just faulted, if that is excused.
func (r *Runner) Recover(in *ir.Instruction) (completed bool) { return r.recover(in, in, false) }

// recover runs a copy of an instruction, or its note. A note's fault is left for the instruction to repeat.
func (r *Runner) recover(in, original *ir.Instruction, isNote bool) bool {
	verdict := Stop
	switch {
	case !r.Fault.Kind.OutOfBounds():
	case isNote:
		verdict = Lenient
	case !r.Revoked && r.Judge != nil:
		verdict = r.Judge.Excuse(r.TimeSlice, original)
	}
	if verdict == Stop {
		return false
	}
	// As on hardware, what lies within the rounding of a size is still reached.
	exact, lds, scratch := r.View.Exact(), r.LDS, r.Scratch
	r.View.SetExact(false)
	r.LDS, r.Scratch = lds[:cap(lds)], scratch[:cap(scratch)]
	completed := r.Values.Step(in, r.Wave, r.View, r.Source().Lanes(), verdict == Lenient)
	r.View.SetExact(exact)
	r.LDS, r.Scratch = lds, scratch
	return completed
}
