package ir

// Some meanings depend on a descriptor in scalar registers: an image instruction reads one texel or sixteen, in any
// of dozens of formats. One meaning for all of those would be huge and slow. Such an instruction has a variant for
// each value of the bits that matter, and a wave runs the one that its registers choose.

// A Field is some bits of a scalar register.
type Field struct {
	Reg  Reg
	Mask uint32
}

// A Variant has the values of the fields that choose it, in their order.
type Variant [7]uint32

// Variants are the meanings that an instruction may have.
type Variants struct {
	Fields []Field
	// Fetch returns one, which may be that of an equal instruction at another address.
	Fetch func(Variant) *Instruction
}

// ChosenBy returns the variant for a wave with these scalar registers.
func (v *Variants) ChosenBy(scalars []uint32) (chosen Variant) {
	for i, f := range v.Fields {
		chosen[i] = scalars[f.Reg] & f.Mask
	}
	return chosen
}

// Specialize returns one of the instruction's variants.
func (in *Instruction) Specialize(v Variant) *Instruction {
	moved := *in.Variants.Fetch(v)
	moved.PC, moved.Next = in.PC, in.Next
	return &moved
}

// For returns what a wave with these scalar registers runs: a variant, or else the instruction itself.
func (in *Instruction) For(scalars []uint32) *Instruction {
	if in.Variants == nil {
		return in
	}
	return in.Specialize(in.Variants.ChosenBy(scalars))
}
