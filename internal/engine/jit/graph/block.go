package graph

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
)

// BlockID is the index of a block. The zero BlockID means "none".
type BlockID int32

// Entry is the block at which a graph starts.
const Entry BlockID = 1

// Block is a basic block. It may also be left by the side exits of its guards.
type Block struct {
	Phis  []Ref
	Nodes []Ref // those pinned to it, in order; after [Graph.Place], all that it runs
	End   Terminator

	// Only a graph of waves has these.
	Exec      Ref // the bits of the lanes that are active at its start, if those may be few
	Shortcut  *Shortcut
	Frequency Frequency
}

// Frequency says how often a block runs, beside the others of its region.
type Frequency uint8

// The frequencies.
const (
	Normally Frequency = iota
	Seldom
	Often // in one of the loops that take most of the time
)

// Ending is a way for a block to end.
type Ending uint8

// The endings.
const (
	Unfinished Ending = iota
	Jump
	Branch  // to the first edge if Arg holds, and otherwise to the second
	Leave   // by Exit. With fuel left, it goes on at the code that Arg, or else the exit's word, points to, if any
	Barrier // the wave waits at Exit until the rest of its workgroup has had a turn, and then takes the edge
	EndWave // the wave is done, and the next one runs
	Switch  // to the wave whose vector file is Arg. This one goes on by the edge, or without one at the entry
	Resume  // the wave whose vector file is Arg
	Restart // from the entry
	GoTo    // the code that Arg points to, which needs no value of this
	Return  // from a routine
)

// Terminator ends a block.
type Terminator struct {
	Ending Ending
	Arg    Ref
	Exit   frame.Word
	Edges  [2]Edge
}

// An Edge leads to a block, and gives its phis their values.
type Edge struct {
	To   BlockID
	Args []Ref
}

// Successors returns the edges that are in use.
func (t *Terminator) Successors() []Edge {
	switch {
	case t.Ending == Branch:
		return t.Edges[:]
	case t.Edges[0].To != 0:
		return t.Edges[:1]
	}
	return nil
}

// NewBlock starts a block, which becomes the current one.
func (g *Graph) NewBlock() BlockID {
	g.current = BlockID(len(g.Blocks))
	g.Blocks = slices.Grow(g.Blocks, 1)[:g.current+1]
	b := &g.Blocks[g.current]
	*b = Block{Phis: b.Phis[:0], Nodes: b.Nodes[:0]}
	clear(g.masks)
	return g.current
}

// Current returns the block to which nodes are being pinned.
func (g *Graph) Current() BlockID { return g.current }

// NewPhi adds a phi to the current block.
func (g *Graph) NewPhi(t ir.Type, varying bool) Ref {
	r := g.push(&Node{Op: OpPhi, Type: t, Varying: varying, Block: g.current})
	b := &g.Blocks[g.current]
	b.Phis = append(b.Phis, r)
	return r
}

// An Outlet is an edge that may have yet to be given its target.
type Outlet struct {
	From  BlockID
	Index int
}

// Finish ends the current block, and returns the outlets for its first and second edge.
func (g *Graph) Finish(ending Ending, arg Ref, exit frame.Word) (first, second Outlet) {
	g.Blocks[g.current].End = Terminator{Ending: ending, Arg: arg, Exit: exit}
	return Outlet{g.current, 0}, Outlet{g.current, 1}
}

// Jump ends the current block with a jump.
func (g *Graph) Jump() Outlet {
	outlet, _ := g.Finish(Jump, 0, 0)
	return outlet
}

// Branch ends the current block with a choice.
func (g *Graph) Branch(condition Ref) (holds, fails Outlet) { return g.Finish(Branch, condition, 0) }

// Connect leads an outlet to a block.
func (g *Graph) Connect(o Outlet, to BlockID, args ...Ref) {
	g.Blocks[o.From].End.Edges[o.Index] = Edge{to, args}
}

// Continue starts a block at which some outlets meet.
func (g *Graph) Continue(outlets ...Outlet) BlockID {
	b := g.NewBlock()
	for _, o := range outlets {
		g.Connect(o, b)
	}
	return b
}
