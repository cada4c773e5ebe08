package jit

import (
	"math/bits"
	"slices"
	"unique"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// plan says what one version of a unit assumes.
type plan struct {
	length      int          // in instructions; 0 leaves the first to the interpreter
	predictions []prediction // for each access in turn
}

// prediction says what an access is expected to look like. The zero value
// expects nothing.
type prediction struct {
	mask occupancy
	veto ir.Ref // a uniform term of an empty mask that is false, if there is one

	// Active lanes' addresses rise by stride from each lane to the next.
	linear bool
	stride int32

	// Every strip has the same pattern. It needs a full mask.
	rows    bool
	pattern pattern

	// So are the distances between the strips. This holds each lane's from lane 0, and needs rows.
	fixed unique.Handle[ir.Table]
}

func (p prediction) isFixed() bool { return p.fixed != unique.Handle[ir.Table]{} }

// inUnitsOf drops what cannot hold of addresses that are a multiple of a scale apart.
func (p prediction) inUnitsOf(scale uint64) prediction {
	p.stride = max(p.stride, 0)
	p.linear = p.linear && uint64(p.stride)%scale == 0
	if p.isFixed() && scale > 1 {
		table := p.fixed.Value()
		if slices.ContainsFunc(table[:], func(offset uint32) bool { return int32(offset)%int32(scale) != 0 }) {
			p.fixed = unique.Handle[ir.Table]{}
		}
	}
	return p
}

// occupancy is how many lanes of a mask are set.
type occupancy uint8

const (
	anyLanes occupancy = iota
	noLanes
	someLanes // at least one
	allLanes
)

const (
	anyStride = -1 // only one lane was active
	maxStride = 1 << 20
)

func (p plan) equal(q plan) bool {
	return p.length == q.length && slices.Equal(p.predictions, q.predictions)
}

// meet returns the plan that assumes only what both do.
func (p plan) meet(q plan) plan {
	if q.length < p.length {
		p, q = q, p
	}
	both := plan{p.length, make([]prediction, len(p.predictions))}
	for i := range both.predictions {
		both.predictions[i] = p.predictions[i].meet(q.predictions[i])
	}
	return both
}

// general returns the plan that assumes nothing.
func (p plan) general() plan { return plan{p.length, make([]prediction, len(p.predictions))} }

func (p prediction) meet(q prediction) (both prediction) {
	switch {
	case p == q:
		return p
	case p.mask == noLanes && q.mask == noLanes:
		return prediction{mask: noLanes}
	case p.mask < someLanes || q.mask < someLanes:
		return both
	}
	both.mask = min(p.mask, q.mask)
	if p.linear && q.linear && (p.stride == q.stride || min(p.stride, q.stride) == anyStride) {
		both.linear, both.stride = true, max(p.stride, q.stride)
	}
	if p.rows && q.rows && p.pattern == q.pattern {
		both.rows, both.pattern = true, p.pattern
	}
	if p.fixed == q.fixed {
		both.fixed = p.fixed
	}
	return both
}

// observer turns a rehearsal into predictions.
type observer struct {
	*interp.DryRun
	wave         *wave.Wave
	view         *vm.View
	lanes, width int
}

// predict expects each access of the instruction just rehearsed to do the same
// again. It reports false if one of them is too irregular for generated code.
func (o observer) predict(in *ir.Instruction) ([]prediction, bool) {
	var predictions []prediction
	for i := range in.Accesses {
		a := &in.Accesses[i]
		mask := o.Mask(a.Mask)
		if mask == 0 {
			predictions = append(predictions, prediction{mask: noLanes, veto: o.veto(in, a.Mask)})
			continue
		}
		var storage [ir.MaxLanes]uint64
		addresses := storage[:o.lanes]
		for lane := range addresses {
			addresses[lane] = o.Word(a.Addr, lane)
		}
		if !o.regular(a, addresses, mask) {
			return nil, false
		}
		p := prediction{mask: someLanes}
		p.stride, p.linear = strideOf(addresses, mask)
		if bits.OnesCount64(mask) == o.lanes {
			p.mask = allLanes
			p.pattern, p.rows = patternOf(addresses, o.width)
		}
		if p.rows && !p.linear && a.Space != ir.Private {
			var table ir.Table
			for lane, address := range addresses {
				table[lane] = uint32(address - addresses[0]) // which fits, within one range
			}
			p.fixed = unique.Make(table)
		}
		predictions = append(predictions, p)
	}
	return predictions, true
}

func (o observer) veto(in *ir.Instruction, mask ir.Ref) (first ir.Ref) {
	eachUniformTerm(in, mask, func(term ir.Ref) {
		if first == 0 && o.Mask(term) == 0 {
			first = term
		}
	})
	return first
}

// regular reports whether the active lanes all lie in one range. In scratch,
// they must not straddle its interleaved dwords either.
func (o observer) regular(a *ir.Access, addresses []uint64, mask uint64) bool {
	var within site
	switch a.Space {
	case ir.Global:
		within, _ = siteAround(o.view, addresses[bits.TrailingZeros64(mask)], a.Kind != ir.Load)
	case ir.Local:
		within.size = uint64(len(o.wave.LDS))
	case ir.Private:
		within.size = uint64(len(o.wave.Scratch) / o.lanes)
	}
	for ; mask != 0; mask &= mask - 1 {
		offset := addresses[bits.TrailingZeros64(mask)] - within.start
		if offset >= within.size || offset+uint64(a.Size) > within.size {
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

func patternOf(addresses []uint64, width int) (p pattern, ok bool) {
	for lane, address := range addresses {
		offset := int32(address - addresses[lane-lane%width])
		if lane < width {
			p[lane] = offset
		} else if p[lane%width] != offset {
			return pattern{}, false
		}
	}
	return p, true
}
