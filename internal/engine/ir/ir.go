// Package ir is the language in which the meaning of a GPU instruction is
// stated. Engines and observers consume it and know no mnemonics.
//
// An [Instruction] is a list of nodes in SSA form, then a list of register
// writes, then a decision on where to go next. Nodes see the registers as they
// were before the instruction, so all reads precede all writes, and an
// instruction that faults changes no register.
//
// A value is a Boolean or a word of 32 or 64 bits, and is either uniform (one
// for the wave) or varying (one for each lane). A varying Boolean is a lane
// mask. Operations give the words their interpretation; the wrappers [U32],
// [F32] and so on let the Go compiler check it.
package ir

import (
	"errors"
	"slices"
	"unique"
)

// MaxLanes is the size of the widest wave.
const MaxLanes = 64

// Type is the width of a value.
type Type uint8

// The types. Void is that of a node that only has an effect.
const (
	Void Type = iota
	B1
	B32
	B64
)

// Bits returns the number of bits in a value of type t.
func (t Type) Bits() uint { return [...]uint{Void: 0, B1: 1, B32: 32, B64: 64}[t] }

// Ones returns the value of type t with every bit set.
func (t Type) Ones() uint64 { return 1<<t.Bits() - 1 }

// Ref is the index of a node in its list. Index 0 is never a real node, so
// the zero Ref means "none".
type Ref int32

// Node is one primitive operation.
type Node struct {
	Op      Op
	Type    Type // of the result
	Operand Type // of the first argument
	Varying bool
	Args    [3]Ref
	Imm     uint64 // see the operation
}

// A Function computes one value from its parameters, with constants and lanewise operations.
type Function struct {
	Nodes  []Node
	Result Ref
}

// Reg numbers a register within the scalar or the vector file.
type Reg uint16

// Write sets a register once all the nodes have run. Writes apply in order.
type Write struct {
	Vector bool
	Reg    Reg
	Index  Ref // if any, a uniform number added to Reg
	Value  Ref
	Mask   Ref // the lanes of a vector register that change; the others keep their value
}

// Event is what an instruction asks of the scheduler once it has completed.
type Event uint8

// The events.
const (
	Continue Event = iota
	End            // the wave is done
	Barrier        // wait for the rest of the workgroup
	Sleep          // let others run
	Signal         // interrupt the host; the payload is the message's data
	Trap           // abort the dispatch; the payload is the trap number
)

// Halted is the number of the [Trap] of a wave that halts itself. No instruction can name it.
const Halted = 256

// Table gives each lane a constant.
type Table [MaxLanes]uint32

// Label describes an instruction to people. Engines only count by it.
type Label struct {
	Name string
	// Approximation says how the results may differ from the hardware's. It is empty if they do not.
	Approximation string
}

// Instruction is the meaning of one machine instruction. It is immutable.
type Instruction struct {
	PC   uint64 // the source address of every operation in it
	Next uint64 // the address of the instruction that follows

	Label  Label
	Narrow bool // the wave has 32 lanes, so that EXEC is one register

	Nodes    []Node
	Accesses []Access               // by the Imm of OpAccess
	Tables   []unique.Handle[Table] // by the Imm of OpTable
	Reasons  []string               // by the Imm of OpRequire
	Writes   []Write

	Product *Product     // of its OpProduct, if it has one
	Items   [C + 1][]Ref // what each lane holds of that product's matrices

	// If Target is set, control goes there when Taken is true. Both are uniform.
	Taken, Target Ref

	Event   Event
	Payload Ref

	// On hardware, its accesses and its writes are complete only after a wait on Counters. Engines complete them at once.
	Counters Counters

	// If it has Variants, it only outlines them: it has all their reads and writes, and must not run.
	Variants *Variants
	// Specialized marks a variant. Its first effect is an OpRequire that the wave has chosen it.
	Specialized bool
}

// Indexes reports whether in chooses a register at run time.
func (in *Instruction) Indexes() bool {
	return slices.ContainsFunc(in.Writes, func(w Write) bool { return w.Index != 0 }) ||
		slices.ContainsFunc(in.Nodes, func(n Node) bool {
			return n.Op == OpScalar && n.Args[0] != 0 || n.Op == OpVector && n.Args[1] != 0
		})
}

// Exec holds the mask of the active lanes, with the next scalar register if there are 64.
const Exec Reg = 126

// Lanes returns the size of the wave.
func (in *Instruction) Lanes() int {
	if in.Narrow {
		return MaxLanes / 2
	}
	return MaxLanes
}

// HoldsExec reports whether a scalar register is that mask, or half of it.
func (in *Instruction) HoldsExec(r Reg) bool { return r == Exec || r == Exec+1 && !in.Narrow }

// IsExec reports whether a node is that mask, as a word.
func (in *Instruction) IsExec(r Ref) bool {
	is := func(r Ref, register Reg) bool {
		return in.Nodes[r] == Node{Op: OpScalar, Type: B32, Imm: uint64(register)}
	}
	if n := in.Nodes[r]; n.Op == OpPack {
		return is(n.Args[0], Exec) && (in.Narrow || is(n.Args[1], Exec+1))
	}
	return in.Narrow && is(r, Exec)
}

// IsExecMask reports whether a node is that mask, as a Boolean.
func (in *Instruction) IsExecMask(r Ref) bool {
	return in.Nodes[r].Op == OpLanes && in.IsExec(in.Nodes[r].Args[0])
}

// Negated returns the Boolean of which a node is the negation, or else 0.
func (in *Instruction) Negated(r Ref) Ref {
	if n := &in.Nodes[r]; n.Op == OpXor && in.Nodes[n.Args[1]] == (Node{Op: OpConst, Type: B1, Imm: 1}) {
		return n.Args[0]
	}
	return 0
}

// Mode is the wave's MODE register. Meanings depend on it, so it is part of
// what identifies an instruction.
type Mode uint32

// Source supplies the instructions of one loaded code object, for one wave
// size. It is safe for concurrent use.
type Source interface {
	// Lanes returns the wave size.
	Lanes() int
	// Fetch returns the meaning of the instruction at pc. The error is
	// [ErrOutside], or says why the instruction cannot run.
	Fetch(pc uint64, mode Mode) (*Instruction, error)
}

// ErrOutside means that an address is not in a [Source]'s code.
var ErrOutside = errors.New("address is outside this code object")
