package trace

import (
	"math/bits"
	"slices"
	"unique"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// Prediction says what an access is expected to look like. The zero value
// expects nothing.
type Prediction struct {
	Mask     Occupancy
	OnceFull bool   // some wave has had all lanes
	Veto     ir.Ref // the term that makes an empty mask so, which other accesses may share

	// Every active lane lies beyond the LDS, and so reads zeros or writes nothing. Tensile clears registers that way.
	Outside bool

	// Active lanes' addresses rise by Stride from each lane to the next.
	Linear bool
	Stride int32

	// The lanes of every host vector have the same pattern. It needs a full mask.
	Rows    bool
	Pattern Pattern

	// The distances between the host vectors are fixed too. This holds each lane's from lane 0, and needs Rows.
	Fixed unique.Handle[ir.Table]
}

// MaxWidth is the most lanes in a host vector.
const MaxWidth = 16

// A Pattern gives the byte offset of each lane of a host vector from its first.
type Pattern [MaxWidth]int32

// IsFixed reports whether every lane's distance from the first is predicted.
func (p Prediction) IsFixed() bool { return p.Fixed != unique.Handle[ir.Table]{} }

// InUnitsOf drops what cannot hold of addresses that are a multiple of a scale apart.
func (p Prediction) InUnitsOf(scale uint64) Prediction {
	p.Stride = max(p.Stride, 0)
	p.Linear = p.Linear && uint64(p.Stride)%scale == 0
	if p.IsFixed() && scale > 1 {
		table := p.Fixed.Value()
		if slices.ContainsFunc(table[:], func(offset uint32) bool { return int32(offset)%int32(scale) != 0 }) {
			p.Fixed = unique.Handle[ir.Table]{}
		}
	}
	return p
}

// Occupancy is how many lanes of a mask are set.
type Occupancy uint8

// The occupancies.
const (
	AnyLanes Occupancy = iota
	NoLanes
	SomeLanes // at least one
	AllLanes
)

const (
	anyStride = -1 // only one lane was active
	maxStride = 1 << 20
)

func (p Prediction) meet(q Prediction) (both Prediction) {
	both.OnceFull = p.OnceFull || q.OnceFull
	switch {
	case p == q:
		return p
	case p.Mask == NoLanes && q.Mask == NoLanes:
		return Prediction{Mask: NoLanes}
	case p.Outside || q.Outside, p.Mask < SomeLanes || q.Mask < SomeLanes:
		return both
	}
	both.Mask = min(p.Mask, q.Mask)
	if p.Linear && q.Linear && (p.Stride == q.Stride || min(p.Stride, q.Stride) == anyStride) {
		both.Linear, both.Stride = true, max(p.Stride, q.Stride)
	}
	if p.Rows && q.Rows && p.Pattern == q.Pattern {
		both.Rows, both.Pattern = true, p.Pattern
	}
	if p.Fixed == q.Fixed {
		both.Fixed = p.Fixed
	}
	return both
}

// observer turns a dry run into predictions.
type observer struct {
	*interp.DryRun
	wave         *wave.Wave
	view         *vm.View
	lanes, width int
}

// predict expects each access of the instruction that has just run to do the same
// again. It reports false if one of them is too irregular for generated code.
func (o observer) predict(in *ir.Instruction) ([]Prediction, bool) {
	var predictions []Prediction
	for i := range in.Accesses {
		a := &in.Accesses[i]
		mask := o.Mask(a.Mask)
		if mask == 0 {
			predictions = append(predictions, Prediction{Mask: NoLanes, Veto: o.veto(in, a.Mask)})
			continue
		}
		var storage [ir.MaxLanes]uint64
		addresses := storage[:o.lanes]
		for lane := range addresses {
			addresses[lane] = o.Word(a.Addr, lane)
		}
		if o.isOutside(a, addresses, mask) {
			predictions = append(predictions, Prediction{Outside: true})
			continue
		} else if !o.regular(a, addresses, mask) {
			return nil, false
		}
		p := Prediction{Mask: SomeLanes}
		p.Stride, p.Linear = strideOf(addresses, mask)
		if bits.OnesCount64(mask) == o.lanes {
			p.Mask, p.OnceFull = AllLanes, true
			p.Pattern, p.Rows = patternOf(addresses, o.width)
		}
		if p.Rows && !p.Linear && a.Space != ir.Private {
			var table ir.Table
			for lane, address := range addresses {
				table[lane] = uint32(address - addresses[0]) // which fits, within one range
			}
			p.Fixed = unique.Make(table)
		}
		predictions = append(predictions, p)
	}
	return predictions, true
}

// veto prefers a uniform term, which scalar code can guard.
func (o observer) veto(in *ir.Instruction, mask ir.Ref) (first ir.Ref) {
	EachUniformTerm(in, mask, func(term ir.Ref) {
		if first == 0 && o.Mask(term) == 0 {
			first = term
		}
	})
	if first != 0 {
		return first
	}
	for n := &in.Nodes[mask]; n.Op == ir.OpAnd && o.Mask(n.Args[0]) == 0; n = &in.Nodes[first] {
		first = n.Args[0]
	}
	return first
}

func (o observer) isOutside(a *ir.Access, addresses []uint64, mask uint64) bool {
	outside := a.Space == ir.Local && !a.Kind.Atomic()
	for ; mask != 0 && outside; mask &= mask - 1 {
		outside = addresses[bits.TrailingZeros64(mask)] >= uint64(len(o.wave.LDS))
	}
	return outside
}

// regular reports whether the active lanes all lie in one range. In scratch,
// they must not straddle its interleaved dwords either.
func (o observer) regular(a *ir.Access, addresses []uint64, mask uint64) bool {
	var within frame.Site
	switch a.Space {
	case ir.Global:
		within, _ = frame.SiteAround(o.view, addresses[bits.TrailingZeros64(mask)], a.Kind != ir.Load)
	case ir.Local:
		within.Limit = uint64(len(o.wave.LDS))
	case ir.Private:
		within.Limit = uint64(len(o.wave.Scratch) / o.lanes)
	}
	for ; mask != 0; mask &= mask - 1 {
		offset := addresses[bits.TrailingZeros64(mask)] - within.Start
		if offset >= within.Limit || offset+uint64(a.Size) > within.Limit {
			return false
		}
		if a.Space == ir.Private && (a.Kind.Atomic() || offset%uint64(min(a.Size, 4)) != 0) {
			return false
		}
	}
	return true
}

func strideOf(addresses []uint64, mask uint64) (int32, bool) {
	first, last := bits.TrailingZeros64(mask), bits.Len64(mask)-1
	if first == last {
		return anyStride, true
	}
	stride := (addresses[last] - addresses[first]) / uint64(last-first)
	if stride > maxStride {
		return 0, false
	}
	for ; mask != 0; mask &= mask - 1 {
		if lane := bits.TrailingZeros64(mask); addresses[lane] != addresses[first]+uint64(lane-first)*stride {
			return 0, false
		}
	}
	return int32(stride), true
}

func patternOf(addresses []uint64, width int) (p Pattern, ok bool) {
	for lane, address := range addresses {
		offset := int32(address - addresses[lane-lane%width])
		if lane < width {
			p[lane] = offset
		} else if p[lane%width] != offset {
			return Pattern{}, false
		}
	}
	return p, true
}

// EachUniformTerm visits the uniform Booleans that must all hold for a mask to have any lane.
func EachUniformTerm(in *ir.Instruction, mask ir.Ref, visit func(ir.Ref)) {
	if n := &in.Nodes[mask]; n.Op == ir.OpAnd {
		EachUniformTerm(in, n.Args[0], visit)
		EachUniformTerm(in, n.Args[1], visit)
	} else if !n.Varying {
		visit(mask)
	}
}
