package jit

import (
	"sync/atomic"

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

	// The rest is guarded by Program.mu.
	history    trace.History
	successors []trace.Key
	cautious   bool // as in [build.Profile]
}

// A link is the place of one version of a block.
type link struct {
	block       *block
	depth       int  // how many versions come before it
	unusual     bool // the last of those has failed on an [ir.OpUsual]
	translation atomic.Pointer[translation]

	last *link      // of the last version, from there on
	exit frame.Word // that leads to the link, if it is that
}

// A translation is code, or else some instructions to interpret.
type translation struct {
	code        uintptr
	serial      int // of the first layout that has room for it
	interpreted int
}

// exit is what Go knows of a word that generated code may return.
type exit struct {
	graph.Exit
	site  *graph.Site // if the word is that of a site, which has missed
	next  atomic.Pointer[link]
	taken atomic.Int64 // from a region
}

// translate gives l, at which w stands, a translation. It returns nil if w is about to fault or to leave the
// program. The caller holds mu.
func (p *Program) translate(c *compiler, l *link, w *wave.Wave, view *vm.View) *translation {
	b := l.block
	traced := c.tracer.Trace(p.source, w, view, p.config.Width)
	if traced == nil {
		return nil
	}
	p.revision++
	traced.Unusual = l.unusual
	var t *translation
	if chosen := b.history.Choose(traced, l.depth < maxVersions-1); chosen != nil && len(chosen.Instructions) > 0 {
		t = c.block(p, chosen)
	}
	if t == nil {
		t = &translation{interpreted: max(1, b.history.Length())}
		l.translation.Store(t)
		return t
	}

	for _, e := range c.waves.Exits {
		if e.Reason == graph.Mispredicted || e.Reason == graph.Unusual {
			next := &link{block: b, depth: min(l.depth+1, maxVersions), unusual: e.Reason == graph.Unusual, last: l.last}
			if next.depth == maxVersions-1 {
				next.last, next.exit = next, e.Word
			}
			p.layout.exits[e.Word].next.Store(next)
		}
	}
	l.translation.Store(t)
	if l.depth == maxVersions {
		l.last.translation.Store(t)
	}
	return t
}

// linkTo makes an exit go straight to a translation from now on, in one context.
func (c *context) linkTo(e *exit, l *link, t *translation) {
	switch {
	case e.Reason == graph.Indirect:
		tag := frame.JumpTag(l.block.PC, l.block.Full)
		entry := c.words[e.Word+1:][2*(tag*frame.JumpHash>>frame.JumpShift):]
		entry[0], entry[1] = tag, uint64(t.code)
	case l.depth == maxVersions: // it replaces the version that has failed
		c.words[l.last.exit] = uint64(t.code)
	default:
		c.words[e.Word] = uint64(t.code)
	}
}
