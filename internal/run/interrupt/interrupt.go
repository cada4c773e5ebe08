// Package interrupt lets a command tidy up or save its results when a signal asks it to stop.
//
// It is for the command's own work. While the user's program runs, package child passes signals on to that.
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/wavetank/wavetank/internal/run/child"
	"github.com/wavetank/wavetank/internal/run/exit"
)

// Catch sends some signals to a channel, so that they do not end the command. One that is being ignored, as under
// nohup, stays ignored.
func Catch(signals ...os.Signal) (caught chan os.Signal, stop func()) {
	caught = make(chan os.Signal, 1)
	for _, s := range signals {
		if !signal.Ignored(s) {
			signal.Notify(caught, s)
		}
	}
	return caught, func() { signal.Stop(caught) }
}

// Run calls work, and cancels its context at a signal. It then waits for work to remove its temporary files, and
// returns an error that ends the command with that signal.
func Run(work func(context.Context) error) error {
	signals, stop := Catch(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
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
		return exit.Like(child.Ending{Signal: s.(syscall.Signal)})
	}
}

// stopsItself means that the command has used [Context], and so returns after a signal.
var stopsItself atomic.Bool

// BeforeStopping calls save before a signal ends the command.
func BeforeStopping(save func()) (cancel func()) {
	signals, stop := Catch(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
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

// Context returns a context that ends at the first signal to stop, so that the results so far can be saved.
// A second signal acts as usual.
func Context(ctx context.Context) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, signals...)
	stopsItself.Store(true)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
