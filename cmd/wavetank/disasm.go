package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/deviceflags"
	"github.com/wavetank/wavetank/internal/cli/inspect"
	"github.com/wavetank/wavetank/internal/cli/usage"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

func newDisasmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "disasm [flags] FILE",
		Short: "Disassemble the GPU code in a file",
		Long: `Disassemble a code object, an offload bundle, or the GPU code in a HIP program or
library, in LLVM's syntax. Without --gpu, show the code for every emulated GPU.`,
		Example:               "  wavetank disasm --kernel saxpy ./app\n  wavetank disasm --list --gpu gfx90a librocrand.so",
		Args:                  usage.AtMost(1),
		DisableFlagsInUseLine: true,
	}
	flags := deviceflags.Add(cmd, "gpu")
	flags.DescribeDefaultGPU("each that FILE holds code for")
	var d inspect.Disassembly
	const kernelHelp = "only the kernels and functions whose name matches a `PATTERN`, " +
		"in which * stands for any text; may be repeated"
	cmd.Flags().FuncP("kernel", "k", kernelHelp, func(text string) error {
		pattern, err := finding.ParsePattern(text)
		d.Kernels = append(d.Kernels, pattern)
		return err
	})
	cmd.Flags().BoolVarP(&d.List, "list", "l", false,
		"only a table of each kernel's registers, and bytes of LDS, scratch and code")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usage.Error(cmd, errors.New("name the file to read, as in 'wavetank disasm ./app'"))
		}
		s, err := flags.Settings()
		if err != nil {
			return err
		}
		d.GPU = s.GPU
		return d.Write(cmd.OutOrStdout(), args[0])
	}
	return cmd
}
