package jit

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Lanes that lie too far apart for windows are loaded in pieces. Each lane's
// dwords are spread over a whole vector, which the host does as it loads. The
// vectors are blended, and then transposed within each 16 bytes.

var pieceLoads = map[int]ir.Op{1: opLoadSplat, 2: opLoadPair, 4: opLoadQuad}

// piecesCost estimates the instructions that [graph.loadPieces] takes, as [windows.cost] does.
func (g *graph) piecesCost(dwords int) int {
	return g.target.width*(3+dwords%2*(dwords/2)*3)/2 + 2*dwords
}

// loadPieces loads some dwords for every lane. at gives the place of lane i of a strip.
func (g *graph) loadPieces(at func(i int) place, dwords int) (results []ref) {
	for first := 0; first < dwords; first = len(results) {
		size := 4
		for size > dwords-first {
			size /= 2
		}
		// Of each four lanes, vector v holds those from v*each on.
		each, vectors := 4/size, make([]ref, size)
		for i := range g.target.width {
			piece, v := g.access(pieceLoads[size], at(i).plus(4*first), 0, 0), i%4/each
			vectors[v] = g.blend((1<<size-1)<<(i/4*4+i%each*size), piece, vectors[v])
		}
		results = append(results, g.deal(vectors)...)
	}
	return results
}

// readROM loads whole rows, so that the look-ups of a row's columns share their work.
func (g *graph) readROM(rom ir.ROM, column int, index ref) ref {
	rows := rom.Rows()
	base := g.constant(ir.B64, uint64(uintptr(unsafe.Pointer(&rows[0]))))
	offsets := g.mul(g.and(index, g.dword(len(rows)-1)), g.dword(int(unsafe.Sizeof(ir.Row{}))))
	if !g.varies(index) {
		return g.scalar(opScalarLoad, ir.B32, uint64(4*column), g.add(base, g.extend(offsets)))
	}
	rowOf := func(i int) place { return place{base: base, offset: g.stripOffset(offsets, i)} }
	return g.loadPieces(rowOf, len(ir.Row{}))[column]
}

// deal transposes vectors in which the dwords of a lane are adjacent.
func (g *graph) deal(vectors []ref) []ref {
	if len(vectors) == 1 {
		return vectors
	}
	var halves [2][]ref
	for i := 0; i < len(vectors); i += 2 {
		for parity, op := range []ir.Op{opEven, opOdd} {
			halves[parity] = append(halves[parity], g.vector(op, ir.B32, 0, vectors[i], vectors[i+1]))
		}
	}
	evens, odds := g.deal(halves[0]), g.deal(halves[1])
	var results []ref
	for i := range evens {
		results = append(results, evens[i], odds[i])
	}
	return results
}

// storeQuads stores four dwords for every lane, one lane after another. It needs strips of two quads.
func (g *graph) storeQuads(at func(i int) place, data []ref) {
	var stores []node // are added together, so that they can be scheduled together
	vectors := g.interleave(data)
	for i := range g.target.width {
		p := at(i)
		stores = append(stores, node{
			op: opStoreFirstQuad + ir.Op(i/4), typ: ir.B32, varying: true, access: p.access, imm: uint64(p.displacement),
			args: [4]ref{p.base, p.offset, 0, vectors[i%4]},
		})
	}
	for _, n := range stores {
		g.push(&n)
	}
}

// interleave is the inverse of deal.
func (g *graph) interleave(dwords []ref) (vectors []ref) {
	if len(dwords) == 1 {
		return dwords
	}
	var halves [2][]ref
	for i, x := range dwords {
		halves[i%2] = append(halves[i%2], x)
	}
	evens, odds := g.interleave(halves[0]), g.interleave(halves[1])
	for i := range evens {
		low := g.vector(opUnpackLow, ir.B32, 0, evens[i], odds[i])
		high := g.vector(opUnpackHigh, ir.B32, 0, evens[i], odds[i])
		vectors = append(vectors, low, high)
	}
	return vectors
}
