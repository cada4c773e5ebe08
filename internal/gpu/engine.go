package gpu

import (
	"fmt"

	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// fuel lasts about a tenth of a millisecond in generated code, and some
// milliseconds in the interpreter. Less would hide waiting: unoptimised code
// takes hundreds of instructions for each of the [wave.PollLimit] polls.
const fuel = 1 << 15

var jitTargets = map[engine.Kind]jit.Target{engine.AVX512: jit.AVX512, engine.AVX2: jit.AVX2}

// Engines lists the engines that this host can run, the fastest first.
func Engines() []engine.Kind {
	var usable []engine.Kind
	for _, e := range engine.Kinds() {
		if t, native := jitTargets[e]; !native || t.Available() {
			usable = append(usable, e)
		}
	}
	return usable
}

// chooseEngine picks from usable, which has the fastest first.
func chooseEngine(wanted engine.Kind, usable []engine.Kind) (engine.Kind, error) {
	for _, e := range usable {
		if wanted == e || wanted == engine.Auto {
			return e, nil
		}
	}
	return wanted, fmt.Errorf("this host's CPU cannot run the %v engine: choose %v, which here is %v",
		wanted, engine.Auto, usable[0])
}

// program is what an engine keeps of one loaded code object, for one size of wave.
type program struct {
	source ir.Source

	// One of these is set.
	native      *jit.Program
	interpreted *interp.Program
}

func newProgram(e engine.Kind, src ir.Source, translated func(pc uint64, code []byte)) program {
	if t, native := jitTargets[e]; native {
		p := jit.NewProgram(src, t)
		p.Translated = translated
		return program{source: src, native: p}
	}
	return program{source: src, interpreted: interp.NewProgram(src)}
}

// count makes p count the instructions that a number of workers run.
func (p program) count(workers int) {
	if p.native != nil {
		p.native.Count(workers)
	} else {
		p.interpreted.Count()
	}
}

func (p program) executed() map[ir.Label]uint64 {
	if p.native != nil {
		return p.native.Executed()
	}
	return p.interpreted.Executed()
}

func (p program) close() {
	if p.native != nil {
		p.native.Close()
	}
}

// machine is what an engine keeps for one worker. One field is set.
type machine struct {
	native      *jit.Machine
	interpreter *interp.Machine
}

func newMachine(e engine.Kind, worker int) machine {
	if _, native := jitTargets[e]; native {
		return machine{native: jit.NewMachine(worker)}
	}
	return machine{interpreter: new(interp.Machine)}
}

func (m machine) run(p *program, w *wave.Wave, view *vm.View, fuel int) wave.Stop {
	if m.native != nil {
		return m.native.Run(p.native, w, view, fuel)
	}
	return m.interpreter.Run(p.interpreted, w, view, fuel)
}

func (m machine) tune() {
	if m.native != nil {
		m.native.Tune()
	}
}

// odometer is all the work that a machine has ever done.
type odometer struct {
	wave.Counts
	translation jit.Effort
}

func (m machine) odometer() odometer {
	if m.native != nil {
		return odometer{m.native.Counts(), m.native.Translation()}
	}
	return odometer{Counts: m.interpreter.Counts}
}

// since returns the work done after an earlier reading.
func (o odometer) since(earlier odometer) Counts {
	native := o.Native - earlier.Native
	return Counts{
		WaveInstructions:       native + o.Interpreted - earlier.Interpreted,
		NativeWaveInstructions: native,
		TranslationTime:        o.translation.Time - earlier.translation.Time,
		TranslatedInstructions: o.translation.Instructions - earlier.translation.Instructions,
	}
}
