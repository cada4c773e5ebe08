package gpu

import (
	"sync"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/vm"
)

// worker is the right to use one host thread, with the state that goes with it.
type worker struct {
	machine engine.Machine
	view    vm.View
	slice   TimeSlice // the present one, under a tool or a shuffle
}

// workerPool lends workers, first come first served. It makes them as needed,
// and lends the one used last, whose caches are warm.
type workerPool struct {
	engine  engine.Engine
	busy    chan struct{} // holds a token for each worker on loan
	waiting atomic.Int32

	mu   sync.Mutex
	idle []*worker
}

// take waits for a worker. That is never long, since runners share.
func (p *workerPool) take() *worker {
	p.waiting.Add(1)
	p.busy <- struct{}{}
	p.waiting.Add(-1)
	return p.lend()
}

// takeIdle returns a worker that no runner wants, or nil.
func (p *workerPool) takeIdle() *worker {
	select {
	case p.busy <- struct{}{}:
		return p.lend()
	default:
		return nil
	}
}

func (p *workerPool) lend() *worker {
	p.mu.Lock()
	w := pop(&p.idle)
	p.mu.Unlock()
	if w == nil {
		w = &worker{machine: p.engine.NewMachine()}
	}
	return w
}

func (p *workerPool) give(w *worker) {
	w.view.Leave()
	p.mu.Lock()
	p.idle = append(p.idle, w)
	p.mu.Unlock()
	<-p.busy
}

// wanted reports whether a runner is waiting for a worker.
func (p *workerPool) wanted() bool { return p.waiting.Load() > 0 }

// close frees the workers. None may be on loan.
func (p *workerPool) close() {
	p.mu.Lock()
	idle := p.idle
	p.idle = nil
	p.mu.Unlock()
	for _, w := range idle {
		w.view.Close()
	}
}

// pop removes and returns the top of a stack, or nil.
func pop[T any](stack *[]*T) *T {
	n := len(*stack) - 1
	if n < 0 {
		return nil
	}
	top := (*stack)[n]
	(*stack)[n] = nil
	*stack = (*stack)[:n]
	return top
}
