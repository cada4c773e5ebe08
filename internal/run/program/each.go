package program

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/run/child"
	"github.com/wavetank/wavetank/internal/run/exit"
	"github.com/wavetank/wavetank/internal/run/interrupt"
	"github.com/wavetank/wavetank/internal/run/message"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

// A GPUList names several GPUs to run on in turn.
type GPUList struct {
	GPUs []*target.GPU
	All  bool // it was given as "all", so those that the program or HIP is not made for are skipped
}

// IsGPUList tells a list from the name of one GPU.
func IsGPUList(text string) bool { return meansAll(text) || strings.Contains(text, ",") }

func meansAll(text string) bool { return strings.EqualFold(strings.TrimSpace(text), "all") }

// ParseGPUList reads "all", or names with commas between them. A GPU that is named twice counts once.
func ParseGPUList(text string) (GPUList, error) {
	if meansAll(text) {
		return GPUList{GPUs: target.All(), All: true}, nil
	}
	var gpus []*target.GPU
	for name := range strings.SplitSeq(text, ",") {
		gpu, err := settings.ParseGPU(name)
		if err != nil {
			return GPUList{}, fmt.Errorf("--gpu: %w", err)
		}
		if !slices.ContainsFunc(gpus, func(g *target.GPU) bool { return g.ID() == gpu.ID() }) {
			gpus = append(gpus, gpu)
		}
	}
	return GPUList{GPUs: gpus}, nil
}

// RunOnEach runs a command once on each GPU of a list, prints a table of the outcomes, and ends as the first run that
// failed did.
func RunOnEach(list GPUList, common settings.Settings, c Command) error {
	// The program may catch a signal that was meant to end all runs.
	signalled, stop := interrupt.Catch(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()

	var outcomes []gpuOutcome
	var first child.Ending
	input := child.MarkInput()
	for i, gpu := range list.GPUs {
		began := time.Now()
		fmt.Fprintf(os.Stderr, "wavetank: on %s\n", gpu.Spelling())
		var err error
		if i > 0 {
			err = input.Rewind()
		}
		if err == nil {
			err = Run(settingsFor(gpu, common), c)
		}
		o := outcomeOf(gpu, err, list.All)
		o.took = time.Since(began)
		outcomes = append(outcomes, o)
		first = cmp.Or(first, o.ending)
		if len(signalled) > 0 {
			first = child.Ending{Signal: (<-signalled).(syscall.Signal)}
			break
		}
	}
	writeOutcomes(outcomes)
	switch {
	case !first.Success():
		return exit.Like(first)
	case !slices.ContainsFunc(outcomes, func(o gpuOutcome) bool { return !o.skipped }):
		return errors.New("the program could run on no GPU: " +
			"'wavetank info PROGRAM' lists those that it holds code for")
	}
	return nil
}

// settingsFor gives one GPU's run reports of its own.
func settingsFor(gpu *target.GPU, s settings.Settings) settings.Settings {
	s.GPU = gpu
	s.Stats = fileFor(gpu, s.Stats)
	s.Report = fileFor(gpu, s.Report)
	return s
}

// fileFor puts a GPU's name before the extension of a file's. Pipes and devices such as /dev/stdout keep theirs.
func fileFor(gpu *target.GPU, name string) string {
	if name == "" || atomicfile.IsStream(name) {
		return name
	}
	extension := filepath.Ext(name)
	if finding.IsSARIF(name) && strings.EqualFold(extension, ".json") {
		extension = filepath.Ext(strings.TrimSuffix(name, extension)) + extension
	}
	label := gpu.Name
	if gpu.XNACK == target.XNACKOn {
		label += "-xnack"
	}
	return strings.TrimSuffix(name, extension) + "." + label + extension
}

type gpuOutcome struct {
	gpu     *target.GPU
	ending  child.Ending
	skipped bool
	took    time.Duration
}

// outcomeOf prints what the error of a run has left to say, and returns its row of the table.
func outcomeOf(gpu *target.GPU, err error, maySkip bool) gpuOutcome {
	o := gpuOutcome{gpu: gpu}
	if _, unsupported := errors.AsType[target.UnsupportedError](err); unsupported && maySkip {
		o.skipped = true
		message.Error(err)
	} else if err != nil {
		o.ending = exit.Report(err)
	}
	return o
}

func (o gpuOutcome) String() string {
	meaning := map[int]string{
		record.StatusFault:   "a fault or a finding",
		record.StatusTimeout: "timed out",
		record.StatusFailed:  "could not run",
	}[o.ending.Status]
	switch {
	case o.skipped:
		return "skipped: not supported"
	case o.ending.Success():
		return "passed"
	case meaning != "":
		return fmt.Sprintf("failed: %s (%v)", meaning, o.ending)
	}
	return fmt.Sprint("failed: ", o.ending)
}

func writeOutcomes(outcomes []gpuOutcome) {
	table := tabwriter.NewWriter(os.Stderr, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nGPU\tCard\tSeconds\tOutcome")
	for _, o := range outcomes {
		fmt.Fprintf(table, "%s\t%s\t%.1f\t%v\n", o.gpu.Spelling(), o.gpu.Products[0], o.took.Seconds(), o)
	}
	_ = table.Flush() // there is nowhere else to complain
}
