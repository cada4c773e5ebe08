package build

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/flow"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A Profile tells what waves have done while they ran block by block.
type Profile interface {
	// Block returns what all traces at a key have had in common, or nil if there has been none.
	Block(trace.Key) *trace.Block
	// Successors returns the keys at which waves have gone on from a block.
	Successors(trace.Key) []trace.Key
	// Runs returns how often a block has run.
	Runs(trace.Key) uint64
	// Cautious reports whether a block's guards on affine values have failed.
	Cautious(trace.Key) bool
}

// A Kernel is what a region is built from.
type Kernel struct {
	Profile
	*Dispatch       // the present one. The region's assumptions hold in it
	Speculates bool // that invariant factors and conditions keep their values in other dispatches
}

// region is all the blocks that the waves of a kernel have reached from its entry.
type region struct {
	*Kernel
	nodes          map[trace.Key]*node
	order          []*node // each after those that lead to it, but for the backward edges of loops
	splitsBarriers bool
	attempts       int
	revised        bool // the present attempt has shown a header to need other phis, or a block to need caution

	graph    *graph.Graph
	values   Invariants
	samples  graph.Evaluator
	ldsBytes uint64 // that accesses without a guard need
}

// node is a block of a region.
type node struct {
	*trace.Block
	position  int
	header    bool // an edge from it or from a later block leads to it
	inLoop    bool
	cautious  bool // as in [Profile]
	frequency graph.Frequency
	// fusible says that a block before it could take it in, and fused that this is its only predecessor.
	fusible, fused bool
	loop
	edges []edge // from the earlier blocks of the present attempt
}

// Region fills g with a kernel. The code runs whole workgroups, from the start of each wave to its end or to
// a block that no wave had reached.
func (b *Builder) Region(g *graph.Graph, config *Config, source ir.Source, first frame.Word, k *Kernel) {
	r := &region{Kernel: k, graph: g, nodes: map[trace.Key]*node{}, revised: true}
	r.discover()
	r.findFrequencies()
	b.search.Source, b.search.Liveness = source, &flow.Liveness{LookAhead: r.lookAhead()}
	// The phis of a loop are a guess until its backward edges have been built, and each attempt improves on that.
	for r.revised {
		b.reset(g, config, first)
		b.region, g.Waves = r, len(k.Launch.Starts)
		r.revised, r.ldsBytes = false, 0
		r.attempts++
		r.values.Start(g, k.Dispatch)
		for _, n := range r.order {
			n.edges, n.entered = nil, 0
		}
		b.launch()
		for _, n := range r.order {
			if len(n.edges) > 0 {
				b.merge(n)
				b.body(n.Block)
				r.confirm(b.shares)
			}
		}
		if r.attempts == 1 {
			fuses := r.planFusions()
			r.revised = r.revised || fuses
		}
	}
	if r.ldsBytes > 0 {
		g.Assumptions = append(g.Assumptions, g.AtMost(g.Const(ir.B32, r.ldsBytes), b.ldsBytes()))
	}
}

// lookAhead lets liveness see well past the blocks that waves have reached. Under a mask, no write ends the life of a
// register, so only the end of the kernel shows that it is dead.
func (r *region) lookAhead() (instructions int) {
	const perInstruction = 4
	for _, n := range r.order {
		instructions += perInstruction * len(n.Instructions)
	}
	return instructions
}

// launchKey stands for the start of a wave, from which the entry of the kernel follows.
var launchKey = trace.Key{PC: ^uint64(0)}

func (r *region) successorsOf(key trace.Key) []trace.Key {
	if key == launchKey {
		return EntryKeys(&r.Launch.Layout)
	}
	return r.Successors(key)
}

// EntryKeys returns those at which the waves of a kernel may start.
func EntryKeys(l *wave.Layout) []trace.Key {
	return []trace.Key{{PC: l.PC, Mode: l.Mode, Full: true}, {PC: l.PC, Mode: l.Mode}}
}

// discover finds the blocks, and puts them in reverse postorder.
func (r *region) discover() {
	var visit func(key trace.Key)
	visit = func(from trace.Key) {
		// What is visited first comes last. That keeps loops together, and the blocks for all lanes before the others.
		keys := slices.Clone(r.successorsOf(from))
		slices.SortFunc(keys, func(x, y trace.Key) int {
			return cmp.Or(cmp.Compare(y.PC, x.PC), cmp.Compare(frame.JumpTag(0, x.Full), frame.JumpTag(0, y.Full)))
		})
		for _, key := range keys {
			if r.nodes[key] != nil {
				continue
			}
			if block := r.Block(key); block != nil {
				r.nodes[key] = &node{Block: block, cautious: r.Cautious(key)}
				visit(key)
				r.order = append(r.order, r.nodes[key])
			}
		}
	}
	visit(launchKey)
	slices.Reverse(r.order)

	for i, n := range r.order {
		n.position = i
		signals := func(in *ir.Instruction) bool { return flow.WritesScalar(in, wave.Arrivals) }
		r.splitsBarriers = r.splitsBarriers || slices.ContainsFunc(n.Instructions, signals)
	}
	for i, n := range r.order {
		for _, key := range r.Successors(n.Key) {
			if to := r.nodes[key]; to != nil && to.position <= i {
				to.header = true
				for _, inside := range r.order[to.position : i+1] {
					inside.inLoop = true
				}
				to.expectWrites(r.order[to.position : i+1])
			}
		}
	}
}

// findFrequencies compares each block with the one that has run the most instructions.
func (r *region) findFrequencies() {
	const often, seldom = 4, 12
	var top, most uint64
	for _, n := range r.order {
		if runs := r.Runs(n.Key); runs*uint64(len(n.Instructions)) > most {
			top, most = runs, runs*uint64(len(n.Instructions))
		}
	}
	for _, n := range r.order {
		switch runs := r.Runs(n.Key); {
		case n.inLoop && runs*often > top:
			n.frequency = graph.Often
		case runs*seldom < top:
			n.frequency = graph.Seldom
		}
	}
}

// leads reports whether the region has an edge between two blocks.
func (r *region) leads(from, to trace.Key) bool {
	n := r.nodes[to]
	if n == nil || !slices.Contains(r.successorsOf(from), to) {
		return false
	}
	return from == launchKey || n.position > r.nodes[from].position || n.entered != 0
}

// holds reports whether a condition is an invariant that is true in the present dispatch.
func (r *region) holds(condition ref) bool {
	return r.graph.Invariant(condition) && r.values.Scalar(condition) != 0
}

// assume adds such a condition to the region's assumptions.
func (r *region) assume(condition ref) {
	if !slices.Contains(r.graph.Assumptions, condition) {
		r.graph.Assumptions = append(r.graph.Assumptions, condition)
	}
}

// A share is the assumptions of one block of a transaction, from the first up to those of the next block.
type share struct {
	*node
	first int
}

// confirm tests the latest assumptions again, since the constants in some were pending when they were made.
func (r *region) confirm(shares []share) {
	r.values.Start(r.graph, r.Dispatch)
	fails := func(condition ref) bool { return !r.holds(condition) }
	assumptions := r.graph.Assumptions
	for _, s := range slices.Backward(shares) {
		if !s.cautious && slices.ContainsFunc(assumptions[s.first:], fails) {
			s.cautious, r.revised = true, true
		}
		assumptions = assumptions[:s.first]
	}
}

// sample returns a value as a workgroup's first wave has it in the present dispatch, with 0 for all that it loads.
func (r *region) sample(x ref, group wave.Group) int {
	r.samples.Start(r.graph, 0, func(x ref) uint64 {
		if n := &r.graph.Nodes[x]; n.Op == graph.OpGroupID && n.Imm != graph.GroupIndex {
			return uint64(group.ID[n.Imm])
		}
		return r.Leaf(r.graph, x)
	})
	return int(r.samples.Scalar(x))
}
