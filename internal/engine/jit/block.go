package jit

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// maxVersions is the most translations of a block that a wave tries in turn. The first ones each assume what
// one wave did. The last assumes what all have had in common, and is replaced whenever that turns out too much.
const maxVersions = 3

// block is what a program knows of one key.
type block struct {
	trace.Key
	first link
	cold  atomic.Pointer[coldBlock]

	// The rest is guarded by Program.mu.
	history    trace.History
	successors []trace.Key
	cautious   bool         // as in [build.Profile]
	multiplies bool         // as in [artifact]
	counters   []frame.Word // of its versions
}

// A link is the place of one version of a block.
type link struct {
	block   *block
	depth   int        // how many versions come before it
	unusual bool       // the last of those has failed on an [ir.OpUsual]
	via     frame.Word // the exit of that one which leads here
	last    *link      // of the last version, from there on

	translation atomic.Pointer[translation]
	translating sync.Mutex   // held by whoever makes that
	visits      atomic.Int32 // before there was one
}

// A translation is code, or else some instructions to interpret.
type translation struct {
	code        uintptr
	serial      int // of the first layout that has room for it
	interpreted int
}

// exit is what Go knows of a word that generated code may return.
type exit struct {
	*graph.Exit
	site  *graph.Site // if the word is that of a site, which has missed
	next  atomic.Pointer[link]
	taken atomic.Int64 // from a region, as heat
}

// A version is what a link has been given.
type version struct {
	Key         trace.Key
	Via         frame.Word
	Artifact    *artifact
	Interpreted int // instructions, if there is no artifact
}

// translate sees to it that l, at which w stands, gets a translation, unless w is about to fault or to leave the
// program. If the caller can interpret the block meanwhile, it does not wait for another thread to do that.
func (m *Machine) translate(l *link, w *wave.Wave, view *vm.View, canInterpret bool) {
	if !canInterpret {
		l.translating.Lock()
	} else if idle := l.translating.TryLock(); !idle {
		return
	}
	p, v, chosen := m.context.program, version{Key: l.block.Key, Via: l.via}, (*trace.Block)(nil)
	defer func() {
		if chosen == nil {
			l.translating.Unlock()
		}
	}()
	if l.translation.Load() == nil {
		chosen = m.choose(l, w, view)
	}
	if chosen == nil {
		return
	}
	m.translateWith(func(c *compiler) {
		defer l.translating.Unlock()
		v.Interpreted = max(1, len(chosen.Instructions))
		if len(chosen.Instructions) > 0 {
			v.Artifact = c.block(p, chosen)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		l.block.history.Add(chosen)
		p.addVersion(l, v)
	}, view, canInterpret)
}

// choose traces w, and returns the block to translate for l. It returns nil if there is none to be made.
func (m *Machine) choose(l *link, w *wave.Wave, view *vm.View) *trace.Block {
	defer m.compiler.timeSince(time.Now())
	p, b := m.context.program, l.block
	traced := m.compiler.tracer.Trace(m.compiler.sourceOf(p), w, view, p.config.Width)
	if traced == nil {
		return nil
	}
	traced.Key, traced.Unusual = b.Key, l.unusual
	p.mu.Lock()
	defer p.mu.Unlock()
	p.revision++
	var chosen *trace.Block
	if b.Sibling < trace.MaxSiblings {
		chosen = b.history.Choose(traced, l.depth < maxVersions-1)
	}
	if chosen == nil {
		p.addVersion(l, version{Key: b.Key, Via: l.via, Interpreted: max(1, b.history.Length())})
	}
	return chosen
}

// addVersion gives l a translation, and each side exit of that a link of its own. The caller holds mu.
func (p *Program) addVersion(l *link, v version) {
	t := p.install(v.Artifact)
	p.setCold(l.block, nil)
	if t == nil {
		v.Artifact, t = nil, &translation{interpreted: v.Interpreted}
	} else {
		p.linkSideExits(l, v.Artifact.Exits)
		l.block.multiplies = v.Artifact.Multiplies
		l.block.counters = append(l.block.counters, v.Artifact.Counters[0].Word)
	}
	p.versions = append(p.versions, v)
	l.translation.Store(t)
	if l.depth == maxVersions && t.code != 0 {
		l.last.translation.Store(t)
	}
}

func (p *Program) linkSideExits(l *link, exits []graph.Exit) {
	for _, e := range exits {
		if e.Reason != graph.Mispredicted && e.Reason != graph.Unusual {
			continue
		}
		next := &link{
			block: l.block, depth: min(l.depth+1, maxVersions), unusual: e.Reason == graph.Unusual, via: e.Word, last: l.last,
		}
		if next.depth == maxVersions-1 {
			next.last = next
		}
		p.layout.exits[e.Word].next.Store(next)
	}
}

// linkTo makes an exit go straight to a translation from now on, in one context.
func (c *context) linkTo(e *exit, l *link, t *translation) {
	switch {
	case e.Reason == graph.Indirect:
		tag := frame.JumpTag(l.block.PC, l.block.Full)
		entry := c.words[e.Word+1:][2*(tag*frame.JumpHash>>frame.JumpShift):]
		entry[0], entry[1] = tag, uint64(t.code)
	case l.depth == maxVersions: // it replaces the version that has failed
		c.words[l.last.via] = uint64(t.code)
	default:
		c.words[e.Word] = uint64(t.code)
	}
}
