package build

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// instruction adds the nodes of one, and updates the registers. The predictions begin with those of its accesses.
func (b *Builder) instruction(in *ir.Instruction, predictions []trace.Prediction) {
	b.values, b.loaded = graph.Resized(b.values, len(in.Nodes)), graph.Resized(b.loaded, len(in.Accesses))
	if len(in.Accesses) > 0 {
		b.expected.derive(in, predictions)
	}
	onceFull := func(p trace.Prediction) bool { return p.OnceFull }
	b.usuallyWhole = !b.cautious && slices.ContainsFunc(predictions[:len(in.Accesses)], onceFull)
	var rangeChecks []ref // these need no vectors, once the shape of the address is known
	for i := 1; i < len(in.Nodes); i++ {
		expected := anyValue
		if len(in.Accesses) > 0 {
			expected = b.expected.byNode[i]
		}
		if expected == unneeded {
			continue
		}
		b.values[i] = b.refine(b.node(in, &in.Nodes[i], predictions))
		switch checksRange := in.Nodes[i].Op == ir.OpLessU; {
		case expected == holds && checksRange:
			rangeChecks = append(rangeChecks, b.values[i])
			b.values[i] = graph.True
		case expected != anyValue:
			b.assume(b.values[i], expected == holds)
			b.values[i] = graph.Bool(expected == holds)
		case b.usuallyWhole && checksRange:
			b.values[i] = b.allOrNone(b.values[i])
		}
	}

	for _, mask := range rangeChecks {
		b.assume(mask, true)
	}
	for _, w := range in.Writes {
		if w.Vector {
			b.writeVector(w.Reg, b.values[w.Value], b.refine(b.values[w.Mask]))
			continue
		}
		b.scalars[w.Reg] = b.values[w.Value]
		b.written.scalars.Add(w.Reg)
		if w.Reg == wave.Arrivals && b.region != nil {
			b.scalars[wave.Signals] = b.Plus(b.scalars[wave.Signals], 1)
		}
	}
}

func (b *Builder) node(in *ir.Instruction, n *ir.Node, predictions []trace.Prediction) ref {
	x, y, z := b.values[n.Args[0]], b.values[n.Args[1]], b.values[n.Args[2]]
	switch n.Op {
	case ir.OpConst:
		return b.Const(n.Type, n.Imm)
	case ir.OpAddress:
		return b.codeAddress(n.Imm)
	case ir.OpTable:
		return b.Table(b.TableFor(in.Tables[n.Imm]))
	case ir.OpScalar:
		return b.readScalar(ir.Reg(n.Imm))
	case ir.OpVector:
		return b.readVector(ir.Reg(n.Imm), x)
	case ir.OpLanes:
		return b.Mask(x)
	case ir.OpBallot:
		return b.Ballot(x)
	case ir.OpReadLane:
		return b.ReadLane(b.scalarized(x), y)
	case ir.OpShuffle:
		return b.Shuffle(x, b.laneNumbers(y))
	case ir.OpAccess:
		b.loaded[n.Imm] = b.perform(&in.Accesses[n.Imm], predictions[n.Imm])
		return 0
	case ir.OpResult:
		return b.loaded[in.Nodes[n.Args[0]].Imm][n.Imm]
	case ir.OpProduct:
		return b.product(in)
	case ir.OpItem:
		return graph.Item(x, int(n.Imm))
	case ir.OpUsual:
		return b.usual(x, y)
	case ir.OpRequire:
		b.assume(x, true)
		return 0
	case ir.OpWait, ir.OpFence: // accesses complete at once, and a fence starts its block
		return 0
	case ir.OpAnd:
		return b.and(x, y)
	case ir.OpMul:
		x, y = b.groupSize(x), b.groupSize(y)
	case ir.OpEqual, ir.OpLessU, ir.OpLessS:
		return b.compare(in, n)
	}
	return b.Apply(n.Op, n.Type, n.Imm, x, y, z)
}

func (b *Builder) compare(in *ir.Instruction, n *ir.Node) ref {
	// A sum is less than one of its terms if it has carried.
	sum := &in.Nodes[n.Args[0]]
	if n.Op == ir.OpLessU && n.Operand == ir.B32 && sum.Op == ir.OpAdd && sum.Args[0] == n.Args[1] {
		return b.Compare(graph.OpCarry, b.values[sum.Args[0]], b.values[sum.Args[1]])
	}
	x, y := b.values[n.Args[0]], b.values[n.Args[1]]
	if b.region != nil && (b.Varies(x) || b.Varies(y)) {
		if mask := b.compareAffine(n.Op, x, y); mask != 0 {
			return mask
		}
	}
	return b.Compare(n.Op, x, y)
}

// refine replaces x with a constant, if guards or branches have shown it to be one.
func (b *Builder) refine(x ref) ref {
	if b.OpOf(x) != ir.OpConst && b.TypeOf(x) == ir.B1 {
		if fact, ok := b.facts[x]; ok {
			return graph.Bool(fact)
		} else if word := b.Nodes[x].Args[0]; b.OpOf(x) == ir.OpLanes && b.OpOf(word) == graph.OpPerWave {
			return b.Mask(b.narrow(word))
		}
	}
	return b.narrow(x)
}

// laneNumbers returns the choice of a shuffle as a table, if it is the same in every wave.
func (b *Builder) laneNumbers(from ref) ref {
	if !b.Varies(from) || b.OpOf(from) == ir.OpTable {
		return from
	}
	a := b.affine(b.And(from, b.Dword(b.Lanes-1)))
	if first, ok := b.Known(a.base); ok && a.valid == graph.True {
		return b.Table(b.Tabulate(func(lane int) uint32 { return uint32(first) + b.Entries(a.table)[lane] }))
	}
	return from
}

// and assumes that an invariant pointer has none of the low bits that a scalar load ignores.
func (b *Builder) and(x, y ref) ref {
	if b.region != nil && b.Is(y, ^uint64(3)) && b.Invariant(x) {
		if aligned := b.IsZero(b.And(x, b.Qword(3))); b.region.holds(aligned) {
			b.region.assume(aligned)
			return x
		}
	}
	return b.And(x, y)
}

// groupSize takes a factor to be constant, if it is an invariant that equals a side of the workgroup. A
// global id is then known to be aligned.
func (b *Builder) groupSize(x ref) ref {
	if b.region == nil || !b.region.Speculates || !b.Invariant(x) || b.Static(x) {
		return x
	}
	value := b.region.values.Scalar(x)
	for _, size := range b.region.Launch.Size {
		if size > 1 && value == uint64(size) {
			constant := b.Const(b.TypeOf(x), value)
			b.guard(b.Equal(x, constant), graph.Misspeculated)
			return constant
		}
	}
	return x
}
