package lower

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// A block first stores the factors of its matrix products, as a BLAS packs its panels. It then calls a routine
// for each run of products that add to one C, which keeps the sums in the host's registers meanwhile.

// joinRun makes the product to which another adds part of the same run, if nothing else needs its result.
func (s *schedule) joinRun(n *graph.Node) {
	c := n.Args[ir.C]
	if earlier := &s.Nodes[c]; earlier.Op == ir.OpProduct && earlier.Imm == n.Imm && s.facts[c].users == 1 {
		s.facts[c].floating = true
	}
}

// runOf returns the products that end with one, in order, and the C to which the first adds.
func (s *schedule) runOf(last ref) (run []ref, c ref) {
	run, c = []ref{last}, s.Nodes[last].Args[ir.C]
	for s.OpOf(c) == ir.OpProduct && s.facts[c].floating {
		run = append(run, c)
		c = s.Nodes[c].Args[ir.C]
	}
	slices.Reverse(run)
	return run, c
}

// followItems stores each item of a matrix as soon as it has been computed, which frees its register.
func (s *schedule) followItems() {
	for _, r := range s.steps {
		if n, f := &s.Nodes[r], &s.facts[r]; n.Op == graph.OpOperand && s.isMember(n.Args[0]) {
			if value := &s.facts[n.Args[0]]; !value.floating && value.phase == f.phase && value.early == f.early {
				f.order = value.order | 1
			}
		}
	}
}

// multiplyInPlace finds the products that can write their registers themselves, and drops the steps that would.
func (s *schedule) multiplyInPlace() {
	if len(s.Products) == 0 {
		return
	}
	writes := map[ref][]ref{} // by product, in the order of their registers
	for _, r := range s.Blocks[s.block].Nodes {
		if x := s.Arg(r, 0); s.OpOf(r) == graph.OpSetVector && s.OpOf(x) == ir.OpItem {
			writes[s.Arg(x, 0)] = append(writes[s.Arg(x, 0)], r)
		}
	}
	for product, own := range writes {
		if s.mayOverwrite(product, own) {
			s.facts[product].inPlace, s.facts[product].first = true, ir.Reg(s.Nodes[own[0]].Imm)
			for _, r := range own {
				s.facts[r].floating = true
			}
		}
	}
	s.steps = slices.DeleteFunc(s.steps, func(r ref) bool { return s.facts[r].floating })
}

// mayOverwrite reports whether some writes put a product in a run of registers whose old values it outlasts.
func (s *schedule) mayOverwrite(product ref, writes []ref) bool {
	if s.facts[product].early || len(writes) != s.Items(product) {
		return false
	}
	_, c := s.runOf(product)
	first := s.Nodes[writes[0]].Imm
	addsToThem := s.isInHome(c) && s.facts[c].users == 1 && s.firstRegister(c) == first
	for i, r := range writes {
		old := s.lowerer.homes[first+uint64(i)]
		free := old == 0 || s.facts[old].lastUse.phase < s.facts[product].phase || addsToThem && s.facts[old].users == 1
		if s.Nodes[r].Imm != first+uint64(i) || s.Arg(r, 0) != graph.Item(product, i) || !free {
			return false
		}
	}
	return true
}

func (s *schedule) isInHome(matrix ref) bool {
	n := &s.Nodes[matrix]
	return n.Op == graph.OpOperand && n.Position().InHome
}

// firstRegister returns that of a matrix which is in its home.
func (s *schedule) firstRegister(matrix ref) uint64 {
	n := &s.Nodes[matrix]
	return s.Nodes[n.Args[0]].Imm - uint64(n.Position().Item)
}

func (l *Lowerer) itemBytes(addend bool) int {
	if addend {
		return int(frame.RegisterBytes)
	}
	return l.temporaryBytes()
}

// matrixAt returns the place of a matrix, which it finds when it is first asked.
func (l *Lowerer) matrixAt(r ref) graph.Place {
	n, w := &l.in.Nodes[r], &l.wholes[r]
	switch {
	case w.block == l.schedule.block:
		return w.dwords[0]
	case l.schedule.isInHome(r):
		w.dwords[0] = l.vectorHome(l.schedule.firstRegister(r))
	case l.schedule.facts[r].inPlace:
		w.dwords[0] = l.vectorHome(uint64(l.schedule.facts[r].first))
	case n.Op == ir.OpProduct:
		w.dwords[0] = l.roomFor(r, l.in.Items(r)*l.itemBytes(true))
	case n.Args[1] != 0:
		w.dwords[0] = l.matrixAt(n.Args[1])
	default:
		w.dwords[0] = l.roomFor(r, n.Position().Items*l.itemBytes(n.Position().Addend))
	}
	w.block = l.schedule.block
	return w.dwords[0]
}

// operand stores the present part of an item.
func (l *Lowerer) operand(r ref) {
	n := &l.in.Nodes[r]
	at := n.Position()
	if l.firstLane() >= at.Lanes {
		return
	}
	l.storeVector(l.partOf(l.matrixAt(r).Plus(at.Item*l.itemBytes(at.Addend))), l.vector(n.Args[0]))
}

// multiply calls the routine for the run that ends with a product.
func (l *Lowerer) multiply(last ref) {
	run, c := l.schedule.runOf(last)
	d := l.matrixAt(last)
	distances := []frame.Distance{l.distanceOf(l.matrixAt(c)), l.distanceOf(d)}
	for _, r := range run {
		for _, m := range l.in.Nodes[r].Args[:ir.C] {
			distances = append(distances, l.distanceOf(l.matrixAt(m)))
		}
	}
	call, _ := binary.Append(nil, binary.LittleEndian, append(distances, 0)) // which cannot fail for dwords
	l.Store(l.callField(), l.NewData(call))
	l.Pin(graph.Node{Op: graph.OpCall, Args: [4]ref{l.NewData(l.routines[l.in.Nodes[last].Imm].Bytes)}})

	for i := range l.in.Items(last) {
		at := d.Plus(i * l.itemBytes(true))
		if f := &l.schedule.facts[last]; f.inPlace {
			at = l.vectorHome(uint64(f.first) + uint64(i)) // the same place, in the class that later writes have
		}
		l.wholes[graph.Item(last, i)] = whole{block: l.schedule.block, dwords: [2]graph.Place{at}}
	}
}

func (l *Lowerer) distanceOf(at graph.Place) frame.Distance {
	if at.Base == l.Base(graph.VectorFile) {
		return frame.Distance(frame.RecordOffset) - frame.Distance(at.Offset) + frame.InVectorFile
	}
	return frame.Distance(-at.Offset)
}

func (l *Lowerer) callField() graph.Place {
	return l.header(unsafe.Offsetof(frame.Header{}.Call), 8, graph.Kept)
}
