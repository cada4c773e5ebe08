package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/blas"
	"github.com/wavetank/wavetank/internal/hostmem"
	"github.com/wavetank/wavetank/internal/suite/trial"
)

// libraryFlags are those of the commands that run our own kernels.
type libraryFlags struct {
	compiler string
	device   deviceFlags
}

func (f *libraryFlags) add(cmd *cobra.Command) {
	f.device = addDeviceFlags(cmd, ownDeviceFlags...)
	cmd.Flags().StringVar(&f.compiler, "compiler", "", "`PATH` of the clang or COMGR library that builds kernels")
}

func (f *libraryFlags) rig(d *wavetank.Device) trial.Rig {
	budget, err := hostmem.Budget(hostmem.Available).Capped(os.Getenv(hostmem.LimitVariable))
	if err != nil {
		complain(err)
	}
	return trial.Rig{Device: d, Library: blas.New(d, f.compiler), Pool: &hostmem.Pool{Budget: budget}}
}

func emulatorTime(d *wavetank.Device) string {
	return fmt.Sprintf("Timings are emulator time, of an emulated %s on this CPU. They say nothing of a real GPU's.", d.GPU())
}
