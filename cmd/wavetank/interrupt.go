package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/wavetank/wavetank/cmd/wavetank/internal/child"
)

// catch holds those of some signals that the caller has not had ignored, as nohup does.
func catch(signals ...os.Signal) (caught chan os.Signal, stop func()) {
	caught = make(chan os.Signal, 1)
	for _, s := range signals {
		if !signal.Ignored(s) {
			signal.Notify(caught, s)
		}
	}
	return caught, func() { signal.Stop(caught) }
}

// interruptibly lets work remove its temporary files before a signal ends the command.
func interruptibly(work func(context.Context) error) error {
	signals, stop := catch(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	select {
	case err := <-done:
		return err
	case s := <-signals:
		cancel()
		<-done
		return &exitError{ending: child.Ending{Signal: s.(syscall.Signal)}}
	}
}

// stopsItself means that the command has used [untilStopped], and so returns after a signal.
var stopsItself atomic.Bool

// beforeStopping calls save before a signal ends the command.
func beforeStopping(save func()) (cancel func()) {
	signals, stop := catch(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	var handler sync.WaitGroup
	handler.Go(func() {
		s, caught := <-signals
		if caught && !stopsItself.Load() {
			save()
			child.Ending{Signal: s.(syscall.Signal)}.Repeat()
		}
		stop()
	})
	return func() {
		stop()
		close(signals)
		handler.Wait()
	}
}

// untilStopped returns a context that the first signal to stop ends, so that results so far can be saved. The second acts as usual.
func untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, append(slices.DeleteFunc([]os.Signal{syscall.SIGHUP}, signal.Ignored), os.Interrupt, syscall.SIGTERM)...)
	stopsItself.Store(true)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
