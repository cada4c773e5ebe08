package jit

import (
	"unique"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// ref is the index of a node in its graph. The zero ref means "none".
type ref int32

// Every graph starts with the two Booleans.
const (
	never ref = 1 + iota
	always
)

// node is an operation that the host can do directly. Its arguments precede it.
//
// A varying node stands for one host vector in each strip of lanes. The host
// has no room for a 64-bit word in each lane, so such a value is an OpPack of
// two vectors, which is never emitted. Any other varying B64 node is a half:
// it holds the words of half of a strip's lanes.
type node struct {
	op           ir.Op
	typ, operand ir.Type
	varying      bool
	args         [4]ref
	access       int32  // index in graph.accesses; 0 if nothing can change what it reads
	imm          uint64 // as in the IR; for a comparison, 1 negates the result
}

// The JIT's own operations, with arguments x, y, z and w.
const (
	opPending    = ir.NumOps + iota // a constant that is not yet known
	opWaveField                     // the word at offset imm of the wave
	opFrameField                    // the word at offset imm of the frame
	opSplat                         // the uniform x in every lane
	opSignExtend                    // the uniform dword x
	opCopy                          // x, but not before the guard y if there is one

	opUnpackLow  // the first half made of low dwords x and high dwords y
	opUnpackHigh // the second
	opEven       // the low dwords of halves x and y
	opOdd        // the high dwords
	opMulWideU   // the product of the low dwords of halves x and y
	opMulWideS
	opPermute     // lane y of x's strip
	opPermute2    // lane z of x's strip followed by y's
	opBlend       // x in the lanes of each strip whose bits are set in imm, and y in the others
	opIncrement   // x, plus 1 in the lanes of mask y
	opStripOffset // lane imm of x in this strip, as a scalar

	// Vector accesses go to x + y + imm. The base x is a host pointer, or a
	// varying value that stands for its own address. Without the offset y, it
	// is that of the strip. They touch the lanes in mask z, or all of them.
	opLoad
	opLoadSplat      // one dword, for every lane
	opLoadPair       // two, for every two lanes
	opLoadQuad       // four, for every four
	opLoadNarrow     // a byte or a word for each lane, as the access says
	opGather         // y is a vector
	opStoreWords     // the low word of each lane of w
	opStoreFirstQuad // the first four dwords of w
	opStoreSecondQuad
	opStore // w

	opScalarLoad  // from x + imm
	opScalarStore // y, to x + imm
	opPrefetch    // from x, as prefetches[imm] says
	opLaneLoop    // the access at x + y + imm, for each bit of z in turn

	// A guard that fails leaves the unit. If imm is not 0, it checks against
	// range cache imm-1, and has the offset from that range as further arguments.
	opGuard     // the uniform x holds
	opGuardNone // mask x is empty
	opGuardZero // every lane of x is zero; it is tested once, when its loop ends

	opSetScalar // register imm, and the next if x has 64 bits
	opSetVector
	opSetPC
	opExit // to the link x
)

// accessInfo describes the access that some nodes carry out.
type accessInfo struct {
	space ir.Space
	kind  ir.AccessKind
	size  int
	// A lane loop has more operands and results than a node can hold.
	data, results []ref
	pattern       *pattern // if it is known, and every lane is active
}

// graph is the meaning of a unit. Equal nodes are merged as they are added.
type graph struct {
	target *targetInfo
	lanes  int

	nodes      []node
	index      ir.Index[node]
	tables     []unique.Handle[ir.Table]
	tableAt    map[unique.Handle[ir.Table]]ref
	stepsOf    map[int]ref
	accesses   []accessInfo
	prefetches []prefetch

	fromBallot []bool      // by node: it is a ballot, or a bitwise function of one
	maskOf     map[ref]ref // the lane masks of such nodes

	shuffles map[unique.Handle[ir.Table]]fixedShuffle // these outlast a unit
}

func (g *graph) reset(target *targetInfo, lanes int) {
	if g.tableAt == nil {
		g.tableAt, g.stepsOf, g.maskOf = map[unique.Handle[ir.Table]]ref{}, map[int]ref{}, map[ref]ref{}
	}
	if g.target != target || g.lanes != lanes {
		g.shuffles = map[unique.Handle[ir.Table]]fixedShuffle{}
	}
	g.index.Reset()
	clear(g.tableAt)
	clear(g.stepsOf)
	clear(g.maskOf)
	g.target, g.lanes = target, lanes
	g.nodes, g.fromBallot = append(g.nodes[:0], node{}), append(g.fromBallot[:0], false)
	g.tables, g.prefetches, g.accesses = g.tables[:0], g.prefetches[:0], append(g.accesses[:0], accessInfo{})
	g.constant(ir.B1, 0)
	g.constant(ir.B1, 1)
}

// everyLane returns the bits of a full mask.
func (g *graph) everyLane() uint64 { return 1<<g.lanes - 1 }

// push adds a node that must stay distinct from its equals.
func (g *graph) push(n *node) ref {
	bitwise := n.op == ir.OpAnd || n.op == ir.OpOr || n.op == ir.OpXor
	resizes := g.lanes <= 32 && (n.op == ir.OpLow || n.op == ir.OpPack) && !n.varying // and so keeps every lane's bit
	inherits := (resizes || bitwise) && g.fromBallot[n.args[0]] || bitwise && g.fromBallot[n.args[1]]
	g.fromBallot = append(g.fromBallot, n.op == ir.OpBallot || inherits)
	g.nodes = append(g.nodes, *n)
	return ref(len(g.nodes) - 1)
}

func (g *graph) intern(n *node) ref {
	pair := func(x, y ref) uint64 { return uint64(x)<<32 | uint64(y) }
	firstTwo, rest := pair(n.args[0], n.args[1]), pair(n.args[2], ref(n.access))
	at, found := g.index.Find(g.nodes, n, n.imm^uint64(n.op)<<56, firstTwo, rest)
	if !found {
		g.push(n)
	}
	return ref(at)
}

// scalar adds a uniform node as it is.
func (g *graph) scalar(op ir.Op, t ir.Type, imm uint64, args ...ref) ref {
	n := node{op: op, typ: t, imm: imm}
	copy(n.args[:], args)
	n.operand = g.typeOf(n.args[0])
	return g.intern(&n)
}

// vector adds a varying node as it is, but for spreading uniform arguments.
func (g *graph) vector(op ir.Op, t ir.Type, imm uint64, args ...ref) ref {
	n := node{op: op, typ: t, imm: imm, varying: true}
	for i, x := range args {
		n.args[i] = g.splat(x)
	}
	n.operand = g.typeOf(n.args[0])
	return g.intern(&n)
}

// splat returns x as a varying value.
func (g *graph) splat(x ref) ref {
	switch t := g.typeOf(x); {
	case x == 0 || g.varies(x):
		return x
	case t == ir.B1:
		return g.intern(&node{op: ir.OpLanes, typ: t, varying: true, args: [4]ref{g.ballot(x)}})
	default:
		return g.intern(&node{op: opSplat, typ: t, varying: true, args: [4]ref{x}})
	}
}

func (g *graph) constant(t ir.Type, x uint64) ref {
	return g.intern(&node{op: ir.OpConst, typ: t, imm: x & t.Ones()})
}

func (g *graph) dword(x int) ref { return g.constant(ir.B32, uint64(x)) }

func (g *graph) boolean(x bool) ref {
	if x {
		return always
	}
	return never
}

var zeros = unique.Make(ir.Table{})

func (g *graph) table(handle unique.Handle[ir.Table]) ref {
	if handle == zeros {
		return g.dword(0)
	}
	r, ok := g.tableAt[handle]
	if !ok {
		r = g.push(&node{op: ir.OpTable, typ: ir.B32, varying: true, imm: uint64(len(g.tables))})
		g.tables, g.tableAt[handle] = append(g.tables, handle), r
	}
	return r
}

// perLane returns the constant f(lane) in each lane.
func (g *graph) perLane(f func(lane int) int) ref {
	var table ir.Table
	for lane := range g.lanes {
		table[lane] = uint32(f(lane))
	}
	return g.table(unique.Make(table))
}

// laneSteps returns each lane's number times a stride.
func (g *graph) laneSteps(stride int) ref {
	r, ok := g.stepsOf[stride]
	if !ok {
		r = g.perLane(func(lane int) int { return lane * stride })
		g.stepsOf[stride] = r
	}
	return r
}

// perStrip returns the constant f(i) in lane i of every strip.
func (g *graph) perStrip(f func(i int) int) ref {
	return g.perLane(func(lane int) int { return f(lane % g.target.width) })
}

// stripBits returns the word whose bit i is f(i), for each lane of a strip.
func (g *graph) stripBits(f func(i int) bool) (bits uint64) {
	for i := range g.target.width {
		if f(i) {
			bits |= 1 << i
		}
	}
	return bits
}

// stripMask returns the mask that holds lane i of every strip if f(i).
func (g *graph) stripMask(f func(i int) bool) ref {
	return g.mask(g.constant(ir.B64, g.stripBits(f)*(g.everyLane()/(1<<g.target.width-1))))
}

// blend returns x in some lanes of each strip, and y in the others. Without a y, they do not matter.
func (g *graph) blend(lanes uint64, x, y ref) ref {
	if y == 0 || x == y {
		return x
	}
	return g.vector(opBlend, ir.B32, lanes, x, y)
}

func (g *graph) typeOf(x ref) ir.Type { return g.nodes[x].typ }
func (g *graph) opOf(x ref) ir.Op     { return g.nodes[x].op }
func (g *graph) varies(x ref) bool    { return g.nodes[x].varying }

// arg returns argument i of x as it was before any splat.
func (g *graph) arg(x ref, i int) ref {
	a := g.nodes[x].args[i]
	switch n := &g.nodes[a]; {
	case n.op == opSplat:
		return n.args[0]
	case n.op == ir.OpLanes && g.is(n.args[0], g.everyLane()):
		return always
	}
	return a
}

// known returns the value of x if it is a constant.
func (g *graph) known(x ref) (uint64, bool) { return g.nodes[x].imm, g.nodes[x].op == ir.OpConst }

// is reports whether x is the constant c.
func (g *graph) is(x ref, c uint64) bool { return g.nodes[x].op == ir.OpConst && g.nodes[x].imm == c }

// eachArg visits everything that the node x reads.
func (g *graph) eachArg(x ref, visit func(ref)) {
	n := &g.nodes[x]
	for _, a := range &n.args {
		if a != 0 {
			visit(a)
		}
	}
	if n.op == opLaneLoop {
		for _, a := range g.accesses[n.access].data {
			visit(a)
		}
	}
}

// apply returns the result of one of the IR's lanewise operations, folded,
// simplified and expanded into what the host can do.
func (g *graph) apply(op ir.Op, t ir.Type, imm uint64, x, y, z ref) ref {
	first, second, third := &g.nodes[x], &g.nodes[y], &g.nodes[z]
	if first.op == ir.OpConst && (y == 0 || second.op == ir.OpConst) && (z == 0 || third.op == ir.OpConst) {
		folded := ir.Node{Op: op, Type: t, Operand: first.typ, Imm: imm}
		return g.constant(t, interp.Fold(folded, first.imm, second.imm, third.imm))
	}
	operand, varying := first.typ, op.Varies(first.varying || second.varying || third.varying)
	n := node{op: op, typ: t, operand: operand, varying: varying, imm: imm, args: [4]ref{x, y, z}}
	if r := g.simplify(&n); r != 0 {
		return r
	}
	if r := g.expand(&n); r != 0 {
		return r
	}
	if n.varying && op != ir.OpPack {
		return g.vector(op, t, imm, n.args[:3]...)
	}
	return g.intern(&n)
}

func (g *graph) binary(op ir.Op, x, y ref) ref  { return g.apply(op, g.typeOf(x), 0, x, y, 0) }
func (g *graph) compare(op ir.Op, x, y ref) ref { return g.apply(op, ir.B1, 0, x, y, 0) }
func (g *graph) unary(op ir.Op, x ref) ref      { return g.apply(op, ir.B32, 0, x, 0, 0) }

func (g *graph) add(x, y ref) ref       { return g.binary(ir.OpAdd, x, y) }
func (g *graph) sub(x, y ref) ref       { return g.binary(ir.OpSub, x, y) }
func (g *graph) mul(x, y ref) ref       { return g.binary(ir.OpMul, x, y) }
func (g *graph) and(x, y ref) ref       { return g.binary(ir.OpAnd, x, y) }
func (g *graph) or(x, y ref) ref        { return g.binary(ir.OpOr, x, y) }
func (g *graph) xor(x, y ref) ref       { return g.binary(ir.OpXor, x, y) }
func (g *graph) not(x ref) ref          { return g.xor(x, g.constant(g.typeOf(x), ^uint64(0))) }
func (g *graph) shl(x ref, n int) ref   { return g.binary(ir.OpShl, x, g.dword(n)) }
func (g *graph) shr(x ref, n int) ref   { return g.binary(ir.OpShrU, x, g.dword(n)) }
func (g *graph) equal(x, y ref) ref     { return g.compare(ir.OpEqual, x, y) }
func (g *graph) differ(x, y ref) ref    { return g.not(g.equal(x, y)) }
func (g *graph) below(x, y ref) ref     { return g.compare(ir.OpLessU, x, y) }
func (g *graph) choose(c, x, y ref) ref { return g.apply(ir.OpSelect, g.typeOf(x), 0, x, y, c) }
func (g *graph) low(x ref) ref          { return g.unary(ir.OpLow, x) }
func (g *graph) high(x ref) ref         { return g.unary(ir.OpHigh, x) }
func (g *graph) pack(low, high ref) ref { return g.apply(ir.OpPack, ir.B64, 0, low, high, 0) }
func (g *graph) signOf(x ref) ref       { return g.binary(ir.OpShrS, x, g.dword(31)) }
func (g *graph) extend(x ref) ref       { return g.pack(x, g.dword(0)) }
func (g *graph) signExtend(x ref) ref   { return g.pack(x, g.signOf(x)) }
func (g *graph) oneIf(c ref) ref        { return g.choose(c, g.dword(1), g.dword(0)) }

func (g *graph) isOneIf(x ref) bool {
	return g.opOf(x) == ir.OpSelect && g.is(g.arg(x, 0), 1) && g.is(g.arg(x, 1), 0)
}
