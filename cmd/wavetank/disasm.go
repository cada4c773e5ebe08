package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/disasm"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

type disasmOptions struct {
	kernels []finding.Pattern
	list    bool
}

func newDisasmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "disasm [flags] FILE",
		Short: "Disassemble the GPU code in a file",
		Long: `Disassemble a code object, an offload bundle, or the GPU code in a HIP program or
library, in LLVM's syntax. Without --gpu, show the code for every emulated GPU.`,
		Example:               "  wavetank disasm --kernel saxpy ./app\n  wavetank disasm --list --gpu gfx90a librocrand.so",
		Args:                  atMost(1),
		DisableFlagsInUseLine: true,
	}
	flags := addDeviceFlags(cmd, "gpu")
	setDefaultGPU(cmd, "each that FILE holds code for")
	var o disasmOptions
	cmd.Flags().FuncP("kernel", "k", "only the kernels and functions whose name matches a `PATTERN`, in which * stands for any text; may be repeated", func(text string) error {
		pattern, err := finding.ParsePattern(text)
		o.kernels = append(o.kernels, pattern)
		return err
	})
	cmd.Flags().BoolVarP(&o.list, "list", "l", false, "only a table of each kernel's registers, and bytes of LDS, scratch and code")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usageError(cmd, errors.New("name the file to read, as in 'wavetank disasm ./app'"))
		}
		s, err := flags.settings()
		if err != nil {
			return err
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		return errors.Join(o.write(out, args[0], s.GPU), out.Flush())
	}
	return cmd
}

func (o disasmOptions) write(out io.Writer, path string, gpu *target.GPU) error {
	f, err := openCode(path, gpu)
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // it was only read
	found := false
	for code, err := range disasm.Read(f, gpu) {
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		routines := code.Select(o.kernels)
		if o.list {
			routines = slices.DeleteFunc(routines, func(r codeobj.Routine) bool { return r.Kernel == nil })
		}
		switch {
		case len(routines) == 0:
			continue
		case !o.list:
			err = code.WriteListing(out, routines)
		case !found:
			err = errors.Join(disasm.WriteKernelHeading(out), code.WriteKernels(out, routines))
		default:
			err = code.WriteKernels(out, routines)
		}
		if found = true; err != nil {
			return err
		}
	}
	if !found && len(o.kernels) > 0 {
		return fmt.Errorf("no kernel's name in %s matches --kernel: --list alone shows its kernels", path)
	}
	return nil
}
