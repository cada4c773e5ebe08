package engine

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// translator is package jit as an [Engine].
type translator struct {
	kind   Kind
	target jit.Target
}

func (t translator) Kind() Kind        { return t.kind }
func (translator) NewMachine() Machine { return translatorMachine{jit.NewMachine()} }

func (t translator) Load(source ir.Source, options Options) Program {
	own := jit.Options{
		Counts: options.Counts, Eager: options.Eager, Patient: !options.Eager,
		Origin: options.Origin, Translated: options.Translated,
	}
	if options.Background != nil {
		own.Background = func(view *vm.View, job func(*jit.Machine)) bool {
			return options.Background(view, func(m Machine) { job(m.(translatorMachine).Machine) })
		}
	}
	if options.Dump != nil {
		own.Dump = func(s jit.Stage) { options.Dump(s.Key.PC, s) }
	}
	return jit.NewProgram(source, t.target, own)
}

type translatorMachine struct{ *jit.Machine }

func (m translatorMachine) Run(p Program, w *wave.Wave, view *vm.View, fuel int) wave.Stop {
	return m.Machine.Run(p.(*jit.Program), w, view, fuel)
}

func (m translatorMachine) RunBatch(p Program, b *wave.Batch, view *vm.View, fuel int) (wave.Stop, bool) {
	return m.Machine.RunBatch(p.(*jit.Program), b, view, fuel)
}

func (m translatorMachine) Work() Work {
	effort := m.Translation()
	return Work{Counts: m.Counts(), TranslationTime: effort.Time, TranslatedInstructions: effort.Instructions}
}
