package gpu

import (
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// fuel is how many instructions a wave may run at a time. That lasts about a tenth of a millisecond in
// generated code, and some milliseconds in the interpreter. Less would hide waiting: unoptimised code
// takes hundreds of instructions for each of the [wave.PollLimit] polls.
const fuel = 1 << 15

// quantum is how long a workgroup may run before it is taken to be waiting,
// though its registers keep changing.
type quantum struct {
	computing time.Duration
	polling   time.Duration // if it reads what others may write
}

// Parking a workgroup that does real work lets another start, which costs
// memory. Once no other can start, it costs only some cache, so the quantum is short.
var (
	longQuantum  = quantum{100 * time.Millisecond, time.Millisecond}
	shortQuantum = quantum{2 * time.Millisecond, 20 * time.Microsecond}
)

// startGroup starts the waves of g, and goes on as [runner.continueGroup] does.
func (r *runner) startGroup(g *workgroup) (finished bool) {
	r.waiting = false
	if r.shuffle != nil {
		return r.startShuffled(g)
	}
	l := r.setup.launchOf(g)
	for next := 0; next < len(l.Starts); {
		started := r.startBatch(g, l, next)
		if started == 0 {
			r.startWave(g, l, next)
			started = 1
		}
		if r.outcome.err != nil {
			return false
		}
		next += started
	}
	return r.continueGroup(g)
}

// startWave runs a new wave of g until it stops.
func (r *runner) startWave(g *workgroup, l *wave.Launch, number int) {
	s := g.slots[g.live]
	s.code = r.code
	s.Begin(l, number, g.identity())
	stop := r.advance(s)
	g.live++
	r.handleSlot(g, g.live-1, stop)
}

// continueGroup runs the waves of g in rounds until all have ended, one waits
// for something outside the workgroup, or the dispatch stops.
func (r *runner) continueGroup(g *workgroup) (finished bool) {
	for g.live > 0 && !r.waiting {
		g.openBarrier(r.gpu.Has(target.SplitBarrier))
		if r.shuffle != nil {
			r.shuffle.reorder(g.slots[:g.live])
		}
		next := r.continueBatch(g)
		for next < g.live && r.outcome.err == nil {
			if s := g.slots[next]; s.atBarrier {
				next++
			} else {
				stop := r.advance(s)
				next = r.handleSlot(g, next, stop)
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
		return r.worker.machine.Run(r.programOf(s.code).Program, &s.Wave, &r.worker.view, fuel)
	}
	return r.runSlice(s)
}

// handleSlot deals with the wave in slot i of g, which has stopped. It returns the slot of the next wave.
func (r *runner) handleSlot(g *workgroup, i int, stop wave.Stop) (next int) {
	switch s := g.slots[i]; stop {
	case wave.Ended:
		r.progressed = true
		if r.untilTick <= 0 {
			r.tick()
		}
		g.retire(i)
		return i
	case wave.Barrier:
		r.progressed = true
		g.arrive(s)
		// A loop with a barrier in it may never stop for any other reason.
		if r.untilTick <= 0 {
			r.checkQuantum(s)
		}
	default:
		r.handleRareStop(s, stop)
	}
	return i + 1
}

// checkQuantum finds out whether a workgroup that keeps passing barriers should be parked.
func (r *runner) checkQuantum(s *slot) {
	ran := r.tick()
	switch {
	case r.waiting:
	case ran >= r.quantum.computing:
		r.waiting = true
	case ran >= r.quantum.polling:
		r.waiting = r.detectSpin(s)
	}
}

// handleRareStop deals with a wave that has neither ended nor reached a barrier.
func (r *runner) handleRareStop(s *slot, stop wave.Stop) {
	limit := r.quantum.computing
	spinning := false
	switch stop {
	case wave.Faulted:
		r.outcome.err = r.describeFault(s)
		return
	case wave.Left:
		// A wave that is still in its own code is here because that was unloaded.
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
		limit = 0
		spinning = r.detectSpin(s)
	case wave.Polling:
		limit = r.quantum.polling
		spinning = r.detectSpin(s)
	case wave.OutOfFuel:
		spinning = r.detectSpin(s)
	}
	ran := r.tick()
	if stop == wave.Sleeping || stop == wave.Polling {
		r.stepAside()
	}
	r.waiting = r.waiting || spinning || ran >= limit
	r.progressed = r.progressed || !spinning
}

// detectSpin records the state of a wave, and reports whether it has been in that state lately.
func (r *runner) detectSpin(s *slot) bool { return s.spin.repeats(&s.Wave, r.needs.vgprs) }
