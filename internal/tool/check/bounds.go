package check

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/tool/finding"
	"github.com/wavetank/wavetank/internal/tool/probe"
	"github.com/wavetank/wavetank/internal/vm"
)

// maxWildAccesses is how many accesses to nothing a wave may make in one time slice. One that follows
// pointers through the zeros that it reads, or recurses for ever, would otherwise never end.
const maxWildAccesses = 1000

// useExactBounds makes the engine fault at the first byte that was not asked for.
func (d *dispatch) useExactBounds(w *wave.Wave, view *vm.View) {
	if d.bounds {
		view.SetExact(true)
		w.LDS, w.Scratch = w.LDS[:d.LDSBytes], w.Scratch[:min(d.ScratchBytes, len(w.Scratch))]
	}
}

// startRunner readies the checker's runner for a new time slice. The caller holds mu.
func (d *dispatch) startRunner(s *gpu.TimeSlice) *probe.Runner {
	d.wild = 0
	d.sharedRunner.TimeSlice = s
	d.sharedRunner.OnFault = d
	return &d.sharedRunner
}

// HandleFault reports the fault of an instruction, and says how the wave is to go on. The caller holds mu.
func (d *dispatch) HandleFault(s *gpu.TimeSlice, in *ir.Instruction) probe.Recovery {
	fault := s.Fault
	key := findingKey{kind: finding.OutOfBounds, pc: in.PC}
	faulted := func(a ir.Access) bool { return a.Space == fault.Space && a.Size == fault.Size }
	a := &in.Accesses[slices.IndexFunc(in.Accesses, faulted)]
	end := fault.Addr + vm.Addr(a.Size)

	// An access is harmless if it would not fault in a run without checks.
	harmless := fault.Space == ir.Local || fault.Space == ir.Private && int(end) <= cap(s.Scratch)/s.Source().Lanes()
	m := d.Root.Find(fault.Addr)
	reachable := d.Root.AccessAt(fault.Addr).Read&d.Agent != 0
	switch {
	case m == nil || fault.Space != ir.Global:
	case m.Extent().Freed:
		harmless = reachable && d.Root.Find(end-1) == m
	case !reachable:
		return probe.Stop // it is another GPU's
	default:
		// Compilers widen a scalar load to a whole dword, and one of three aligned dwords to four.
		past := end - m.Addr - vm.Addr(m.Extent().Size)
		widened := a.Uniform && a.Kind == ir.Load
		if widened && past < 4 {
			return probe.Rounded
		}
		key.doubtful = widened && past == 4 && a.Size == 16 && end%16 == 0
		harmless = d.Root.Find(end-1) == m
	}
	d.report(key, func(f *finding.Finding) {
		if fault.Space == ir.Global && d.Root.Nearest(fault.Addr).Dangles() {
			f.Kind = finding.UseAfterFree
		}
		f.Message = actionOf(a) + " at " + d.placeOf(f, fault.Space, uint64(fault.Addr))
		f.Sites = []finding.Site{d.siteOf(s.Code, in.PC, actionOf(a), laneID{s.Group, s.Index(), fault.Lane})}
	})
	if !harmless {
		d.wild++
	}
	// What would fault in a plain run goes on only if the user hears of it.
	switch {
	case d.reported[key] != nil && (harmless || d.wild <= maxWildAccesses):
		return probe.Lenient
	case harmless: // though other lanes may not be
		return probe.Rounded
	}
	return probe.Stop
}

// A boundsWatch is the [gpu.BoundsWatch] for checks that need no probes. It leaves waves to the engine
// until they fault.
type boundsWatch struct{ *dispatch }

func (b boundsWatch) Ready(w *wave.Wave, view *vm.View) { b.useExactBounds(w, view) }

func (b boundsWatch) Run(s *gpu.TimeSlice) wave.Stop {
	b.useExactBounds(s.Wave, s.View)
	stop := s.Continue()
	if stop != wave.Faulted || !s.Fault.Kind.OutOfBounds() {
		return stop
	}
	b.mu.Lock()
	defer b.unlockAndNotify()
	r := b.startRunner(s)
	for stop == wave.Faulted && s.Fault.Kind.OutOfBounds() {
		in, err := s.Source().Fetch(s.PC, s.Mode())
		if err != nil {
			break
		}
		recovered := r.Recover(in.For(s.Scalar[:]))
		if !recovered {
			break
		}
		if b.wild == 0 {
			return wave.OutOfFuel // so that a loop of harmless accesses can be stopped
		}
		stop = s.Continue()
	}
	return stop
}
