// Package interp evaluates IR, one instruction at a time and with no
// optimisation. It is the reference for the JIT, and the engine on hosts that
// have none. Its results are the same on every host.
//
// An instruction that faults changes no register, and an access checks all its lanes before it stores
// any. A [Program] is safe for concurrent use; a [Machine] belongs to one goroutine.
package interp

import (
	"maps"
	"sync"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Program caches the instructions of one source. It is safe for concurrent use.
type Program struct {
	source ir.Source
	lanes  int
	steps  sync.Map // of *step, by place
	kept   atomic.Int64
	counts bool

	mu       sync.Mutex
	inBlocks map[ir.Label]uint64 // the counts of [Machine.RunBlock]
}

// NewProgram returns a program that fetches from source as it goes.
func NewProgram(source ir.Source) *Program {
	return &Program{source: source, lanes: source.Lanes(), inBlocks: map[ir.Label]uint64{}}
}

// Count makes p count the instructions that it runs. It must precede the first run.
func (p *Program) Count() { p.counts = true }

// Executed returns how often each kind of instruction has run since [Program.Count].
func (p *Program) Executed() map[ir.Label]uint64 {
	p.mu.Lock()
	counts := maps.Clone(p.inBlocks)
	p.mu.Unlock()
	for _, s := range p.steps.Range {
		if s := s.(*step); s.runs.Load() > 0 {
			counts[s.Label] += s.runs.Load()
		}
	}
	return counts
}

// Bytes estimates the memory of the instructions that p keeps.
func (p *Program) Bytes() int64 { return p.kept.Load() * InstructionBytes }

// InstructionBytes estimates that of one. Equal instructions share most of their meaning.
const InstructionBytes = 400

// place identifies an instruction's meaning.
type place struct {
	pc   uint64
	mode ir.Mode
}

// step is a cached instruction.
type step struct {
	*ir.Instruction
	place place
	polls bool
	runs  atomic.Uint64

	// The steps that last followed this one, which spare most look-ups.
	next, jumped atomic.Pointer[step]
}

// fetch returns the step at a place. previous, if not nil, led there.
func (p *Program) fetch(at place, previous *step) (*step, error) {
	if previous == nil {
		return p.lookUp(at)
	}
	guess := &previous.next
	if at.pc != previous.Next {
		guess = &previous.jumped
	}
	if s := guess.Load(); s != nil && s.place == at {
		return s, nil
	}
	s, err := p.lookUp(at)
	guess.Store(s)
	return s, err
}

func (p *Program) lookUp(at place) (*step, error) {
	s, ok := p.steps.Load(at)
	if !ok {
		in, err := p.source.Fetch(at.pc, at.mode)
		if err != nil {
			return nil, err
		}
		s, _ = p.steps.LoadOrStore(at, &step{Instruction: in, place: at, polls: in.Polls()})
		p.kept.Add(1)
	}
	return s.(*step), nil
}
