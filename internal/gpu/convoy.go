package gpu

import "github.com/wavetank/wavetank/internal/engine/wave"

// Waves that stand at one place run as a [jit.Convoy], where nothing has to see each of them stop.

// form gathers the waves in some slots, and reports whether they can run as a convoy. With seats, they are to start.
func (r *runner) form(code *Code, slots []*slot, seats []wave.Start) bool {
	lookout, unseen := r.watch.(BoundsWatch)
	if r.worker.machine.native == nil || r.watch != nil && !unseen || r.shuffle != nil || r.revoked || code.unloaded.Load() {
		return false
	}
	c := &r.convoy
	c.Waves, c.Seats, c.Origin, c.Laps, c.Groups = c.Waves[:0], seats, &r.origin, 0, 0
	for _, s := range slots {
		c.Waves = append(c.Waves, &s.Wave)
	}
	if !code.program(r.gpu).native.Form(c) {
		return false
	}
	for _, s := range slots {
		if s.code = code; unseen {
			lookout.Ready(&s.Wave, &r.worker.view)
		}
	}
	return true
}

// startConvoy starts some waves of g, and may go on to later workgroups of the batch. It returns how many seats of the last are taken.
func (r *runner) startConvoy(g *workgroup, seats []wave.Start) (taken int) {
	if last := len(seats) - 1; seats[last].Exec() != seats[0].Exec() {
		seats = seats[:last]
	}
	c, slots := &r.convoy, g.slots[g.live:][:len(seats)]
	if !r.form(r.code, slots, seats) {
		return 0
	}
	if len(seats) == len(r.setup.seatsOf(g)) {
		c.Laps, c.Groups = r.untilTick/len(seats), int(min(r.outcome.rest.len(), r.setup.alikeAfter(g, &r.grid)))
	}
	stop := r.runConvoy(g, slots)
	if !c.Starting {
		g.live = len(seats)
		r.disband(g, stop)
		return len(seats)
	}
	g.hold(slots[:c.Last]...)
	if g.live += c.Last; !r.settle(slots[c.Last], stop) {
		g.live++
	}
	return c.Ahead + 1
}

// continueConvoy runs the live waves of g, if they can be a convoy. It returns how many have had their turn in this round.
func (r *runner) continueConvoy(g *workgroup) (served int) {
	slots := g.slots[:g.live]
	if g.arrived > 0 || !r.form(slots[0].code, slots, nil) {
		return 0
	}
	r.convoy.Laps = r.untilTick / len(slots)
	return r.disband(g, r.runConvoy(g, slots))
}

// runConvoy returns why the convoy's last wave has stopped.
func (r *runner) runConvoy(g *workgroup, slots []*slot) wave.Stop {
	stop := r.drive(g, slots)
	if stop == wave.Faulted && r.watch != nil && r.slot.Fault.Kind.OutOfBounds() {
		return r.advance(r.slot)
	}
	return stop
}

func (r *runner) drive(g *workgroup, slots []*slot) wave.Stop {
	c := &r.convoy
	laps, groups := c.Laps, c.Groups
	defer func() { // even for a fault in host memory, which names the wave
		runs, passed := (laps-c.Laps)*len(slots)+c.Ahead, uint64(groups-c.Groups)
		r.slot, r.headway = slots[c.Last], r.headway || runs > 0
		r.untilTick -= runs + 1
		g.index, g.id[0] = g.index+passed, g.id[0]+uint32(passed)
		r.outcome.rest.first += passed
	}()
	return r.worker.machine.native.Drive(slots[0].code.program(r.gpu).native, c, &r.worker.view, fuel)
}

// disband settles a convoy of all the live waves of g. It returns how many, of those that remain, have had their turn in this round.
func (r *runner) disband(g *workgroup, stop wave.Stop) (served int) {
	if c := &r.convoy; c.Ended() {
		for range c.Ahead {
			g.retire(0)
		}
	} else {
		served = c.Ahead
		g.hold(g.slots[:served]...)
	}
	if r.settle(g.slots[served], stop) {
		g.retire(served)
		return served
	}
	return served + 1
}
