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

func (t translator) Kind() Kind { return t.kind }

func (translator) NewMachine(worker int) Machine {
	return &translatorMachine{Machine: jit.NewMachine(worker)}
}

func (t translator) Load(source ir.Source, options Options) Program {
	p := jit.NewProgram(source, t.target)
	p.Translated = options.Translated
	if options.CountingWorkers > 0 {
		p.Count(options.CountingWorkers)
	}
	return p
}

type translatorMachine struct {
	*jit.Machine
	loop jit.WaveLoop
}

func (m *translatorMachine) Run(p Program, w *wave.Wave, view *vm.View, fuel int) wave.Stop {
	return m.Machine.Run(p.(*jit.Program), w, view, fuel)
}

func (m *translatorMachine) RunBatch(p Program, b *Batch, view *vm.View, fuel int) (stop wave.Stop, accepted bool) {
	program, loop := p.(*jit.Program), &m.loop
	loop.Waves, loop.Starts, loop.Origin = b.Waves, b.Starts, b.Origin
	// A last wave with idle lanes needs other code than the rest.
	if last := len(b.Starts) - 1; last > 0 && b.Starts[last].Exec() != b.Starts[0].Exec() {
		loop.Waves, loop.Starts = b.Waves[:last], b.Starts[:last]
	}
	ready := program.Prepare(loop)
	if !ready {
		return stop, false
	}
	var rounds, groups int
	if b.Whole && len(loop.Waves) == len(b.Waves) {
		rounds, groups = b.Budget/len(b.Waves), b.Following
	}
	loop.Rounds, loop.Groups = rounds, groups
	defer func() { b.Progress = progressOf(loop, rounds, groups) }()
	return m.RunLoop(program, loop, view, fuel), true
}

// progressOf describes a loop that was allowed some rounds and workgroups.
func progressOf(loop *jit.WaveLoop, rounds, groups int) Progress {
	p := Progress{
		Runs:     (rounds-loop.Rounds)*len(loop.Waves) + loop.Ahead + 1,
		Passed:   groups - loop.Groups,
		Occupied: len(loop.Waves),
		Started:  len(loop.Starts),
	}
	if loop.Starting {
		p.Occupied, p.Started = loop.Last+1, loop.Ahead+1
	}
	if loop.Ended() {
		p.Ended = loop.Last
	} else {
		p.Waiting = loop.Last
	}
	return p
}

func (m *translatorMachine) Work() Work {
	effort := m.Translation()
	return Work{Counts: m.Counts(), TranslationTime: effort.Time, TranslatedInstructions: effort.Instructions}
}
