// Package build makes a graph of waves from instructions: from one block, or from the region of all the
// blocks that a hot kernel has run.
//
// It runs the instructions on symbolic registers. What is known at that point is used at once: a constant
// folds a branch, an affine address needs only a scalar guard, and a mask that is full needs no blend.
//
//	instruction.go  runs one instruction, and registers.go keeps the registers
//	affine.go       finds the values that are a scalar plus a constant for each lane
//	masks.go        compares those without vectors
//	access.go       adds accesses, whose addresses address.go takes apart and locate.go checks
//	combine.go      makes one load of several that follow each other
//	product.go      adds matrix products
//	variant.go      starts a block whose first instruction has variants
//	control.go      ends a block with its branches and exits
//	fuse.go         makes one transaction of the blocks that always follow each other
//	region.go       orders the blocks of a kernel, and merge.go adds the phis where they meet
package build

import (
	"slices"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/flow"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

type ref = graph.Ref

// Config is what every translation of a program has in common.
type Config struct {
	Lanes    int            // of a wave
	Width    int            // of a host vector
	Liveness *flow.Liveness // for single blocks
	Counts   bool           // the code counts how often each kind of instruction runs
	Origin   uint64         // the code holds addresses of the GPU's code only as distances from this
}

// A Builder is the storage for building graphs. It can be used again and again.
type Builder struct {
	*graph.Graph
	config *Config
	search flow.Search
	region *region // nil for a single block

	state                  // of the wave, as the instructions so far leave it
	outlets []graph.Outlet // where control is, if the last block has ended
	transaction

	values       []ref   // by node of the present instruction
	loaded       [][]ref // by its access
	expected     expectations
	usuallyWhole bool     // its lanes may be taken to go one route together, or none
	affines      []affine // by node
}

// transaction is what the builder knows of the block that it is in.
type transaction struct {
	start, block *trace.Block      // they differ if it has fused some
	run          []*ir.Instruction // of those
	before       *state            // in a region
	snapshot     *graph.Snapshot
	exits        [graph.Yielded + 1]frame.Word // to its start, by reason
	cautious     bool                          // it assumes nothing of affine values that needs a guard

	written  struct{ scalars, vectors flow.RegisterSet }
	stored   [ir.Private + 1]bool // by space
	facts    map[ref]bool         // masks that a guard has shown to be full or empty
	groups   []group
	shapes   map[shapeKey]affine
	matrices []matrix
	shares   []share
	growing  []growingLoad
}

// Block fills g with one block. Its code finds all registers in the wave, and leaves them there.
func (b *Builder) Block(g *graph.Graph, config *Config, source ir.Source, first frame.Word, block *trace.Block) {
	b.search.Source, b.search.Liveness = source, config.Liveness
	b.reset(g, config, first)
	b.region = nil
	b.scalars[wave.Mode] = b.Const(ir.B32, uint64(block.Mode))
	if block.Full {
		b.setExec(b.Const(ir.B64, b.EveryLane()))
	}
	b.NewBlock()
	b.body(block)
}

// MostWords bounds how many of a frame the code of a block takes.
func MostWords(block *trace.Block) int {
	const exits, jumps = 16, 4
	words := exits
	for _, p := range block.Predictions {
		if p.Mask != trace.NoLanes {
			words += frame.SiteWords
		}
	}
	if last := block.Instructions[len(block.Instructions)-1]; flow.JumpsIndirectly(last) {
		words += jumps * frame.JumpWords
	}
	return words
}

func (b *Builder) reset(g *graph.Graph, config *Config, first frame.Word) {
	if b.facts == nil {
		b.facts, b.shapes = map[ref]bool{}, map[shapeKey]affine{}
	}
	g.Reset(graph.Waves, config.Lanes, first)
	b.Graph, b.config = g, config
	b.state = state{waves: 1}
	b.outlets, b.affines = nil, b.affines[:0]
}

// body adds the instructions of a block to the current one of the graph, and then all that leads on from it.
func (b *Builder) body(block *trace.Block) {
	b.begin(block)
	if b.divides(block) {
		b.divert(block)
	}
	b.instructions(block)
	next, sure := b.settleBranch()
	for sure && b.fuses(next) {
		b.instructions(b.goOnWith(next))
		next, sure = b.settleBranch()
	}
	b.closeGroups()
	last := lastOf(b.block)
	var live flow.Live
	if sure {
		live = b.search.Before(next.Mode, next.PC)
	} else {
		live = b.search.After(last, b.block.Mode)
	}
	b.writeBack(&live)
	b.charge(b.run)
	b.finish(last)
}

func lastOf(block *trace.Block) *ir.Instruction { return block.Instructions[len(block.Instructions)-1] }

func (b *Builder) instructions(block *trace.Block) {
	if slices.ContainsFunc(block.Instructions, trace.NeedsFence) {
		b.Pin(graph.Node{Op: ir.OpFence})
	}
	predictions := block.Predictions
	for _, in := range block.Instructions {
		if in != lastOf(block) || !onlyBranches(in) {
			b.instruction(in, predictions)
		}
		predictions = predictions[len(in.Accesses):]
	}
	b.run = append(b.run, block.Instructions...)
}

func (b *Builder) begin(block *trace.Block) {
	clear(b.facts)
	clear(b.shapes)
	b.transaction = transaction{
		start: block, block: block, cautious: true, facts: b.facts, shapes: b.shapes, groups: b.groups[:0], run: b.run[:0],
	}
	if b.region == nil {
		return
	}
	n, own := b.region.nodes[block.Key], &b.Blocks[b.Current()]
	b.shares = []share{{n, len(b.Assumptions)}}
	b.before, b.cautious, own.Frequency = new(b.state), n.cautious, n.frequency
	if n.header {
		b.Pin(graph.Node{Op: graph.OpYield, Imm: uint64(b.sideExit(graph.Yielded))})
	}
	// An edge of the grid leaves most lanes active, but a reduction's loop does not.
	if exec := b.narrow(b.exec()); !b.Static(exec) && (n.inLoop || !b.comparesAffine(exec, 0)) {
		own.Exec = exec
	}
}

// charge spends the fuel for some instructions, and counts them.
func (b *Builder) charge(instructions []*ir.Instruction) {
	cost := b.Qword(len(instructions))
	if slices.ContainsFunc(instructions, (*ir.Instruction).Polls) { // a block that streams through data counts once
		b.Polls = true
		counter := b.Field(graph.Frame, graph.Control, unsafe.Offsetof(frame.Header{}.Polls), 8)
		left := b.Plus(b.Load(counter), -1)
		b.Store(counter, left)
		cost = b.Add(cost, b.OrZero(b.Compare(ir.OpLessS, left, b.Qword(1)), b.Qword(frame.Drain)))
	}
	b.Pin(graph.Node{Op: graph.OpSpend, Args: [4]ref{cost}})

	if b.config.Counts || b.region == nil {
		b.count(instructions)
	}
}

// count adds the counter of a block, which is also its part of a [Profile].
func (b *Builder) count(instructions []*ir.Instruction) {
	counter := graph.Counter{Word: b.NewWords(1)}
	if b.config.Counts {
		for _, in := range instructions {
			counter.Labels = append(counter.Labels, in.Label)
		}
	}
	b.Counters = append(b.Counters, counter)
	b.Increase(b.WordAt(counter.Word, graph.Kept), b.Qword(1))
}

// header returns a field of the frame that stays the same while a wave runs.
func (b *Builder) header(offset, size uintptr) ref {
	return b.Load(b.Field(graph.Frame, graph.Constant, offset, size))
}

// origin returns [Config.Origin], which the code finds only when it runs.
func (b *Builder) origin() ref {
	if b.region != nil {
		return b.Scalar(graph.OpOrigin, ir.B64, 0)
	}
	return b.header(unsafe.Offsetof(frame.Header{}.Origin), 8)
}

// codeAddress returns an address in the GPU's code.
func (b *Builder) codeAddress(pc uint64) ref {
	return b.Add(b.origin(), b.Const(ir.B64, pc-b.config.Origin))
}
