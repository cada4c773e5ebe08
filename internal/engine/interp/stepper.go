package interp

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// Stepper runs one instruction at a time, for a tool that looks at its values.
type Stepper struct{ results }

// Step runs an instruction on w, and reports whether it completed. If it is
// lenient, a lane whose address is out of bounds reads zeros and stores nothing.
func (s *Stepper) Step(in *ir.Instruction, w *wave.Wave, view *vm.View, lanes int, lenient bool) bool {
	s.machine.attach(w, view, lanes)
	s.machine.lenient = lenient
	return s.machine.execute(in)
}

// results shows the values of the last instruction that a machine ran.
type results struct{ machine Machine }

// Mask returns the lanes in which a Boolean of the last instruction held.
func (r *results) Mask(node ir.Ref) uint64 { return r.machine.mask(node) }

// Word returns a value of the last instruction, as one lane saw it.
func (r *results) Word(node ir.Ref, lane int) uint64 { return r.machine.word(node, lane) }
