package main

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

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/format/filekind"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/kernels/suite"
	"github.com/wavetank/wavetank/internal/kernels/suite/spec"
	"github.com/wavetank/wavetank/internal/run/outfile"
	"github.com/wavetank/wavetank/internal/tool/progress"
)

// shardStatusVariable names a file, from which whoever set GoogleTest's variables learns that they were understood.
const shardStatusVariable = "GTEST_SHARD_STATUS_FILE"

type suiteOptions struct {
	suite.Selection
	named              []string // the categories that are not the tier's
	tier, shard, junit string
	shards             int
	list, verbose      bool
	library            libraryFlags
}

func newSuiteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suite [flags] FILE...",
		Short: "Run hipBLASLt's YAML test cases",
		Long: `Run the matrix products in some of hipBLASLt's YAML test files, and check each against the host.
A case that needs a missing feature, another GPU or too much memory is skipped.

The exit status is 1 if a case failed, and 125 if the files could not be run or no case was tested.`,
		Example: `  wavetank suite examples/gemm.yaml
  wavetank suite matmul_gtest.yaml --gpu gfx942 --tier standard --max-flops 1e9 --shard 1/4 --junit 1.xml`,
		DisableFlagsInUseLine: true,
	}
	var o suiteOptions
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Categories, "category", nil, "`NAMES` of the categories to run (default: all but known_bug)")
	flags.StringVar(&o.tier, "tier", "", "`NAME` of a set of those: "+tierNames())
	flags.StringVar(&o.Filter, "filter", "", "`PATTERNS` for the names, as in '*bias*:*gelu*-*bf16*' (default: $GTEST_FILTER)")
	flags.Float64Var(&o.MaxFlops, "max-flops", 0, "leave out the cases with more operations than `N`, such as 1e9")
	flags.IntVar(&o.Sample, "sample", 0, "draw `N` of the cases that can run")
	flags.Uint64Var(&o.Seed, "seed", 0, "`NUMBER` that decides the sample")
	flags.StringVar(&o.shard, "shard", "", "run part `I/N`, from 1/N; auto for that of a Slurm array's task")
	flags.IntVar(&o.shards, "shards", 0, "run the one of `N` parts that Slurm or Kubernetes gives this task")
	flags.BoolVar(&o.list, "list", false, "print the names, and run nothing")
	flags.StringVar(&o.junit, "junit", "", "write JUnit XML to `FILE`")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "print a line for every case")
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(map[string]string{"gtest_filter": "filter", "gtest_list_tests": "list"}[name], name))
	})
	o.library.add(cmd)
	o.library.addCompiler(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if err := o.check(flags, files); err != nil {
			return usageError(cmd, err)
		}
		s, err := o.library.device.settings()
		if err != nil {
			return err
		}
		outputs := []outfile.File{
			{Flag: "--junit", Path: o.junit, Kind: filekind.JUnit},
			{Flag: shardStatusVariable, Path: os.Getenv(shardStatusVariable), Kind: filekind.Empty},
		}
		if err := checkOutputs(s, outputs, files...); err != nil {
			return err
		}
		tests, all, err := o.choose(files, cmp.Or(s.GPU, target.Default()))
		if err != nil || o.list {
			return cmp.Or(err, listTests(cmd.OutOrStdout(), tests))
		}
		return withDevice(s, files, func(d *wavetank.Device) error {
			return o.run(cmd.Context(), d, tests, all, cmd.OutOrStdout())
		})
	}
	return cmd
}

func tierNames() string { return strings.Join(slices.Sorted(maps.Keys(suite.Tiers)), ", ") }

func (o *suiteOptions) check(flags *pflag.FlagSet, files []string) error {
	tier, known := suite.Tiers[strings.ToLower(o.tier)]
	switch {
	case len(files) == 0:
		return errors.New("name the files of cases, as in 'wavetank suite matmul_gtest.yaml'")
	case o.tier != "" && !known:
		return fmt.Errorf("--tier: %q is none of %s", o.tier, tierNames())
	case flags.Changed("max-flops") && !(o.MaxFlops > 0), flags.Changed("sample") && o.Sample < 1, flags.Changed("shards") && o.shards < 1:
		return errors.New("--max-flops, --sample and --shards must be above 0")
	case flags.Changed("seed") && o.Sample == 0:
		return errors.New("--seed is for --sample")
	case o.shard != "" && o.shard != suite.Auto && o.shards > 0:
		return errors.New("give either --shard I/N or --shards N")
	}
	for i, category := range o.Categories {
		o.Categories[i] = strings.TrimSpace(category)
	}
	o.named = slices.Clone(o.Categories)
	o.Categories, o.Filter = append(o.Categories, tier...), cmp.Or(o.Filter, os.Getenv("GTEST_FILTER"))
	return nil
}

// choose returns the tests of this shard, and those of all shards.
func (o *suiteOptions) choose(files []string, gpu *target.GPU) (own, all []suite.Test, err error) {
	shard, err := suite.FindShard(o.shard, o.shards, os.Getenv)
	if err != nil {
		return nil, nil, err
	}
	read, err := spec.Read(files...)
	if err != nil {
		return nil, nil, err
	}
	for _, warning := range read.Warnings {
		note(warning)
	}
	tests, err := o.Apply(read.Cases, gpu)
	if err != nil {
		return nil, nil, err
	}
	for _, category := range o.named {
		if !slices.ContainsFunc(tests, func(t suite.Test) bool { return strings.EqualFold(t.Category, category) }) {
			note(fmt.Sprintf("no case of the category %q is selected", category))
		}
	}
	if shard.From != "" {
		note(fmt.Sprintf("this is shard %v of %d cases, by %s", shard, len(tests), shard.From))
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

func (o *suiteOptions) run(ctx context.Context, d *wavetank.Device, tests, all []suite.Test, out io.Writer) error {
	// A job that reaches its time limit still leaves its report.
	ctx, stop := untilStopped(ctx)
	defer stop()
	unread, _ := catch(syscall.SIGPIPE) // likewise one whose output is cut off

	runner := suite.Runner{Rig: o.library.rig(d), FailOnMemory: os.Getenv("HIPBLASLT_TEST_FAIL_ON_MEMORY_SKIP") == "1"}
	fmt.Fprintf(out, "[==========] %d cases on %s\n", len(tests), d.GPU())
	meter := progress.NewMeter(os.Stderr, len(tests), "cases")
	var results suite.Results
	for _, t := range tests {
		r := runner.Run(ctx, t)
		if r.Outcome != suite.Passed || o.verbose {
			meter.Clear()
			r.Print(out, o.verbose)
		}
		if results = append(results, r); ctx.Err() != nil || len(unread) > 0 {
			break
		}
		meter.Show(len(results))
	}
	meter.Clear()
	results.Summarise(out)
	if o.junit != "" {
		if err := atomicfile.Write(o.junit, results.JUnit()); err != nil {
			return err
		}
	}
	if left := len(tests) - len(results); left > 0 {
		return fmt.Errorf("%w, with %d cases left to run", cmp.Or(context.Cause(ctx), errors.New("stopped")), left)
	} else if results.Count(suite.Failed) > 0 {
		return errDiffers
	}
	othersTest := func() bool { return len(tests) < len(all) && slices.ContainsFunc(all, runner.CanRun) }
	if results.Count(suite.Passed) == 0 && !othersTest() {
		return fmt.Errorf("nothing was tested, since no case can run on this %s: choose other cases or another --gpu; "+
			"-v says why each is skipped", d.GPU())
	}
	return nil
}
