// Package libraries sets up Wavetank's own libraries, blas and conv, as the flags of a command ask.
package libraries

import (
	"log/slog"
	"os"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/blas"
	"github.com/wavetank/wavetank/conv"
	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/kernels/suite/trial"
	"github.com/wavetank/wavetank/internal/kernels/tile"
	"github.com/wavetank/wavetank/internal/run/message"
)

// Config says how the libraries get and choose their kernels.
type Config struct {
	Compiler   string // for the kernels that are not embedded; empty for the usual one
	Models     string // a folder; empty for the embedded models
	PlainRule  bool   // choose without a model
	LogRanking bool   // print the hits and misses of the ranker's caches
}

func (c Config) log() *slog.Logger { return message.Logger(c.LogRanking) }

// Rig returns what runs and checks matrix products on a device, within the host's memory.
func (c Config) Rig(d *wavetank.Device) trial.Rig {
	budget, err := hostmem.Budget(hostmem.Available).Capped(os.Getenv(hostmem.LimitVariable))
	if err != nil {
		message.Error(err)
	}
	library := blas.New(d, blas.Config{Compiler: c.Compiler, Models: c.Models, PlainRule: c.PlainRule, Log: c.log()})
	return trial.Rig{Device: d, Library: library, Pool: &hostmem.Pool{Budget: budget}}
}

// Conv returns the library of convolutions on a device.
func (c Config) Conv(d *wavetank.Device) *conv.Library {
	return conv.New(d, conv.Config{Models: c.Models, PlainRule: c.PlainRule, Log: c.log()})
}

// Chooser returns one that ranks kernels as those libraries do.
func (c Config) Chooser() *tile.Chooser { return tile.NewChooser(c.Models, c.PlainRule, c.log()) }
