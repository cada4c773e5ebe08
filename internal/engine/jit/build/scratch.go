package build

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// Scratch is interleaved by dwords. Lanes that share an address, as most do, thus lie side by side in the
// host's memory, and make a row.

// accessScratch moves one dword at a time, since a lane's dwords lie a row apart.
func (b *Builder) accessScratch(r *request) (results []ref) {
	var at location
	first := 0
	if r.sharesAddress() && r.occupied && r.Size >= 4 && r.displacement%4 == 0 {
		at, first = b.locateVariable(r), r.displacement*b.Lanes
	} else {
		at = b.locateScratch(r)
	}
	piece := *r.Access
	piece.Size = min(r.Size, 4)
	for d := range r.Dwords() {
		part := request{Access: &piece, mask: r.mask}
		part.displacement = first + 4*b.Lanes*d
		if r.Kind == ir.Store {
			part.data = r.data[d : d+1]
		}
		results = append(results, b.move(&part, at)...)
	}
	return results
}

func (b *Builder) scratchBytes() ref {
	return b.header(unsafe.Offsetof(frame.Header{}.ScratchBytes), 4)
}

func (b *Builder) scratch() ref {
	if b.region == nil {
		return b.header(unsafe.Offsetof(frame.Header{}.Scratch), 8)
	}
	return b.Load(b.Field(graph.VectorFile, graph.Constant, frame.RecordOffset+unsafe.Offsetof(frame.Record{}.Scratch), 8))
}

func (b *Builder) row(base ref) location {
	return location{base: base, offsets: b.Table(b.laneSteps(4)), coversAll: true}
}

// locateVariable guards whole dwords at constant distances from one base, as a function's variables are.
func (b *Builder) locateVariable(r *request) location {
	g, isNew := b.groupOf(r)
	if isNew {
		aligned := b.require(b.IsZero(b.And(r.uniform, b.Dword(3))))
		end := b.Add(b.Extend(b.Add(r.uniform, g.start)), b.Extend(g.reach))
		inside := b.require(b.Less(end, b.Extend(b.scratchBytes())))
		g.location = b.row(b.after(b.Add(b.scratch(), b.Times(b.SignExtend(r.uniform), b.Lanes)), aligned, inside))
	}
	return g.location
}

// locateScratch guards any other access.
func (b *Builder) locateScratch(r *request) location {
	at, active := b.lowDword(&r.address), r.mask
	shared := r.sharesAddress() && r.occupied
	if shared {
		active = graph.True
	}
	room := b.require(b.Or(b.AtMost(b.Dword(r.Size), b.scratchBytes()), b.isEmpty(active)))
	inside := b.requireAtMost(at, b.Plus(b.scratchBytes(), -r.Size), active)
	aligned := b.requireZero(b.And(at, b.Dword(min(r.Size, 4)-1)), active)
	base := b.after(b.scratch(), room, inside, aligned)

	offset := b.Times(b.And(at, b.Dword(^3)), b.Lanes)
	if r.Size < 4 {
		offset = b.Add(offset, b.And(at, b.Dword(3)))
	}
	if shared {
		return b.row(b.Add(base, b.Extend(offset)))
	}
	return location{base: base, offsets: b.Add(b.Table(b.laneSteps(4)), offset)}
}
