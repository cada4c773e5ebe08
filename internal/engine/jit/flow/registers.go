package flow

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// RegisterSet has a bit for each register of one file.
type RegisterSet [wave.NumVectors / 64]uint64

// Has reports whether r is in the set.
func (s *RegisterSet) Has(r ir.Reg) bool { return s[r/64]>>(r%64)&1 != 0 }

// Add puts r in the set.
func (s *RegisterSet) Add(r ir.Reg) { s[r/64] |= 1 << (r % 64) }

func (s *RegisterSet) remove(r ir.Reg) { s[r/64] &^= 1 << (r % 64) }

// All yields the registers in order.
func (s *RegisterSet) All(yield func(ir.Reg) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(ir.Reg(64*i + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

func (s *RegisterSet) merge(t *RegisterSet) {
	for i := range s {
		s[i] |= t[i]
	}
}
