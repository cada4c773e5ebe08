// Package lower turns a graph of waves into one of host vectors. It knows a host only by a [backend.Target].
//
// A wave has several host vectors of lanes, which are called its parts. Each block becomes a sequence of
// phases: scalar ones, and ones that run for every part, either in a loop or unrolled.
//
//	schedule.go  sorts the nodes of a block into phases, with every guard before every effect
//	order.go     keeps its accesses in order, as far as they may overlap
//	chains.go    orders the FMAs of a matrix product, so that their sums stay in registers
//	phase.go     runs a phase for each part, and whole.go passes values from one phase to the next
//	unroll.go    chooses the blocks that need no loop over parts, and straight.go writes out the long ones
//	sparse.go    skips the parts that have no active lane
//	promote.go   keeps a loop's accumulators in the host's registers
//	scalar.go    lowers uniform values
//	expand.go    rewrites the operations that hosts lack, and doubles.go those on 64-bit floats
//	access.go    lowers accesses, and transfer.go chooses how: by windows.go, pieces.go, rows.go or lanes.go
//	transpose.go moves four parts at once, if they lie side by side in every lane
//	packed.go    lowers the operations on bytes and halves
//	product.go   gathers the operands of matrix products, and calls the code that routine.go makes for them
//	shuffle.go   moves values between lanes
//	waves.go     adds the loops over the waves of a workgroup, and over workgroups
package lower

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/backend"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

type ref = graph.Ref

// A Parameter is an invariant, which Go works out and puts in a word of the frame.
type Parameter struct {
	Word  frame.Word
	Value graph.Ref // in the graph of waves
}

// Result is what Go must know to run lowered code.
type Result struct {
	Parameters []Parameter
	Kept       []graph.Ref // as [graph.Graph.Kept] gives them
	Barriers   bool        // the waves of a workgroup take turns, and so need a vector file each
}

// References returns the places at which r names nodes of the graph of waves.
func (r *Result) References() (places []*graph.Ref) {
	for i := range r.Parameters {
		places = append(places, &r.Parameters[i].Value)
	}
	for i := range r.Kept {
		places = append(places, &r.Kept[i])
	}
	return places
}

// A Lowerer is the storage for lowering. It can be used again and again.
type Lowerer struct {
	*graph.Graph // of host vectors
	in           *graph.Graph
	target       *backend.Target
	routines     []backend.Code // by product of in
	result       Result

	live       []bool             // by node of in
	scalars    []ref              // by node of in
	kept       map[ref]int        // the index of each in the result's
	words      map[ref]frame.Word // of parameters
	shared     []Parameter        // those that the prologue works out
	inPrologue bool
	ahead      []ref // by stream, where it prefetches
	waveNumber ref
	starts     []graph.BlockID
	edges      []pendingEdge
	ends       []graph.Outlet // of waves
	endExit    frame.Word
	reloads    []reload
	liveness   graph.Liveness // of the graph of host vectors

	order      graph.Order // of in
	promotions map[graph.BlockID]*promotion
	schedule   schedule
	phaseState
	temporaries temporaries
	shuffles    map[*ir.Table]*shufflePlan // these outlast a translation
	plans       map[planKey]transferPlan   // likewise
	ascending   map[*ir.Table][]uint32     // likewise
}

// pendingEdge leads to a block of the graph of waves.
type pendingEdge struct {
	graph.Outlet
	graph.Edge
}

// Lower fills out with the code of in, which has been pruned to some live nodes.
// The routines are those that [Lowerer.Routine] has led to for its products.
func (l *Lowerer) Lower(out, in *graph.Graph, live []bool, routines []backend.Code, target *backend.Target) {
	l.reset(out, in, target)
	l.live, l.routines = live, routines
	for _, r := range routines {
		l.temporaries.bytes = max(l.temporaries.bytes, backend.Aligned(r.BelowFrame))
	}
	l.planPromotions()
	l.NewBlock()
	if in.Waves > 0 {
		l.startWave()
	} else {
		l.readScalars()
	}
	for id := graph.Entry; int(id) < len(in.Blocks); id++ {
		if id != graph.Entry {
			l.NewBlock()
		}
		l.starts[id] = l.Current()
		l.block(id)
	}
	for _, e := range l.edges {
		l.Connect(e.Outlet, l.starts[e.To], e.Args...)
	}
	if len(l.ends) > 0 {
		l.Continue(l.ends...)
		l.endWave()
	}
	l.dropReloads()
	out.TemporaryBytes = l.temporaries.bytes
	out.PrivateBytes = 8 * len(l.kept)
}

// Result returns that of the last graph, once any prologue has been made too.
func (l *Lowerer) Result() Result { return l.result }

// aim forgets what was learned for another target.
func (l *Lowerer) aim(target *backend.Target) {
	if l.target != target || l.shuffles == nil || len(l.shuffles)+len(l.plans)+len(l.ascending) > maxShufflePlans {
		l.shuffles, l.promotions = map[*ir.Table]*shufflePlan{}, map[graph.BlockID]*promotion{}
		l.plans, l.ascending, l.loads = map[planKey]transferPlan{}, map[*ir.Table][]uint32{}, map[load]ref{}
	}
	l.target = target
}

func (l *Lowerer) reset(out, in *graph.Graph, target *backend.Target) {
	l.aim(target)
	out.Reset(graph.HostVectors, target.Width, in.FirstWord)
	out.EndWord, out.Waves = in.EndWord, in.Waves
	out.Sites = append(out.Sites, in.Sites...)
	l.Graph, l.in = out, in

	l.result, l.kept = Result{Kept: in.Kept()}, nil
	if in.Waves > 0 {
		l.kept, l.words = map[ref]int{}, map[ref]frame.Word{}
	}
	for i, r := range l.result.Kept {
		l.kept[r] = i
	}
	for _, b := range in.Blocks[graph.Entry:] {
		l.result.Barriers = l.result.Barriers || b.End.Ending == graph.Barrier
	}
	l.scalars, l.starts = graph.Resized(l.scalars, len(in.Nodes)), graph.Resized(l.starts, len(in.Blocks))
	l.ahead = graph.Resized(l.ahead, len(in.Streams))
	l.edges, l.ends, l.reloads = l.edges[:0], l.ends[:0], l.reloads[:0]
	l.temporaries, l.shared, l.inPrologue = temporaries{all: l.temporaries.all[:0]}, nil, false
	l.schedule.reset(l)
	l.resetPhases()
}

// readScalars loads the registers that a single block reads, before it overwrites any.
func (l *Lowerer) readScalars() {
	for r, live := range l.live {
		if n := &l.in.Nodes[r]; live && n.Op == ir.OpScalar {
			l.scalars[r] = l.Load(l.scalarHome(ir.Reg(n.Imm), n.Type))
		}
	}
}

func (l *Lowerer) scalarHome(r ir.Reg, t ir.Type) graph.Place {
	return l.Field(graph.Wave, graph.ScalarClass(r), frame.ScalarOffset(r), uintptr(t.Bits()/8))
}

func (l *Lowerer) block(id graph.BlockID) {
	b := &l.in.Blocks[id]
	for _, phi := range b.Phis {
		l.scalars[phi] = l.NewPhi(l.in.TypeOf(phi), false)
	}
	if p := l.promotions[id]; p != nil {
		p.addPhis(l)
	}
	for _, phi := range b.Phis {
		l.define(phi, l.scalars[phi])
	}
	if b.Shortcut != nil {
		l.shortcut(b.Shortcut)
	}
	l.schedule.arrange(id)
	l.phases()

	var args [2][]ref
	for i, e := range b.End.Successors() {
		for _, a := range e.Args {
			args[i] = append(args[i], l.scalar(a))
		}
		args[i] = append(args[i], l.promotedArgs(id, e.To)...)
	}
	var outlets [2]graph.Outlet
	switch b.End.Ending {
	case graph.Barrier:
		outlets[0] = l.barrier(b.End.Exit)
	case graph.EndWave:
		l.ends, l.endExit = append(l.ends, l.Jump()), b.End.Exit
	default:
		outlets[0], outlets[1] = l.Finish(b.End.Ending, l.scalar(b.End.Arg), b.End.Exit)
	}
	for i, e := range b.End.Successors() {
		l.edges = append(l.edges, pendingEdge{outlets[i], graph.Edge{To: e.To, Args: args[i]}})
	}
}
