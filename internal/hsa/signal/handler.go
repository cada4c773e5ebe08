package signal

import "runtime"

// handler is a watcher that has a function run when its condition holds.
type handler struct {
	Condition
	run func(value int64) (again bool)
}

// Notify has the handler thread call run once c holds, with the value for
// which it held, however soon that changes again. If run returns true, it is
// registered anew.
func (c Condition) Notify(run func(value int64) (again bool)) {
	set := c.Signal.set
	entered := set.enter()
	if entered {
		defer set.leave()
		c.Signal.watch(&handler{c, run})
	}
}

func (h *handler) observe(value int64) bool {
	if !h.holdsFor(value) {
		return false
	}
	h.Signal.set.Go(func() {
		if h.run(value) {
			h.Notify(h.run)
		}
	})
	return true
}

// Go has the handler thread call f, after all that it was given before.
func (set *Set) Go(f func()) {
	set.firedMu.Lock()
	set.fired = append(set.fired, f)
	set.firedMu.Unlock()
	set.wake.ring()
}

func (set *Set) runHandlers() {
	runtime.LockOSThread() // handlers are C code, and keep state in thread-local storage
	for {
		select {
		case <-set.wake:
		case <-set.closed:
			return
		}
		set.firedMu.Lock()
		fired := set.fired
		set.fired = nil
		set.firedMu.Unlock()
		for _, f := range fired {
			if set.isClosed() {
				return
			}
			set.Handlers.Run(f)
		}
	}
}
