package jit

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/x86"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// translate gives l, at which w stands, either code or instructions to
// interpret. It leaves l alone if w is about to fault or to leave the program.
// It returns how many instructions it has translated. The caller holds mu.
func (p *Program) translate(l *link, t *translator, w *wave.Wave, view *vm.View) int {
	if l.code.Load() != 0 || l.interpreted.Load() != 0 {
		return 0
	}
	t.graph.reset(p.target, p.source.Lanes())
	run, observed, ok := t.trace(p.source, w, view)
	if !ok {
		return 0
	}

	var code uintptr
	chosen, ok := l.versions.choose(l.depth, observed)
	if ok && chosen.length > 0 {
		code = p.install(l.pc, t.compile(p, l, run[:chosen.length], chosen.predictions))
	}
	if code == 0 {
		l.interpreted.Store(int32(max(1, l.versions.common.length)))
		return 0
	}
	p.published.Add(1)
	l.code.Store(code)
	switch l.depth {
	case maxChain - 1:
		l.versions.last = l
	case maxChain:
		l.versions.last.code.Store(code)
	}
	return chosen.length
}

// install returns the address of the code, or 0 if there is none. A host that
// refuses executable memory still gets right answers, and the statistics show
// why they are slow.
func (p *Program) install(pc uint64, image x86.Image) uintptr {
	if image.Bytes == nil {
		return 0
	}
	code, err := p.arena.install(image.Bytes)
	if err != nil {
		return 0
	}
	if p.Translated != nil {
		p.Translated(pc, code[:image.CodeSize])
	}
	return uintptr(unsafe.Pointer(&code[0]))
}

// translator is one worker's storage for translating, which it uses again and again.
type translator struct {
	rehearsal interp.DryRun
	graph     graph
	builder   builder
	schedule  schedule
	emitter   emitter
}

// compile returns the code of one version of the unit at l, unless it is too large.
func (t *translator) compile(p *Program, l *link, run []*ir.Instruction, predictions []prediction) x86.Image {
	u := unit{instructions: len(run)}
	u.fallback = p.keep(&link{pc: l.pc, variant: l.variant, versions: l.versions, depth: min(l.depth+1, maxChain)})
	u.miss = func(id siteID) *link {
		return p.keep(&link{kind: missLink, site: id, retry: l, fallback: u.fallback})
	}
	if p.tally != nil {
		u.counter = p.tally.add(run)
	}
	for _, in := range run {
		u.fenced = u.fenced || needsFence(in)
		if in.Polls() {
			u.polls++
		}
	}
	next := t.builder.build(&t.graph, p, l.variant, run, predictions)
	t.graph.push(&node{op: opExit, args: [4]ref{next}})
	if len(t.graph.nodes) > maxGraphNodes {
		return x86.Image{}
	}
	t.schedule.arrange(&t.graph)
	return t.emitter.emit(&t.schedule, u)
}
