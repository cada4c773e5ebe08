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

// maxWild is how many accesses to nothing a wave gets away with in one stint. One that
// follows pointers through the zeros that it reads, or recurses for ever, would otherwise never end.
const maxWild = 1000

// tighten makes the engine fault at the first byte that was not asked for.
func (d *dispatch) tighten(w *wave.Wave, view *vm.View) {
	if d.bounds {
		view.SetExact(true)
		w.LDS, w.Scratch = w.LDS[:d.LDSBytes], w.Scratch[:min(d.ScratchBytes, len(w.Scratch))]
	}
}

// runner returns the checker's, for a new stint. The caller holds mu.
func (d *dispatch) runner(s *gpu.TimeSlice) *probe.Runner {
	d.spare.TimeSlice, d.spare.Judge, d.wild = s, d, 0
	return &d.spare
}

// Excuse reports the fault of an instruction, and says how the wave is to go on. The caller holds mu.
func (d *dispatch) Excuse(s *gpu.TimeSlice, in *ir.Instruction) probe.Verdict {
	fault, o := s.Fault, occasion{kind: finding.OutOfBounds, pc: in.PC}
	a := &in.Accesses[slices.IndexFunc(in.Accesses, func(a ir.Access) bool { return a.Space == fault.Space && a.Size == fault.Size })]
	end := fault.Addr + vm.Addr(a.Size)
	harmless := fault.Space == ir.Local || fault.Space == ir.Private && int(end) <= cap(s.Scratch)/s.Source().Lanes()
	m, reachable := d.Root.Find(fault.Addr), d.Root.AccessAt(fault.Addr).Read&d.Agent != 0
	switch {
	case m == nil || fault.Space != ir.Global:
	case m.Extent().Freed:
		harmless = reachable && d.Root.Find(end-1) == m
	case !reachable:
		return probe.Stop // it is another GPU's
	default:
		// Compilers widen a scalar load to a whole dword, and one of three aligned dwords to four.
		past, widened := end-m.Addr-vm.Addr(m.Extent().Size), a.Uniform && a.Kind == ir.Load
		if widened && past < 4 {
			return probe.Rounded
		}
		o.doubtful, harmless = widened && past == 4 && a.Size == 16 && end%16 == 0, d.Root.Find(end-1) == m
	}
	d.report(o, func(f *finding.Finding) {
		if fault.Space == ir.Global && d.Root.Nearest(fault.Addr).Dangles() {
			f.Kind = finding.UseAfterFree
		}
		f.Message = actionOf(a) + " at " + d.placeOf(f, fault.Space, uint64(fault.Addr))
		f.Sites = []finding.Site{d.siteOf(s.Code, in.PC, actionOf(a), actor{s.Group, s.Index(), fault.Lane})}
	})
	if !harmless {
		d.wild++
	}
	switch {
	case d.cases[o] != nil && (harmless || d.wild <= maxWild): // what would fault in a plain run goes on only if the user hears of it
		return probe.Lenient
	case harmless: // though other lanes may not be
		return probe.Rounded
	}
	return probe.Stop
}

// A boundsWatch leaves waves to the engine until they fault.
type boundsWatch struct{ *dispatch }

func (b boundsWatch) Ready(w *wave.Wave, view *vm.View) { b.tighten(w, view) }

func (b boundsWatch) Run(s *gpu.TimeSlice) wave.Stop {
	b.tighten(s.Wave, s.View)
	stop := s.Continue()
	if stop != wave.Faulted || !s.Fault.Kind.OutOfBounds() {
		return stop
	}
	b.mu.Lock()
	defer b.unlock()
	for r := b.runner(s); stop == wave.Faulted && s.Fault.Kind.OutOfBounds(); stop = s.Continue() {
		if in, err := s.Source().Fetch(s.PC, s.Mode()); err != nil || !r.Recover(in) {
			break
		} else if b.wild == 0 {
			return wave.OutOfFuel // so that a loop of excused accesses can be stopped
		}
	}
	return stop
}
