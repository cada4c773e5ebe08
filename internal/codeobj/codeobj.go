// Package codeobj reads GPU code objects, and the offload bundles that carry
// them in files, host programs and shared libraries.
//
// Input is untrusted. Whatever [Parse] accepts is consistent: segments, symbols
// and relocations all lie inside the image. An [Object] is immutable, and safe
// for concurrent use. Addresses in it are offsets from the image's base.
package codeobj

import (
	"errors"

	"github.com/wavetank/wavetank/internal/target"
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
	Kernels  []Kernel
	Printf   []string // OpenCL format strings, as in amdhsa.printf
}

// PageSize is the least alignment of an image.
const PageSize = 4096

// Segment is a loadable part of an image. Segments are in address order and do not overlap.
type Segment struct {
	Offset, Size         uint64
	Data                 []byte // the first bytes; the rest are zero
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
	Metadata   KernelMetadata // zero if the object has none for this kernel
}

// KernelMetadata is a kernel's entry in amdhsa.kernels.
type KernelMetadata struct {
	Name         string `msgpack:".name"`
	Symbol       string `msgpack:".symbol"`
	KernargSize  uint32 `msgpack:".kernarg_segment_size"`
	KernargAlign uint32 `msgpack:".kernarg_segment_align"`
	GroupSize    uint32 `msgpack:".group_segment_fixed_size"`
	PrivateSize  uint32 `msgpack:".private_segment_fixed_size"`
	DynamicStack bool   `msgpack:".uses_dynamic_stack"`
	MaxWorkgroup uint32 `msgpack:".max_flat_workgroup_size"`
	Lanes        uint32 `msgpack:".wavefront_size"`
	SGPRs        uint32 `msgpack:".sgpr_count"`
	VGPRs        uint32 `msgpack:".vgpr_count"`
	AGPRs        uint32 `msgpack:".agpr_count"`
	Args         []Arg  `msgpack:".args"`
}

// Arg is a kernel argument, explicit or hidden.
type Arg struct {
	Name   string `msgpack:".name"` // often empty
	Offset uint32 `msgpack:".offset"`
	Size   uint32 `msgpack:".size"`
	Kind   string `msgpack:".value_kind"` // such as by_value or hidden_block_count_x
}

var errUnfinished = errors.New("codeobj: not implemented")

// Parse reads a code object. The result keeps no reference to data.
func Parse(data []byte) (*Object, error) { return nil, errUnfinished }

// Lookup finds a defined dynamic symbol.
func (o *Object) Lookup(name string) (Symbol, bool) { return Symbol{}, false }

// KernelAt finds the kernel whose descriptor is at an offset, or returns nil.
func (o *Object) KernelAt(offset uint64) *Kernel { return nil }

// FunctionAt finds the function, exported or not, whose code holds an offset.
func (o *Object) FunctionAt(offset uint64) (Symbol, bool) { return Symbol{}, false }

// Place writes the object into image, which is [Object.Size] zero bytes that
// the GPU sees at base, and relocates it. external gives the addresses of
// symbols that the object uses without defining them, and may be nil. Placing
// the same object again, say once more symbols are defined, is harmless.
func (o *Object) Place(image []byte, base uint64, external func(name string) (addr uint64, ok bool)) error {
	return errUnfinished
}

// Demangle returns a symbol's name as its source spells it, without any ".kd".
func Demangle(name string) string { return name }

// TargetID names a processor and the settings that code needs of it, as in
// "gfx90a:sramecc+:xnack-".
type TargetID string

// Suits reports whether code for t runs on the emulated g.
func (t TargetID) Suits(g *target.GPU) bool { return false }

// Choose returns the first emulated GPU that one of the targets suits, or nil.
func Choose(targets []TargetID) *target.GPU { return nil }

// Targets lists, sorted, the targets that a file holds code for. The file may
// be a host program or library, a bundle or a code object; any other holds
// none. It reads headers only, so it is quick on the largest library.
func Targets(path string) ([]TargetID, error) { return nil, errUnfinished }

// CheckTargets returns nil if one of the targets suits g, or any emulated GPU
// when g is nil. Otherwise its error says what holder, a file's name, does
// hold, and what to do about it.
func CheckTargets(holder string, targets []TargetID, g *target.GPU) error { return errUnfinished }
