// Package launch is 'wavetank launch': it runs one kernel on arguments from the command line and from files, and then
// saves, compares or shows the buffers. docs/launching.md gives the forms of an argument.
package launch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/cli/device"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// Options holds the command's arguments and flags.
type Options struct {
	File    string // source, a code object, a bundle or a HIP program
	Kernel  string // may be empty if the file has only one
	Build   compile.Config
	Shape   wavetank.Shape // a grid or a block that is zero stands for 1
	Args    []string
	Results Results
}

// ParseDim reads the sizes of a grid or a block, such as 256 or 16,16.
func ParseDim(text string) (wavetank.Dim, error) {
	invalid := fmt.Errorf("%q is not one to three sizes from 1 up, such as 256 or 16,16", text)
	fields := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",xX× ()", r) })
	var sizes [3]int
	if len(fields) == 0 || len(fields) > len(sizes) {
		return wavetank.Dim{}, invalid
	}
	for i, field := range fields {
		n, err := strconv.Atoi(field)
		looksLikeThousands := i > 0 && field[0] == '0' // as in 1,024
		if err != nil || n < 1 || looksLikeThousands {
			return wavetank.Dim{}, invalid
		}
		sizes[i] = n
	}
	return wavetank.Dim{X: sizes[0], Y: sizes[1], Z: sizes[2]}, nil
}

// Run launches the kernel on a device of its own. Its error says how the command is to end: see package exit.
func (o Options) Run(ctx context.Context, s settings.Settings, out io.Writer) error {
	o.Shape.Grid.X = cmp.Or(o.Shape.Grid.X, 1)
	o.Shape.Block.X = cmp.Or(o.Shape.Block.X, 1)
	if !compile.IsSource(o.File) {
		if len(o.Build.Options) > 0 || o.Build.Compiler != "" {
			return fmt.Errorf("%s is not source, so it takes no compiler or options", o.File)
		}
		choice, err := codeobj.ChooseGPU(s.GPU, o.File)
		if err != nil {
			return err
		}
		s.GPU = choice.GPU
	}
	return device.Use(s, []string{o.File}, func(d *wavetank.Device) error { return o.launch(ctx, d, s, out) })
}

func (o Options) launch(ctx context.Context, d *wavetank.Device, s settings.Settings, out io.Writer) error {
	k, err := o.findKernel(ctx, d)
	if err != nil {
		return err
	}
	arguments, err := makeArguments(d, k, o.Args)
	if err != nil {
		return err
	}
	defer freeArguments(arguments)
	results, err := o.Results.prepare(arguments)
	if err != nil {
		return err
	}
	if err := checkSaves(s, results, o.File); err != nil {
		return err
	}
	var args []wavetank.Arg
	for _, a := range arguments {
		args = append(args, a.Arg)
	}
	if err := k.Launch(ctx, o.Shape, args...); err != nil {
		return err
	}
	return deliver(results, out)
}

func (o Options) findKernel(ctx context.Context, d *wavetank.Device) (*wavetank.Kernel, error) {
	m, err := o.load(ctx, d)
	switch {
	case err != nil:
		return nil, err
	case o.Kernel != "":
		return m.Kernel(o.Kernel)
	case len(m.Kernels()) == 1:
		return m.Kernels()[0], nil
	case len(m.Kernels()) == 0:
		return nil, fmt.Errorf("%s holds no kernel", o.File)
	}
	_, err = m.Kernel("")
	_, choices, _ := strings.Cut(err.Error(), "\n")
	return nil, fmt.Errorf("%s holds several kernels: name one after it\n%s", o.File, choices)
}

func (o Options) load(ctx context.Context, d *wavetank.Device) (*wavetank.Module, error) {
	if !compile.IsSource(o.File) {
		return d.LoadFile(o.File)
	}
	source, err := compile.ReadSource(o.File)
	if err != nil {
		return nil, err
	}
	o.Build.GPU = d.GPU()
	o.Build.Warnings = os.Stderr
	object, err := compile.Build(ctx, o.Build, source)
	if err != nil {
		return nil, err
	}
	return d.Load(object)
}
