package amd64

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/amd64/x86"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

type ref = graph.Ref

// A position counts through the blocks in order. A block has one for its phis, one for each node, one for its
// terminator and one for its edges.
type position int32

// value is what is known of a node.
type value struct {
	def, end position // it is live only between these
	nextUse  int32    // index in allocator.uses; 0 if there are no more
	users    int32
	phi      ref // that it becomes, and whose register it would like

	// A lazy value has no code where it is defined. Each user takes it as an operand or computes it, and it
	// is never spilled.
	lazy     bool
	usedLate bool // by a lazy value

	register int8 // its index in the bank, plus one
	first    int8 // the same, where it is defined
	held     bool // it has its register from before a loop
	gap      x86.Gap
	slot     x86.Operand // that holds it, if it has been spilled
}

// use is an element of a value's list of uses.
type use struct {
	at   position
	next int32
}

// span is the first and last position of a block.
type span struct{ start, end position }

func (a *allocator) number() {
	a.spans, a.suspensions = graph.Resized(a.spans, len(a.Blocks)), a.suspensions[:0]
	at := position(0)
	for id := graph.Entry; int(id) < len(a.Blocks); id++ {
		b := &a.Blocks[id]
		at++
		a.spans[id].start = at
		for _, r := range b.Phis {
			a.values[r].def = at
		}
		for _, r := range b.Nodes {
			at++
			a.values[r].def = at
			if a.OpOf(r) == graph.OpYield {
				a.suspensions = append(a.suspensions, at)
			}
		}
		if b.End.Ending == graph.Switch {
			a.suspensions = append(a.suspensions, at+1)
		}
		at += 2
		a.spans[id].end = at
	}
}

// findEnds goes backward, so that it has seen all uses of a value when it reaches the definition.
func (a *allocator) findEnds() {
	a.nextStore = a.nextStore[:0]
	a.nextBarrier, a.nextCall = never, never
	reach := func(r ref, at position) {
		v := &a.values[r]
		v.end = max(v.end, at)
		v.users++
	}
	for id := graph.BlockID(len(a.Blocks) - 1); id >= graph.Entry; id-- {
		b, end := &a.Blocks[id], a.spans[id].end
		for _, e := range b.End.Successors() {
			for i, r := range e.Args {
				reach(r, end)
				if v := &a.values[r]; v.phi == 0 {
					v.phi = a.Blocks[e.To].Phis[i]
				}
			}
		}
		reach(b.End.Arg, end-1)
		for _, r := range slices.Backward(b.Nodes) {
			n, v := &a.Nodes[r], &a.values[r]
			a.extendOverLoops(v, end)
			v.lazy = a.mayBeLazy(r, v.end <= end)
			a.noteStore(n, v.def)
			at := v.def
			if v.lazy {
				at = v.end
			}
			for _, arg := range &n.Args {
				reach(arg, at)
				a.values[arg].usedLate = a.values[arg].usedLate || v.lazy
			}
		}
		for _, r := range b.Phis {
			a.extendOverLoops(&a.values[r], end)
		}
	}
}

// extendOverLoops keeps a value alive through each loop that uses it but does not define it.
func (a *allocator) extendOverLoops(v *value, blockEnd position) {
	if v.end <= blockEnd {
		return
	}
	for _, l := range a.order.Loops {
		if start := a.spans[l.Header].start; v.def < start && start <= v.end {
			v.end = max(v.end, a.spans[l.Last].end)
		}
	}
}

// outlastsSuspension reports whether other waves may run while v is live.
func (a *allocator) outlastsSuspension(v *value) bool {
	i, _ := slices.BinarySearch(a.suspensions, v.def)
	return i < len(a.suspensions) && a.suspensions[i] < v.end
}

const never = position(1<<31 - 1)

func (a *allocator) noteStore(n *graph.Node, at position) {
	switch n.Op {
	case ir.OpFence, graph.OpLocate, graph.OpYield, graph.OpFetchAdd, graph.OpCompareSwap:
		a.nextBarrier = at
	case graph.OpCall:
		a.nextCall = at
	}
	if graph.Writes(n.Op) {
		class := int(n.Memory().Class)
		for len(a.nextStore) <= class {
			a.nextStore = append(a.nextStore, never)
		}
		a.nextStore[class] = at
	}
}

// mayBeLazy decides that for a node, which may be local: used only in its own block.
func (a *allocator) mayBeLazy(r ref, local bool) bool {
	n, v := &a.Nodes[r], &a.values[r]
	switch {
	case a.isConstant(r):
		return true
	case n.Op == graph.OpLoad || n.Op == graph.OpLoadSplat || n.Op == graph.OpLoadPart:
		return (local && v.phi == 0 || a.hasFixedAddress(n)) && a.mayLoadLater(n, v, local)
	case n.Varying || v.phi != 0:
		return false
	}
	return graph.Compares(n.Op) || a.isExtension(r) || n.Op == ir.OpLow && local
}

// isConstant reports whether r can be had anywhere, without the help of a register.
func (a *allocator) isConstant(r ref) bool {
	switch n := &a.Nodes[r]; n.Op {
	case ir.OpConst, ir.OpTable, graph.OpBase, graph.OpData:
		return true
	case ir.OpLanes:
		return a.OpOf(n.Args[0]) == ir.OpConst
	case graph.OpSplat:
		return a.isConstant(n.Args[0]) && a.OpOf(n.Args[0]) != graph.OpData
	case graph.OpLoad:
		return n.Memory().Class == graph.Constant && a.hasFixedAddress(n) && isPlainLoad(n)
	}
	return false
}

func (a *allocator) hasFixedAddress(n *graph.Node) bool {
	base := a.OpOf(n.Args[0])
	return (base == graph.OpBase || base == graph.OpData) && n.Args[1] == 0
}

// isPlainLoad reports whether a load fills its result, so that the memory can stand in for it.
func isPlainLoad(n *graph.Node) bool { return n.Args[2] == 0 && (n.Varying || n.Memory().Size >= 4) }

func (a *allocator) mayLoadLater(n *graph.Node, v *value, local bool) bool {
	class := n.Memory().Class
	switch {
	case !isPlainLoad(n), int(class) < len(a.nextStore) && a.nextStore[class] < v.end:
		return false
	case class != graph.Constant && a.nextCall < v.end:
		return false
	case class.IsTemporary(): // all waves use the same ones
		return !a.outlastsSuspension(v)
	case class == graph.Local: // only waves that run on this thread can change it
		return local && v.phi == 0 && a.nextBarrier >= v.end
	case class.Volatile(): // it must be read exactly once
		return local && v.users == 1 && !v.usedLate && v.phi == 0 && a.nextBarrier >= v.end
	}
	return true
}

// isExtension reports whether r is a dword with zeros above it, which is how a register holds the dword anyway.
func (a *allocator) isExtension(r ref) bool {
	return a.OpOf(r) == ir.OpPack && a.Is(a.Nodes[r].Args[1], 0)
}

// eachUse visits what a node reads, and what the lazy ones of those read.
func (a *allocator) eachUse(r ref, visit func(used, user ref)) {
	for _, arg := range &a.Nodes[r].Args {
		if arg != 0 {
			visit(arg, r)
			if a.values[arg].lazy {
				a.eachUse(arg, visit)
			}
		}
	}
}

func (a *allocator) listUses() {
	a.uses = append(a.uses[:0], use{})
	var at position
	note := func(used, _ ref) {
		v := &a.values[used]
		a.uses = append(a.uses, use{at, v.nextUse})
		v.nextUse = int32(len(a.uses) - 1)
	}
	for id := graph.BlockID(len(a.Blocks) - 1); id >= graph.Entry; id-- {
		b := &a.Blocks[id]
		at = a.spans[id].end
		for _, e := range b.End.Successors() {
			for _, r := range e.Args {
				note(r, 0)
			}
		}
		at--
		if r := b.End.Arg; r != 0 {
			note(r, 0)
			if a.values[r].lazy {
				a.eachUse(r, note)
			}
		}
		for _, r := range slices.Backward(b.Nodes) {
			if v := &a.values[r]; !v.lazy {
				at = v.def
				a.eachUse(r, note)
			}
		}
	}
}
