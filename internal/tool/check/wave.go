package check

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/tool/probe"
)

// A waveState is what the checks keep of a wave.
type waveState struct {
	*probeWatch
	*probe.Runner // for its present time slice

	group   *group
	index   int // of the wave, in its workgroup
	ended   bool
	arrived bool   // at a barrier
	barrier uint64 // when the last one that it has passed opened

	scoreboard // for missing waits
	waveOrder  // for races
	waveShadow // for uninitialized memory
}

// reset readies the state for a new wave. It is large, so this leaves all that the new wave cannot mistake for its own.
func (w *waveState) reset(p *probeWatch, g *group, index int) {
	w.probeWatch = p
	w.group, w.index = g, index
	w.ended, w.arrived = false, false
	w.barrier = g.barrier
	w.completeAll(p.clock)
	w.waveOrder = waveOrder{}
	w.unpoisonAll()
}

func (w *waveState) id(lane int) laneID { return laneID{w.group.index, w.index, lane} }

// runBlock has a block run, and checks what it did.
func (w *waveState) runBlock(program *probe.Program[*analysis], b *probe.Annotated[*analysis]) (completed bool) {
	a := b.Annotation
	interpreted := w.uninitialized && w.mustInterpret(a)
	if interpreted {
		completed = w.interpret(a)
	} else {
		exec := w.Pair(wave.Exec)
		completed = program.Execute(w.Runner, &b.Block)
		if completed {
			w.unpoisonWrites(a, exec)
		}
	}
	if !completed {
		return false
	}
	for i := range a.sections {
		s := &a.sections[i]
		if w.expectsLoads {
			w.checkUses(s.uses)
		}
		if s.waits != nil {
			w.await(s.waits)
		}
		if s.acquires {
			w.acquired.fenced = w.acquired.seen
		}
		if s.issues != nil {
			w.issue(s.issues)
			w.checkAccesses(s.issues.sites, interpreted)
		}
	}
	return true
}

// checkAccesses hands those of an instruction to each check. If it was interpreted, its poison has moved already.
func (w *waveState) checkAccesses(sites []*site, interpreted bool) {
	movesPoison := w.uninitialized && !interpreted
	for _, s := range sites {
		switch {
		case s.Lanes(w.Wave) == 0:
		case s.Space == ir.Local:
			if movesPoison && !w.group.shadow.clean {
				w.shadowAccess(s)
			}
			if w.wanted && (w.races || w.missingWaits) {
				w.checkOrder(s)
			}
		default:
			if movesPoison {
				w.shadowAccess(s)
			}
			if w.wanted && w.races && s.Space == ir.Global {
				w.checkOrder(s)
			}
		}
	}
}
