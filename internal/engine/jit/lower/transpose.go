package lower

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// A kernel transposes a tile by letting neighbouring lanes go down its columns, so each lane takes a host instruction.
// But the dwords that follow those of one part are often other parts', and four such parts then move as one of quads.

// A column is four parts, of which each lies a dword after the last.
type column [quadLanes]int

// columnsOf returns those of an access, if it is best done by them.
func (l *Lowerer) columnsOf(n *graph.Node) (columns []column) {
	a, offsets := &l.in.Accesses[n.Imm], l.in.TableOf(n.Args[1])
	if offsets == nil || n.Args[2] != graph.True || a.Size != 4 || a.Shift != 0 || l.parts()%quadLanes != 0 {
		return nil
	}
	switch how := l.planFor(a, new(l.patternIn(offsets, 0)), true).transfer; {
	case a.Kind == ir.Load && how == byOffsets:
	case a.Kind == ir.Store && how == byLane && l.in.Varies(a.Data[0]) && !overlap(l.sorted(offsets), 4):
	default:
		return nil
	}
	start := func(part int) uint32 { return offsets[part*l.Lanes] }
	var left []int
	for part := range l.parts() {
		left = append(left, part)
	}
	for len(left) > 0 {
		first := slices.MinFunc(left, func(p, q int) int { return cmp.Compare(start(p), start(q)) })
		var c column
		for d := range c {
			i := slices.IndexFunc(left, func(part int) bool {
				return start(part) == start(first)+uint32(4*d) && l.patternIn(offsets, part) == l.patternIn(offsets, first)
			})
			if i < 0 {
				return nil
			}
			c[d] = left[i]
			left = slices.Delete(left, i, i+1)
		}
		columns = append(columns, c)
	}
	return columns
}

// overlap reports whether any of some ascending ranges do.
func overlap(starts []uint32, size uint32) bool {
	for i := 1; i < len(starts); i++ {
		if starts[i]-starts[i-1] < size {
			return true
		}
	}
	return false
}

// accessByColumns is a step of a scalar phase, since it needs all parts at once.
func (l *Lowerer) accessByColumns(r ref, columns []column) {
	n := &l.in.Nodes[r]
	a, offsets := &l.in.Accesses[n.Imm], l.in.TableOf(n.Args[1])
	at := graph.Place{Base: l.scalar(n.Args[0]), Memory: a.Memory}
	var result graph.Place
	for _, x := range l.resultsOf(r) {
		result = l.newWhole(x).dwords[0]
	}
	clear(l.loads)
	for _, c := range columns {
		laneAt := func(i int) graph.Place { return at.Plus(int(offsets[c[0]*l.Lanes+i])) }
		if a.Kind == ir.Load {
			for d, x := range l.loadPieces(laneAt, quadLanes) {
				l.storeVector(result.Plus(c[d]*l.target.Bytes()), x)
			}
			continue
		}
		var data []ref
		for _, part := range c {
			data = append(data, l.vectorOf(a.Data[0], part))
		}
		l.storeQuads(laneAt, new(l.patternIn(offsets, c[0])), data)
	}
}
