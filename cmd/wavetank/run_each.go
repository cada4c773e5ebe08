package main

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

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank/cmd/wavetank/internal/child"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

const gpuVariable = "WAVETANK_GPU"

// gpuList is the value of --gpu in a command that takes several. It passes a single name on to the usual value.
type gpuList struct {
	given deviceFlags
	pflag.Value
}

func (l gpuList) Set(text string) error {
	if !isGPUList(text) {
		return l.Value.Set(text)
	}
	l.given[gpuVariable] = text
	return nil
}

func (f deviceFlags) allowGPUList(cmd *cobra.Command) {
	flag := cmd.Flags().Lookup("gpu")
	flag.Usage = strings.Replace(flag.Usage, " (default", "; several with commas, or all (default", 1)
	flag.Value = gpuList{f, flag.Value}
}

// takeGPUList removes the choice of the GPU from the flags, if it is a list and the command allows that.
func (f deviceFlags) takeGPUList(cmd *cobra.Command) (list string, ok bool) {
	list, given := f[gpuVariable]
	if !given {
		list = os.Getenv(gpuVariable)
	}
	if _, allowed := cmd.Flags().Lookup("gpu").Value.(gpuList); !allowed || !isGPUList(list) {
		return "", false
	}
	f[gpuVariable] = ""
	return list, true
}

func meansAll(list string) bool  { return strings.EqualFold(strings.TrimSpace(list), "all") }
func isGPUList(text string) bool { return meansAll(text) || strings.Contains(text, ",") }

func parseGPUList(list string) (gpus []*target.GPU, err error) {
	if meansAll(list) {
		return target.All(), nil
	}
	for name := range strings.SplitSeq(list, ",") {
		gpu, err := settings.ParseGPU(name)
		if err != nil {
			return nil, fmt.Errorf("--gpu: %w", err)
		}
		if !slices.Contains(gpus, gpu) {
			gpus = append(gpus, gpu)
		}
	}
	return gpus, nil
}

// runOnEach starts a program once on each GPU of a list, and ends as the first run that failed did.
func runOnEach(list string, flags deviceFlags, start func(settings.Settings) error) error {
	gpus, err := parseGPUList(list)
	common, other := flags.settings()
	if err = cmp.Or(err, other); err != nil {
		return err
	}
	// The program may catch a signal that was meant to end all runs.
	signalled, stop := catch(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()

	var outcomes []gpuOutcome
	var first child.Ending
	input := child.MarkInput()
	for _, gpu := range gpus {
		s, began := common, time.Now()
		s.GPU, s.Stats, s.Report = gpu, fileFor(gpu, s.Stats), fileFor(gpu, s.Report)
		fmt.Fprintf(os.Stderr, "wavetank: on %v\n", gpu)
		var err error
		if len(outcomes) > 0 {
			err = input.Rewind()
		}
		if err == nil {
			err = start(s)
		}
		o := outcomeOf(gpu, err, meansAll(list))
		o.took = time.Since(began)
		outcomes, first = append(outcomes, o), cmp.Or(first, o.ending)
		if len(signalled) > 0 {
			first = child.Ending{Signal: (<-signalled).(syscall.Signal)}
			break
		}
	}
	writeOutcomes(outcomes)
	switch {
	case !first.Success():
		return &exitError{ending: first}
	case !slices.ContainsFunc(outcomes, func(o gpuOutcome) bool { return !o.skipped }):
		return errors.New("the program could run on no GPU: 'wavetank info PROGRAM' lists those that it holds code for")
	}
	return nil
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
	return strings.TrimSuffix(name, extension) + "." + gpu.Name + extension
}

type gpuOutcome struct {
	gpu     *target.GPU
	ending  child.Ending
	skipped bool
	took    time.Duration
}

// outcomeOf says what an error has left to say.
func outcomeOf(gpu *target.GPU, err error, maySkip bool) gpuOutcome {
	o := gpuOutcome{gpu: gpu}
	if _, unsupported := errors.AsType[target.UnsupportedError](err); unsupported && maySkip {
		o.skipped = true
		complain(err)
	} else if err != nil {
		o.ending = complainOf(err)
	}
	return o
}

func (o gpuOutcome) String() string {
	meaning := map[int]string{
		record.StatusFault: "a fault or a finding", record.StatusTimeout: "timed out", record.StatusFailed: "could not run",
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
		fmt.Fprintf(table, "%v\t%s\t%.1f\t%v\n", o.gpu, o.gpu.Products[0], o.took.Seconds(), o)
	}
	_ = table.Flush() // there is nowhere else to complain
}
