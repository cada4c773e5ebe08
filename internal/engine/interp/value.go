package interp

import (
	"iter"
	"math/bits"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// value holds a node's result. Words form an array of their own width, of
// which a uniform node sets only the first. A Boolean is a bit for each lane
// in word 0; a uniform one sets or clears them all.
type value [ir.MaxLanes]uint64

type number interface {
	ir.Integer | ir.Real
}

func as[T number](v *value) *[ir.MaxLanes]T { return (*[ir.MaxLanes]T)(unsafe.Pointer(v)) }

// set makes v the uniform value x.
func (v *value) set(t ir.Type, x uint64) {
	switch t {
	case ir.B1:
		v[0] = -x
	case ir.B32:
		as[uint32](v)[0] = uint32(x)
	default:
		v[0] = x
	}
}

func (v *value) get(t ir.Type, lane int) uint64 {
	switch t {
	case ir.B1:
		return v[0] >> lane & 1
	case ir.B32:
		return uint64(as[uint32](v)[lane])
	default:
		return v[lane]
	}
}

// spread copies a uniform word to every lane.
func (m *Machine) spread(r ir.Ref) {
	switch n := &m.in.Nodes[r]; {
	case n.Varying:
	case n.Type == ir.B32:
		v := &m.values[r]
		fill(v[:ir.MaxLanes/2], uint64(as[uint32](v)[0])*(1<<32|1))
	case n.Type == ir.B64:
		fill(m.values[r][:], m.values[r][0])
	}
}

func fill(words []uint64, x uint64) {
	for ; len(words) >= 4; words = words[4:] {
		words[0], words[1], words[2], words[3] = x, x, x, x
	}
}

func (m *Machine) uniform(r ir.Ref) uint32 { return as[uint32](&m.values[r])[0] }

func (m *Machine) mask(r ir.Ref) uint64 { return m.values[r][0] & m.all }

// perLane returns a dword for each lane.
func (m *Machine) perLane(r ir.Ref) []uint32 {
	m.spread(r)
	return as[uint32](&m.values[r])[:m.lanes]
}

// word returns a value of any type as one lane sees it.
func (m *Machine) word(r ir.Ref, lane int) uint64 {
	n := &m.in.Nodes[r]
	if !n.Varying {
		lane = 0
	}
	return m.values[r].get(n.Type, lane)
}

// lane reduces a number modulo the wave size.
func (m *Machine) lane(n uint32) uint32 { return n & uint32(m.lanes-1) }

func eachLane(mask uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; mask != 0 && yield(bits.TrailingZeros64(mask)); mask &= mask - 1 {
		}
	}
}
