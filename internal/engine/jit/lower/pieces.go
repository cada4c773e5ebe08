package lower

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// Lanes that lie too far apart for windows are loaded in pieces. Each lane's dwords are spread over a whole
// vector, which the host does as it loads. The vectors are blended, and then transposed within each 16 bytes.

// piecesCost estimates the instructions that [Lowerer.loadPieces] takes, as [windows.cost] does.
func (l *Lowerer) piecesCost(dwords int) int {
	return l.Lanes*(3+dwords%2*(dwords/2)*3)/2 + 2*dwords
}

// loadPieces loads some dwords for every lane. at gives the place of lane i.
func (l *Lowerer) loadPieces(at func(i int) graph.Place, dwords int) (results []ref) {
	for first := 0; first < dwords; first = len(results) {
		size := 4
		for size > dwords-first {
			size /= 2
		}
		// Of each four lanes, vector v holds those from v*each on.
		each, vectors := 4/size, make([]ref, size)
		for i := range l.Lanes {
			piece, v := l.loadSplat(at(i).Plus(4*first), 4*size), i%4/each
			if vectors[v] != 0 {
				piece = l.blend((1<<size-1)<<(i/4*4+i%each*size), piece, vectors[v])
			}
			vectors[v] = piece
		}
		results = append(results, l.deal(vectors)...)
	}
	return results
}

// readROM loads whole rows, so that the look-ups of a row's columns share their work.
func (l *Lowerer) readROM(rom ir.ROM, column int, index ref) ref {
	pointer := l.header(unsafe.Offsetof(frame.Header{}.ROMs)+8*uintptr(rom), 8, graph.Constant)
	rows := l.constantAt(l.Load(pointer))
	offsets := l.Times(l.And(index, l.Dword(len(rom.Rows())-1)), int(unsafe.Sizeof(ir.Row{})))
	rowOf := func(i int) graph.Place { return rows.Indexed(l.Extend(l.ReadLane(offsets, l.Dword(i))), 0) }
	if !l.Varies(offsets) {
		return l.Load(rowOf(0).Plus(4 * column).Sized(4))
	}
	return l.loadPieces(rowOf, len(ir.Row{}))[column]
}

// deal transposes vectors in which the dwords of a lane are adjacent.
func (l *Lowerer) deal(vectors []ref) []ref {
	if len(vectors) == 1 {
		return vectors
	}
	var halves [2][]ref
	for i := 0; i < len(vectors); i += 2 {
		for parity := range halves {
			halves[parity] = append(halves[parity], l.dwordsOf([2]ref(vectors[i:]), byQuads, 2, parity))
		}
	}
	evens, odds := l.deal(halves[0]), l.deal(halves[1])
	var results []ref
	for i := range evens {
		results = append(results, evens[i], odds[i])
	}
	return results
}

// fillsQuads reports whether lanes of some size go in groups that each fill 16 bytes.
func (l *Lowerer) fillsQuads(p *trace.Pattern, size int) bool {
	if p == nil || quadBytes%size != 0 {
		return size == quadBytes
	}
	for i := range l.Lanes {
		if within := i % (quadBytes / size); int(p[i]-p[i-within]) != within*size {
			return false
		}
	}
	return true
}

// storePieces stores some dwords for every lane, one lane after another.
func (l *Lowerer) storePieces(at func(i int) graph.Place, p *trace.Pattern, data []ref) {
	if l.fillsQuads(p, 4*len(data)) {
		l.storeQuads(at, p, data)
		return
	}
	pairs := l.gatherDwords(data)
	for i := range l.Lanes {
		x := pairs[i%quadLanes/2]
		if i >= quadLanes {
			x = l.Pick(x, x, func(j int) int { return i&^3 + j%quadLanes })
		}
		if i%2 == 1 {
			x = l.Pick(x, x, func(j int) int { return j | 2 })
		}
		l.Transfer(graph.OpStorePart, ir.Void, true, at(i).Sized(8), 0, l.Splat(x))
	}
}

// storeQuads stores one such group after another. Two go at once if they are known to fill a vector.
func (l *Lowerer) storeQuads(at func(i int) graph.Place, p *trace.Pattern, data []ref) {
	vectors, each := l.gatherDwords(data), quadLanes/len(data)
	holder := func(lane int) ref { return vectors[lane%quadLanes/each] }
	for i := 0; i < l.Lanes; i += each {
		if next := i + each; p != nil && l.target.Bytes() == 2*quadBytes && next < l.Lanes && p[next]-p[i] == quadBytes {
			quads := [...]int{i &^ 3, l.Lanes + (next &^ 3)}
			l.storeVector(at(i), l.Pick(holder(i), holder(next), func(j int) int { return quads[j/4] + j%4 }))
			i = next
			continue
		}
		place := at(i).Sized(quadBytes)
		place.Part = uint8(i / quadLanes)
		l.Transfer(graph.OpStorePart, ir.Void, true, place, 0, l.Splat(holder(i)))
	}
}

// gatherDwords is the inverse of deal.
func (l *Lowerer) gatherDwords(dwords []ref) (vectors []ref) {
	if len(dwords) == 1 {
		return dwords
	}
	var halves [2][]ref
	for i, x := range dwords {
		halves[i%2] = append(halves[i%2], x)
	}
	evens, odds := l.gatherDwords(halves[0]), l.gatherDwords(halves[1])
	for i := range evens {
		vectors = append(vectors, l.unpack(evens[i], odds[i], 0), l.unpack(evens[i], odds[i], 1))
	}
	return vectors
}

// unpack alternates the lanes of x and y: those of the first or the second half of every four.
func (l *Lowerer) unpack(x, y ref, half int) ref {
	return l.Pick(x, y, func(i int) int { return l.laneAt(byQuads, half, i/2) + i%2*l.Lanes })
}
