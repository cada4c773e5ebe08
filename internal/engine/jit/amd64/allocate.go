package amd64

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/amd64/x86"
	"github.com/wavetank/wavetank/internal/engine/jit/backend"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// maxBank is the most registers of one kind.
const maxBank = 32

// bank is the registers of one kind.
type bank struct {
	registers []x86.Operand
	holders   [maxBank]ref
	pinned    uint32 // those that the present node uses
	move      *x86.Op
}

// The banks. Without registers for masks, the last is empty.
const (
	generalBank = iota
	vectorBank
	maskBank
	numBanks
)

// allocator decides where values live as the nodes are emitted in order. When it runs out of registers, it
// evicts the value whose next use is furthest. The store of such a value is inserted where it was defined,
// so its slot is valid on every path.
type allocator struct {
	*graph.Graph
	x86.Assembler
	order  *graph.Order
	target *backend.Target
	banks  [numBanks]bank

	values      []value // by node
	uses        []use
	spans       []span // by block
	suspensions []position
	nextStore   []position // by class
	nextBarrier position   // past which no volatile load may move
	nextCall    position   // past which only the load of a constant may

	at position
	// Slots lie in the frame, unless other waves may run while they are in use.
	shared, private slots
}

// slots is an area for spills, which grows away from its base.
type slots struct {
	base      x86.Operand
	direction int
	bytes     int
	made      [2][]slot // for scalars, and for vectors
}

type slot struct {
	at   x86.Operand
	free position // after which
}

func (a *allocator) reset(g *graph.Graph, order *graph.Order) {
	a.Graph, a.order = g, order
	a.Assembler.Reset()
	a.values = graph.Resized(a.values, len(g.Nodes))
	a.shared.reset(x86.At(frameRegister, 0), -1, g.TemporaryBytes)
	a.private.reset(x86.At(vectorsRegister, int(frame.PrivateOffset)), +1, g.PrivateBytes)
	a.number()
	a.findEnds()
	a.listUses()

	for i := range a.banks {
		clear(a.banks[i].holders[:])
	}
	a.banks[generalBank].registers = regionRegisters
	if g.Waves == 0 {
		a.banks[generalBank].registers = blockRegisters
	}
}

func (s *slots) reset(base x86.Operand, direction, taken int) {
	*s = slots{base, direction, taken, [2][]slot{s.made[0][:0], s.made[1][:0]}}
}

// add returns new room.
func (s *slots) add(size int) x86.Operand {
	s.bytes = (s.bytes+size-1)&^(size-1) + size
	if s.direction < 0 {
		return s.base.Plus(-s.bytes)
	}
	return s.base.Plus(s.bytes - size)
}

// take returns room that is free between two positions.
func (s *slots) take(size int, from, to position) x86.Operand {
	made := &s.made[min(size/16, 1)]
	i := slices.IndexFunc(*made, func(s slot) bool { return s.free < from })
	if i < 0 {
		i, *made = len(*made), append(*made, slot{at: s.add(size)})
	}
	(*made)[i].free = to
	return (*made)[i].at
}

func (a *allocator) bankIndex(r ref) int {
	switch n := &a.Nodes[r]; {
	case !n.Varying:
		return generalBank
	case n.Type == ir.B1 && a.target.Masks:
		return maskBank
	}
	return vectorBank
}

func (a *allocator) bankOf(r ref) *bank { return &a.banks[a.bankIndex(r)] }

// sizeOf returns the size of the register that holds r.
func (a *allocator) sizeOf(r ref) int {
	switch {
	case a.bankIndex(r) == vectorBank:
		return a.target.Bytes()
	case a.TypeOf(r) == ir.B64:
		return 8
	}
	return 4
}

// nextUse returns the first position after this one that uses r. One that only waits for a loop's next round
// counts as used at the loop's end.
func (a *allocator) nextUse(r ref) position {
	v := &a.values[r]
	for v.nextUse != 0 && a.uses[v.nextUse].at <= a.at {
		v.nextUse = a.uses[v.nextUse].next
	}
	switch {
	case v.nextUse != 0:
		return a.uses[v.nextUse].at
	case v.end > a.at && (!v.lazy || v.held):
		return v.end
	}
	return never
}

func (a *allocator) inRegister(r ref) bool { return a.values[r].register != 0 }

// dying reports whether the present node may overwrite the register that holds r.
func (a *allocator) dying(r ref) bool { return a.inRegister(r) && a.nextUse(r) == never }

// victim returns the unpinned register that is cheapest to take.
func (a *allocator) victim(b *bank) int {
	best, furthest := -1, position(-1)
	for i, holder := range b.holders[:len(b.registers)] {
		if b.pinned>>i&1 != 0 {
			continue
		} else if holder == 0 {
			return i
		}
		// This node may have yet to ask for a value that no later one needs.
		next := a.nextUse(holder)
		if next == never {
			next = a.at
		}
		if next > furthest {
			best, furthest = i, next
		}
	}
	return best
}

// reserve returns a free register of a bank, evicting its value if need be.
func (a *allocator) reserve(b *bank) int {
	i := a.victim(b)
	if holder := b.holders[i]; holder != 0 {
		a.spill(holder)
		a.unbind(holder)
	}
	b.pinned |= 1 << i
	return i
}

func (a *allocator) bind(r ref, b *bank, i int) {
	a.unbind(b.holders[i])
	b.holders[i], a.values[r].register = r, int8(i+1)
}

func (a *allocator) unbind(r ref) {
	if v := &a.values[r]; v.register != 0 {
		a.bankOf(r).holders[v.register-1] = 0
		v.register, v.held = 0, false
	}
}

// define notes that r has just got its value, in the register that holds it.
func (a *allocator) define(r ref) {
	v := &a.values[r]
	v.first, v.gap = v.register, a.NewGap()
}

// spill makes sure that r can be had without a register.
func (a *allocator) spill(r ref) {
	if v := &a.values[r]; !v.lazy && v.slot.Kind == x86.None {
		b, size := a.bankOf(r), a.sizeOf(r)
		v.slot = a.areaFor(v).take(max(size, 8), v.def, v.end).Sized(size)
		a.Insert(v.gap, b.move, v.slot, b.registers[v.first-1].Sized(size))
	}
}

// vacate takes every value out of its register, before other code overwrites that.
func (a *allocator) vacate() {
	for k := range a.banks {
		for _, r := range &a.banks[k].holders {
			if r != 0 && a.values[r].end > a.at {
				a.spill(r)
			}
			a.unbind(r)
		}
	}
}

func (a *allocator) areaFor(v *value) *slots {
	if a.outlastsSuspension(v) {
		return &a.private
	}
	return &a.shared
}

// release frees what the node r was the last to use.
func (a *allocator) release(r ref) {
	a.eachUse(r, func(used, _ ref) {
		if a.dying(used) {
			a.unbind(used)
		}
	})
	a.unpin()
}

func (a *allocator) unpin() {
	for i := range a.banks {
		a.banks[i].pinned = 0
	}
}
