// Package graph is the JIT's intermediate form: basic blocks of nodes in SSA form, with phis and side exits.
// It knows no host.
//
// It serves at two levels. In a graph of waves, a varying value has an element for each lane of the GPU's wave,
// and an access is one node. In a graph of host vectors, it fills one vector register, and every node is about
// one instruction. Package lower makes the second from the first.
//
// A node that has an effect, or reads what may change, is pinned to a block. All others float: they belong to
// no block until [Graph.Place] finds the best one. Equal floating nodes are merged, and every node is folded
// and simplified as it is added.
package graph

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
)

// Ref is the index of a node. The zero Ref means "none".
type Ref int32

// Every graph starts with the two Booleans.
const (
	False Ref = 1 + iota
	True
)

// Node is one operation. Its arguments precede it.
type Node struct {
	Op      ir.Op
	Type    ir.Type // of the result
	Operand ir.Type // of the first argument
	Varying bool
	Block   BlockID // to which it is pinned
	Args    [4]Ref
	Imm     uint64 // see the operation
}

// Level says what a varying value stands for.
type Level uint8

// The levels.
const (
	Waves Level = iota
	HostVectors
)

// Graph is the code of one translation. The zero Graph must be reset before use.
type Graph struct {
	Level Level
	Lanes int // of a varying value
	Waves int // of a workgroup, if the graph runs whole workgroups; otherwise 0

	Nodes  []Node
	Blocks []Block // each after those that dominate it. The first is unused, and the second is the entry

	Exits       []Exit
	Sites       []Site
	Counters    []Counter
	Assumptions []Ref // invariants that must hold for the code to be used at all
	Accesses    []Access
	Products    []*ir.Product
	Streams     []Stream
	Data        []string
	Picks       []Pick
	Polls       bool // it may count down [frame.Header.Polls]

	// FirstWord and EndWord bound its words in a frame. TemporaryBytes lie below the frame's base, and
	// PrivateBytes in the wave's vector file.
	FirstWord, EndWord           frame.Word
	TemporaryBytes, PrivateBytes int

	current BlockID
	facts   []facts
	index   ir.Index[Node]
	masks   map[Ref]Ref // of words that come from the current block's ballots
	constants
}

// facts are what a node inherits from its arguments.
type facts struct {
	invariant, perGroup bool
	readsSite           bool
	pinnedIn            BlockID // the last block on whose pinned nodes it depends
	ballotIn            BlockID // the block of a ballot of which it is a bitwise function
	lateIn              BlockID // the last block on whose stores it may depend
	low                 Ref     // its low dword, once that has been asked for
	zeros               uint32  // the bits that it lacks, if it is a dword
	splat               Ref     // a vector that has it in every lane
}

// Reset empties g, but keeps its storage.
func (g *Graph) Reset(level Level, lanes int, first frame.Word) {
	if g.masks == nil {
		g.masks = map[Ref]Ref{}
	}
	g.index.Reset()
	*g = Graph{
		Level: level, Lanes: lanes, FirstWord: first, EndWord: first,
		Nodes: append(g.Nodes[:0], Node{}), facts: append(g.facts[:0], facts{invariant: true, perGroup: true}),
		Blocks: slices.Grow(g.Blocks[:0], 1)[:1], Exits: g.Exits[:0], Sites: g.Sites[:0], Counters: g.Counters[:0],
		Accesses: g.Accesses[:0], Products: g.Products[:0], Streams: g.Streams[:0], Data: g.Data[:0], Picks: g.Picks,
		index: g.index, masks: g.masks, constants: g.constants,
	}
	g.resetConstants()
	g.Const(ir.B1, 0)
	g.Const(ir.B1, 1)
}

// NewWords reserves some words of the frame, and returns the first.
func (g *Graph) NewWords(n int) frame.Word {
	first := g.EndWord
	g.EndWord += frame.Word(n)
	return first
}

// push adds a node without looking for its equal.
func (g *Graph) push(n *Node) Ref {
	f := facts{pinnedIn: n.Block}
	if n.Type == ir.B32 {
		f.zeros = ^g.possibleBits(n)
	}
	if g.Level == Waves {
		g.inherit(&f, n)
	}
	g.Nodes = append(g.Nodes, *n)
	g.facts = append(g.facts, f)
	return Ref(len(g.Nodes) - 1)
}

func (g *Graph) inherit(f *facts, n *Node) {
	if n.Args[0] == 0 {
		f.invariant = ops[n.Op].traits&invariant != 0
		f.perGroup = f.invariant || n.Op == OpGroupID
		return
	}
	f.perGroup = n.Block == 0 && !n.Varying
	f.readsSite = n.Op == OpSiteHolds || n.Op == OpSiteHost
	f.invariant = f.perGroup && !f.readsSite
	for _, a := range &n.Args {
		from := &g.facts[a]
		f.invariant = f.invariant && from.invariant
		f.perGroup = f.perGroup && from.perGroup
		f.readsSite = f.readsSite || from.readsSite
		f.pinnedIn = max(f.pinnedIn, from.pinnedIn)
		f.lateIn = max(f.lateIn, from.lateIn)
	}
	switch n.Op {
	case ir.OpBallot:
		f.ballotIn = n.Block
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		f.ballotIn = max(g.facts[n.Args[0]].ballotIn, g.facts[n.Args[1]].ballotIn)
	case ir.OpLow, ir.OpPack:
		if g.Lanes <= 32 && !n.Varying { // every lane keeps its bit
			f.ballotIn = g.facts[n.Args[0]].ballotIn
		}
	}
}

// Intern adds a node as it is, unless the graph has its equal.
func (g *Graph) Intern(n *Node) Ref {
	pair := func(x, y Ref) uint64 { return uint64(x)<<32 | uint64(y) }
	firstTwo, rest := pair(n.Args[0], n.Args[1]), pair(n.Args[2], Ref(n.Block))
	at, found := g.index.Find(g.Nodes, n, n.Imm^uint64(n.Op)<<56, firstTwo, rest)
	if found {
		return Ref(at)
	}
	r := g.push(n)
	if n.Block != 0 {
		b := &g.Blocks[n.Block]
		b.Nodes = append(b.Nodes, r)
	}
	return r
}

// Pin adds a node to the end of the current block, even if it has an equal.
func (g *Graph) Pin(n Node) Ref {
	n.Block = g.current
	r := g.push(&n)
	b := &g.Blocks[g.current]
	b.Nodes = append(b.Nodes, r)
	return r
}

// Scalar adds a uniform, floating node as it is.
func (g *Graph) Scalar(op ir.Op, t ir.Type, imm uint64, args ...Ref) Ref {
	n := Node{Op: op, Type: t, Imm: imm}
	copy(n.Args[:], args)
	n.Operand = g.TypeOf(n.Args[0])
	return g.Intern(&n)
}

// Local adds a node that is pinned to the current block, unless that has its equal.
func (g *Graph) Local(n Node) Ref {
	n.Block, n.Operand = g.current, g.TypeOf(n.Args[0])
	return g.Intern(&n)
}

// Vector adds a varying, floating node as it is. Its operands' elements have the given type.
func (g *Graph) Vector(op ir.Op, t, operand ir.Type, imm uint64, args ...Ref) Ref {
	n := Node{Op: op, Type: t, Operand: operand, Varying: true, Imm: imm}
	for i, x := range args {
		n.Args[i] = g.Splat(x)
	}
	return g.Intern(&n)
}

// Splat returns x as an argument of a varying node. Only host vectors need a uniform value to be spread.
func (g *Graph) Splat(x Ref) Ref {
	switch t := g.TypeOf(x); {
	case g.Level == Waves || x == 0 || g.Varies(x):
		return x
	case g.facts[x].splat != 0:
		return g.facts[x].splat
	case t == ir.B1:
		return g.Intern(&Node{Op: ir.OpLanes, Type: t, Varying: true, Args: [4]Ref{g.Ballot(x)}})
	default:
		return g.Intern(&Node{Op: OpSplat, Type: t, Operand: t, Varying: true, Args: [4]Ref{x}})
	}
}

// OfferSplat gives the vector that is to be the splat of x.
func (g *Graph) OfferSplat(x, vector Ref) { g.facts[x].splat = vector }

// TypeOf returns the type of x's elements.
func (g *Graph) TypeOf(x Ref) ir.Type { return g.Nodes[x].Type }

// OpOf returns the operation of x.
func (g *Graph) OpOf(x Ref) ir.Op { return g.Nodes[x].Op }

// Varies reports whether x has an element for each lane.
func (g *Graph) Varies(x Ref) bool { return g.Nodes[x].Varying }

// Arg returns argument i of x, as it was before any splat.
func (g *Graph) Arg(x Ref, i int) Ref { return g.unsplat(g.Nodes[x].Args[i]) }

func (g *Graph) unsplat(a Ref) Ref {
	switch n := &g.Nodes[a]; {
	case n.Op == OpSplat:
		return n.Args[0]
	case n.Op == ir.OpLanes && g.Is(n.Args[0], g.EveryLane()):
		return True
	}
	return a
}

// EachArg visits everything that the node x reads.
func (g *Graph) EachArg(x Ref, visit func(Ref)) {
	n := &g.Nodes[x]
	for _, a := range &n.Args {
		if a != 0 {
			visit(a)
		}
	}
	if n.Op == ir.OpAccess {
		for _, a := range g.Accesses[n.Imm].Data {
			visit(a)
		}
	}
}

// HasEffect reports whether x must run even if nothing uses its result.
func (g *Graph) HasEffect(x Ref) bool {
	n := &g.Nodes[x]
	return ops[n.Op].traits&effect != 0 || n.Op == ir.OpAccess && g.Accesses[n.Imm].Kind != ir.Load
}

// Invariant reports whether x, in a graph of waves, is the same for all waves of a dispatch.
func (g *Graph) Invariant(x Ref) bool { return g.facts[x].invariant }

// ReadsSite reports whether x follows from what a site holds, and so may change whenever the prologue runs.
func (g *Graph) ReadsSite(x Ref) bool { return g.facts[x].readsSite }

// DependsOn reports whether x needs a node that is pinned to b. It must not need any of a later block.
func (g *Graph) DependsOn(x Ref, b BlockID) bool { return g.facts[x].pinnedIn == b }

// DependsOnPinned reports whether x needs any node that is pinned.
func (g *Graph) DependsOnPinned(x Ref) bool { return g.facts[x].pinnedIn != 0 }

// MarkLate notes that the current block's stores may influence x, so that no guard of the block can use it.
func (g *Graph) MarkLate(x Ref) { g.facts[x].lateIn = g.current }

// Late reports whether x depends on a node that was so marked in the current block.
func (g *Graph) Late(x Ref) bool { return g.facts[x].lateIn == g.current }

// Resized returns n zeros, in the storage of s if it has room. Passes keep their tables by node in this way.
func Resized[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
