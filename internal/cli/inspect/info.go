package inspect

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/run/hsalib"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// Installation describes the device that some settings ask for, the host, and the GPUs to choose from.
func Installation(w io.Writer, s settings.Settings) error {
	out := newTable(w)
	describeDevice(out, s)
	describeHost(out)
	fmt.Fprintln(out, "\nGPUs")
	for _, g := range target.All() {
		fmt.Fprintf(out, "  %s\t%s\n", g.Name, strings.Join(g.Products, ", "))
	}
	return out.Flush()
}

// File lists the code objects in a file, checks those that suit the device, and describes that device.
func File(w io.Writer, s settings.Settings, path string) error {
	out := newTable(w)
	err := describeFile(out, s, path)
	return cmp.Or(err, out.Flush())
}

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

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
	lds := settings.Size(s.GPU.LDSBytes)
	fmt.Fprintf(out, "  Workgroup\tup to %d work-items and %v of LDS\n", s.GPU.MaxWorkgroup, lds)
	fmt.Fprintf(out, "  Engine\t%v\n", describeEngine(s.Engine))
	fmt.Fprintf(out, "  MFMA\t%v\n", s.MFMA)
	fmt.Fprintf(out, "  Threads\t%d\n", s.Threads)
}

func describeEngine(e engine.Kind) string {
	switch usable := engine.Available(); {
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
	for _, e := range engine.Available() {
		engines = append(engines, e.String())
	}
	fmt.Fprintf(out, "  Engines\t%s\n", strings.Join(engines, ", "))
	if atHand, known := hostmem.Available(); known {
		fmt.Fprintf(out, "  Memory at hand\t%v\n", settings.Size(atHand)/settings.MiB*settings.MiB)
	}
	library, err := hsalib.Find()
	if err != nil {
		library = "missing: " + err.Error()
	}
	fmt.Fprintf(out, "  HSA library\t%s\n", library)
}

func describeFile(out io.Writer, s settings.Settings, path string) error {
	f, err := openCode(path, s.GPU)
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // it was only read
	choice, err := s.ChooseGPU(os.Getenv, path)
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
