package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/cmd/wavetank/internal/child"
	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/atomicfile"
)

const compilerHelp = "a clang, or a COMGR library, by `PATH` (default: $WAVETANK_COMPILER, or the best installed)"

func newCCCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cc [flags] FILE... -o OUT [-- OPTION...]",
		Short: "Compile GPU source into a code object",
		Long: `Compile HIP (.hip), OpenCL C (.cl), LLVM IR (.ll, .bc) or assembly (.s), and link
it into one code object. Options after -- are clang's. See docs/compiling.md.`,
		Example: `  wavetank cc saxpy.hip -o saxpy.co
  wavetank cc --gpu mi300x gemm.ll -o gemm.co -- -mllvm -amdgpu-mfma-vgpr-form`,
		DisableFlagsInUseLine: true,
	}
	var output string
	config := compile.Config{Warnings: os.Stderr}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the code object to `OUT`")
	flags := addDeviceFlags(cmd, "gpu")
	cmd.Flags().Lookup("gpu").Usage = "the GPU to compile for, by `NAME` (default gfx90a)"
	cmd.Flags().StringVar(&config.Compiler, "compiler", "", compilerHelp)
	cmd.Flags().BoolVar(&config.NoMeasure, "no-measure", false, "refuse a back-end option that has no recorded answer, instead of trying it")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			files, config.Options = files[:dash], files[dash:]
		}
		if len(files) == 0 || output == "" {
			return usageError(cmd, errors.New("name a source and the output, as in 'wavetank cc saxpy.hip -o saxpy.co'"))
		}
		s, err := flags.settings()
		if err != nil {
			return err
		}
		if s.GPU != nil {
			config.GPU = s.GPU.Name
		}
		return interruptibly(func(ctx context.Context) error { return compileFiles(ctx, config, files, output) })
	}
	return cmd
}

func compileFiles(ctx context.Context, config compile.Config, files []string, output string) error {
	err := atomicfile.Check(output)
	if err != nil {
		return err
	}
	existing, _ := os.Stat(output)
	sources := make([]compile.Source, len(files))
	for i, file := range files {
		if sources[i], err = compile.ReadSource(file); err != nil {
			return err
		}
		if info, err := os.Stat(file); err == nil && os.SameFile(info, existing) {
			return fmt.Errorf("%s is both a source and the output: name another output", file)
		}
	}
	object, err := compile.Build(ctx, config, sources...)
	if err != nil {
		return err
	}
	return atomicfile.Write(output, object)
}

// interruptibly lets work remove its temporary files before a signal ends the command.
func interruptibly(work func(context.Context) error) error {
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	select {
	case err := <-done:
		return err
	case s := <-signals:
		cancel()
		<-done
		return &exitError{ending: child.Ending{Signal: s.(syscall.Signal)}}
	}
}
