package inspect

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/disasm"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

// A Disassembly says what to print of a file's code.
type Disassembly struct {
	GPU     *target.GPU       // nil for each that the file holds code for
	Kernels []finding.Pattern // one of which a name must match; none for all names
	List    bool              // a table of the kernels, in place of their instructions
}

// Write prints the code in a file.
func (d Disassembly) Write(w io.Writer, path string) error {
	return buffered(w, func(out io.Writer) error { return d.write(out, path) })
}

// filter returns nil if all names are wanted.
func (d Disassembly) filter() func(name string) bool {
	if len(d.Kernels) == 0 {
		return nil
	}
	return func(name string) bool {
		return slices.ContainsFunc(d.Kernels, func(p finding.Pattern) bool { return p.MatchString(name) })
	}
}

func (d Disassembly) write(out io.Writer, path string) error {
	f, err := openCode(path, d.GPU)
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // it was only read
	found := false
	for code, err := range disasm.Read(f, d.GPU) {
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		routines := code.Select(d.filter())
		if d.List {
			routines = slices.DeleteFunc(routines, func(r codeobj.Routine) bool { return r.Kernel == nil })
		}
		switch {
		case len(routines) == 0:
			continue
		case !d.List:
			err = code.WriteListing(out, routines)
		case !found:
			err = errors.Join(disasm.WriteKernelHeading(out), code.WriteKernels(out, routines))
		default:
			err = code.WriteKernels(out, routines)
		}
		if err != nil {
			return err
		}
		found = true
	}
	if !found && len(d.Kernels) > 0 {
		return fmt.Errorf("no kernel's name in %s matches --kernel: --list alone shows its kernels", path)
	}
	return nil
}
