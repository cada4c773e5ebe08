package check

import (
	"cmp"
	"math"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/tool/probe"
)

// maxIdleGroups is how many workgroups' states are kept for later ones.
const maxIdleGroups = 32

// A follower is the [gpu.Watch] that sees every block of a dispatch.
type follower struct {
	*dispatch
	ordering
	groups map[uint64]*group
	last   *group
}

// A group is a resident workgroup.
type group struct {
	index uint64
	waves []*tracked // by seat
	left  int        // how many have yet to end

	barrier  uint64 // when one last opened
	acquired acquisition
	sieve    sieve
	history  history // of its LDS, once the sieve is clogged
	marks    marks
}

// A tracked is a wave.
type tracked struct {
	*follower
	*probe.Runner
	group   *group
	seat    int
	ended   bool
	arrived bool   // at a barrier
	barrier uint64 // when the last one that it has passed opened

	queues
	waveOrder
	taint
}

func newFollower(d *dispatch) *follower {
	return &follower{dispatch: d, groups: map[uint64]*group{}}
}

func (f *follower) End() {
	f.dispatch.End()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unused = cmp.Or(f.global, f.unused)
	f.ordering, f.groups, f.last = ordering{}, nil, nil // sites point here, and should hold nothing
}

func (f *follower) Run(s *gpu.TimeSlice) wave.Stop {
	f.mu.Lock()
	defer f.unlock()
	f.tighten(s.Wave, s.View)
	w := f.waveOf(s)
	w.Runner = f.runner(s)
	program := s.Source().(*probe.Program[*plan])
	stop := program.Run(w.Runner, func(block *probe.Annotated[*plan]) bool { return w.follow(program, block) })
	if w.arrived = stop == wave.Barrier; stop == wave.Ended {
		w.ended = true
		f.leave(w.group)
	}
	return stop
}

// waveOf returns a wave's state, brought up to date with its workgroup's.
func (f *follower) waveOf(s *gpu.TimeSlice) *tracked {
	g := f.last
	if g == nil || g.index != s.Group {
		if g = f.groups[s.Group]; g == nil {
			g = f.start(s)
		}
		f.last = g
	}
	w := g.waves[s.Index()]
	if w.arrived {
		if w.barrier == g.barrier {
			f.openBarrier(g)
		}
		w.barrier, w.acquired = g.barrier, g.acquired
	}
	return w
}

func (f *follower) start(s *gpu.TimeSlice) *group {
	g := new(group)
	if n := len(f.idle) - 1; n >= 0 {
		g, f.idle = f.idle[n], f.idle[:n]
	}
	f.clock++
	g.index, g.left, g.barrier, g.acquired = s.Group, s.GroupWaves, f.clock, acquisition{}
	g.sieve.reset(f.LDSBytes)
	g.marks.reset(f.LDSBytes)
	g.waves = g.waves[:cap(g.waves)]
	for len(g.waves) < s.GroupWaves {
		g.waves = append(g.waves, nil)
	}
	g.waves = g.waves[:s.GroupWaves]
	for seat, w := range g.waves {
		if w == nil {
			w = new(tracked)
			g.waves[seat] = w
		}
		w.follower, w.group, w.seat, w.ended, w.arrived, w.barrier = f, g, seat, false, false, g.barrier
		w.waveOrder, w.exposed, w.tainted, w.scratch = waveOrder{}, false, probe.Registers{}, nil
		w.drain(f.clock)
	}
	f.groups[g.index] = g
	return g
}

func (f *follower) leave(g *group) {
	if g.left--; g.left > 0 {
		return
	}
	if delete(f.groups, g.index); len(f.idle) < maxIdleGroups {
		f.idle = append(f.idle, g)
	}
	f.last = nil
}

// openBarrier orders all that the waves have done, but for the LDS accesses that they have not awaited.
func (f *follower) openBarrier(g *group) {
	f.clock++
	g.barrier = f.clock
	settled := true
	for _, w := range g.waves {
		g.acquired = acquisition{max(g.acquired.seen, w.acquired.seen), max(g.acquired.fenced, w.acquired.fenced)}
		for q := range w.cleared {
			if w.cleared[q] = w.queue[q].done; w.ended {
				w.cleared[q] = math.MaxUint64
			}
			settled = settled && w.lastLocal[q] <= w.cleared[q]
		}
	}
	if g.marks.review(); settled {
		g.sieve.reset(f.LDSBytes)
	}
}

// follow has a block run, and checks what it did.
func (w *tracked) follow(program *probe.Program[*plan], s *probe.Annotated[*plan]) (completed bool) {
	p := s.Annotation
	closely := w.uninitialized && w.mustWatch(p)
	if closely {
		for _, st := range p.steps {
			if !w.Interpret(st.Step) {
				return false
			}
			w.propagate(st)
		}
	} else if exec := w.Pair(wave.Exec); !program.Execute(w.Runner, &s.Block) {
		return false
	} else {
		w.overwrite(p, exec)
	}
	for i := range p.stretches {
		st := &p.stretches[i]
		if w.expectsLoads {
			w.checkUses(st.uses)
		}
		if st.waits != nil {
			w.await(st.waits)
		}
		if st.acquires {
			w.acquired.fenced = w.acquired.seen
		}
		if st.issues != nil {
			w.issue(st.issues)
			w.examine(st.issues.sites, closely)
		}
	}
	return true
}

func (w *tracked) examine(sites []*site, propagated bool) {
	marks := w.uninitialized && !propagated
	for _, s := range sites {
		switch {
		case s.Lanes(w.Wave) == 0:
		case s.Space == ir.Local:
			if marks && !w.group.marks.whole {
				w.markAccess(s)
			}
			if w.wanted && (w.races || w.missingWaits) {
				w.order(s)
			}
		default:
			if marks {
				w.markAccess(s)
			}
			if w.wanted && w.races && s.Space == ir.Global {
				w.order(s)
			}
		}
	}
}

func (w *tracked) actor(lane int) actor { return actor{w.group.index, w.seat, lane} }
