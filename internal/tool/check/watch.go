package check

import (
	"cmp"
	"math"

	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/tool/probe"
)

// maxIdleGroups is how many workgroups' states are kept for later ones.
const maxIdleGroups = 32

// A probeWatch is the [gpu.Watch] that sees every block of a dispatch. It keeps the state of each resident workgroup.
type probeWatch struct {
	*dispatch
	raceState
	groups map[uint64]*group
	last   *group // spares most look-ups
}

// A group is what the checks keep of a resident workgroup.
type group struct {
	index   uint64
	waves   []*waveState // by their index
	running int          // how many have yet to end

	barrier  uint64 // when one last opened
	acquired acquisition

	// These are of its LDS.
	filter  raceFilter
	history history // valid once the filter is flushed
	shadow  memoryShadow
}

func newProbeWatch(d *dispatch) *probeWatch {
	return &probeWatch{dispatch: d, groups: map[uint64]*group{}}
}

func (p *probeWatch) End() {
	p.dispatch.End()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idleHistory = cmp.Or(p.global, p.idleHistory)
	// Sites outlive the dispatch and point here, so this should hold nothing.
	p.raceState = raceState{}
	p.groups, p.last = nil, nil
}

func (p *probeWatch) Run(s *gpu.TimeSlice) wave.Stop {
	p.mu.Lock()
	defer p.unlockAndNotify()
	p.useExactBounds(s.Wave, s.View)
	w := p.waveOf(s)
	w.Runner = p.startRunner(s)
	program := s.Source().(*probe.Program[*analysis])
	stop := program.Run(w.Runner, func(b *probe.Annotated[*analysis]) bool { return w.runBlock(program, b) })
	w.arrived = stop == wave.Barrier
	if stop == wave.Ended {
		p.endWave(w)
	}
	return stop
}

// waveOf returns a wave's state, brought up to date with its workgroup's.
func (p *probeWatch) waveOf(s *gpu.TimeSlice) *waveState {
	g := p.last
	if g == nil || g.index != s.Group {
		g = p.groups[s.Group]
		if g == nil {
			g = p.startGroup(s)
		}
		p.last = g
	}
	w := g.waves[s.Index()]
	if w.arrived {
		if w.barrier == g.barrier { // it is the first to go on
			p.openBarrier(g)
		}
		w.barrier = g.barrier
		w.acquired = g.acquired
	}
	return w
}

func (p *probeWatch) startGroup(s *gpu.TimeSlice) *group {
	g := new(group)
	if n := len(p.idleGroups) - 1; n >= 0 {
		g, p.idleGroups = p.idleGroups[n], p.idleGroups[:n]
	}
	p.clock++
	g.index = s.Group
	g.running = s.GroupWaves
	g.barrier = p.clock
	g.acquired = acquisition{}
	g.filter.reset(p.LDSBytes)
	g.shadow.reset(p.LDSBytes)

	g.waves = g.waves[:cap(g.waves)]
	for len(g.waves) < s.GroupWaves {
		g.waves = append(g.waves, nil)
	}
	g.waves = g.waves[:s.GroupWaves]
	for i := range g.waves {
		if g.waves[i] == nil {
			g.waves[i] = new(waveState)
		}
		g.waves[i].reset(p, g, i)
	}
	p.groups[g.index] = g
	return g
}

func (p *probeWatch) endWave(w *waveState) {
	w.ended = true
	g := w.group
	g.running--
	if g.running > 0 {
		return
	}
	delete(p.groups, g.index)
	p.last = nil
	if len(p.idleGroups) < maxIdleGroups {
		p.idleGroups = append(p.idleGroups, g)
	}
}

// openBarrier orders all that the waves have done, but for the LDS accesses that they have not awaited.
func (p *probeWatch) openBarrier(g *group) {
	p.clock++
	g.barrier = p.clock
	allAwaited := true
	for _, w := range g.waves {
		g.acquired = acquisition{max(g.acquired.seen, w.acquired.seen), max(g.acquired.fenced, w.acquired.fenced)}
		for q := range w.doneAtBarrier {
			w.doneAtBarrier[q] = w.queue[q].done
			if w.ended {
				w.doneAtBarrier[q] = math.MaxUint64
			}
			allAwaited = allAwaited && w.lastLocal[q] <= w.doneAtBarrier[q]
		}
	}
	g.shadow.updateClean()
	if allAwaited {
		g.filter.reset(p.LDSBytes)
	}
}
