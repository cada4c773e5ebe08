package build

import (
	"math"
	"math/bits"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// Work-items' ids are constants in a region, and most addresses follow from them and from scalars. Such a
// value needs no vector: its lanes are one scalar, plus a table that is known now.

// affine says that each lane of a value is base + table[lane], provided that a uniform condition holds.
// The least entry of the table is 0. A value that is not affine has no base.
type affine struct {
	base  ref
	table graph.TableID
	valid ref

	block graph.BlockID // for which it was worked out
}

const (
	// maxSpan bounds the entries of a table that is to serve as offsets.
	maxSpan = 1 << 30
	// maxStride bounds an invariant factor that is taken to be constant. Larger ones are seldom strides.
	maxStride = 1 << 24
)

// affine analyses x. It adds no guard: [Builder.commit] does that for a result that is used.
func (b *Builder) affine(x ref) affine {
	if !b.Varies(x) {
		return affine{base: x, valid: graph.True}
	}
	if missing := len(b.Nodes) - len(b.affines); missing > 0 {
		b.affines = append(b.affines, make([]affine, missing)...)
	}
	if b.affines[x].block != b.Current() {
		a := b.analyse(x)
		if a.base == 0 || a.valid != graph.True && !b.mayGuard(a.valid) {
			a = affine{}
		}
		a.block = b.Current()
		b.affines[x] = a
	}
	return b.affines[x]
}

// learnAffine notes what a guard of the present block has shown of a dword.
func (b *Builder) learnAffine(x, base ref, table graph.TableID) {
	if b.affine(x).base == 0 {
		b.affines[x] = affine{base: base, table: table, valid: graph.True, block: b.Current()}
	}
}

func (b *Builder) mayGuard(condition ref) bool {
	return (!b.cautious || b.Invariant(condition)) && !b.Late(condition) && b.plausible(condition)
}

// commit guards the condition of an affine value, and returns the value.
func (b *Builder) commit(a affine) ref {
	b.guard(a.valid, graph.Misspeculated)
	return b.Affine(a.base, a.table)
}

// scalarized returns x as an affine node, if it is affine.
func (b *Builder) scalarized(x ref) ref {
	if a := b.affine(x); a.base != 0 {
		return b.commit(a)
	}
	return x
}

func (b *Builder) analyse(r ref) affine {
	n := b.Nodes[r]
	switch {
	case n.Op == graph.OpAffine:
		return affine{base: n.Args[0], table: graph.TableID(n.Imm), valid: graph.True}
	case n.Op == ir.OpTable:
		entries := b.Entries(graph.TableID(n.Imm))
		return b.tabulate(b.Dword(0), graph.True, func(lane int) uint64 { return uint64(entries[lane]) })
	case !n.Op.Lanewise() || n.Type == ir.B1 || n.Op == ir.OpLookUp:
		return affine{}
	case n.Op == ir.OpSelect:
		return b.affineSelect(&n)
	case n.Op == ir.OpPack && b.IsSignOf(n.Args[1], n.Args[0]):
		return b.signExtended(b.affine(n.Args[0]))
	}

	var args [3]affine
	static, valid := true, graph.True
	for i := range args {
		args[i] = b.affine(n.Args[i])
		if args[i].base == 0 && n.Args[i] != 0 {
			return affine{}
		}
		static = static && b.Static(args[i].base)
		valid = b.And(valid, args[i].valid)
	}
	var result affine
	if static {
		result = b.tabulateByWave(n.Type, func(wave, lane int) uint64 {
			return n.Fold(b.inLane(args[0], wave, lane), b.inLane(args[1], wave, lane), b.inLane(args[2], wave, lane))
		})
	} else if !n.Op.NeedsVector() {
		result = b.affineInteger(&n, args[0], args[1])
	}
	if result.base != 0 {
		result.valid = b.And(result.valid, valid)
	}
	return result
}

// affineInteger applies an operation to affine values. The condition of the result leaves out theirs.
func (b *Builder) affineInteger(n *graph.Node, x, y affine) affine {
	xs, ys := b.Entries(x.table), b.Entries(y.table)
	if graph.Commutes(n.Op) && x.table == graph.Zeros {
		x, y, xs, ys = y, x, ys, xs
	}
	c, constant := b.Known(y.base)
	constant = constant && y.table == graph.Zeros

	switch op := n.Op; {
	case x.table == graph.Zeros && y.table == graph.Zeros:
		return affine{base: b.Apply(op, n.Type, n.Imm, x.base, y.base, 0), valid: graph.True}
	case op == ir.OpAdd:
		return b.tabulate(b.Add(x.base, y.base), graph.True, func(i int) uint64 { return uint64(xs[i]) + uint64(ys[i]) })
	case op == ir.OpSub:
		return b.tabulate(b.Sub(x.base, y.base), graph.True, func(i int) uint64 { return uint64(xs[i]) - uint64(ys[i]) })
	case op == ir.OpOr && !constant:
		return b.disjointOr(x, y)
	case y.table != graph.Zeros:
	case op == ir.OpMul:
		return b.scaled(x, y.base)
	case b.span(x.table) >= maxSpan:
	case n.Type == ir.B32 && (op == ir.OpMinU || op == ir.OpMinS):
		return b.unclamped(op, x, y.base)
	case op == ir.OpLow:
		return affine{base: b.Low(x.base), table: x.table, valid: graph.True}
	case op == ir.OpHigh:
		return affine{base: b.High(x.base), valid: b.doesNotWrap(b.Low(x.base), x.table)}
	case op == ir.OpPack:
		return affine{base: b.Pack(x.base, y.base), table: x.table, valid: b.doesNotWrap(x.base, x.table)}
	case !constant:
	case op == ir.OpShl:
		return b.scaled(x, b.Const(n.Type, 1<<(c%uint64(n.Type.Bits()))))
	case n.Type == ir.B32 && (op == ir.OpShrU || op == ir.OpShrS):
		return b.shiftedRight(op, x, int(c%32))
	case n.Type == ir.B32 && (op == ir.OpAnd || op == ir.OpOr || op == ir.OpXor):
		return b.masked(op, x, c)
	}
	return affine{}
}

func (b *Builder) affineSelect(n *graph.Node) affine {
	c := n.Args[2]
	if b.Varies(c) && (b.OpOf(c) != ir.OpLanes || !b.Static(b.Arg(c, 0))) {
		return affine{}
	}
	x, y := b.affine(n.Args[0]), b.affine(n.Args[1])
	switch {
	case x.base == 0 || y.base == 0:
	case !b.Varies(c) && x.table == y.table:
		return affine{base: b.Select(c, x.base, y.base), table: x.table, valid: b.And(x.valid, y.valid)}
	case b.Varies(c) && b.Static(x.base) && b.Static(y.base) && b.And(x.valid, y.valid) == graph.True:
		return b.tabulateByWave(n.Type, func(wave, lane int) uint64 {
			if b.InWave(b.Arg(c, 0), wave)>>lane&1 != 0 {
				return b.inLane(x, wave, lane)
			}
			return b.inLane(y, wave, lane)
		})
	}
	return affine{}
}

// inLane returns a value with a static base, as one lane has it.
func (b *Builder) inLane(a affine, wave, lane int) uint64 {
	return (b.InWave(a.base, wave) + uint64(b.Entries(a.table)[lane])) & b.TypeOf(a.base).Ones()
}

// span returns the greatest entry of a table.
func (b *Builder) span(t graph.TableID) uint64 { return uint64(slices.Max(b.Entries(t)[:b.Lanes])) }

// tabulate returns base + offset(lane), unless lanes of 64 bits lie too far apart.
func (b *Builder) tabulate(base, valid ref, offset func(lane int) uint64) affine {
	t := b.TypeOf(base)
	var distances [ir.MaxLanes]int64 // from lane 0
	first, shift := offset(0), 64-t.Bits()
	for lane := range b.Lanes {
		distances[lane] = int64((offset(lane)-first)<<shift) >> shift
	}
	least, greatest := slices.Min(distances[:]), slices.Max(distances[:])
	if far := uint64(greatest-least) >= maxSpan; far && t == ir.B64 {
		return affine{}
	} else if far {
		least = 0 // it is no address, but a constant such as a mask of the lower lanes
	}
	table := b.Tabulate(func(lane int) uint32 { return uint32(distances[lane] - least) })
	return affine{base: b.Add(base, b.Const(t, first+uint64(least))), table: table, valid: valid}
}

// tabulateByWave returns the constant f(wave, lane), if its lanes differ in the same way in every wave.
func (b *Builder) tabulateByWave(t ir.Type, f func(wave, lane int) uint64) affine {
	var firsts graph.PerWave
	var distances [ir.MaxLanes]uint64
	for wave := range max(b.Waves, 1) {
		firsts[wave] = f(wave, 0)
		for lane := range b.Lanes {
			distance := (f(wave, lane) - firsts[wave]) & t.Ones()
			if wave > 0 && distance != distances[lane] {
				return affine{}
			}
			distances[lane] = distance
		}
	}
	base := b.ByWave(t, func(wave int) uint64 { return firsts[wave] })
	return b.tabulate(base, graph.True, func(lane int) uint64 { return distances[lane] })
}

// scaled multiplies by a constant, or by an invariant that is then taken to be one.
func (b *Builder) scaled(x affine, factor ref) affine {
	c, constant := b.Known(factor)
	valid := graph.True
	if !constant {
		if b.region == nil || !b.region.Speculates || !b.Invariant(factor) {
			return affine{}
		}
		c = b.region.values.Scalar(factor)
		if c >= maxStride {
			return affine{}
		}
		valid = b.Equal(factor, b.Const(b.TypeOf(factor), c))
	}
	entries := b.Entries(x.table)
	base := b.Mul(x.base, b.Const(b.TypeOf(factor), c))
	return b.tabulate(base, valid, func(lane int) uint64 { return uint64(entries[lane]) * c })
}

// unclamped takes it that no lane reaches a limit, as only those at the edge of a grid do.
func (b *Builder) unclamped(op ir.Op, x affine, limit ref) affine {
	base := x.base
	if op == ir.OpMinS {
		base, limit = b.Plus(base, math.MinInt32), b.Plus(limit, math.MinInt32)
	}
	return affine{base: x.base, table: x.table, valid: b.AtMost(b.highestOf(base, x.table), b.Extend(limit))}
}

// highestOf returns the greatest lane of an affine dword as a word of 64 bits, which cannot wrap.
func (b *Builder) highestOf(base ref, table graph.TableID) ref {
	return b.Plus(b.Extend(base), int(b.span(table)))
}

func (b *Builder) signExtended(x affine) affine {
	if x.base == 0 || b.span(x.table) >= maxSpan {
		return affine{}
	}
	valid := b.And(x.valid, b.doesNotOverflow(x.base, x.table))
	return affine{base: b.SignExtend(x.base), table: x.table, valid: valid}
}

// doesNotWrap returns the condition that no lane of an affine dword passes 2³².
func (b *Builder) doesNotWrap(base ref, table graph.TableID) ref {
	if _, _, ok := b.alignedParts(affine{base: base, table: table}); ok && !b.Static(base) {
		return graph.True
	}
	return b.AtMost(base, b.Const(ir.B32, math.MaxUint32-b.span(table)))
}

// doesNotOverflow returns the condition that none passes 2³¹.
func (b *Builder) doesNotOverflow(base ref, table graph.TableID) ref {
	if _, _, ok := b.alignedParts(affine{base: base, table: table}); ok && !b.Static(base) {
		return graph.True
	}
	return b.Not(b.Compare(ir.OpLessS, b.Const(ir.B32, math.MaxInt32-b.span(table)), base))
}

// alignedParts splits a dword into a uniform part, and a static one that lies wholly in the zeros at the
// end of the first. Bitwise operations act on the two alone.
func (b *Builder) alignedParts(x affine) (high ref, low affine, ok bool) {
	high, low = x.base, affine{base: b.Dword(0), table: x.table}
	for b.OpOf(high) == ir.OpAdd && b.Static(b.Arg(high, 1)) {
		high, low.base = b.Arg(high, 0), b.Add(low.base, b.Arg(high, 1))
	}
	room := uint64(1) << min(b.trailingZeros(high), 31)
	for wave := range max(b.Waves, 1) {
		if b.InWave(low.base, wave)+b.span(x.table) >= room {
			return 0, affine{}, false
		}
	}
	return high, low, true
}

// plus returns a static value with a uniform one added, if it is affine.
func (b *Builder) plus(static affine, uniform ref) affine {
	if static.base != 0 {
		static.base = b.Add(uniform, static.base)
	}
	return static
}

func (b *Builder) shiftedRight(op ir.Op, x affine, count int) affine {
	shift := func(x ref) ref { return b.Binary(op, x, b.Dword(count)) }
	if high, low, ok := b.alignedParts(x); ok {
		shifted := b.tabulateByWave(ir.B32, func(wave, lane int) uint64 { return b.inLane(low, wave, lane) >> count })
		return b.plus(shifted, shift(high))
	}
	valid := b.doesNotWrap(x.base, x.table)
	if op == ir.OpShrS {
		valid = b.doesNotOverflow(x.base, x.table)
	}
	entries := b.Entries(x.table)
	switch {
	case b.tableZeros(x.table) >= count:
		return b.tabulate(shift(x.base), valid, func(lane int) uint64 { return uint64(entries[lane] >> count) })
	case seldomCrosses(b.span(x.table), count):
		return affine{base: shift(x.base), valid: b.Equal(shift(x.base), shift(b.Plus(x.base, int(b.span(x.table)))))}
	}
	return affine{}
}

// seldomCrosses reports whether lanes that lie span apart seldom have a multiple of 2^bit between them.
func seldomCrosses(span uint64, bit int) bool { return bit >= 16 && span < 1<<(bit-6) }

func (b *Builder) masked(op ir.Op, x affine, mask uint64) affine {
	if high, low, ok := b.alignedParts(x); ok {
		n := graph.Node{Op: op, Type: ir.B32, Operand: ir.B32}
		below := uint64(1)<<min(b.trailingZeros(high), 31) - 1
		result := b.tabulateByWave(ir.B32, func(wave, lane int) uint64 {
			return n.Fold(b.inLane(low, wave, lane), mask&below, 0)
		})
		return b.plus(result, b.Binary(op, high, b.Const(ir.B32, mask&^below)))
	}
	// Kernels swap two buffers by flipping a bit that is the same in all lanes.
	if low := bits.TrailingZeros64(mask); op == ir.OpXor && b.span(x.table) < 1<<low {
		within := b.And(x.base, b.Dword(1<<low-1))
		valid := b.Less(within, b.Const(ir.B32, 1<<low-b.span(x.table)))
		return affine{base: b.Xor(x.base, b.Const(ir.B32, mask)), table: x.table, valid: valid}
	}
	// A multiplication of 24 bits keeps only those of its factors.
	if span := b.span(x.table); op == ir.OpAnd && mask&(mask+1) == 0 && seldomCrosses(span, bits.Len64(mask)) {
		base := b.And(x.base, b.Const(ir.B32, mask))
		return affine{base: base, table: x.table, valid: b.AtMost(base, b.Const(ir.B32, mask-span))}
	}
	return affine{}
}

// disjointOr takes an Or for the sum that compilers use it as, if one side is static.
func (b *Builder) disjointOr(x, y affine) affine {
	if !b.Static(x.base) {
		x, y = y, x
	}
	if !b.Static(x.base) || y.table != graph.Zeros {
		return affine{}
	}
	var used uint64
	for wave := range max(b.Waves, 1) {
		for lane := range b.Lanes {
			used |= b.inLane(x, wave, lane)
		}
	}
	valid := graph.True
	if bits.Len64(used) > b.trailingZeros(y.base) {
		valid = b.IsZero(b.And(y.base, b.Const(b.TypeOf(y.base), used)))
	}
	return affine{base: b.Add(x.base, y.base), table: x.table, valid: valid}
}
