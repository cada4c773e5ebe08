package jit

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Scratch is interleaved by dwords. Lanes that share an address, as most do,
// thus lie side by side in the host's memory, and make a row.

// accessScratch moves one dword at a time, since a lane's dwords lie a row apart.
func (b *builder) accessScratch(r *request, p prediction) []ref {
	var at location
	shared, first := p.linear && p.stride == 0, 0
	if shared && r.Size >= 4 && r.displacement%4 == 0 {
		at, first = b.locate(r, p), r.displacement*b.lanes
	} else {
		at = b.locateScratch(r, shared)
	}
	piece := *r.Access
	piece.Size = min(r.Size, 4)
	var results []ref
	for d := range r.Dwords() {
		part := request{Access: &piece, mask: r.mask, displacement: first + 4*b.lanes*d}
		if r.Kind == ir.Store {
			part.data = r.data[d : d+1]
		}
		results = append(results, b.move(&part, at)...)
	}
	return results
}

// scratchBounds are those of one lane.
func (b *builder) scratchBounds() bounds {
	length := b.scalar(opWaveField, ir.B64, uint64(scratchOffset+lengthOffset))
	size := b.binary(ir.OpMinU, length, b.constant(ir.B64, maxSiteBytes))
	return bounds{
		start: b.dword(0),
		size:  b.shr(b.low(size), bits.TrailingZeros(uint(b.lanes))),
		host:  b.scalar(opWaveField, ir.B64, uint64(scratchOffset)),
	}
}

// sharedBase guards that the active lanes have one address, and returns that without its displacement.
func (b *builder) sharedBase(r *request) ref {
	if r.varying == 0 {
		return r.uniform
	}
	return b.add(b.requireLinear(r.varying, r.mask, 0), r.uniform)
}

func (b *builder) row(base ref) location {
	return location{base, b.laneSteps(4), prediction{linear: true, stride: 4}}
}

// locateFrame guards whole dwords at constant distances from one base, as a function's variables are.
func (b *builder) locateFrame(r *request, g *group, within bounds) {
	some, base := b.requireSome(r.mask), b.sharedBase(r)
	least := b.add(base, g.start)
	aligned := b.require(b.equal(b.and(base, b.dword(3)), b.dword(0)))
	starts, ends := b.require(b.below(least, within.size)), b.require(b.below(b.add(least, g.reach), within.size))
	offset := b.mul(b.scalar(opSignExtend, ir.B64, 0, base), b.constant(ir.B64, uint64(b.lanes)))
	g.location = b.row(b.after(b.add(within.host, offset), some, aligned, starts, ends))
}

// locateScratch guards any other access.
func (b *builder) locateScratch(r *request, shared bool) location {
	within, address, active, some := b.scratchBounds(), b.lowAddress(r), r.mask, ref(0)
	if shared {
		some, active, address = b.requireSome(r.mask), always, b.add(b.sharedBase(r), b.dword(r.displacement))
	}
	wrong := b.or(
		b.not(b.below(address, b.limit(within.size, b.dword(r.Size-1)))),
		b.differ(b.and(address, b.dword(min(r.Size, 4)-1)), b.dword(0)))
	base := b.after(within.host, some, b.requireNone(b.and(active, wrong)))
	offset := b.mul(b.and(address, b.dword(^3)), b.dword(b.lanes))
	if r.Size < 4 {
		offset = b.add(offset, b.and(address, b.dword(3)))
	}
	if shared {
		return b.row(b.add(base, b.extend(offset)))
	}
	return location{base: base, offsets: b.add(b.laneSteps(4), offset)}
}
