package probe

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A Shape is where the lanes of an access lie in memory, relative to the first. Most sites have the same few
// again and again, so a shape is compared with the one before, and divided into runs only if it differs.
type Shape struct {
	Runs  []Run // which may overlap
	Times int   // how often it has come
	// Start and End bound the runs of a stable shape.
	Start, End int64

	lanes   uint64
	offsets [2]wave.Register
}

// Stable reports whether the runs are in order, and will never change.
// If not, the site's next shape may overwrite them.
func (s *Shape) Stable() bool { return s.Times > 1 }

// A Run is the bytes of some lanes that follow each other in memory.
type Run struct {
	Offset int64 // from the address of the access's first lane
	Bytes  int32
	Lane   uint8 // the first of them
	Step   int8  // the distance to the next
}

// shapeBits make a hash of the active lanes, by which a layout keeps its shapes.
const shapeBits = 5

// A layout is the registers that one probe writes, and the shapes that they have held. It serves all the
// accesses of a block whose addresses differ only by constants.
type layout struct {
	block   *Block
	scalars ir.Reg // the active lanes, and then the first one's address
	offsets ir.Reg // each lane's distance from that; 0 if the address is uniform
	wide    bool   // its addresses have 64 bits
	size    int32

	present *Shape
	seenAt  uint64 // the run of the block that had it
	shapes  *[1 << shapeBits]*Shape
}

// Shape returns that of a Global or Local access.
func (l *layout) Shape(w *wave.Wave) *Shape {
	if l.seenAt != l.block.runs {
		l.findShape(w)
	}
	return l.present
}

func (l *layout) findShape(w *wave.Wave) {
	if l.shapes == nil {
		l.shapes = new([1 << shapeBits]*Shape)
	}
	const goldenRatio = 0x9e3779b97f4a7c15
	lanes, offsets := l.Lanes(w), l.offsetsIn(w)
	slot := &l.shapes[lanes*goldenRatio>>(64-shapeBits)]
	switch s := *slot; {
	case s == nil || s.lanes != lanes || !slices.Equal(offsets, s.offsets[:len(offsets)]):
		if s == nil || s.Stable() {
			s = &Shape{Runs: make([]Run, bits.OnesCount64(lanes))}
		}
		*slot = s
		s.lanes = lanes
		s.Times = 0
		copy(s.offsets[:], offsets)
		order := everyLane[:]
		if lanes != math.MaxUint64 {
			order = listLanes(make([]uint8, 0, ir.MaxLanes), lanes)
		}
		l.divide(s, order)
	case !s.Stable() && lanes != 0: // it has come twice, and so is worth sorting
		order := listLanes(nil, lanes)
		slices.SortStableFunc(order, func(a, b uint8) int {
			return cmp.Compare(l.offset(s.offsets[:], int(a)), l.offset(s.offsets[:], int(b)))
		})
		l.divide(s, order)
		last := s.Runs[len(s.Runs)-1]
		s.Start, s.End = s.Runs[0].Offset, last.Offset+int64(last.Bytes)
	}
	l.present, l.seenAt = *slot, l.block.runs
	l.present.Times++
}

var everyLane = [ir.MaxLanes]uint8(listLanes(nil, math.MaxUint64))

func listLanes(list []uint8, lanes uint64) []uint8 {
	for lane := range Bits(lanes) {
		list = append(list, uint8(lane))
	}
	return list
}

// divide gives a shape its runs, taking its lanes in some order.
func (l *layout) divide(s *Shape, order []uint8) {
	runs, size := slices.Grow(s.Runs[:0], len(order))[:len(order)], l.size
	n, previous := 0, int64(math.MinInt64)
	for _, lane := range order {
		offset := int64(int32(s.offsets[0][lane%ir.MaxLanes]))
		if l.wide {
			offset = int64(uint32(offset)) | int64(s.offsets[1][lane%ir.MaxLanes])<<32
		}
		switch gap := uint64(offset - previous); {
		case gap > uint64(size) || n == 0:
		case gap == 0: // the same bytes again
			continue
		case gap == uint64(size):
			extended := runs[n-1].extend(lane, size)
			if extended {
				previous = offset
				continue
			}
		}
		runs[n] = Run{Offset: offset, Bytes: size, Lane: lane}
		previous = offset
		n++
	}
	s.Runs = runs[:n]
}

// extend adds the bytes that follow, if their lane keeps to the step.
func (r *Run) extend(lane uint8, size int32) bool {
	distance := int32(lane) - int32(r.Lane)
	if r.Bytes == size {
		r.Step = int8(distance)
	} else if distance*size != int32(r.Step)*r.Bytes {
		return false
	}
	r.Bytes += size
	return true
}

func (l *layout) offsetsIn(w *wave.Wave) []wave.Register {
	switch {
	case l.offsets == 0:
		return nil
	case l.wide:
		return w.Vector[l.offsets:][:2]
	}
	return w.Vector[l.offsets:][:1]
}

// offset returns how far a lane's address lies from the first's.
func (l *layout) offset(offsets []wave.Register, lane int) int64 {
	switch {
	case l.offsets == 0:
		return 0
	case l.wide:
		return int64(offsets[0][lane]) | int64(offsets[1][lane])<<32
	}
	return int64(int32(offsets[0][lane]))
}

// Lanes returns those that took part. A uniform access has lane 0.
func (l *layout) Lanes(w *wave.Wave) uint64 { return w.Pair(l.scalars) }
