// Package codeobj reads GPU code objects, and the offload bundles that carry
// them in files, host programs and shared libraries.
//
// Input is untrusted. Whatever [Parse] accepts is consistent: segments, symbols
// and relocations all lie inside the image. An [Object] is immutable, and safe
// for concurrent use. Addresses in it are offsets from the image's base.
package codeobj

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// Limits on input. Each is far beyond what the largest libraries need.
const (
	MaxObjectSize = 2 << 30  // bytes of a code object, as stored
	MaxImageSize  = 64 << 30 // bytes of its loaded image
	MaxNameLength = 1 << 20  // bytes of a symbol's name
)

// Errors that callers tell apart, with [errors.Is]. Any other error of [Parse]
// means that the input is no valid code object.
var (
	// ErrIncompatible marks a code object for a GPU that is not emulated.
	ErrIncompatible = errors.New("incompatible code object")
	// ErrUndefined marks an external symbol that nothing defines.
	ErrUndefined = errors.New("undefined symbol")
)

// Object is a linked code object of version 4, 5 or 6.
type Object struct {
	Version  int
	Target   TargetID // suits an emulated GPU; ask [TargetID.Suits] which
	Size     uint64   // of the loaded image, a multiple of PageSize
	Align    uint64   // of its base; at least PageSize
	Segments []Segment
	Symbols  []Symbol // defined dynamic symbols
	Kernels  []Kernel // in address order

	byName      map[string]int // into Symbols
	functions   []Symbol       // local ones too, in address order
	labels      map[uint64]string
	texts       []uint64 // where each stretch of code starts
	relocations []relocation
	metadata    lazyMetadata
}

// PageSize is the least alignment of an image.
const PageSize = 4096

// Segment is a loadable part of an image. Segments are in address order and do not overlap.
type Segment struct {
	Offset, Size         uint64
	FileOffset           uint64
	Data                 []byte // the first bytes, of which the rest are zero; nil once the object is placed
	Writable, Executable bool
}

// SymbolKind says what a symbol names.
type SymbolKind uint8

// The kinds of symbol.
const (
	Variable         SymbolKind = iota
	Function                    // a kernel's code too
	KernelDescriptor            // its name ends in ".kd"
)

// Symbol is a named part of an image.
type Symbol struct {
	Name         string
	Kind         SymbolKind
	Offset, Size uint64
	ReadOnly     bool
}

// Kernel is an entry point.
type Kernel struct {
	Name       string // mangled, without ".kd"
	Offset     uint64 // of the descriptor
	Descriptor Descriptor

	metadata lazyMetadata
}

// Metadata returns zeros if the object has none for the kernel.
func (k *Kernel) Metadata() KernelMetadata {
	if k.metadata == nil {
		return KernelMetadata{}
	}
	m, _ := k.metadata() // Parse has refused damage, and Skim leaves it to be ignored
	return m.kernels[k.Name]
}

// Printf returns the format strings of OpenCL's printf, as in amdhsa.printf.
func (o *Object) Printf() []string {
	m, _ := o.metadata()
	return m.printf
}

// KernargSize returns the bytes of the arguments, which the descriptor or the metadata may leave out.
func (k *Kernel) KernargSize() uint32 {
	return max(k.Descriptor.KernargSize(), k.Metadata().KernargSize)
}

// Lookup finds a defined dynamic symbol.
func (o *Object) Lookup(name string) (Symbol, bool) {
	i, ok := o.byName[name]
	if !ok {
		return Symbol{}, false
	}
	return o.Symbols[i], true
}

// KernelAt finds the kernel whose descriptor is at an offset, or returns nil.
func (o *Object) KernelAt(offset uint64) *Kernel {
	i, ok := slices.BinarySearchFunc(o.Kernels, offset, func(k Kernel, at uint64) int { return cmp.Compare(k.Offset, at) })
	if !ok {
		return nil
	}
	return &o.Kernels[i]
}

// FunctionAt finds the function, exported or not, whose code holds an offset.
// Assembly often states no size; such a function reaches to the next.
func (o *Object) FunctionAt(offset uint64) (Symbol, bool) {
	byOffset := func(f Symbol, at uint64) int { return cmp.Compare(f.Offset, at) }
	i, ok := slices.BinarySearchFunc(o.functions, offset, byOffset)
	if !ok {
		i--
	}
	if i < 0 {
		return Symbol{}, false
	}
	f := o.functions[i]
	if offset-f.Offset < f.Size || f.Size == 0 && o.segmentOf(f.Offset, offset-f.Offset+1) != nil {
		return f, true
	}
	return Symbol{}, false
}

// LabelAt finds the symbol without a type, as assembly's labels are, that stands at an offset.
func (o *Object) LabelAt(offset uint64) (string, bool) {
	name, ok := o.labels[offset]
	return name, ok
}

// segmentOf returns the segment that holds all of a range, or nil.
func (o *Object) segmentOf(offset, size uint64) *Segment {
	for i := range o.Segments {
		if s := &o.Segments[i]; offset >= s.Offset && fits(offset-s.Offset, size, s.Size) {
			return s
		}
	}
	return nil
}

// fits reports whether size bytes at offset end within total, without overflowing.
func fits(offset, size, total uint64) bool { return offset <= total && size <= total-offset }

const descriptorSuffix = ".kd"

// Demangle returns a symbol's name as its source spells it, without any ".kd".
// A name that is not mangled, or is too long to be read anyway, stays as it is.
func Demangle(name string) string {
	const (
		maxMangled   = 1 << 14 // bounds the demangler's recursion
		maxLengthLog = 16      // substitutions can make a name grow exponentially
	)
	name = strings.TrimSuffix(name, descriptorSuffix)
	if len(name) > maxMangled {
		return name
	}
	return demangle.Filter(name, demangle.LLVMStyle, demangle.NoRust, demangle.MaxLength(maxLengthLog))
}
