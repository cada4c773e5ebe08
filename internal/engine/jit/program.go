package jit

import (
	"sync"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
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
		liveness: liveness{source: recent, solved: map[address]*live{}},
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

func (p *Program) variantOfWave(w *wave.Wave) variant {
	return p.variantOf(w.Mode(), w.Pair(wave.Exec))
}

func recentIndex(pc uint64, v variant) uint64 { return (pc>>1 + uint64(v)) % recentLinks }

// recentLink returns that of a unit that was looked up lately, or else [lookUpLink], which has no code.
func (p *Program) recentLink(pc uint64, v variant) *link {
	if l := p.recent[recentIndex(pc, v)].Load(); l.pc == pc && l.variant == v {
		return l
	}
	return &lookUpLink
}

// find returns the link at which w continues.
func (p *Program) find(w *wave.Wave) *link {
	v := p.variantOfWave(w)
	l := p.recentLink(w.PC, v)
	if l == &lookUpLink {
		p.mu.Lock()
		l = p.entry(w.PC, v)
		p.mu.Unlock()
		p.recent[recentIndex(w.PC, v)].Store(l)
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

// recentSource remembers the instructions that it fetched last, which the
// look-ahead, the unit and its later versions all ask for.
type recentSource struct {
	ir.Source
	recent [2048]struct {
		mode ir.Mode
		*ir.Instruction
	}
}

func (s *recentSource) Fetch(pc uint64, mode ir.Mode) (*ir.Instruction, error) {
	r := &s.recent[pc/4%uint64(len(s.recent))]
	if r.Instruction != nil && r.PC == pc && r.mode == mode {
		return r.Instruction, nil
	}
	in, err := s.Source.Fetch(pc, mode)
	r.mode, r.Instruction = mode, in
	return in, err
}
