package jit

import (
	"math"
	"math/bits"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/x86"
)

// bank is the registers of one kind. All are free between phases.
type bank struct {
	registers []x86.Operand
	holders   []ref
	pinned    uint32 // those that the present step uses
	withheld  uint32 // those that the present loop uses
}

func newBank(registers []x86.Operand) *bank {
	return &bank{registers: registers, holders: make([]ref, len(registers))}
}

// residence says where a value is.
type residence struct {
	register int8        // its index in the bank, plus one
	slot     x86.Operand // in the frame, if it has been stored
	lasting  bool        // the slot holds every strip
	withheld bool        // it keeps its register for the whole loop
	nextUse  int32       // index in allocator.uses; 0 if there are no more
	lastUse  int32       // a step
}

// use is an element of a value's list of uses.
type use struct{ step, next int32 }

// allocator decides where values live as the steps are emitted in order.
// When it runs out of registers it evicts the value whose next use is furthest.
type allocator struct {
	*schedule
	general, vectors, masks *bank

	values   []residence // by node
	uses     []use
	step     int32
	phaseEnd int32 // the phase's last step

	scalarBytes, vectorBytes int   // of slots, so far
	freeStrips, freeWholes   []int // offsets of slots that can be used again
	lasting                  []ref // the values in whole slots
}

// makeBanks is needed once for a target.
func (a *allocator) makeBanks(t *targetInfo) {
	var vectors, masks []x86.Operand
	for i := range t.vectors - 1 {
		vectors = append(vectors, x86.VectorRegister(i, t.bytes()))
	}
	for i := 1; i < t.masks-1; i++ {
		masks = append(masks, x86.K(i))
	}
	a.general, a.vectors = newBank(generalRegisters), newBank(vectors)
	a.masks = a.vectors
	if masks != nil {
		a.masks = newBank(masks)
	}
}

func (a *allocator) reset(s *schedule) {
	*a = allocator{
		schedule: s, general: a.general, vectors: a.vectors, masks: a.masks,
		values: resized(a.values, len(s.nodes)), uses: append(a.uses[:0], use{}),
		freeStrips: a.freeStrips[:0], freeWholes: a.freeWholes[:0], lasting: a.lasting[:0],
	}
	for _, b := range [...]*bank{a.general, a.vectors, a.masks} {
		clear(b.holders)
		b.pinned, b.withheld = 0, 0
	}
	for step, r := range slices.Backward(s.steps) {
		s.eachUse(r, func(used, _ ref) {
			v := &a.values[used]
			a.uses = append(a.uses, use{int32(step), v.nextUse})
			v.nextUse, v.lastUse = int32(len(a.uses)-1), max(v.lastUse, int32(step))
		})
	}
}

func (a *allocator) bankOf(r ref) *bank {
	switch n := &a.nodes[r]; {
	case !n.varying || n.op == opStripOffset:
		return a.general
	case n.typ == ir.B1:
		return a.masks
	}
	return a.vectors
}

const notInPhase = math.MaxInt32

// nextUse returns the next step after this one, in this phase, that uses r.
func (a *allocator) nextUse(r ref) int32 {
	v := &a.values[r]
	if v.withheld {
		return a.phaseEnd
	}
	for v.nextUse != 0 && a.uses[v.nextUse].step <= a.step {
		v.nextUse = a.uses[v.nextUse].next
	}
	return a.useAfter(r, a.step)
}

// useAfter is like nextUse, for this step or a later one.
func (a *allocator) useAfter(r ref, step int32) int32 {
	for i := a.values[r].nextUse; i != 0 && a.uses[i].step <= a.phaseEnd; i = a.uses[i].next {
		if a.uses[i].step > step {
			return a.uses[i].step
		}
	}
	return notInPhase
}

// withhold keeps r in its register until [allocator.freeWithheld].
func (a *allocator) withhold(r ref) {
	b, v := a.bankOf(r), &a.values[r]
	b.withheld, b.pinned, v.withheld = b.withheld|1<<(v.register-1), 0, true
}

func (a *allocator) freeWithheld() {
	for _, b := range []*bank{a.general, a.vectors} {
		for ; b.withheld != 0; b.withheld &= b.withheld - 1 {
			r := b.holders[bits.TrailingZeros32(b.withheld)]
			a.values[r].withheld = false
			a.unbind(r)
		}
	}
}

func (a *allocator) inRegister(r ref) bool { return a.values[r].register != 0 }

// dying reports whether this step may overwrite the register that holds r.
func (a *allocator) dying(r ref) bool { return a.inRegister(r) && a.nextUse(r) == notInPhase }

// victim returns the unpinned register that is cheapest to take.
func (a *allocator) victim(b *bank) int {
	best, furthest := -1, int32(-1)
	for i, holder := range b.holders {
		if (b.pinned|b.withheld)>>i&1 != 0 {
			continue
		}
		if holder == 0 {
			return i
		}
		// This step may have yet to ask for a value that no later one needs.
		next := a.nextUse(holder)
		if next == notInPhase {
			next = a.step
		}
		if next > furthest {
			best, furthest = i, next
		}
	}
	return best
}

func (a *allocator) bind(r ref, b *bank, i int) {
	a.unbind(b.holders[i])
	b.holders[i], a.values[r].register = r, int8(i+1)
}

func (a *allocator) unbind(r ref) {
	if v := &a.values[r]; v.register != 0 {
		a.bankOf(r).holders[v.register-1], v.register = 0, 0
	}
}

// assignSlot gives r a place in the frame. One that only serves a spill
// within a loop needs room for just one strip.
func (a *allocator) assignSlot(r ref) {
	v := &a.values[r]
	var offset int
	v.lasting = a.varies(r) && (v.lastUse > a.phaseEnd || a.opOf(r) == ir.OpResult)
	switch {
	case !a.varies(r):
		a.scalarBytes += 8
		offset = -a.scalarBytes
	case v.lasting:
		offset = a.takeSlot(&a.freeWholes, 4*a.lanes)
		a.lasting = append(a.lasting, r)
	default:
		offset = a.takeSlot(&a.freeStrips, a.target.bytes())
	}
	v.slot = x86.At(frameRegister, offset)
}

func (a *allocator) takeSlot(free *[]int, size int) (offset int) {
	if n := len(*free); n > 0 {
		offset, *free = (*free)[n-1], (*free)[:n-1]
		return offset
	}
	a.vectorBytes += size
	return a.vectorBytes - size
}

func (a *allocator) fits() bool {
	return a.scalarBytes <= scalarSlotBytes && a.vectorBytes <= vectorSlotBytes
}

// release frees what the step r was the last in its phase to use.
func (a *allocator) release(r ref) {
	a.eachUse(r, func(used, _ ref) {
		if a.nextUse(used) != notInPhase {
			return
		}
		a.unbind(used)
		if v := &a.values[used]; a.varies(used) && v.slot.Kind != x86.None && !v.lasting {
			a.freeStrips, v.slot = append(a.freeStrips, v.slot.Displacement()), x86.Operand{}
		}
	})
	a.general.pinned, a.vectors.pinned, a.masks.pinned = 0, 0, 0
}

// endPhase frees the slots of values that no later phase needs.
func (a *allocator) endPhase() {
	a.lasting = slices.DeleteFunc(a.lasting, func(r ref) bool {
		v := &a.values[r]
		if v.lastUse <= a.phaseEnd {
			a.freeWholes = append(a.freeWholes, v.slot.Displacement())
		}
		return v.lastUse <= a.phaseEnd
	})
}
