package trace

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// An outline is a block without its instructions, which are large and can be fetched again.
type outline struct {
	length      int
	predictions []Prediction
	unusual     bool
}

func (o outline) equal(p outline) bool {
	return o.length == p.length && o.unusual == p.unusual && slices.Equal(o.predictions, p.predictions)
}

// meet returns the outline that assumes only what both do.
func (o outline) meet(p outline) outline {
	if p.length < o.length {
		o, p = p, o
	}
	both := outline{o.length, make([]Prediction, len(o.predictions)), o.unusual || p.unusual}
	for i := range both.predictions {
		both.predictions[i] = o.predictions[i].meet(p.predictions[i])
	}
	return both
}

// general returns the outline that assumes nothing.
func (o outline) general() outline {
	return outline{o.length, make([]Prediction, len(o.predictions)), true}
}

// A History is all that waves have been seen to do at one key. The zero History has seen none.
type History struct {
	tried   []outline
	common  outline
	variant ir.Variant // of them all
}

// Choose adds the trace of a wave that no translation could run, and returns the block to translate for it.
// If it may be specific, that assumes what this wave did, and otherwise only what all have had in common.
// It returns nil if nothing is left to try.
func (h *History) Choose(traced *Block, specific bool) *Block {
	seen := outline{len(traced.Instructions), traced.Predictions, traced.Unusual || h.common.unusual}
	if len(h.tried) == 0 {
		h.common, h.variant = seen, traced.Variant
	}
	h.common = h.common.meet(seen)
	candidates := []outline{seen, h.common, h.common.general()}
	if !specific {
		candidates = candidates[1:]
	}
	for _, o := range candidates {
		if !slices.ContainsFunc(h.tried, o.equal) {
			return &Block{traced.Key, traced.Instructions[:o.length], o.predictions, o.unusual, h.variant}
		}
	}
	return nil
}

// Add notes that a chosen block has its translation. Until then it can be chosen again, as it must be
// if the history is stored meanwhile.
func (h *History) Add(chosen *Block) {
	h.tried = append(h.tried, outline{len(chosen.Instructions), chosen.Predictions, chosen.Unusual})
}

// Length returns how many instructions all the traces have had.
func (h *History) Length() int { return h.common.length }

// Common returns the block that assumes what all the traces have had in common, or nil if it would be empty.
func (h *History) Common(source ir.Source, key Key) *Block {
	b := &Block{Key: key, Predictions: h.common.predictions, Unusual: h.common.unusual, Variant: h.variant}
	source = specialized{source, key.PC, h.variant}
	for pc := key.PC; len(b.Instructions) < h.common.length; {
		in, err := source.Fetch(pc, key.Mode)
		if err != nil {
			return nil
		}
		b.Instructions = append(b.Instructions, in)
		pc = in.Next
	}
	return b.unlessEmpty()
}
