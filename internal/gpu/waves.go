package gpu

import (
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// patience is how long a workgroup may run before it is taken to be waiting,
// though its registers keep changing.
type patience struct {
	computing time.Duration
	polling   time.Duration // if it reads what others may write
}

// Parking a workgroup that does real work lets another start, which costs
// memory. Once no other can, it costs only some cache.
var (
	roomyPatience   = patience{100 * time.Millisecond, time.Millisecond}
	crowdedPatience = patience{2 * time.Millisecond, 20 * time.Microsecond}
)

// startGroup starts the waves of g, and goes on as [runner.continueGroup] does.
func (r *runner) startGroup(g *workgroup) (finished bool) {
	r.waiting = false
	if r.shuffle != nil {
		return r.startShuffled(g)
	}
	r.setup.locate(&r.origin, g)
	for seats := r.setup.seatsOf(g); len(seats) > 0; {
		seats = seats[r.start(g, seats):]
		if r.outcome.err != nil {
			return false
		}
	}
	return g.live == 0 || r.continueGroup(g)
}

// start runs one or more new waves of g until they stop, and returns how many.
func (r *runner) start(g *workgroup, seats []wave.Start) int {
	if taken := r.startConvoy(g, seats); taken > 0 {
		return taken
	}
	s := g.slots[g.live]
	s.code = r.code
	if s.Begin(&seats[0], &r.origin); !r.settle(s, r.advance(s)) {
		g.live++
	}
	return 1
}

// continueGroup runs the waves of g in turn until all have ended, one waits
// for others, or the dispatch stops.
func (r *runner) continueGroup(g *workgroup) (finished bool) {
	for g.live > 0 && !r.waiting {
		if g.openBarrier(r.gpu.Has(target.SplitBarrier)); r.shuffle != nil {
			r.shuffle.reorder(g.slots[:g.live])
		}
		for i := r.continueConvoy(g); i < g.live && r.outcome.err == nil; {
			if s := g.slots[i]; !s.atBarrier && r.settle(s, r.advance(s)) {
				g.retire(i)
			} else {
				i++
			}
		}
		if r.outcome.err != nil {
			return false
		}
	}
	return g.live == 0
}

// advance runs a wave until it stops.
func (r *runner) advance(s *slot) wave.Stop {
	r.slot = s
	r.untilTick--
	if r.revoked {
		s.Scratch = nil
	}
	switch {
	case s.code.unloaded.Load():
		return wave.Left
	case r.watch == nil && r.shuffle == nil:
		return r.worker.machine.run(s.code.program(r.gpu), &s.Wave, &r.worker.view, fuel)
	}
	return r.runStint(s)
}

// settle deals with a wave that has stopped, and reports whether it has ended.
func (r *runner) settle(s *slot, stop wave.Stop) (ended bool) {
	switch stop {
	case wave.Ended:
		r.headway = true
		if r.untilTick <= 0 {
			r.tick()
		}
		return true
	case wave.Barrier:
		r.group.hold(s)
		r.headway = true
		// A loop with a barrier in it may never stop for any other reason.
		if r.untilTick <= 0 {
			held := r.tick()
			r.waiting = r.waiting || held >= r.patience.computing || held >= r.patience.polling && r.circling(s)
		}
	default:
		r.pause(s, stop)
	}
	return false
}

// pause deals with the less common stops.
func (r *runner) pause(s *slot, stop wave.Stop) {
	limit, circling := r.patience.computing, false
	switch stop {
	case wave.Faulted:
		r.outcome.err = r.describeFault(s)
		return
	case wave.Left:
		// A wave that stands in its own code is here because that was unloaded.
		code := r.device.codeAt(r.snapshot.Root(), vm.Addr(s.PC))
		if code == nil || !code.runs(s.PC) || s.code.runs(s.PC) {
			r.outcome.err = r.describeStray(s)
			return
		}
		s.code = code
	case wave.Message:
		if r.interrupt != nil {
			r.worker.view.Leave() // the runtime may free memory
			r.interrupt(s.Payload)
		}
	case wave.Sleeping:
		limit, circling = 0, r.circling(s)
	case wave.Polling:
		limit, circling = r.patience.polling, r.circling(s)
	case wave.OutOfFuel:
		circling = r.circling(s)
	}
	held := r.tick()
	r.waiting = r.waiting || circling || held >= limit
	r.headway = r.headway || !circling
}

func (r *runner) circling(s *slot) bool { return s.history.repeats(&s.Wave, r.needs.vgprs) }
