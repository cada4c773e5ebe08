package gpu

import (
	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// A Tool stands between the scheduler and the engine. It must be safe for concurrent use.
type Tool interface {
	// Instrument returns what the engine is to run in place of a code object's instructions.
	Instrument(plain ir.Source) ir.Source
	// Begin hears of a dispatch before its first wave.
	Begin(Launch) Watch
}

// A Watch follows one dispatch.
type Watch interface {
	// Run continues a wave as an engine would. A wave that stopped at a barrier comes again only once that has opened.
	Run(*TimeSlice) wave.Stop
	// End comes after the last wave has stopped.
	End()
}

// A BoundsWatch is a [Watch] that need not see a wave unless it goes out of bounds. It then gets the wave
// at the instruction that did so.
type BoundsWatch interface {
	Watch
	// Ready precedes the runs that it does not see. It may come more than once.
	Ready(*wave.Wave, *vm.View)
}

// Launch describes an admitted dispatch.
type Launch struct {
	*Dispatch
	GPU    *target.GPU // as it is for the kernel's size of wave
	Kernel *codeobj.Kernel
	Root   *vm.Root
	Groups [3]uint32

	// These are what was asked for, and a wave may have more.
	LDSBytes     int // for a workgroup
	ScratchBytes int // for a wave

	VGPRs, GroupWaves int
	// The waves that a compute unit of the real device has room for, by each resource alone.
	WavesByVGPRs, WavesByLDS int
}

func (l *launch) describe(d *Dispatch) Launch {
	n, gpu := l.needs, l.gpu
	groupsByLDS := gpu.GroupCUs * gpu.LDSBytes / max(n.lds, 1)
	return Launch{
		Dispatch: d, GPU: gpu, Kernel: l.kernel, Root: l.snapshot.Root(), Groups: l.grid.groups,
		LDSBytes: n.askedLDS, ScratchBytes: n.askedScratch, VGPRs: n.vgprs, GroupWaves: n.waves,
		WavesByVGPRs: n.wavesPerCU(gpu), WavesByLDS: groupsByLDS * n.waves / gpu.GroupCUs,
	}
}

// GroupID returns that of the workgroup with a linear index.
func (l *Launch) GroupID(index uint64) [3]uint32 { return (&grid{groups: l.Groups}).locate(index) }

// A TimeSlice is one wave's time on a worker.
type TimeSlice struct {
	*wave.Wave
	Code *Code
	View *vm.View

	Group      uint64 // the workgroup's linear index
	GroupWaves int    // how many the workgroup has
	Fuel       int    // about how many instructions to run
	Revoked    bool   // the dispatch's snapshot has been revoked, so every access must fault

	machine engine.Machine
	program *program
}

// Source returns what the engine runs of the code.
func (s *TimeSlice) Source() ir.Source { return s.program.source }

// Continue runs the wave on the engine, from its PC in [TimeSlice.Source].
func (s *TimeSlice) Continue() wave.Stop {
	return s.machine.Run(s.program.Program, s.Wave, s.View, s.Fuel)
}

func (r *runner) runSlice(s *slot) wave.Stop {
	g, w := r.group, r.worker
	w.slice = TimeSlice{
		Wave: &s.Wave, Code: s.code, View: &w.view, machine: w.machine, program: r.programOf(s.code),
		Group: r.grid.indexOf(&g.id), GroupWaves: len(r.setup.launchOf(g).Starts), Fuel: fuel, Revoked: r.revoked,
	}
	if r.shuffle != nil {
		w.slice.Fuel = r.shuffle.fuel()
	}
	if r.watch == nil {
		return w.slice.Continue()
	}
	return r.watch.Run(&w.slice)
}
