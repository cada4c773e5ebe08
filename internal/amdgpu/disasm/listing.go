package disasm

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
)

// Select returns the routines that have a name, mangled or not, that a filter accepts. A nil filter accepts all.
func (c Code) Select(accepts func(name string) bool) []codeobj.Routine {
	return slices.DeleteFunc(c.Routines(), func(r codeobj.Routine) bool {
		return accepts != nil && !accepts(r.Name) && !accepts(codeobj.Demangle(r.Name))
	})
}

// WriteListing prints routines in the layout of llvm-objdump.
func (c Code) WriteListing(w io.Writer, routines []codeobj.Routine) error {
	if _, err := fmt.Fprintf(w, "// Code object %d: %s, version %d\n", c.Number, c.Target, c.Version); err != nil {
		return err
	}
	var text []byte
	for _, r := range routines {
		text = append(text[:0], '\n')
		if name := SourceName(r); name != printable(r.Name) {
			text = fmt.Appendf(text, "// %s\n", name)
		}
		if r.Kernel != nil {
			n := r.Kernel.Resources(c.GPUFor(c.GPU, r))
			text = fmt.Appendf(text, "// SGPRs %d, VGPRs %d, AGPRs %d, LDS %d, scratch %s\n",
				n.SGPRs, n.VGPRs, n.AGPRs, n.LDS, scratch(n))
		}
		text = fmt.Appendf(text, "%016x <%s>:\n", r.Offset, printable(r.Name))
		for l := range c.Lines(r) {
			if label, ok := c.LabelAt(l.Offset); ok && l.Offset != r.Offset {
				text = fmt.Appendf(text, "\n%016x <%s>:\n", l.Offset, printable(label))
			}
			text = c.appendLine(text, l)
		}
		if _, err := w.Write(text); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(w)
	return err
}

func (c Code) appendLine(text []byte, l *Line) []byte {
	if len(l.Bytes) < wordSize {
		for _, b := range l.Bytes {
			text = fmt.Appendf(text, "\t.byte %#02x\n", b)
		}
		return text
	}
	var assembly, destination string
	switch {
	case l.Err != nil:
		assembly = fmt.Sprintf(".long %#08x", binary.LittleEndian.Uint32(l.Bytes))
	case l.Inst.Op.BranchesByOffset():
		assembly, destination = c.branch(l)
	default:
		assembly = l.Inst.String()
	}
	text = fmt.Appendf(text, "\t%-59s// %012X:", assembly, l.Offset)
	for word := range slices.Chunk(l.Bytes, wordSize) {
		text = fmt.Appendf(text, " %08X", binary.LittleEndian.Uint32(word))
	}
	return append(append(text, destination...), '\n')
}

// branch names the target by its label, or else gives its place in a function for the comment.
func (c Code) branch(l *Line) (assembly, destination string) {
	assembly, to := l.Inst.String(), l.Inst.BranchTarget(l.Offset)
	if label, ok := c.LabelAt(to); ok {
		return assembly[:strings.LastIndexByte(assembly, ' ')+1] + printable(label), ""
	}
	if f, found := c.FunctionAt(to); found && to == f.Offset {
		destination = fmt.Sprintf(" <%s>", printable(f.Name))
	} else if found {
		destination = fmt.Sprintf(" <%s+%#x>", printable(f.Name), to-f.Offset)
	}
	return assembly, destination
}

const kernelRow = "%-8s %5v %5v %5v %7v %8v %8v  %s\n"

// WriteKernelHeading prints the heading for [Code.WriteKernels].
func WriteKernelHeading(w io.Writer) error {
	_, err := fmt.Fprintf(w, kernelRow, "GPU", "SGPRs", "VGPRs", "AGPRs", "LDS", "Scratch", "Code", "Kernel")
	return err
}

// WriteKernels prints a row for each of the routines, which must be kernels.
func (c Code) WriteKernels(w io.Writer, routines []codeobj.Routine) error {
	for _, r := range routines {
		n := r.Kernel.Resources(c.GPUFor(c.GPU, r))
		size, name := len(r.Code), SourceName(r)
		_, err := fmt.Fprintf(w, kernelRow, c.GPU, n.SGPRs, n.VGPRs, n.AGPRs, n.LDS, scratch(n), size, name)
		if err != nil {
			return err
		}
	}
	return nil
}

// scratch marks a size to which a stack of unknown depth is added.
func scratch(n codeobj.Resources) string {
	if n.DynamicStack {
		return fmt.Sprint(n.Scratch, "+")
	}
	return fmt.Sprint(n.Scratch)
}
