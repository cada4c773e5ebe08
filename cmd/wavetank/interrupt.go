package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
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

// untilStopped returns a context that the first signal to stop ends, so that results so far can be saved. The second acts as usual.
func untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, append(slices.DeleteFunc([]os.Signal{syscall.SIGHUP}, signal.Ignored), os.Interrupt, syscall.SIGTERM)...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
