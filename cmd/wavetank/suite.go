package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank/internal/cli/suiterun"
	"github.com/wavetank/wavetank/internal/cli/usage"
)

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
	var o suiterun.Options
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Categories, "category", nil,
		"`NAMES` of the categories to run (default: all but known_bug)")
	flags.StringVar(&o.Tier, "tier", "", "`NAME` of a set of those: "+suiterun.TierNames())
	flags.StringVar(&o.Filter, "filter", "",
		"`PATTERNS` for the names, as in '*bias*:*gelu*-*bf16*' (default: $GTEST_FILTER)")
	flags.Float64Var(&o.MaxFlops, "max-flops", 0, "leave out the cases with more operations than `N`, such as 1e9")
	flags.IntVar(&o.Sample, "sample", 0, "draw `N` of the cases that can run")
	flags.Uint64Var(&o.Seed, "seed", 0, "`NUMBER` that decides the sample")
	flags.StringVar(&o.Shard, "shard", "", "run part `I/N`, from 1/N; auto for that of a Slurm array's task")
	flags.IntVar(&o.Shards, "shards", 0, "run the one of `N` parts that Slurm or Kubernetes gives this task")
	flags.BoolVar(&o.List, "list", false, "print the names, and run nothing")
	flags.StringVar(&o.JUnit, "junit", "", "write JUnit XML to `FILE`")
	flags.BoolVarP(&o.Verbose, "verbose", "v", false, "print a line for every case")
	flags.SetNormalizeFunc(acceptGoogleTestNames)
	deviceFlags := addLibraryFlags(cmd, &o.Libraries)
	addCompilerFlag(cmd, &o.Libraries.Compiler)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		o.Files = files
		if err := o.Check(flags.Changed); err != nil {
			return usage.Error(cmd, err)
		}
		s, err := deviceFlags.Settings()
		if err != nil {
			return err
		}
		return o.Run(cmd.Context(), s, cmd.OutOrStdout())
	}
	return cmd
}

func acceptGoogleTestNames(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	switch name {
	case "gtest_filter":
		return "filter"
	case "gtest_list_tests":
		return "list"
	}
	return pflag.NormalizedName(name)
}
