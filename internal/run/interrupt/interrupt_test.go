package interrupt

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"testing"

	"github.com/wavetank/wavetank/internal/run/exit"
	"github.com/wavetank/wavetank/internal/testenv"
)

func terminate() error { return syscall.Kill(os.Getpid(), syscall.SIGTERM) }

func TestRunReturnsTheErrorOfItsWork(t *testing.T) {
	if err := Run(func(context.Context) error { return io.EOF }); !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}

func TestRunLetsItsWorkTidyUpAfterASignal(t *testing.T) {
	tidied := false
	err := Run(func(ctx context.Context) error {
		if err := terminate(); err != nil {
			return err
		}
		<-ctx.Done()
		tidied = true
		return ctx.Err()
	})
	e, ok := errors.AsType[*exit.Error](err)
	if !ok || e.Ending.Signal != syscall.SIGTERM || !tidied {
		t.Errorf("got %v; tidied: %v", err, tidied)
	}
}

func TestACommandThatStopsItselfSurvivesTheSignal(t *testing.T) {
	cancel := BeforeStopping(func() { t.Error("the command would have been ended") })
	defer cancel()
	ctx, stop := Context(t.Context())
	defer stop()
	testenv.Check(t, terminate())
	<-ctx.Done()
}
