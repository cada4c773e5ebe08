// Package engine is what the scheduler sees of the two ways to run a wave: the interpreter and the JIT.
//
// The packages below it follow an instruction from its bytes to its effect:
//
//	lift    states what each decoded instruction means, as IR
//	ir      defines that IR: about a hundred operations on lanes
//	interp  evaluates the IR, and is the reference
//	jit     translates the IR to host vector code
//	wave    holds the registers on which both of those work
//
// The engines agree bit for bit. Each stops a wave only with all its lanes at one instruction, and checks
// all lanes of an access before it stores any.
package engine

import (
	"fmt"
	"time"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// An Engine makes programs, and the machines that run them. It is safe for concurrent use.
type Engine interface {
	Kind() Kind
	// Load prepares to run some code. It fetches no instruction until a wave reaches one.
	Load(ir.Source, Options) Program
	NewMachine() Machine
}

// Options say what a [Program] does besides running.
type Options struct {
	// Counts makes the program count instructions.
	Counts bool
	// Eager makes the JIT translate each block at once, and take a kernel to be hot as soon as one wave has run.
	// That is for tests.
	Eager bool
	// Origin is an address in the code. What the program saves suits any copy of the code around that.
	Origin uint64
	// Background, if set, is offered each translation by a machine that has entered a view. If it accepts,
	// it must call the job with an idle machine on another goroutine, and keep the source readable meanwhile.
	Background func(view *vm.View, job func(Machine)) (accepted bool)
	// Translated, if set, is shown each piece of generated code where it will run.
	Translated func(pc uint64, code []byte)
	// Dump, if set, is shown each stage of each translation. It need not ask for the text, which is costly.
	Dump func(pc uint64, stage fmt.Stringer)
}

// A Program is what an engine keeps of one kernel and the functions that it calls. All workers share it.
type Program interface {
	// Executed returns how often each kind of instruction has run. The program must be one that counts.
	Executed() map[ir.Label]uint64
	// Bytes estimates the memory that the program takes.
	Bytes() int64
	// Save returns the translations, or nil if it has none that are new.
	Save() ([]byte, error)
	// Restore gives a new program what another has saved. That must have had the same build, kind of engine and
	// Counts, and the same instructions at the same distances from its origin. The data is trusted, since it holds code.
	Restore([]byte) error
	// Close frees the program. No machine may run it during or after the call.
	Close()
}

// A Machine runs its engine's programs on one goroutine. A view that it is given must be entered.
type Machine interface {
	// Run continues a wave for about fuel instructions, or until it must stop.
	Run(p Program, w *wave.Wave, view *vm.View, fuel int) wave.Stop
	// RunBatch runs some of a batch's waves, which share the fuel, and returns why the last of those stopped.
	// An engine may decline any batch, and has then changed no wave.
	RunBatch(p Program, b *wave.Batch, view *vm.View, fuel int) (stop wave.Stop, accepted bool)
	// Tune is a chance, between runs, to adapt to what has run so far. It never changes a result.
	Tune()
	// Work returns all that the machine has ever done.
	Work() Work
}

// Work measures what a machine has done.
type Work struct {
	wave.Counts
	TranslationTime        time.Duration
	TranslatedInstructions uint64
}
