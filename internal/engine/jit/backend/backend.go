// Package backend is all that the JIT knows of a host's instruction set.
package backend

import (
	"fmt"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A Backend makes and runs code for one instruction set. It is safe for concurrent use.
type Backend interface {
	fmt.Stringer
	// Available reports whether this host's processor has the instructions.
	Available() bool
	Target() *Target
	NewEmitter() Emitter
	// Routines returns the code that all translations share. It starts with the routine that
	// [frame.Header.Suspend] points to. That at leave returns to Go with the exit 0.
	Routines() (code Code, leave int)
	// Enter runs code until it takes an exit that leads to no other code. It returns that exit, and the fuel that is left.
	Enter(code uintptr, base unsafe.Pointer, w *wave.Wave, fuel int64) (frame.Word, int64)
}

// Target is what the passes before the back end know of a host.
type Target struct {
	Width      int  // lanes in a vector
	Registers  int  // for vectors
	Masks      bool // it has registers for masks, under which a store costs nothing more
	Broadcasts bool // any operand in memory can be one element for all lanes
	PicksPairs bool // any pick of two vectors is one instruction
}

// Bytes returns the size of a vector.
func (t *Target) Bytes() int { return 4 * t.Width }

// An Emitter is the storage for making code. What it returns is valid until its next use.
type Emitter interface {
	// Compile returns the code of a graph of host vectors that has been placed, unless it needs too much room.
	Compile(*graph.Graph, *graph.Order) (Code, bool)
	// Disassemble returns the text of some instructions.
	Disassemble([]byte) string
}

// Alignment is what the address of code must be a multiple of.
const Alignment = 64

// Aligned rounds a size up to a multiple of [Alignment].
func Aligned(bytes int) int { return (bytes + Alignment - 1) &^ (Alignment - 1) }

// Code is instructions, followed by the constants that they read. It runs at any address.
type Code struct {
	Bytes        []byte
	Instructions int // how many of the bytes
	BelowFrame   int // bytes that it uses below the frame's base
}
