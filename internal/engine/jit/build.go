package jit

import (
	"slices"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// builder joins the instructions of a unit into one graph. A register that
// the unit writes and then reads never goes through memory.
type builder struct {
	*graph
	program *Program
	variant variant

	// The present value of each register that has been written.
	scalars [wave.NumScalars]ref
	vectors [wave.NumVectors]ref
	written struct{ scalars, vectors registerSet }

	values   []ref   // by node of the present instruction
	loaded   [][]ref // by its access
	expected expectations

	facts  map[ref]bool // masks that a guard has shown to be full or empty
	search search
	groups []group
}

// build fills the graph with a unit, and returns the link that follows it.
func (b *builder) build(g *graph, p *Program, v variant, run []*ir.Instruction, predictions []prediction) ref {
	b.reset(g, p, v)
	b.facts[b.execIsFull()] = v.full()
	for _, in := range run {
		b.instruction(in, predictions)
		predictions = predictions[len(in.Accesses):]
	}
	b.closeGroups()

	last := run[len(run)-1]
	next := b.successor(last)
	b.writeBack(b.search.after(&p.liveness, last, v.mode()))
	return b.settled(next)
}

func (b *builder) reset(g *graph, p *Program, v variant) {
	if b.facts == nil {
		b.facts = map[ref]bool{}
	}
	clear(b.facts)
	*b = builder{
		graph: g, program: p, variant: v,
		values: b.values, loaded: b.loaded, expected: b.expected, facts: b.facts,
		groups: b.groups[:0], search: b.search,
	}
}

func (b *builder) instruction(in *ir.Instruction, predictions []prediction) {
	b.values, b.loaded = resized(b.values, len(in.Nodes)), resized(b.loaded, len(in.Accesses))
	values, loaded := b.values, b.loaded
	if len(in.Accesses) > 0 {
		b.expected.derive(in, predictions)
	}
	for i := 1; i < len(in.Nodes); i++ {
		n, expected := &in.Nodes[i], anyValue
		if len(in.Accesses) > 0 {
			expected = b.expected.byNode[i]
		}
		if expected == unneeded {
			continue
		}
		x, y, z := values[n.Args[0]], values[n.Args[1]], values[n.Args[2]]
		var r ref
		switch n.Op {
		case ir.OpConst:
			r = b.constant(n.Type, n.Imm)
		case ir.OpTable:
			r = b.table(in.Tables[n.Imm])
		case ir.OpScalar:
			r = b.readScalar(ir.Reg(n.Imm))
		case ir.OpVector:
			r = b.readVector(ir.Reg(n.Imm), x)
		case ir.OpPack:
			r = b.pair(x, y)
		case ir.OpLanes:
			r = b.mask(x)
		case ir.OpBallot:
			r = b.ballot(x)
		case ir.OpReadLane:
			r = b.readLane(x, y)
		case ir.OpShuffle:
			r = b.shuffle(x, y)
		case ir.OpAccess:
			loaded[n.Imm] = b.perform(in, &in.Accesses[n.Imm], predictions[n.Imm])
		case ir.OpResult:
			r = loaded[in.Nodes[n.Args[0]].Imm][n.Imm]
		case ir.OpRequire:
			b.requireNone(b.not(x))
		case ir.OpWait, ir.OpFence: // accesses complete at once, and a fence starts its unit
		default:
			r = b.apply(n.Op, n.Type, n.Imm, x, y, z)
		}
		values[i] = b.refine(r)
		if expected != anyValue {
			b.assume(values[i], expected == holds)
			values[i] = b.boolean(expected == holds)
		}
	}

	for _, w := range in.Writes {
		if w.Vector {
			x := values[w.Value]
			if mask := b.refine(values[w.Mask]); mask != always {
				x = b.choose(mask, x, b.readVector(w.Reg, 0))
			}
			b.vectors[w.Reg] = x
			b.written.vectors.add(w.Reg)
		} else {
			b.scalars[w.Reg] = values[w.Value]
			b.written.scalars.add(w.Reg)
		}
	}
}

// resized returns n zeros, in the storage of s if it has room.
func resized[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// refine replaces a mask that is known to be full or empty with a constant.
func (b *builder) refine(x ref) ref {
	if x > always && b.typeOf(x) == ir.B1 {
		if fact, ok := b.facts[x]; ok {
			return b.boolean(fact)
		}
	}
	return x
}

// scalarOnEntry returns a register as the unit finds it.
func (b *builder) scalarOnEntry(r ir.Reg) ref {
	switch {
	case r == wave.Mode:
		return b.constant(ir.B32, uint64(b.variant.mode()))
	case b.variant.full() && (r == wave.Exec || r == wave.Exec+1 && b.lanes > 32):
		return b.dword(-1)
	}
	return b.scalar(ir.OpScalar, ir.B32, uint64(r))
}

func (b *builder) readScalar(r ir.Reg) ref {
	if b.scalars[r] != 0 {
		return b.scalars[r]
	}
	return b.scalarOnEntry(r)
}

// pair packs two dwords, with one load if they are an aligned pair of registers.
func (b *builder) pair(low, high ref) ref {
	switch l, h := &b.nodes[low], &b.nodes[high]; {
	case l.op == ir.OpScalar && h.op == ir.OpScalar && l.imm%2 == 0 && h.imm == l.imm+1:
		return b.scalar(ir.OpScalar, ir.B64, l.imm)
	case l.op == ir.OpConst && h.op == ir.OpConst: // as a full EXEC is, for every vector instruction
		return b.constant(ir.B64, l.imm|h.imm<<32)
	}
	return b.pack(low, high)
}

func (b *builder) vectorOnEntry(r ir.Reg) ref { return b.vector(ir.OpVector, ir.B32, uint64(r)) }

// readVector returns a value that equals the register in the lanes of mask,
// or in all of them if there is no mask.
func (b *builder) readVector(r ir.Reg, mask ref) ref {
	x := b.vectors[r]
	switch {
	case x == 0:
		return b.vectorOnEntry(r)
	case mask != 0 && b.opOf(x) == ir.OpSelect && b.implies(mask, b.arg(x, 2)):
		return b.arg(x, 0)
	}
	return x
}

func (b *builder) exec() ref {
	if b.lanes <= 32 {
		return b.pair(b.readScalar(wave.Exec), b.dword(0))
	}
	return b.pair(b.readScalar(wave.Exec), b.readScalar(wave.Exec+1))
}

func (b *builder) execIsFull() ref {
	all := b.constant(ir.B64, b.everyLane())
	return b.equal(b.and(b.exec(), all), all)
}

// settled returns x as a value that is computed at one point, and so stays
// right when the registers behind it are overwritten.
func (b *builder) settled(x ref) ref {
	if n := &b.nodes[x]; n.op != ir.OpConst && (floats(n) || isLoad(n.op)) {
		return b.intern(&node{op: opCopy, typ: n.typ, varying: n.varying, args: [4]ref{x}})
	}
	return x
}

// writeBack stores the registers that have changed, and may yet be read.
func (b *builder) writeBack(needed live) {
	exec := b.refine(b.mask(b.exec()))
	for r := range b.written.vectors.all {
		x := b.vectors[r]
		// Lanes outside EXEC matter if they are live and may have changed.
		entry := b.vectorOnEntry(r)
		masked := b.opOf(x) == ir.OpSelect && b.arg(x, 1) == entry && b.implies(b.arg(x, 2), exec)
		inactive := needed.inactive.has(r) && !b.is(exec, 1)
		if !inactive {
			x = b.readVector(r, exec)
		}
		if x != entry && (needed.active.has(r) || inactive && !masked) {
			b.vector(opSetVector, ir.Void, uint64(r), b.settled(b.splat(x)))
		}
	}
	changed := func(r ir.Reg) bool {
		return b.scalars[r] != 0 && b.scalars[r] != b.scalarOnEntry(r) && needed.scalars.has(r)
	}
	for r := range b.written.scalars.all {
		switch {
		case !changed(r) || r%2 == 1 && changed(r-1):
		case r%2 == 0 && changed(r+1):
			// A load of the pair would stall on two separate stores.
			b.scalar(opSetScalar, ir.Void, uint64(r), b.settled(b.pair(b.scalars[r], b.scalars[r+1])))
		default:
			b.scalar(opSetScalar, ir.Void, uint64(r), b.settled(b.scalars[r]))
		}
	}
}

func (b *builder) address(l *link) ref { return b.constant(ir.B64, l.address()) }

// successor returns the link to follow after the last instruction.
func (b *builder) successor(last *ir.Instruction) ref {
	pc := b.constant(ir.B64, last.Next)
	full := b.refine(b.execIsFull())
	mode, constantMode := b.known(b.readScalar(wave.Mode))
	// either returns a link that depends on the variant with which the wave goes on.
	either := func(to func(variant) *link) ref {
		address := func(full bool) ref { return b.address(to(variantOf(ir.Mode(mode), full))) }
		if fact, ok := b.known(full); ok {
			return address(fact != 0)
		}
		return b.choose(full, address(true), address(false))
	}
	stop := func(resume *link) *link {
		return b.program.keep(&link{kind: stopLink, pc: last.Next, stop: wave.StopFor(last.Event), resume: resume})
	}
	switch {
	case last.Event == ir.Barrier && constantMode:
		return either(func(v variant) *link { return stop(b.program.entry(last.Next, v)) })
	case last.Event == ir.End:
		return b.address(stop(&endLink))
	case last.Event != ir.Continue:
		return b.address(stop(nil))
	}

	taken, target := never, pc
	if last.Target != 0 {
		taken, target = b.values[last.Taken], b.values[last.Target]
	}
	if !constantMode || b.opOf(target) != ir.OpConst {
		return b.lookUp(b.choose(taken, target, pc), full)
	}
	entry := func(pc ref) ref {
		return either(func(v variant) *link { return b.program.entry(b.nodes[pc].imm, v) })
	}
	return b.choose(taken, entry(target), entry(pc))
}

// lookUp does what [Program.find] does when it hits its cache.
func (b *builder) lookUp(pc, full ref) ref {
	b.scalar(opSetPC, ir.Void, 0, pc)
	load := func(base ref, offset uintptr) ref { return b.scalar(opScalarLoad, ir.B64, uint64(offset), base) }
	want := b.pack(b.choose(full, b.dword(1), b.dword(0)), b.readScalar(wave.Mode))
	index := b.and(b.add(b.shr(pc, 1), want), b.constant(ir.B64, recentLinks-1))
	found := load(b.add(b.constant(ir.B64, uint64(uintptr(unsafe.Pointer(&b.program.recent)))), b.shl(index, 3)), 0)
	samePC := b.equal(load(found, unsafe.Offsetof(link{}.pc)), pc)
	hit := b.and(samePC, b.equal(load(found, unsafe.Offsetof(link{}.variant)), want))
	return b.choose(hit, found, b.address(&lookUpLink))
}
