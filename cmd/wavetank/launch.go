package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/format/npy"
	"github.com/wavetank/wavetank/internal/run/settings"
)

type launchOptions struct {
	file, kernel string
	build        compile.Config
	shape        wavetank.Shape
	args         []string
	results      resultOptions
}

func newLaunchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "launch [flags] FILE [KERNEL] [-- OPTION...]",
		Short: "Run one kernel, from source or a code object",
		Long: `Run one kernel of a source file, a code object, a bundle or a HIP program.
KERNEL may be left out if there is only one. Each OPTION goes to the compiler.

Give one --arg for each parameter, in order:
  5, f32:1.5            a number; its type is needed if the kernel does not tell
  in:FILE               a buffer, from a .npy file, a .csv or .txt file, or raw bytes
  in:TYPE:FILE          the same, converted to a type
  out:TYPE:SHAPE[:FILE] a buffer of zeros, such as out:f32:32x32:c.npy
  bytes:FILE            a structure, by value
  local:SIZE, null      LDS for an OpenCL parameter; the null pointer
The types are ` + npy.TypeNames() + `.

The exit status is 1 if a result is not as expected, 66 if the kernel faulted,
124 if it ran past --timeout, and 125 if it could not be run.`,
		Example: `  wavetank launch saxpy.hip --grid 4 --block 256 --arg 1024 --arg 2.5 \
      --arg in:x.npy --arg in:y.npy --save 4:result.npy --expect 4:want.npy`,
		DisableFlagsInUseLine: true,
	}
	var o launchOptions
	flags := cmd.Flags()
	flags.Func("grid", "workgroups, as `X[,Y[,Z]]` (default: 1)", dimInto(&o.shape.Grid))
	flags.Func("block", "work-items of a workgroup, as `X[,Y[,Z]]` (default: 1)", dimInto(&o.shape.Block))
	flags.Func("shared", "`SIZE` of dynamic shared memory", func(text string) error {
		size, err := settings.ParseSize(text)
		o.shape.SharedBytes = int(min(size, settings.TiB))
		return err
	})
	flags.StringArrayVar(&o.args, "arg", nil, "the next `ARGUMENT`")
	o.results.addFlags(flags)
	addCompilerFlag(cmd, &o.build.Compiler)
	device := addOwnDeviceFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if at := cmd.ArgsLenAtDash(); at >= 0 {
			args, o.build.Options = args[:at], args[at:]
		}
		if len(args) == 0 {
			return usageError(cmd, errors.New("name the file that holds the kernel, as in 'wavetank launch saxpy.hip'"))
		} else if err := atMost(2)(cmd, args); err != nil {
			return err
		}
		o.file, o.kernel = args[0], strings.Join(args[1:], "")
		o.shape.Grid.X, o.shape.Block.X = cmp.Or(o.shape.Grid.X, 1), cmp.Or(o.shape.Block.X, 1)
		s, err := o.settings(device)
		if err != nil {
			return err
		}
		return withDevice(s, []string{o.file}, func(d *wavetank.Device) error {
			return o.launch(cmd.Context(), d, s, cmd.OutOrStdout())
		})
	}
	return cmd
}

func dimInto(d *wavetank.Dim) func(string) error {
	return func(text string) error {
		sizes := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",xX× ()", r) })
		fields := []*int{&d.X, &d.Y, &d.Z}
		*d = wavetank.Dim{}
		for i, size := range sizes {
			if n, err := strconv.Atoi(size); err == nil && n > 0 && i < len(fields) && (i == 0 || size[0] != '0') {
				*fields[i] = n
			} else {
				sizes = nil
			}
		}
		if len(sizes) == 0 {
			return fmt.Errorf("%q is not one to three sizes from 1 up, such as 256 or 16,16", text)
		}
		return nil
	}
}

// settings takes the GPU from the file, unless that is source.
func (o *launchOptions) settings(flags deviceFlags) (settings.Settings, error) {
	s, err := flags.settings()
	if err != nil || compile.IsSource(o.file) {
		return s, err
	} else if len(o.build.Options) > 0 || o.build.Compiler != "" {
		return s, fmt.Errorf("%s is not source, so it takes no compiler or options", o.file)
	}
	choice, err := codeobj.ChooseGPU(s.GPU, o.file)
	s.GPU = choice.GPU
	return s, err
}

func (o *launchOptions) launch(ctx context.Context, d *wavetank.Device, s settings.Settings, out io.Writer) error {
	k, err := o.findKernel(ctx, d)
	if err != nil {
		return err
	}
	arguments, err := makeArguments(d, k, o.args)
	if err != nil {
		return err
	}
	defer freeArguments(arguments)
	results, err := o.results.plan(arguments)
	if err != nil {
		return err
	}
	if err := checkSaves(s, results, o.file); err != nil {
		return err
	}
	var args []wavetank.Arg
	for _, a := range arguments {
		args = append(args, a.Arg)
	}
	if err := k.Launch(ctx, o.shape, args...); err != nil {
		return err
	}
	return deliver(results, out)
}

func (o *launchOptions) findKernel(ctx context.Context, d *wavetank.Device) (*wavetank.Kernel, error) {
	m, err := o.load(ctx, d)
	switch {
	case err != nil:
		return nil, err
	case o.kernel != "":
		return m.Kernel(o.kernel)
	case len(m.Kernels()) == 1:
		return m.Kernels()[0], nil
	case len(m.Kernels()) == 0:
		return nil, fmt.Errorf("%s holds no kernel", o.file)
	}
	_, err = m.Kernel("")
	_, choices, _ := strings.Cut(err.Error(), "\n")
	return nil, fmt.Errorf("%s holds several kernels: name one after it\n%s", o.file, choices)
}

func (o *launchOptions) load(ctx context.Context, d *wavetank.Device) (*wavetank.Module, error) {
	if !compile.IsSource(o.file) {
		return d.LoadFile(o.file)
	}
	source, err := compile.ReadSource(o.file)
	if err != nil {
		return nil, err
	}
	o.build.GPU, o.build.Warnings = d.GPU(), os.Stderr
	object, err := compile.Build(ctx, o.build, source)
	if err != nil {
		return nil, err
	}
	return d.Load(object)
}
