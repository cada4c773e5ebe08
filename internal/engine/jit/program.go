package jit

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/amd64"
	"github.com/wavetank/wavetank/internal/engine/jit/backend"
	"github.com/wavetank/wavetank/internal/engine/jit/build"
	"github.com/wavetank/wavetank/internal/engine/jit/flow"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A Target is a host's instruction set.
type Target struct{ backend.Backend }

// The targets.
var (
	AVX512 = Target{amd64.AVX512}
	AVX2   = Target{amd64.AVX2}
)

// Available reports whether this host can run code for t.
func (t Target) Available() bool { return canInstall && t.Backend.Available() }

// Options say what a [Program] does besides running.
type Options struct {
	// Counts makes it count the instructions that it runs.
	Counts bool
	// Eager makes it take a kernel to be hot as soon as one wave has run. That is for tests.
	Eager bool
	// Translated, if set, is shown each piece of generated code where it will run.
	Translated func(pc uint64, code []byte)
	// Dump, if set, is shown each stage of each translation.
	Dump func(Stage)
}

// recentBlocks is the size of the cache through which machines find blocks without a lock.
const recentBlocks = 2048

// Program holds the translations of one source. It is safe for concurrent use.
type Program struct {
	options   Options
	target    Target
	config    build.Config
	reference *interp.Program
	recent    [recentBlocks]atomic.Pointer[block]

	mu       sync.Mutex
	source   ir.Source
	blocks   map[trace.Key]*block
	kernels  map[wave.Layout]*kernel
	revision int // counts the changes to what the blocks know
	contexts map[*Machine]*context
	counters []graph.Counter
	layout   layout
	arena    arena
}

// layout is what a frame needs for all the translations so far.
type layout struct {
	serial         int     // counts them
	exits          []*exit // by word, of which it has all; it is only appended to
	belowBytes     int
	suspend, leave uintptr // the routines of [backend.Emitter.Routines]
}

// NewProgram returns a program that translates source as waves reach it. The target must be available.
func NewProgram(source ir.Source, t Target, options Options) *Program {
	recent := &recentSource{Source: source}
	p := &Program{
		options: options, target: t, source: recent, reference: interp.NewProgram(source),
		config: build.Config{
			Lanes: source.Lanes(), Width: t.Target().Width, Liveness: flow.NewLiveness(recent), Counts: options.Counts,
		},
		blocks: map[trace.Key]*block{}, kernels: map[wave.Layout]*kernel{}, contexts: map[*Machine]*context{},
		layout: layout{exits: make([]*exit, frame.FirstWord)},
	}
	if options.Counts {
		p.reference.Count()
	}
	return p
}

// Close releases the generated code. No machine may run p during or after the call.
func (p *Program) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.arena.close()
}

// Executed returns how often each kind of instruction has run. The program must be one that counts.
func (p *Program) Executed() map[ir.Label]uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	counts := p.reference.Executed()
	for _, counter := range p.counters {
		var runs uint64
		for _, c := range p.contexts {
			runs += c.count(counter.Word)
		}
		for _, label := range counter.Labels {
			if runs > 0 {
				counts[label] += runs
			}
		}
	}
	return counts
}

// blockAt returns the block for a key.
func (p *Program) blockAt(key trace.Key) *block {
	recent := &p.recent[frame.JumpTag(key.PC/4, key.Full)%recentBlocks]
	b := recent.Load()
	if b == nil || b.Key != key {
		p.mu.Lock()
		b = p.findBlock(key)
		p.mu.Unlock()
		recent.Store(b)
	}
	return b
}

// findBlock is blockAt for a caller that holds mu.
func (p *Program) findBlock(key trace.Key) *block {
	b := p.blocks[key]
	if b == nil {
		b = &block{Key: key}
		b.first.block = b
		p.blocks[key] = b
	}
	return b
}

// maxSuccessors bounds the targets that are remembered for an indirect jump.
const maxSuccessors = 8

// noteEdge records that a wave has gone from one block to another, and returns the second.
func (p *Program) noteEdge(from, to trace.Key) *block {
	p.mu.Lock()
	defer p.mu.Unlock()
	if b := p.findBlock(from); len(b.successors) < maxSuccessors && !slices.Contains(b.successors, to) {
		b.successors = append(b.successors, to)
		p.revision++
	}
	return p.findBlock(to)
}

// recentSource remembers the instructions that it fetched last, which the
// look-ahead, the block and its later versions all ask for.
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
