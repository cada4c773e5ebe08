package probe

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A Register is one of a kernel's, in a single numbering for the vector file and then the scalar file.
type Register uint16

// NumRegisters is one more than the last.
const NumRegisters = Register(wave.FirstVectorProbe + wave.FirstScalarProbe)

// RegisterOf returns the number of one.
func RegisterOf(r ir.Reg, vector bool) Register {
	if vector {
		return Register(r)
	}
	return Register(wave.FirstVectorProbe + r)
}

// IsVector tells the files apart.
func (r Register) IsVector() bool { return r < Register(wave.FirstVectorProbe) }

func (r Register) String() string {
	switch {
	case !r.IsVector():
		return fmt.Sprint("s", int(r)-int(wave.FirstVectorProbe))
	case ir.Reg(r) >= wave.FirstAGPR:
		return fmt.Sprint("a", int(r)-int(wave.FirstAGPR))
	}
	return fmt.Sprint("v", int(r))
}

// Registers is a set of registers.
type Registers [(NumRegisters + 63) / 64]uint64

// Has reports whether r is a member.
func (s *Registers) Has(r Register) bool { return s[r/64]>>(r%64)&1 != 0 }

// HasScalar reports whether a scalar register is a member.
func (s *Registers) HasScalar(r ir.Reg) bool { return s.Has(RegisterOf(r, false)) }

// Add makes r a member.
func (s *Registers) Add(r Register) { s[r/64] |= 1 << (r % 64) }

// Remove takes r out.
func (s *Registers) Remove(r Register) { s[r/64] &^= 1 << (r % 64) }

// Merge adds the members of another set.
func (s *Registers) Merge(t *Registers) {
	for i := range s {
		s[i] |= t[i]
	}
}

// Intersects reports whether two sets have a member in common.
func (s *Registers) Intersects(t *Registers) bool {
	var common uint64
	for i := range s {
		common |= s[i] & t[i]
	}
	return common != 0
}

// All visits the members.
func (s *Registers) All() iter.Seq[Register] {
	return func(yield func(Register) bool) {
		for i, word := range s {
			for bit := range Bits(word) {
				if !yield(Register(64*i + bit)) {
					return
				}
			}
		}
	}
}

// Bits visits the numbers of the bits that are set in a mask, from the lowest.
func Bits(mask uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; mask != 0; mask &= mask - 1 {
			if !yield(bits.TrailingZeros64(mask)) {
				return
			}
		}
	}
}

// registersOf leaves out those that are chosen at run time.
func registersOf(in *ir.Instruction) (reads, writes Registers) {
	for _, n := range in.Nodes {
		if r, named := registerRead(n); named {
			reads.Add(r)
		}
	}
	for _, w := range in.Writes {
		if w.Index == 0 {
			writes.Add(RegisterOf(w.Reg, w.Vector))
		}
	}
	return reads, writes
}

func registerRead(n ir.Node) (r Register, named bool) {
	named = n.Op == ir.OpScalar && n.Args[0] == 0 || n.Op == ir.OpVector && n.Args[1] == 0
	return RegisterOf(ir.Reg(n.Imm), n.Op == ir.OpVector), named
}

// AccessOperands returns the registers that a step's accesses depend on.
// What a load merely keeps of its destination is not among them.
func (s *Step) AccessOperands() (operands Registers) {
	needed := make([]bool, len(s.Nodes))
	for _, a := range s.Accesses {
		for _, r := range append([]ir.Ref{a.Addr, a.Mask}, a.Data...) {
			needed[r] = true
		}
	}
	for i, n := range slices.Backward(s.Nodes) {
		if !needed[i] {
			continue
		}
		if r, named := registerRead(n); named {
			operands.Add(r)
		}
		for _, arg := range n.Args {
			needed[arg] = true
		}
	}
	return operands
}
