package wavetank

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Stream runs work in the background, in order. Streams progress independently.
//
// The first error ends a stream: nothing after it runs, and every later event
// has that error. An idle stream holds no resources, and needs no closing.
type Stream struct {
	ctx context.Context

	mu      sync.Mutex
	pending []func(context.Context) error
	busy    bool
	err     error
}

// NewStream returns an empty stream. The end of ctx ends its work.
func NewStream(ctx context.Context) *Stream { return &Stream{ctx: ctx} }

// Launch adds a call of [Kernel.Launch].
func (s *Stream) Launch(k *Kernel, shape Shape, args ...Arg) {
	args = slices.Clone(args)
	for i, a := range args {
		if b, ok := a.(Bytes); ok {
			args[i] = slices.Clone(b)
		}
	}
	s.Do(func(ctx context.Context) error { return k.Launch(ctx, shape, args...) })
}

// Do adds a call of f, which may copy to or from a buffer, for example.
func (s *Stream) Do(f func(context.Context) error) {
	s.add(func(ctx context.Context) error {
		if s.err != nil {
			return s.err
		} else if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return f(ctx)
	})
}

// Record returns an event that happens once the work added so far has ended.
func (s *Stream) Record() *Event {
	e := &Event{done: make(chan struct{})}
	s.add(func(context.Context) error {
		e.err = s.err
		e.time = time.Now()
		close(e.done)
		return s.err
	})
	return e
}

// WaitFor holds later work back until an event has happened. Its error becomes the stream's.
func (s *Stream) WaitFor(e *Event) { s.Do(e.Wait) }

// Wait returns once the work added so far has ended, with the stream's error.
func (s *Stream) Wait() error { return s.Record().Wait(context.WithoutCancel(s.ctx)) }

func (s *Stream) add(step func(context.Context) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = append(s.pending, step)
	if !s.busy {
		s.busy = true
		go s.drain()
	}
}

// drain runs while the stream is busy, and alone uses its error.
func (s *Stream) drain() {
	for {
		s.mu.Lock()
		steps := s.pending
		s.pending = nil
		s.busy = len(steps) > 0
		s.mu.Unlock()
		if len(steps) == 0 {
			return
		}
		for _, step := range steps {
			s.err = step(s.ctx)
		}
	}
}

// Event is a point in a [Stream].
type Event struct {
	done chan struct{}
	err  error
	time time.Time
}

// Done returns a channel that is closed when the event happens.
func (e *Event) Done() <-chan struct{} { return e.done }

// Wait returns the error of the work before the event, or the cause of ctx if that ends first.
func (e *Event) Wait(ctx context.Context) error {
	select {
	case <-e.done:
		return e.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Time waits for the event, and returns when it happened. That says nothing of a real GPU's speed.
func (e *Event) Time() time.Time {
	<-e.done
	return e.time
}
