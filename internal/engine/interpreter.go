package engine

import (
	"errors"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// interpreter is package interp as an [Engine].
type interpreter struct{}

func (interpreter) Kind() Kind          { return Interp }
func (interpreter) NewMachine() Machine { return new(interpreterMachine) }

func (interpreter) Load(source ir.Source, options Options) Program {
	p := interp.NewProgram(source)
	if options.Counts {
		p.Count()
	}
	return interpreterProgram{p}
}

type interpreterProgram struct{ *interp.Program }

func (interpreterProgram) Save() ([]byte, error) { return nil, nil }
func (interpreterProgram) Restore([]byte) error  { return errors.ErrUnsupported }
func (interpreterProgram) Close()                {}

type interpreterMachine struct{ machine interp.Machine }

func (m *interpreterMachine) Run(p Program, w *wave.Wave, view *vm.View, fuel int) wave.Stop {
	return m.machine.Run(p.(interpreterProgram).Program, w, view, fuel)
}

// RunBatch declines, since handing over a wave costs nothing beside interpreting it.
func (*interpreterMachine) RunBatch(Program, *wave.Batch, *vm.View, int) (stop wave.Stop, accepted bool) {
	return stop, false
}

func (*interpreterMachine) Tune()        {}
func (m *interpreterMachine) Work() Work { return Work{Counts: m.machine.Counts} }
