// Package callback keeps the program's callbacks from outliving what they were registered with.
//
// Once [Gate.Close] returns, no callback starts. It waits up to five seconds for one that runs on
// another thread.
package callback

import (
	"runtime"
	"sync/atomic"
	"time"
)

// closeTimeout bounds the wait for a callback, which may itself be waiting for whoever closes the gate.
const closeTimeout = 5 * time.Second

// A Gate lets callbacks through one at a time, until it is closed.
type Gate struct {
	turn   chan struct{} // holds a token while one runs
	thread atomic.Int64  // that runs it, or 0
	closed atomic.Bool
}

// NewGate returns an open gate.
func NewGate() *Gate { return &Gate{turn: make(chan struct{}, 1)} }

// Run calls f, unless the gate is closed.
func (g *Gate) Run(f func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	g.turn <- struct{}{}
	defer func() { <-g.turn }()
	if !g.closed.Load() {
		g.thread.Store(threadID())
		defer g.thread.Store(0)
		f()
	}
}

// Close lets no callback start, and waits for one that runs, unless that is the caller.
func (g *Gate) Close() {
	wasClosed := g.closed.Swap(true)
	if wasClosed || g.thread.Load() == threadID() {
		return
	}
	select {
	case g.turn <- struct{}{}:
		<-g.turn
	case <-time.After(closeTimeout):
	}
}
