package build

import (
	"math/bits"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// request is an access in the graph's terms.
type request struct {
	*ir.Access
	address
	mask ref
	data []ref
	// predicted says that the address has been guarded to have the shape that it had before, and that the
	// lanes outside the mask may hold anything.
	predicted bool
	occupied  bool // the mask has been guarded not to be empty
}

// perform adds an access with the guards that make it safe, and returns the dwords that it reads.
func (b *Builder) perform(a *ir.Access, p trace.Prediction) []ref {
	r := request{Access: a, mask: b.refine(b.values[a.Mask])}
	zeros := slices.Repeat([]ref{b.Dword(0)}, a.Dwords())
	if r.mask == graph.False || p.Mask == trace.NoLanes || a.Space == ir.Private && a.Kind.Atomic() {
		b.assume(r.mask, false)
		return zeros
	}
	if p.Outside {
		b.requireOutside(b.values[a.Addr], r.mask)
		return zeros
	}
	if b.usuallyWhole && !p.OnceFull && !b.Varies(r.mask) && b.mayGuard(b.Not(r.mask)) { // a route for the edge
		b.guard(b.Not(r.mask), graph.Misspeculated)
		return zeros
	}
	if argument := b.argument(a); argument != nil {
		return argument
	}
	if p.Mask == trace.AllLanes {
		b.assume(r.mask, true)
		r.mask = graph.True
	}
	for _, d := range a.Data {
		r.data = append(r.data, b.Trim(b.values[d], bitsOf(a)))
	}
	b.findAddress(&r, p)
	if r.Uniform && (needsLanes(a) || !r.occupied) {
		r.mask = b.And(r.mask, b.Mask(b.Qword(1))) // lane 0 acts for the wave
	}

	var results []ref
	if r.Space == ir.Private {
		results = b.accessScratch(&r)
	} else {
		results = b.move(&r, b.locate(&r, p))
	}
	if r.Uniform {
		for i, x := range results {
			results[i] = b.ReadLane(x, b.Dword(0))
		}
	}
	return results
}

// findAddress fills in the address of a request, and guards its shape and its alignment.
func (b *Builder) findAddress(r *request, p trace.Prediction) {
	whole := b.values[r.Addr]
	r.address = b.addressOf(whole)
	if r.Kind.Atomic() && b.trailingZeros(whole) < bits.TrailingZeros(uint(r.Size)) {
		b.requireZero(b.scalarized(b.And(b.lowDword(&r.address), b.Dword(r.Size-1))), r.mask)
	}
	if r.index != 0 && (r.Space != ir.Private || p.Linear && p.Stride <= 0) {
		b.requireShape(&r.address, r.Space, r.mask, p)
		r.predicted = r.index == 0
	}
	r.occupied = r.predicted || b.isEvidentlyOccupied(r.mask)
	if r.sharesAddress() && !r.occupied && p.Mask == trace.SomeLanes {
		b.requireSome(r.mask)
		r.occupied = true
	}
}

// isEvidentlyOccupied does not ask for the bits of a mask that is in vectors.
func (b *Builder) isEvidentlyOccupied(mask ref) bool {
	return mask == graph.True || b.OpOf(mask) == ir.OpLanes && b.isEmpty(mask) == graph.False
}

func (r *request) sharesAddress() bool { return r.index == 0 && r.table == graph.Zeros }

// needsLanes reports whether an access is more than general registers can do, even at one address.
func needsLanes(a *ir.Access) bool { return a.Kind.Atomic() || a.Indivisible() && a.Size > 8 }

// move adds the transfer of the data.
func (b *Builder) move(r *request, l location) []ref {
	late := b.stored[r.Space] || r.Kind != ir.Load
	b.stored[r.Space] = late
	if r.Kind != ir.Load && r.Space == ir.Local {
		b.growing = nil
	}
	memory := graph.Memory{Offset: int32(r.displacement), Class: graph.Class(r.Space), Size: uint8(r.Size), Shift: l.shift}
	mask := r.mask
	if l.coversAll && r.Kind == ir.Load && !r.Synchronizes() && (r.Size >= 4 || r.index == 0) {
		mask = graph.True
	}
	if b.Is(l.offsets, 0) && !needsLanes(r.Access) && (r.occupied || mask == graph.True) {
		return b.moveScalar(r, graph.Place{Base: l.base, Memory: memory}, late)
	}

	mayGrow := b.mayGrow(r, l.offsets, mask)
	if mayGrow {
		if results := b.combine(r, l); results != nil {
			return results
		}
	}
	access := graph.Access{Memory: memory, Kind: r.Kind, Data: r.data, Indivisible: r.Indivisible(), Rows: l.rows}
	b.Accesses = append(b.Accesses, access)
	imm := uint64(len(b.Accesses) - 1)
	node := b.Pin(graph.Node{Op: ir.OpAccess, Varying: true, Imm: imm, Args: [4]ref{l.base, l.offsets, mask}})
	if late {
		b.MarkLate(node)
	}
	if r.Kind == ir.Store {
		return nil
	}
	results := make([]ref, r.Dwords())
	if mayGrow {
		results = make([]ref, widestLoad/4)
		b.growing = append(b.growing, growingLoad{node, results})
	}
	for d := range results {
		results[d] = b.Pin(graph.Node{Op: ir.OpResult, Type: ir.B32, Varying: true, Imm: uint64(d), Args: [4]ref{node}})
		b.LimitBits(results[d], bitsOf(r.Access))
	}
	return results[:r.Dwords()]
}

// bitsOf returns those that an access moves, of each of its dwords.
func bitsOf(a *ir.Access) uint32 { return ^uint32(0) >> (32 - 8*min(a.Size, 4)) }

// moveScalar does an access whose lanes share one address. The last lane's store wins.
// Global dwords move in pairs, so that an aligned word of 8 bytes is never torn.
func (b *Builder) moveScalar(r *request, at graph.Place, late bool) (results []ref) {
	for done := 0; done < r.Size; done += int(at.Size) {
		at.Size = uint8(min(r.Size-done, 4))
		if r.Space == ir.Global && r.Size-done >= 8 {
			at.Size = 8
		}
		if r.Kind == ir.Store {
			_, last := b.activeLanes(r.mask)
			x := b.readLaneOf(r.mask, r.data[done/4], last)
			if at.Size == 8 {
				x = b.Pack(x, b.readLaneOf(r.mask, r.data[done/4+1], last))
			}
			b.Store(at.Plus(done), x)
			continue
		}
		x := b.Load(at.Plus(done))
		if late {
			b.MarkLate(x)
		}
		results = append(results, b.Low(x))
		if at.Size == 8 {
			results = append(results, b.High(x))
		}
	}
	return results
}
