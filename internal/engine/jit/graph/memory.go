package graph

import (
	"fmt"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// Base names one of the pointers from which generated code reaches its data.
type Base uint8

// The bases, as package frame describes them.
const (
	Frame Base = iota
	VectorFile
	Wave // only in code for a single block
)

// Base returns such a pointer.
func (g *Graph) Base(b Base) Ref { return g.Scalar(OpBase, ir.B64, uint64(b)) }

// A Class is a part of memory. A store can change only what loads of its own class read.
type Class uint16

// The classes. The first three are the IR's spaces.
const (
	Global         = Class(ir.Global)
	Local          = Class(ir.Local)
	Private        = Class(ir.Private)
	Control  Class = 3 // the fields of the frame and of the record that change while a wave runs
	Kept     Class = 4 // what is stored for Go's sake, or for a later run's
	Constant Class = 5 // all that does not change while a wave runs

	firstScalar    Class = 6
	firstVector          = firstScalar + wave.NumScalars/2
	firstTemporary       = firstVector + wave.NumVectors
)

// ScalarClass returns the class of a scalar register, which it shares with the other of its pair.
func ScalarClass(r ir.Reg) Class { return firstScalar + Class(r/2) }

// VectorClass returns the class of a vector register.
func VectorClass(r ir.Reg) Class { return firstVector + Class(r) }

// TemporaryClass returns the class of a temporary, by its number.
func TemporaryClass(n int) Class { return firstTemporary + Class(n) }

// IsTemporary reports whether c is such a class.
func (c Class) IsTemporary() bool { return c >= firstTemporary }

// Volatile reports whether two loads may differ though the code has stored nothing between them.
func (c Class) Volatile() bool { return c <= Control }

func (c Class) String() string {
	switch {
	case c < firstScalar:
		return [...]string{"global", "local", "private", "control", "kept", "constant"}[c]
	case c < firstVector:
		return fmt.Sprint("s", 2*int(c-firstScalar))
	case c < firstTemporary:
		return fmt.Sprint("v", int(c-firstVector))
	}
	return fmt.Sprint("t", int(c-firstTemporary))
}

// Memory describes what a node loads or stores, at base + index<<Shift + Offset.
type Memory struct {
	Offset      int32
	Class       Class
	Size        uint8 // in bytes, of a scalar or of the elements that an operation names
	Shift, Part uint8
}

// Memory returns that of a node that loads or stores.
func (n *Node) Memory() Memory {
	return Memory{int32(n.Imm), Class(n.Imm >> 32), uint8(n.Imm >> 48), uint8(n.Imm >> 56 & 3), uint8(n.Imm >> 58)}
}

// Imm returns m as a node holds it.
func (m Memory) Imm() uint64 {
	return uint64(uint32(m.Offset)) | uint64(m.Class)<<32 | uint64(m.Size)<<48 | uint64(m.Shift|m.Part<<2)<<56
}

// A Place is an address in the host's memory. Its index, if it has one, is not negative.
type Place struct {
	Base, Index Ref
	Memory
}

// Plus moves a place.
func (p Place) Plus(bytes int) Place {
	p.Offset += int32(bytes)
	return p
}

// Sized gives a place a size.
func (p Place) Sized(bytes int) Place {
	p.Size = uint8(bytes)
	return p
}

// Indexed gives a place an index.
func (p Place) Indexed(index Ref, shift int) Place {
	p.Index, p.Shift = index, uint8(shift)
	return p
}

// Field returns the place of some bytes at an offset from a base.
func (g *Graph) Field(base Base, class Class, offset, size uintptr) Place {
	return Place{Base: g.Base(base), Memory: Memory{Offset: int32(offset), Class: class, Size: uint8(size)}}
}

// WordAt returns the place of a word of the frame.
func (g *Graph) WordAt(w frame.Word, class Class) Place { return g.Field(Frame, class, w.Offset(), 8) }

// Transfer adds a node that loads or stores. One that reads constants floats.
func (g *Graph) Transfer(op ir.Op, t ir.Type, varying bool, at Place, z, w Ref) Ref {
	if c, ok := g.Known(at.Index); ok {
		at = at.Plus(int(c<<at.Shift)).Indexed(0, 0)
	}
	n := Node{Op: op, Type: t, Varying: varying, Args: [4]Ref{at.Base, at.Index, z, w}, Imm: at.Imm()}
	if at.Class == Constant && op != OpPrefetch {
		return g.Intern(&n)
	}
	return g.Pin(n)
}

// Load reads a scalar. A byte or a word is extended to a dword.
func (g *Graph) Load(at Place) Ref {
	if at.Size == 8 {
		return g.Transfer(OpLoad, ir.B64, false, at, 0, 0)
	}
	return g.Transfer(OpLoad, ir.B32, false, at, 0, 0)
}

// Store writes a scalar.
func (g *Graph) Store(at Place, x Ref) { g.Transfer(OpStore, ir.Void, false, at, 0, x) }

// Increase adds to a scalar in memory.
func (g *Graph) Increase(at Place, by Ref) { g.Transfer(OpIncrease, ir.Void, false, at, 0, by) }

// An Access is what an [ir.OpAccess] does, in a graph of waves. Each lane in the mask z goes to the host's address
// x + y<<Shift + Offset, where y is a dword that is not negative. Guards have shown that this is safe.
type Access struct {
	Memory
	Kind        ir.AccessKind
	Data        []Ref
	Indivisible bool           // as in the IR
	Rows        *trace.Pattern // how y's lanes lie in every host vector, if that is known and y is no table
}

// Dwords returns the number of dwords that one lane reads or stores.
func (a *Access) Dwords() int { return (int(a.Size) + 3) / 4 }

// A Stream is the cache lines that the accesses of a site touch, as offsets from their base.
type Stream struct {
	Site  frame.Word
	Lines []int
}
