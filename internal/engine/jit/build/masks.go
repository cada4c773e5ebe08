package build

import (
	"math"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// maxBelowSpan bounds the table of an [graph.OpBelow], whose code has a mask for each value up to the greatest entry.
const maxBelowSpan = 256

// compareAffine returns a comparison as a mask that scalar code can work out, or else 0.
func (b *Builder) compareAffine(op ir.Op, left, right ref) ref {
	x, y := b.affine(left), b.affine(right)
	if x.base == 0 || y.base == 0 {
		return b.compareStatic(op, b.TypeOf(left), b.staticLanes(left, maxStaticDepth), b.staticLanes(right, maxStaticDepth))
	}
	x, y = b.decideLimit(op, x, y), b.decideLimit(op, y, x)
	var word ref
	switch {
	case b.Static(x.base) && b.Static(y.base):
		b.commit(x)
		b.commit(y)
		return b.compareStatic(op, b.TypeOf(left), b.lanesOf(x), b.lanesOf(y))
	case x.table == graph.Zeros && y.table == graph.Zeros:
		word = b.Ballot(b.Compare(op, x.base, y.base))
	case x.table != graph.Zeros && y.table != graph.Zeros, b.span(x.table)+b.span(y.table) > maxBelowSpan:
		return 0
	case b.TypeOf(left) == ir.B32:
		word = b.compareDwords(op, x, y)
	case op == ir.OpEqual || b.cautious || b.Late(x.base) || b.Late(y.base):
		return 0
	default:
		word = b.compareWords(op, x, y)
	}
	b.commit(x)
	b.commit(y)
	return b.Mask(b.narrow(word))
}

// laneValues gives a constant to each lane of each wave.
type laneValues func(wave, lane int) uint64

const maxStaticDepth = 4

func (b *Builder) lanesOf(static affine) laneValues {
	return func(wave, lane int) uint64 { return b.inLane(static, wave, lane) }
}

// staticLanes returns those of x, if it follows from the work-item's id alone. It need not be affine.
func (b *Builder) staticLanes(x ref, depth int) laneValues {
	n := b.Nodes[x]
	if a := b.affine(x); x == 0 || a.base != 0 && b.Static(a.base) && a.valid == graph.True {
		return b.lanesOf(a)
	} else if depth == 0 || !n.Varying || !n.Op.Lanewise() || n.Op == ir.OpLookUp || n.Args[2] != 0 {
		return nil
	}
	first, second := b.staticLanes(n.Args[0], depth-1), b.staticLanes(n.Args[1], depth-1)
	if first == nil || second == nil {
		return nil
	}
	return func(wave, lane int) uint64 { return n.Fold(first(wave, lane), second(wave, lane), 0) }
}

// compareStatic returns the mask of a comparison of two such, or 0 if either is missing.
func (b *Builder) compareStatic(op ir.Op, operand ir.Type, x, y laneValues) ref {
	if x == nil || y == nil {
		return 0
	}
	n := graph.Node{Op: op, Type: ir.B1, Operand: operand}
	word := b.ByWave(ir.B64, func(wave int) (bits uint64) {
		for lane := range b.Lanes {
			bits |= n.Fold(x(wave, lane), y(wave, lane), 0) << lane
		}
		return bits
	})
	return b.Mask(b.narrow(word))
}

// below returns a bit for each lane in which base + table[lane] is less than limit. The sum may wrap.
func (b *Builder) below(base ref, table graph.TableID, limit ref) ref {
	bits := b.Scalar(graph.OpBelow, ir.B64, uint64(table), base, limit)
	if b.Lanes <= 32 {
		return b.Extend(b.Low(bits))
	}
	return bits
}

// compareDwords compares an affine value with a uniform one, in either order.
func (b *Builder) compareDwords(op ir.Op, x, y affine) ref {
	if op == ir.OpLessS {
		x.base, y.base = b.Plus(x.base, math.MinInt32), b.Plus(y.base, math.MinInt32)
	}
	switch {
	case op == ir.OpEqual && x.table == graph.Zeros:
		return b.below(b.Sub(y.base, x.base), y.table, b.Dword(1))
	case op == ir.OpEqual:
		return b.below(b.Sub(x.base, y.base), x.table, b.Dword(1))
	case y.table == graph.Zeros:
		return b.below(x.base, x.table, y.base)
	}
	// The values above x are the lowest, once x + 1 has been taken from all.
	return b.below(b.Add(y.base, b.Not(x.base)), y.table, b.Not(x.base))
}

// compareWords is like compareDwords for an order of 64 bits. It guards that the affine value does not wrap.
func (b *Builder) compareWords(op ir.Op, x, y affine) ref {
	if op == ir.OpLessS {
		x.base, y.base = b.Plus(x.base, math.MinInt64), b.Plus(y.base, math.MinInt64)
	}
	lanes, bound := x, y.base
	if x.table == graph.Zeros {
		lanes, bound = y, x.base
	}
	span := b.span(lanes.table)
	b.guard(b.AtMost(lanes.base, b.Const(ir.B64, math.MaxUint64-span)), graph.Misspeculated)
	distance := b.Low(b.Min(b.Sub(bound, lanes.base), b.Const(ir.B64, span+1)))
	if y.table == graph.Zeros {
		return b.below(b.Dword(0), lanes.table, b.OrZero(b.Less(lanes.base, bound), distance))
	}
	notAbove := b.below(b.Dword(0), lanes.table, b.OrZero(b.AtMost(lanes.base, bound), b.Plus(distance, 1)))
	return b.Xor(notAbove, b.Const(ir.B64, b.EveryLane()))
}

// extremesOf returns conditions under which a mask has all lanes and none, if scalar code can tell.
func (b *Builder) extremesOf(mask ref) (all, none ref) {
	switch n := b.Nodes[mask]; {
	case n.Op == ir.OpLanes:
		word := b.Ballot(mask)
		return b.certainly(word, true, new([]maskFact)), b.certainly(word, false, new([]maskFact))
	case n.Op != ir.OpLessU || !n.Varying || n.Imm != 0 || n.Operand != ir.B32 || b.Varies(n.Args[1]):
	case b.affine(n.Args[0]).base != 0:
		x := b.affine(n.Args[0])
		b.commit(x)
		return b.allBelow(x.base, x.table, n.Args[1]), b.noneBelow(x.base, x.table, n.Args[1])
	}
	return 0, 0
}

// allBelow returns the condition that [Builder.below] has every lane, and that none of them wraps.
func (b *Builder) allBelow(base ref, table graph.TableID, limit ref) ref {
	return b.Less(b.highestOf(base, table), b.Extend(limit))
}

func (b *Builder) noneBelow(base ref, table graph.TableID, limit ref) ref {
	return b.And(b.AtMost(limit, base), b.doesNotWrap(base, table))
}

// A maskFact says that a word has the bits of all lanes, or of none.
type maskFact struct {
	word ref
	full bool
}

// certainly returns a condition under which a word has the bits of all lanes, or of none. It adds what then
// follows for the word's terms. The condition may fail in rare cases where that is so nonetheless, since
// testing the two ends of an affine value is much cheaper than finding its bits.
func (b *Builder) certainly(word ref, full bool, facts *[]maskFact) ref {
	*facts = append(*facts, maskFact{word, full})
	x, y := b.Arg(word, 0), b.Arg(word, 1)
	all := b.Const(b.TypeOf(word), b.EveryLane())
	invertsLanes := b.OpOf(y) == ir.OpConst && b.Nodes[y].Imm&b.EveryLane() == b.EveryLane()
	switch op := b.OpOf(word); {
	case !b.comparesAffine(word, 0):
	case op == ir.OpPack || op == ir.OpLow:
		return b.certainly(x, full, facts)
	case op == ir.OpAnd && full, op == ir.OpOr && !full:
		return b.And(b.certainly(x, full, facts), b.certainly(y, full, facts))
	case op == ir.OpXor && invertsLanes:
		return b.certainly(x, !full, facts)
	case op == graph.OpBelow:
		table := graph.TableID(b.Nodes[word].Imm)
		if full {
			return b.allBelow(x, table, y)
		}
		return b.noneBelow(x, table, y)
	}
	if full {
		return b.Equal(b.And(word, all), all)
	}
	return b.IsZero(b.And(word, all))
}

// maxMaskDepth bounds how far a mask is taken apart. Terms may be shared, so the work can double at each level.
const maxMaskDepth = 8

// comparesAffine reports whether the bits of a word's lanes are a bitwise function of some [graph.OpBelow].
func (b *Builder) comparesAffine(word ref, depth int) bool {
	switch op := b.OpOf(word); {
	case b.region == nil || depth == maxMaskDepth:
	case op == ir.OpAnd || op == ir.OpOr || op == ir.OpXor:
		return b.comparesAffine(b.Arg(word, 0), depth+1) || b.comparesAffine(b.Arg(word, 1), depth+1)
	case op == ir.OpPack || op == ir.OpLow:
		return b.Lanes <= 32 && b.comparesAffine(b.Arg(word, 0), depth+1)
	default:
		return op == graph.OpBelow
	}
	return false
}

// learn rewrites the scalar registers with what some facts say.
func (b *Builder) learn(facts []maskFact) {
	known := map[ref]ref{}
	for _, v := range facts {
		// Any other word may have bits beyond those of the lanes.
		if b.OpOf(v.word) == graph.OpBelow || b.TypeOf(v.word).Bits() == uint(b.Lanes) {
			known[v.word] = b.Resize(b.Ballot(graph.Bool(v.full)), b.TypeOf(v.word))
		}
	}
	var rewrite func(x ref, depth int) ref
	rewrite = func(x ref, depth int) ref {
		if value, ok := known[x]; ok || x == 0 {
			return value
		}
		switch n := b.Nodes[x]; n.Op {
		case ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpLow, ir.OpHigh, ir.OpPack, ir.OpEqual, ir.OpSelect:
			if depth < maxMaskDepth {
				args := [...]ref{rewrite(n.Args[0], depth+1), rewrite(n.Args[1], depth+1), rewrite(n.Args[2], depth+1)}
				known[x] = b.Apply(n.Op, n.Type, n.Imm, args[0], args[1], args[2])
				return known[x]
			}
		}
		return x
	}
	for r, x := range b.scalars {
		b.scalars[r] = rewrite(x, 0)
	}
}
