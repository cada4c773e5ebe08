package gpu

import "github.com/wavetank/wavetank/internal/engine/wave"

// mayBatch reports whether waves may run without the scheduler or a tool seeing each of them stop.
func (r *runner) mayBatch(code *Code) bool {
	if r.watch != nil && r.bounds == nil {
		return false
	}
	return r.shuffle == nil && !r.revoked && !code.unloaded.Load()
}

// startBatch offers the engine the waves of g from one on, and with a whole workgroup also those that follow
// in the chunk. It returns how many of the waves have started, in the workgroup that g then is.
func (r *runner) startBatch(g *workgroup, l *wave.Launch, first int) (started int) {
	if !r.mayBatch(r.code) {
		return 0
	}
	b := &r.batch
	b.Launch, b.First, b.Group, b.Following = l, first, g.identity(), 0
	if first == 0 {
		b.Following = int(min(r.outcome.rest.len(), r.setup.alikeAfter(g, &r.grid)))
	}
	slot := g.live
	stop, accepted := r.runBatch(r.code, g.slots[slot:][:len(l.Starts)-first])
	if !accepted {
		return 0
	}
	r.handleBatch(g, slot, stop)
	return b.Progress.Started
}

// continueBatch offers the engine all live waves of g. It returns the first slot that has yet to run in this round.
func (r *runner) continueBatch(g *workgroup) (next int) {
	code := g.slots[0].code
	if g.arrived > 0 || g.slots[0].Suspension == nil || !r.mayBatch(code) {
		return 0
	}
	r.batch.Launch = nil
	stop, accepted := r.runBatch(code, g.slots[:g.live])
	if !accepted {
		return 0
	}
	return r.handleBatch(g, 0, stop)
}

// runBatch offers the waves in some slots, and returns why the last of them to run has stopped.
func (r *runner) runBatch(code *Code, slots []*slot) (stop wave.Stop, accepted bool) {
	b := &r.batch
	b.Waves = b.Waves[:0]
	for _, s := range slots {
		b.Waves = append(b.Waves, &s.Wave)
		if r.bounds != nil {
			r.bounds.Ready(&s.Wave, &r.worker.view)
		}
	}
	stop, accepted = r.enterEngine(code, slots)
	if accepted && stop == wave.Faulted && r.bounds != nil && r.slot.Fault.Kind.OutOfBounds() {
		stop = r.advance(r.slot)
	}
	return stop, accepted
}

func (r *runner) enterEngine(code *Code, slots []*slot) (stop wave.Stop, accepted bool) {
	r.batch.Progress = wave.Progress{}
	defer r.catchUp(code, slots) // even after a fault in host memory, whose report names the wave
	return r.worker.machine.RunBatch(r.programOf(code).Program, &r.batch, &r.worker.view, fuel)
}

// catchUp moves the runner to the workgroup and the wave at which the engine has left the batch.
func (r *runner) catchUp(code *Code, slots []*slot) {
	progress := &r.batch.Progress
	if progress.Occupied == 0 {
		return
	}
	for _, s := range slots[:progress.Occupied] {
		s.code = code
	}
	r.slot = slots[progress.Last]
	r.progressed = r.progressed || progress.Passed > 0 || progress.Last > 0
	r.untilTick = 0 // there is no telling how long the batch has taken
	r.group.id = r.batch.Group.ID
	r.group.index += uint64(progress.Passed)
	r.outcome.rest.first += uint64(progress.Passed)
}

// handleBatch deals with each wave of a batch that began at slot first of g.
// It returns the first slot that has yet to run in this round.
func (r *runner) handleBatch(g *workgroup, first int, stop wave.Stop) (next int) {
	progress := &r.batch.Progress
	g.live = first + progress.Occupied
	last := first + progress.Last
	for i := progress.Occupied - 1; i >= 0; i-- {
		switch ended := progress.Ended>>i&1 != 0; {
		case ended && i < progress.Last:
			g.retire(first + i)
			last--
		case ended:
			g.retire(first + i)
		case i < progress.Last:
			g.arrive(g.slots[first+i])
		}
	}
	return r.handleSlot(g, last, stop)
}
