package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/run/settings"
)

func newInfoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "info [flags] [FILE]",
		Short: "Describe the emulated GPU, the host, and a program's GPU code",
		Long: `Describe the device that 'wavetank run' would emulate with the same flags and
variables, the host, and the GPUs to choose from.

With FILE, a HIP program, library, offload bundle or code object, list the code
that it holds, and check the code that suits the device.`,
		Example:               "  wavetank info --gpu mi300x\n  wavetank info ./app",
		Args:                  atMost(1),
		DisableFlagsInUseLine: true,
	}
	flags := addDeviceFlags(cmd, "gpu", "gpus", "cus", "memory", "threads", "engine", "mfma")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := flags.settings()
		if err != nil {
			return err
		}
		out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		if len(args) == 0 {
			describeInstallation(out, s)
		} else {
			err = describeFile(out, s, args[0])
		}
		if flushErr := out.Flush(); err == nil {
			err = flushErr
		}
		return err
	}
	return cmd
}

func describeInstallation(out io.Writer, s settings.Settings) {
	describeDevice(out, s)
	describeHost(out)
	fmt.Fprintln(out, "\nGPUs")
	for _, g := range target.All() {
		fmt.Fprintf(out, "  %s\t%s\n", g.Name, strings.Join(g.Products, ", "))
	}
}

func describeDevice(out io.Writer, s settings.Settings) {
	s = s.WithDefaults()
	fmt.Fprintln(out, "Device")
	fmt.Fprintf(out, "  GPU\t%s (%s)\n", s.GPU.ID(), s.GPU.Products[0])
	if s.GPUs > 1 {
		fmt.Fprintf(out, "  Count\t%d, each with what follows\n", s.GPUs)
	}
	fmt.Fprintf(out, "  Compute units\t%d\n", s.CUs)
	fmt.Fprintf(out, "  Memory\t%v\n", s.Memory)
	fmt.Fprintf(out, "  Wave\t%d lanes\n", s.GPU.Lanes)
	fmt.Fprintf(out, "  Workgroup\tup to %d work-items and %v of LDS\n", s.GPU.MaxWorkgroup, settings.Size(s.GPU.LDSBytes))
	fmt.Fprintf(out, "  Engine\t%v\n", describeEngine(s.Engine))
	fmt.Fprintf(out, "  MFMA\t%v\n", s.MFMA)
	fmt.Fprintf(out, "  Threads\t%d\n", s.Threads)
}

func describeEngine(e engine.Kind) string {
	switch usable := gpu.Engines(); {
	case e == engine.Auto:
		return usable[0].String()
	case slices.Contains(usable, e):
		return e.String()
	default:
		return e.String() + ", which this host cannot run"
	}
}

func describeHost(out io.Writer) {
	fmt.Fprintln(out, "\nHost")
	var engines []string
	for _, e := range gpu.Engines() {
		engines = append(engines, e.String())
	}
	fmt.Fprintf(out, "  Engines\t%s\n", strings.Join(engines, ", "))
	if atHand, known := hostmem.Available(); known {
		fmt.Fprintf(out, "  Memory at hand\t%v\n", settings.Size(atHand)/settings.MiB*settings.MiB)
	}
	library, err := findLibrary()
	if err != nil {
		library = "missing: " + err.Error()
	}
	fmt.Fprintf(out, "  HSA library\t%s\n", library)
}

// openCode opens a file that must hold code for a GPU, or for any emulated one if that is nil.
func openCode(path string, gpu *target.GPU) (*codeobj.File, error) {
	f, err := codeobj.Open(path)
	if err != nil {
		return nil, err
	}
	if len(f.Entries) == 0 {
		err = fmt.Errorf("%s holds no GPU code: give a HIP program or library, an offload bundle or a code object", path)
	} else if err = f.Check(path, gpu); err == nil {
		return f, nil
	}
	return nil, errors.Join(err, f.Close())
}

func describeFile(out io.Writer, s settings.Settings, path string) error {
	f, err := openCode(path, s.GPU)
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // it was only read
	choice, err := codeobj.ChooseGPU(s.GPU, path)
	if err != nil {
		return err
	}
	s.GPU = choice.GPU
	fmt.Fprintf(out, "Code in %s\n", path)
	for _, id := range f.Targets() {
		summary, err := summarise(f, id, s.GPU)
		if err != nil {
			return fmt.Errorf("%s, %s: %w", path, id, err)
		}
		fmt.Fprintf(out, "  %s\t%s\n", id, summary)
	}
	fmt.Fprintln(out)
	describeDevice(out, s)
	return nil
}

// summarise counts a file's code for one target, and reads it if it suits the device.
func summarise(f *codeobj.File, id codeobj.TargetID, device *target.GPU) (string, error) {
	var objects, kernels int
	for _, e := range f.Entries {
		if e.Target != id {
			continue
		}
		objects++
		if !id.Suits(device) {
			continue
		}
		o, err := e.Parse()
		if err != nil {
			return "", err
		}
		kernels += len(o.Kernels)
	}
	if !id.Suits(device) {
		return count(objects, "code object") + ", not for this device", nil
	}
	return count(objects, "code object") + ", " + count(kernels, "kernel"), nil
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
