package trace

import "github.com/wavetank/wavetank/internal/engine/ir"

// An instruction that has variants always starts a block, which holds the variant of the first wave to be traced.
// A wave that chooses another goes on to the block's sibling, which has the same address, and so on.

// MaxSiblings bounds how many of those a wave tries in turn. The interpreter runs any further variants.
const MaxSiblings = 100

// NextSibling returns the key for the waves that choose another variant than the block at k has.
func (k Key) NextSibling() Key {
	k.Sibling++
	return k
}

// specialized is a source that has one variant of the instruction at an address, if that has any.
type specialized struct {
	ir.Source
	pc      uint64
	variant ir.Variant
}

func (s specialized) Fetch(pc uint64, mode ir.Mode) (*ir.Instruction, error) {
	in, err := s.Source.Fetch(pc, mode)
	if err != nil || pc != s.pc || in.Variants == nil {
		return in, err
	}
	return in.Specialize(s.variant), nil
}
