package lower

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/backend"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// routine is the state of lowering the code that all instructions with one product share.
type routine struct {
	*Lowerer
	*ir.Product
	lanes int // of a wave
	call  ref

	outputs []output
	factors [ir.C]graph.Place // of the tile's corner, in the present product of the run
}

// Routine fills out with the code for a product, whose arguments are a [frame.Call].
func (l *Lowerer) Routine(out *graph.Graph, p *ir.Product, lanes int, target *backend.Target) {
	out.Reset(graph.HostVectors, target.Width, 0)
	l.Graph = out
	l.aim(target)
	r := routine{Lowerer: l, Product: p, lanes: lanes}
	l.NewBlock()
	r.call = l.Load(l.callField())

	// Over a third of the registers are left for the terms. Four outputs are worth some spills.
	plan := planSum(&p.Sum, true)
	outputs := 4
	for 2*outputs*plan.held <= target.Registers*5/8 {
		outputs *= 2
	}
	for _, t := range tile(p, lanes, target, outputs) {
		r.outputs = t.outputs
		r.eachTile(t.corners, plan)
	}
	l.Finish(graph.Return, 0, 0)
}

// eachTile adds the loop over some tiles.
func (r *routine) eachTile(corners []corner, plan sumPlan) {
	const cornerBytes = 4 * len(corner{})
	var data []byte
	for _, at := range corners {
		for _, lane := range at {
			data = binary.LittleEndian.AppendUint32(data, uint32(4*lane))
		}
	}
	header, position := r.startLoop(r.Jump(), r.Qword(0))
	offset := func(m ir.Matrix) ref {
		return r.Extend(r.Load(r.constantAt(r.NewData(data)).Indexed(position, 0).Plus(4 * int(m)).Sized(4)))
	}
	matrix := func(argument uintptr) graph.Place {
		at := r.Add(r.matrixFrom(r.constantAt(r.call).Plus(int(argument)), true), offset(ir.C))
		return graph.Place{Base: at, Memory: graph.Memory{Class: graph.VectorClass(0)}}
	}

	c := r.loadSums(matrix(unsafe.Offsetof(frame.Call{}.C)))
	d := r.eachProduct([...]ref{offset(ir.A), offset(ir.B)}, c, plan)
	r.storeSums(matrix(unsafe.Offsetof(frame.Call{}.D)), d)

	next := r.Plus(position, cornerBytes)
	again, done := r.Branch(r.Less(next, r.Qword(len(data))))
	r.Connect(again, header, next)
	r.Continue(done)
}

// matrixFrom returns the address for the [frame.Distance] at a place.
func (r *routine) matrixFrom(distance graph.Place, mayBeRegisters bool) ref {
	below := r.Load(distance.Sized(4))
	if !mayBeRegisters {
		return r.Sub(r.Base(graph.Frame), r.Extend(below))
	}
	record := r.Plus(r.Base(graph.VectorFile), int(frame.RecordOffset)+int(frame.InVectorFile))
	inFrame := r.IsZero(r.And(below, r.Dword(int(frame.InVectorFile))))
	return r.Sub(r.Select(inFrame, r.Base(graph.Frame), record), r.Extend(below))
}

func (r *routine) loadSums(c graph.Place) (sums []ref) {
	for _, o := range r.outputs {
		x := r.loadVector(c.Plus(4 * o.offset))
		if r.Dwords() == 2 {
			x = r.Pack(x, r.loadVector(c.Plus(4*o.offset+int(frame.RegisterBytes))))
		}
		sums = append(sums, x)
	}
	return sums
}

func (r *routine) storeSums(d graph.Place, sums []ref) {
	for i, o := range r.outputs {
		r.storeVector(d.Plus(4*o.offset), r.Low(sums[i]))
		if r.Dwords() == 2 {
			r.storeVector(d.Plus(4*o.offset+int(frame.RegisterBytes)), r.High(sums[i]))
		}
	}
}

// inRegisters returns the vectors that hold some sums across an edge.
func (r *routine) inRegisters(sums []ref) (vectors []ref) {
	for _, x := range sums {
		if r.Dwords() == 1 {
			vectors = append(vectors, r.Splat(x))
			continue
		}
		for _, half := range r.halves(x, byQuads) {
			vectors = append(vectors, r.Splat(half))
		}
	}
	return vectors
}

// sumsFromPhis is the inverse of inRegisters, at the start of a block.
func (r *routine) sumsFromPhis() (sums []ref) {
	var phis []ref
	for range len(r.outputs) * r.Dwords() {
		phis = append(phis, r.NewPhi(ir.B32, true))
	}
	if r.Dwords() == 1 {
		return phis
	}
	for halves := range slices.Chunk(phis, 2) {
		sums = append(sums, r.join([2]ref(halves), byQuads))
	}
	return sums
}

// eachProduct adds the loop over the run, for the tile whose corners lie at some offsets in the factors.
func (r *routine) eachProduct(corners [ir.C]ref, c []ref, plan sumPlan) (d []ref) {
	first := append([]ref{r.Plus(r.call, int(unsafe.Sizeof(frame.Call{})))}, r.inRegisters(c)...)
	header, position := r.startLoop(r.Jump(), first...)
	c = r.sumsFromPhis()

	for m, corner := range corners {
		at := r.Add(r.matrixFrom(r.constantAt(position).Plus(4*m), r.HasPlainFactors()), corner)
		r.factors[m] = graph.Place{Base: at, Memory: graph.Memory{Class: graph.TemporaryClass(0)}}
	}
	d = r.sums(c, plan)

	next := r.Plus(position, 4*len(corners))
	args := append([]ref{next}, r.inRegisters(d)...)
	done, again := r.Branch(r.IsZero(r.Load(r.constantAt(next).Sized(4))))
	r.Connect(again, header, args...)
	r.Continue(done)
	return d
}

// sums computes a tile as if the usual conditions held, and again if they turn out not to.
func (r *routine) sums(c []ref, plan sumPlan) []ref {
	d, usual := r.evaluate(c, plan, true)
	if usual == graph.True {
		return d
	}
	quick := r.inRegisters(d)
	holds, fails := r.Branch(r.Equal(r.Ballot(usual), r.Const(ir.B64, r.EveryLane())))
	r.Continue(fails)
	inOneStage := slices.Concat(planSum(&r.Sum, false).stages...)
	d, _ = r.evaluate(c, sumPlan{stages: [][]ir.Ref{inOneStage}}, false)
	general := r.inRegisters(d)
	redone := r.Jump()

	both := r.NewBlock()
	r.Connect(holds, both, quick...)
	r.Connect(redone, both, general...)
	return r.sumsFromPhis()
}

// evaluate returns the results of the sum for all outputs, and the conditions that it has assumed.
func (r *routine) evaluate(c []ref, plan sumPlan, assumes bool) (d []ref, assumed ref) {
	clear(r.loads)
	assumed = graph.True
	values := make([][]ref, len(r.outputs))
	for i := range values {
		values[i] = make([]ref, len(r.Sum.Nodes))
	}
	for _, stage := range plan.stages {
		for i, own := range values {
			for _, node := range stage {
				n := &r.Sum.Nodes[node]
				x, y, z := own[n.Args[0]], own[n.Args[1]], own[n.Args[2]]
				switch {
				case n.Op == ir.OpConst:
					own[node] = r.Const(n.Type, n.Imm)
				case n.Op == ir.OpParam && n.Imm == 0:
					own[node] = c[i]
				case n.Op == ir.OpParam:
					own[node] = r.term(r.Terms[n.Imm-1], &r.outputs[i])
				case n.Op == ir.OpUsual && assumes:
					own[node], assumed = graph.True, r.And(assumed, r.Or(x, r.Not(y)))
				case n.Op == ir.OpUsual:
					own[node] = r.Or(x, r.Not(y))
				case n.Op == ir.OpSelect && z == graph.True:
					own[node] = x
				default:
					own[node] = r.apply(n.Op, n.Type, n.Imm, x, y, z)
				}
			}
		}
	}
	for _, own := range values {
		d = append(d, own[r.Sum.Result])
	}
	return d, assumed
}

// term loads one for an output.
func (r *routine) term(t ir.Term, o *output) ref {
	starts, pattern := &o.starts[t.Factor], new(trace.Pattern)
	for i := range r.Lanes {
		pattern[i] = 4 * (starts[i] - starts[0])
	}
	return r.loadPattern(r.factors[t.Factor].Plus(4*(t.Item*r.lanes+t.Lane+int(starts[0]))), pattern)
}
