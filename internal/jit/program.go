package jit

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/wavetank/wavetank/internal/interp"
	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/jit/x86"
	"github.com/wavetank/wavetank/internal/vm"
	"github.com/wavetank/wavetank/internal/wave"
)

// recentLinks is the size of the cache through which jumps find their targets.
const recentLinks = 2048

// Program holds the translations of one source. It is safe for concurrent use.
type Program struct {
	// Translated, if set before the first run, is shown the host instructions
	// of each unit where they will run.
	Translated func(pc uint64, code []byte)

	source    ir.Source // for those that hold mu
	reference *interp.Program
	target    *targetInfo
	everyLane uint64

	recent [recentLinks]atomic.Pointer[link] // never nil

	// published counts translations. Generated code hands links from one worker
	// to another, which is ordered on x86 but is hidden from Go's memory model.
	published atomic.Uint64

	mu       sync.Mutex
	entries  map[entryKey]*link
	kept     []*link // the others that generated code points to
	arena    arena
	liveness liveness
	tally    *tally // nil unless it counts
}

type entryKey struct {
	pc      uint64
	variant variant
}

// NewProgram returns a program that translates source as waves reach it. The
// target must be available.
func NewProgram(source ir.Source, t Target) *Program {
	recent := &recentSource{Source: source}
	p := &Program{
		source: recent, reference: interp.NewProgram(source), target: &targets[t],
		everyLane: 1<<source.Lanes() - 1, entries: map[entryKey]*link{},
		liveness: liveness{source: recent, solved: map[address]*live{}, position: map[uint64]int32{}},
	}
	for i := range p.recent {
		p.recent[i].Store(&lookUpLink)
	}
	return p
}

// Close releases the generated code. No machine may run p during or after the call.
func (p *Program) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.arena.close()
}

func (p *Program) variantOf(mode ir.Mode, exec uint64) variant {
	return variantOf(mode, exec&p.everyLane == p.everyLane)
}

func recentIndex(pc uint64, v variant) uint64 { return (pc>>1 + uint64(v)) % recentLinks }

// recentCode returns the code of a unit that was looked up lately, or else 0.
func (p *Program) recentCode(pc uint64, v variant) uintptr {
	if l := p.recent[recentIndex(pc, v)].Load(); l.pc == pc && l.variant == v {
		return l.code.Load()
	}
	return 0
}

// find returns the link at which w continues.
func (p *Program) find(w *wave.Wave) *link {
	v := p.variantOf(w.Mode(), w.Pair(wave.Exec))
	recent := &p.recent[recentIndex(w.PC, v)]
	l := recent.Load()
	if l.pc != w.PC || l.variant != v {
		p.mu.Lock()
		l = p.entry(w.PC, v)
		p.mu.Unlock()
		recent.Store(l)
	}
	return l
}

// entry returns the link to the first version of a unit. The caller holds mu.
func (p *Program) entry(pc uint64, v variant) *link {
	l := p.entries[entryKey{pc, v}]
	if l == nil {
		l = &link{pc: pc, variant: v, versions: &versions{}}
		p.entries[entryKey{pc, v}] = l
	}
	return l
}

// keep makes l live as long as p. The caller holds mu.
func (p *Program) keep(l *link) *link {
	p.kept = append(p.kept, l)
	return l
}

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
	rehearsal interp.Rehearsal
	graph     graph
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
	next := build(&t.graph, p, l.variant, run, predictions)
	t.graph.push(node{op: opExit, args: [4]ref{next}})
	t.schedule.arrange(&t.graph)
	return t.emitter.emit(&t.schedule, u)
}
