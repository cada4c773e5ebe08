// Package suiterun is 'wavetank suite': it chooses cases from hipBLASLt's YAML test files, runs them, and reports as
// a GoogleTest program would. Package suite selects, shards and checks the cases.
package suiterun

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/cli/device"
	"github.com/wavetank/wavetank/internal/cli/libraries"
	"github.com/wavetank/wavetank/internal/format/filekind"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/kernels/suite"
	"github.com/wavetank/wavetank/internal/kernels/suite/spec"
	"github.com/wavetank/wavetank/internal/run/exit"
	"github.com/wavetank/wavetank/internal/run/interrupt"
	"github.com/wavetank/wavetank/internal/run/message"
	"github.com/wavetank/wavetank/internal/run/outfile"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/tool/progress"
)

// shardStatusVariable names a file, from which whoever set GoogleTest's variables learns that they were understood.
const shardStatusVariable = "GTEST_SHARD_STATUS_FILE"

// Options holds the command's arguments and flags.
type Options struct {
	Files []string
	suite.Selection
	Tier          string // a name for some categories, which are run beside those of the selection
	Shard         string // I/N, auto or nothing
	Shards        int
	JUnit         string // a file to write
	List, Verbose bool
	Libraries     libraries.Config
}

// TierNames lists the tiers for a message.
func TierNames() string { return strings.Join(slices.Sorted(maps.Keys(suite.Tiers)), ", ") }

// Check finds mistakes on the command line. It asks given whether a flag was on it.
func (o Options) Check(given func(flag string) bool) error {
	_, known := suite.Tiers[strings.ToLower(o.Tier)]
	switch {
	case len(o.Files) == 0:
		return errors.New("name the files of cases, as in 'wavetank suite matmul_gtest.yaml'")
	case o.Tier != "" && !known:
		return fmt.Errorf("--tier: %q is none of %s", o.Tier, TierNames())
	case given("max-flops") && !(o.MaxFlops > 0), given("sample") && o.Sample < 1, given("shards") && o.Shards < 1:
		return errors.New("--max-flops, --sample and --shards must be above 0")
	case given("seed") && o.Sample == 0:
		return errors.New("--seed is for --sample")
	case o.Shard != "" && o.Shard != suite.Auto && o.Shards > 0:
		return errors.New("give either --shard I/N or --shards N")
	}
	return nil
}

// Run runs or lists the chosen cases. Its error says how the command is to end: see package exit.
func (o Options) Run(ctx context.Context, s settings.Settings, out io.Writer) error {
	outputs := []outfile.File{
		{Flag: "--junit", Path: o.JUnit, Kind: filekind.JUnit},
		{Flag: shardStatusVariable, Path: os.Getenv(shardStatusVariable), Kind: filekind.Empty},
	}
	if err := outfile.CheckWithReports(s, outputs, o.Files...); err != nil {
		return err
	}
	tests, all, err := o.choose(cmp.Or(s.GPU, target.Default()))
	if err != nil || o.List {
		listing := listTests(out, tests)
		return cmp.Or(err, listing)
	}
	return device.Use(s, o.Files, func(d *wavetank.Device) error { return o.runTests(ctx, d, tests, all, out) })
}

// selection returns the whole of it, with the tier's categories and the variable's filter, and the categories that
// were named one by one.
func (o Options) selection() (whole suite.Selection, named []string) {
	for _, category := range o.Categories {
		named = append(named, strings.TrimSpace(category))
	}
	whole = o.Selection
	whole.Categories = slices.Concat(named, suite.Tiers[strings.ToLower(o.Tier)])
	whole.Filter = cmp.Or(o.Filter, os.Getenv("GTEST_FILTER"))
	return whole, named
}

// choose returns the tests of this shard, and those of all shards.
func (o Options) choose(gpu *target.GPU) (own, all []suite.Test, err error) {
	shard, err := suite.FindShard(o.Shard, o.Shards, os.Getenv)
	if err != nil {
		return nil, nil, err
	}
	read, err := spec.Read(o.Files...)
	if err != nil {
		return nil, nil, err
	}
	for _, warning := range read.Warnings {
		message.Note(warning)
	}
	selection, named := o.selection()
	tests, err := selection.Apply(read.Cases, gpu)
	if err != nil {
		return nil, nil, err
	}
	for _, category := range named {
		if !slices.ContainsFunc(tests, func(t suite.Test) bool { return strings.EqualFold(t.Category, category) }) {
			message.Note(fmt.Sprintf("no case of the category %q is selected", category))
		}
	}
	if shard.From != "" {
		message.Note(fmt.Sprintf("this is shard %v of %d cases, by %s", shard, len(tests), shard.From))
	}
	if status := os.Getenv(shardStatusVariable); status != "" {
		err = atomicfile.Write(status, nil)
	}
	return shard.Of(tests), tests, err
}

func listTests(w io.Writer, tests []suite.Test) error {
	out := bufio.NewWriter(w)
	for _, t := range tests {
		fmt.Fprintf(out, "%s.%s\n", suite.Name, t.Name)
	}
	return out.Flush()
}

func (o Options) runTests(ctx context.Context, d *wavetank.Device, tests, all []suite.Test, out io.Writer) error {
	// A job that reaches its time limit still leaves its report.
	ctx, stop := interrupt.Context(ctx)
	defer stop()
	unread, _ := interrupt.Catch(syscall.SIGPIPE) // likewise one whose output is cut off

	failOnMemory := os.Getenv("HIPBLASLT_TEST_FAIL_ON_MEMORY_SKIP") == "1"
	runner := suite.Runner{Rig: o.Libraries.Rig(d), FailOnMemory: failOnMemory}
	fmt.Fprintf(out, "[==========] %d cases on %s\n", len(tests), d.GPU())
	meter := progress.NewMeter(os.Stderr, len(tests), "cases")
	var results suite.Results
	for _, t := range tests {
		r := runner.Run(ctx, t)
		if r.Outcome != suite.Passed || o.Verbose {
			meter.Clear()
			r.Print(out, o.Verbose)
		}
		results = append(results, r)
		if ctx.Err() != nil || len(unread) > 0 {
			break
		}
		meter.Show(len(results))
	}
	meter.Clear()
	results.Summarise(out)
	if o.JUnit != "" {
		if err := atomicfile.Write(o.JUnit, results.JUnit()); err != nil {
			return err
		}
	}
	if left := len(tests) - len(results); left > 0 {
		return fmt.Errorf("%w, with %d cases left to run", cmp.Or(context.Cause(ctx), errors.New("stopped")), left)
	}
	if results.Count(suite.Failed) > 0 {
		return exit.Differs(nil)
	}
	othersTest := func() bool { return len(tests) < len(all) && slices.ContainsFunc(all, runner.CanRun) }
	if results.Count(suite.Passed) == 0 && !othersTest() {
		return fmt.Errorf("nothing was tested, since no case can run on this %s: choose other cases or another --gpu; "+
			"-v says why each is skipped", d.GPU())
	}
	return nil
}
