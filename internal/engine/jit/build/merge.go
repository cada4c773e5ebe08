package build

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/flow"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// An edge leads to a block of a region.
type edge struct {
	outlets []graph.Outlet
	*state
}

// A register is one of either file.
type register struct {
	vector bool
	number ir.Reg
}

func (r register) next() register { return register{r.vector, r.number + 1} }

func (s *state) at(r register) *ref {
	if r.vector {
		return &s.vectors[r.number]
	}
	return &s.scalars[r.number]
}

// A variable is a register or a pair whose value, where edges meet, is a scalar phi plus a table.
type variable struct {
	register
	wide     bool
	table    graph.TableID
	cautious bool // its block is, whichever an edge comes from
}

// loop is what is known of a header's backward edges. It only grows from one attempt to the next.
type loop struct {
	changes  map[register]bool // may have another value than on entry
	pairs    map[register]bool // holds a word of 64 bits, with the next
	homes    map[register]bool // cannot stay virtual
	anyWaves bool              // other waves may come back than have entered

	// These describe the block in the present attempt.
	entered   graph.BlockID
	state     *state
	live      []register
	variables []variable
}

func (l *loop) expectWrites(body []*node) {
	if l.changes == nil {
		l.changes, l.pairs, l.homes = map[register]bool{}, map[register]bool{}, map[register]bool{}
	}
	for _, n := range body {
		for _, in := range n.Instructions {
			for _, w := range in.Writes {
				l.changes[register{w.Vector, w.Reg}] = true
			}
		}
	}
}

// enter ends a path at a block of the region.
func (b *Builder) enter(key trace.Key) {
	n := b.region.nodes[key]
	e := edge{b.takeOutlets(), new(b.state)}
	if n.entered == 0 {
		n.edges = append(n.edges, e)
		return
	}
	b.revise(n, e)
	if !b.region.revised {
		outlets, args := b.conform(n, e)
		b.connect(outlets, n.entered, args)
	}
}

func (b *Builder) connect(outlets []graph.Outlet, to graph.BlockID, args []ref) {
	for _, o := range outlets {
		b.Connect(o, to, args...)
	}
}

// merge starts the block of a node, with the registers that its edges have in common, and phis for the others.
func (b *Builder) merge(n *node) {
	b.block = n.Block
	n.state, n.live, n.variables = &state{}, b.liveRegisters(n.Key), nil
	for _, e := range n.edges {
		n.state.waves |= e.waves
	}
	if n.anyWaves {
		n.state.waves = b.allWaves()
	}
	for r := range n.state.scalars {
		n.state.scalars[r] = b.Dword(0)
	}
	for i := 0; i < len(n.live); i++ {
		r := n.live[i]
		if value, ok := b.commonValue(n, r); ok {
			*n.state.at(r) = value
			continue
		}
		paired := i+1 < len(n.live) && n.live[i+1] == r.next()
		if v, ok := b.variableFor(n, r, paired); ok {
			n.variables = append(n.variables, v)
			if v.wide {
				i++
			}
		}
	}

	outlets, args := make([][]graph.Outlet, len(n.edges)), make([][]ref, len(n.edges))
	for i, e := range n.edges {
		outlets[i], args[i] = b.conform(n, e)
	}
	n.entered = b.NewBlock()
	for i := range n.edges {
		b.connect(outlets[i], n.entered, args[i])
	}
	for _, v := range n.variables {
		if v.wide {
			word := b.Affine(b.NewPhi(ir.B64, false), v.table)
			*n.state.at(v.register), *n.state.at(v.next()) = b.Low(word), b.High(word)
		} else {
			*n.state.at(v.register) = b.Affine(b.NewPhi(ir.B32, false), v.table)
		}
	}
	b.state, b.outlets = *n.state, nil
}

func (b *Builder) liveRegisters(key trace.Key) (registers []register) {
	live := b.search.Before(key.Mode, key.PC)
	for _, r := range [...]ir.Reg{wave.Mode, wave.Index, wave.Signals} {
		live.Scalars.Add(r)
	}
	for file, set := range [...]flow.RegisterSet{live.Scalars, live.Vectors()} {
		for r := range set.All {
			registers = append(registers, register{file == 1, r})
		}
	}
	return registers
}

// commonValue returns the value of a register, if that needs no phi.
func (b *Builder) commonValue(n *node, r register) (ref, bool) {
	value := *n.edges[0].at(r)
	isExec := r.number == wave.Exec || r.number == wave.Exec+1 && b.Lanes > 32
	switch {
	case r.vector && (n.homes[r] || slices.ContainsFunc(n.edges, func(e edge) bool { return *e.at(r) == 0 })):
		return 0, true
	case !r.vector && (r.number == wave.Mode || isExec && n.Full): // the key says so
		return value, true
	case n.changes[r]:
		return 0, false
	case !slices.ContainsFunc(n.edges, func(e edge) bool { return *e.at(r) != value }):
		return value, true
	}

	// Constants need none either, if each wave always brings the same.
	var values graph.PerWave
	var seen waveSet
	for _, e := range n.edges {
		if !b.Static(*e.at(r)) {
			return 0, false
		}
		for w := range e.waves.all {
			if seen>>w&1 != 0 && values[w] != b.InWave(*e.at(r), w) {
				return 0, false
			}
			values[w] = b.InWave(*e.at(r), w)
		}
		seen |= e.waves
	}
	return b.ByWave(ir.B32, func(w int) uint64 { return values[w] }), true
}

// variableFor returns the variable for a register, and for the next if that is paired with it. There is none
// for a vector register that must go to its home.
func (b *Builder) variableFor(n *node, r register, paired bool) (variable, bool) {
	joins := func(e edge) bool { return b.Joins(*e.at(r), *e.at(r.next())) }
	candidates := []bool{false}
	if paired && (n.pairs[r] || slices.ContainsFunc(n.edges, joins) || r == register{number: wave.Exec} && b.Lanes > 32) {
		candidates = []bool{true, false}
	}
	for _, wide := range candidates {
		v := variable{register: r, wide: wide, cautious: n.cautious}
		if wide && n.homes[r.next()] {
			continue
		}
		v.table = b.valueOf(v, n.edges[0]).table
		if !slices.ContainsFunc(n.edges, func(e edge) bool { return !b.fits(v, e) }) {
			return v, true
		}
	}
	return variable{}, false
}

// valueOf returns the value that an edge brings to a variable, if that is affine.
func (b *Builder) valueOf(v variable, e edge) affine {
	x := *e.at(v.register)
	switch {
	case x == 0 || v.wide && *e.at(v.next()) == 0:
		return affine{}
	case v.wide:
		x = b.Pack(x, *e.at(v.next()))
	case b.Varies(x) && b.OpOf(x) != graph.OpAffine:
		return affine{}
	}
	// No block is open, so nothing is late, and what an earlier one found may not hold here.
	if low, high := b.Arg(x, 0), b.Arg(x, 1); b.Varies(x) && b.OpOf(x) == ir.OpPack && !v.cautious {
		return b.widened(low, high)
	}
	return b.formOf(x)
}

// formOf is [Builder.affine] for a value that is virtual.
func (b *Builder) formOf(x ref) affine {
	switch n := &b.Nodes[x]; {
	case !n.Varying:
		return affine{base: x, valid: graph.True}
	case n.Op == graph.OpAffine:
		return affine{base: n.Args[0], table: graph.TableID(n.Imm), valid: graph.True}
	}
	return affine{}
}

// widened returns the word of two virtual registers that are not the halves of one already.
func (b *Builder) widened(low, high ref) affine {
	switch x := b.formOf(low); {
	case x.base == 0 || b.span(x.table) >= maxSpan:
	case b.IsSignOf(high, low):
		return b.signExtended(x)
	case !b.Varies(high):
		return affine{base: b.Pack(x.base, high), table: x.table, valid: b.doesNotWrap(x.base, x.table)}
	}
	return affine{}
}

func (b *Builder) fits(v variable, e edge) bool {
	a := b.valueOf(v, e)
	return a.base != 0 && a.table == v.table
}

// conform adds what an edge needs to reach a node: stores to homes, and guards. It returns where the edge
// then ends, and its values for the phis.
func (b *Builder) conform(n *node, e edge) (outlets []graph.Outlet, args []ref) {
	b.outlets = e.outlets
	virtual := map[register]bool{}
	for _, v := range n.variables {
		a := b.valueOf(v, e)
		if a.valid != graph.True {
			b.open()
			live := b.search.Before(n.Mode, n.PC)
			exit := b.NewExit(graph.Exit{Reason: graph.Misspeculated, From: n.Key, To: n.Key, State: capture(e.state, &live)})
			b.Pin(graph.Node{Op: graph.OpGuard, Imm: uint64(exit), Args: [4]ref{a.valid}})
		}
		args = append(args, a.base)
		virtual[v.register] = true
		virtual[v.next()] = v.wide
	}
	for _, r := range n.live {
		if x := *e.at(r); r.vector && x != 0 && *n.state.at(r) == 0 && !virtual[r] {
			b.open()
			b.storeVector(r.number, x, graph.True)
		}
	}
	return b.takeOutlets(), args
}

// After patientAttempts, a loop keeps all the vectors that it writes in their homes. Registers that pass a
// value along would otherwise go there one attempt at a time.
const patientAttempts = 6

// revise notes each way in which a backward edge does not suit the phis of its header.
func (b *Builder) revise(n *node, e edge) {
	note := func(facts map[register]bool, r register) {
		b.region.revised = b.region.revised || !facts[r]
		facts[r] = true
	}
	if e.waves&^n.state.waves != 0 {
		n.anyWaves, b.region.revised = true, true
	}

	changing := map[register]bool{}
	for i, v := range n.variables {
		changing[v.register], changing[v.next()] = true, v.wide
		followed := i+1 < len(n.variables) && n.variables[i+1].register == v.next()
		follows := i > 0 && n.variables[i-1].next() == v.register
		justPaired := follows && b.region.revised && n.pairs[n.variables[i-1].register]
		switch {
		case !v.wide && followed && !n.pairs[v.register] && b.Joins(*e.at(v.register), *e.at(v.next())):
			note(n.pairs, v.register)
		case b.fits(v, e), justPaired:
		case v.wide:
			note(n.homes, v.next())
		default:
			note(n.homes, v.register)
		}
	}
	for _, r := range n.live {
		if r.vector && n.changes[r] && b.region.revised && b.region.attempts >= patientAttempts {
			note(n.homes, r)
		}
		if x := *n.state.at(r); x != 0 && !changing[r] && x != *e.at(r) {
			note(n.changes, r)
		}
	}
}
