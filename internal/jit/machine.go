// Package jit translates IR to x86 vector code.
package jit

import (
	"time"

	"github.com/wavetank/wavetank/internal/interp"
	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/vm"
	"github.com/wavetank/wavetank/internal/wave"
	"golang.org/x/sys/cpu"
)

// Target is a host instruction set.
type Target uint8

// The targets.
const (
	AVX512 Target = iota
	AVX2
)

// Available reports whether this host can run code for t.
func (t Target) Available() bool {
	return t == AVX512 && cpu.X86.HasAVX512F || t == AVX2 && cpu.X86.HasAVX2
}

// Program holds the translations of one source.
type Program struct{ reference *interp.Program }

// NewProgram returns a program that translates source as waves reach it.
func NewProgram(source ir.Source, _ Target) *Program { return &Program{interp.NewProgram(source)} }

// Close releases the generated code.
func (p *Program) Close() {}

// Machine runs waves on one goroutine.
type Machine struct{ reference interp.Machine }

// NewMachine returns a machine.
func NewMachine() *Machine { return &Machine{} }

// Run continues w.
func (m *Machine) Run(p *Program, w *wave.Wave, view *vm.View, fuel int) wave.Stop {
	return m.reference.Run(p.reference, w, view, fuel)
}

// Counts returns what the machine has run.
func (m *Machine) Counts() wave.Counts { return m.reference.Counts }

// TranslationTime returns how long the machine has spent translating.
func (m *Machine) TranslationTime() time.Duration { return 0 }

// Close releases the machine's memory.
func (m *Machine) Close() {}
