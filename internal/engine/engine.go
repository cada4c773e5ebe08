// Package engine is what the scheduler sees of the two ways to run a wave: the interpreter and the JIT.
//
// The packages below it follow an instruction from its bytes to its effect:
//
//	lift    states what each decoded instruction means, as IR
//	ir      defines that IR: about a hundred operations on lanes
//	interp  evaluates the IR, and is the reference
//	jit     translates the IR to x86 vector code
//	wave    holds the registers on which both of those work
//
// The engines agree bit for bit. Each stops a wave only with all its lanes at one instruction, and checks
// all lanes of an access before it stores any.
package engine

import (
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
	// NewMachine returns the machine for a worker. Those that run at the same time have different numbers.
	NewMachine(worker int) Machine
}

// Options say what a [Program] does besides running.
type Options struct {
	// CountingWorkers, unless it is 0, makes the program count instructions. Its machines have lower numbers.
	CountingWorkers int
	// Translated, if set, is shown each piece of generated code where it will run.
	Translated func(pc uint64, code []byte)
}

// A Program is what an engine keeps of one code object, for one size of wave. All workers share it.
type Program interface {
	// Executed returns how often each kind of instruction has run. The program must be one that counts.
	Executed() map[ir.Label]uint64
	// Close frees the program. No machine may run it during or after the call.
	Close()
}

// A Machine runs its engine's programs on one goroutine. A view that it is given must be entered.
type Machine interface {
	// Run continues a wave for about fuel instructions, or until it must stop.
	Run(p Program, w *wave.Wave, view *vm.View, fuel int) wave.Stop
	// RunBatch runs some of a batch's waves, which share the fuel, and returns why the last of those stopped.
	// An engine may decline any batch, and has then changed no wave.
	RunBatch(p Program, b *Batch, view *vm.View, fuel int) (stop wave.Stop, accepted bool)
	// Tune is a chance, between runs, to adapt to what has run so far. It never changes a result.
	Tune()
	// Work returns all that the machine has ever done.
	Work() Work
}

// A Batch offers several waves of one workgroup to an engine at once. A short wave takes no longer to run
// than to hand over, so an engine gains much by going from one wave to the next by itself.
type Batch struct {
	Waves []*wave.Wave

	// Starts is nil for waves that are running. Otherwise it has the first state of each wave, and Origin
	// has what they get from their workgroup.
	Starts []wave.Start
	Origin *wave.Origin

	// Whole says that the workgroup has no other live wave, so the engine may open its barriers. It may then
	// also go on to the Following workgroups in x, which have the same Starts, and advances Origin if it does.
	Whole     bool
	Following int

	// Budget is about how many runs of a wave the caller can wait for.
	Budget int

	// Progress is set by an engine that accepts the batch, even if it then panics.
	Progress Progress
}

// Progress says how far an engine has taken a [Batch].
//
// The waves are left in this order: those that have ended, those that wait at a barrier, the one that ran
// last, and those that are ready to run. A new wave that ends at once may pass its registers on to the next,
// and then has no place among them.
type Progress struct {
	Runs   int // of waves, the last included
	Passed int // workgroups that have ended. The fields below describe the one after them

	Ended, Waiting int
	Occupied       int // how many of Waves are in that order. The others are unused
	Started        int // how many of Starts have been used
}

// Last returns the index of the wave that ran last.
func (p Progress) Last() int { return p.Ended + p.Waiting }

// Work measures what a machine has done.
type Work struct {
	wave.Counts
	TranslationTime        time.Duration
	TranslatedInstructions uint64
}
