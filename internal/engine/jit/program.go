package jit

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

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
	"github.com/wavetank/wavetank/internal/vm"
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
	// Patient makes it interpret the blocks that are cold, or that another thread is translating.
	Patient bool
	// Origin is an address in the code. What the program saves suits any copy of the code around that.
	Origin uint64
	// Background, if set, is offered each translation by a machine that has entered a view. If it accepts,
	// it must call the job with an idle machine on another goroutine, and keep the source readable meanwhile.
	Background func(view *vm.View, job func(*Machine)) (accepted bool)
	// Translated, if set, is shown each piece of generated code where it will run.
	Translated func(pc uint64, code []byte)
	// Dump, if set, is shown each stage of each translation.
	Dump func(Stage)
}

// recentBlocks is the size of the cache through which machines find blocks without a lock.
const recentBlocks = 256

// leastBytes estimates the memory of a program that has run, besides that of its translations.
const leastBytes = 32 << 10

// Program holds the translations of one source. It is safe for concurrent use.
type Program struct {
	options   Options
	target    Target
	config    build.Config
	source    ir.Source
	reference *interp.Program
	bytes     atomic.Int64
	recent    [recentBlocks]atomic.Pointer[block]

	mu              sync.Mutex
	blocks          map[trace.Key]*block
	kernels         map[wave.Layout]*kernel
	revision        int // counts the changes to what the blocks know
	contexts        map[*Machine]*context
	counters        []graph.Counter
	versions        []version
	layout          layout
	reserved        frame.Word // the first that no translation has
	arena           arena
	unsaved, closed bool
	refused         bool // the host has denied executable memory, which is no reason for later runs to interpret
}

// layout is what a frame needs for all the translations so far.
type layout struct {
	serial         int     // counts them
	exits          []*exit // by word, of which it has all; it is only appended to
	belowBytes     int
	suspend, leave uintptr // the routines of [backend.Backend.Routines]
}

// NewProgram returns a program that translates source as waves reach it. The target must be available.
func NewProgram(source ir.Source, t Target, options Options) *Program {
	p := &Program{
		options: options, target: t, source: source, reserved: frame.FirstWord, reference: interp.NewProgram(source),
		config: build.Config{
			Lanes: source.Lanes(), Width: t.Target().Width, Liveness: new(flow.Liveness),
			Counts: options.Counts, Origin: options.Origin,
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
	p.closed = true
}

// Bytes estimates the memory that the program takes.
func (p *Program) Bytes() int64 { return leastBytes + p.bytes.Load() + p.reference.Bytes() }

// Executed returns how often each kind of instruction has run. The program must be one that counts.
func (p *Program) Executed() map[ir.Label]uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	counts := p.reference.Executed()
	for _, counter := range p.counters {
		runs := p.count(counter.Word)
		for _, label := range counter.Labels {
			if runs > 0 {
				counts[label] += runs
			}
		}
	}
	return counts
}

// count returns the sum of some counters, over all machines. The caller holds mu.
func (p *Program) count(counters ...frame.Word) (runs uint64) {
	for _, c := range p.contexts {
		for _, word := range counters {
			runs += c.count(word)
		}
	}
	return runs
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

// maxSuccessors bounds the targets that are remembered for an indirect jump, such as the return from a function.
const maxSuccessors = 128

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

// translateWith runs a job on an idle thread if it may and there is one, and otherwise on m.
func (m *Machine) translateWith(job func(*compiler), view *vm.View, mayLeave bool) {
	timed := func(m *Machine) {
		defer m.compiler.timeSince(time.Now())
		job(&m.compiler)
	}
	if background := m.context.program.options.Background; mayLeave && background != nil {
		accepted := background(view, timed)
		if accepted {
			return
		}
	}
	timed(m)
}
