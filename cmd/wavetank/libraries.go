package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/blas"
	"github.com/wavetank/wavetank/conv"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/kernels/suite/trial"
)

// libraryFlags are those of the commands that run our own kernels.
type libraryFlags struct {
	compiler, models string
	plain, verbose   bool
	device           deviceFlags
}

func (f *libraryFlags) add(cmd *cobra.Command) {
	f.device = addOwnDeviceFlags(cmd)
	setDefaultGPU(cmd, target.Default().Name)
	flags := cmd.Flags()
	flags.StringVar(&f.models, "models", "", "choose kernels with the models in a `FOLDER`, in place of the embedded ones")
	flags.BoolVar(&f.plain, "plain-rule", false, "choose kernels without a model")
	flags.BoolVar(&f.verbose, "log-ranking", false, "print the hits and misses of the ranker's caches")
}

// addCompiler is for the commands that have more kernels than are embedded.
func (f *libraryFlags) addCompiler(cmd *cobra.Command) { addCompilerFlag(cmd, &f.compiler) }

func (f *libraryFlags) log() *slog.Logger { return slog.New(noteHandler{verbose: f.verbose}) }

func (f *libraryFlags) rig(d *wavetank.Device) trial.Rig {
	budget, err := hostmem.Budget(hostmem.Available).Capped(os.Getenv(hostmem.LimitVariable))
	if err != nil {
		complain(err)
	}
	library := blas.New(d, blas.Config{Compiler: f.compiler, Models: f.models, PlainRule: f.plain, Log: f.log()})
	return trial.Rig{Device: d, Library: library, Pool: &hostmem.Pool{Budget: budget}}
}

func (f *libraryFlags) conv(d *wavetank.Device) *conv.Library {
	return conv.New(d, conv.Config{Models: f.models, PlainRule: f.plain, Log: f.log()})
}

// noteHandler prints what a library logs as our own messages. The libraries use no groups.
type noteHandler struct{ verbose bool }

func (h noteHandler) Enabled(_ context.Context, l slog.Level) bool {
	return h.verbose || l > slog.LevelDebug
}
func (h noteHandler) WithAttrs([]slog.Attr) slog.Handler { return h }
func (h noteHandler) WithGroup(string) slog.Handler      { return h }

func (noteHandler) Handle(_ context.Context, r slog.Record) error {
	text, separator := r.Message, "; "
	for a := range r.Attrs {
		text, separator = text+separator+a.String(), " "
	}
	fmt.Fprintln(os.Stderr, "wavetank:", text)
	return nil
}

func emulatorTime(d *wavetank.Device) string {
	return fmt.Sprintf("Timings are emulator time, of an emulated %s on this CPU. They say nothing of a real GPU's.", d.GPU())
}
