package jit

import (
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/lower"
)

// An artifact is what the compiler makes of a block or a region. It is plain data that holds no address of the host,
// so it is installed in the same way whether it has just been made or has been stored.
type artifact struct {
	PC     uint64 // at which it starts
	Code   []byte
	Pieces []piece // of the code, which are instructions and not constants

	EndWord    frame.Word // follows the last that it has in a frame
	BelowFrame int
	Multiplies bool         // it has matrix products
	Exits      []graph.Exit // of a block
	Sites      []graph.Site
	Counters   []graph.Counter

	Region *regionArtifact
}

type piece struct{ Start, End int }

// regionArtifact is what Go must know besides, to run a region.
type regionArtifact struct {
	Prologue int // its offset in the code
	lower.Result
	graph.Residue // from which the parameters and the snapshots are worked out
}

func (a *artifact) exits() []graph.Exit {
	if a.Region != nil {
		return a.Region.Exits
	}
	return a.Exits
}

// reserve returns the first of some words of the frame, which no other translation will get.
func (p *Program) reserve(words int) frame.Word {
	p.mu.Lock()
	defer p.mu.Unlock()
	first := p.reserved
	p.reserved += frame.Word(words)
	return first
}

// unreserve gives back the words from one up to another, unless later ones have been reserved meanwhile.
func (p *Program) unreserve(from, to frame.Word) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reserved == to {
		p.reserved = from
	}
}

// install makes an artifact ready to run, and returns nil if it cannot. A host that refuses executable memory still
// gets right answers, and the statistics show why they are slow. The caller holds mu.
func (p *Program) install(a *artifact) *translation {
	if a == nil {
		return nil
	}
	installed, err := p.installCode(a.Code)
	if err != nil {
		p.refused = true
		return nil
	}
	a.Code = installed
	if p.options.Translated != nil {
		for _, piece := range a.Pieces {
			p.options.Translated(a.PC, installed[piece.Start:piece.End])
		}
	}

	l := &p.layout
	l.serial++
	l.belowBytes = max(l.belowBytes, a.BelowFrame)
	l.exits = append(l.exits, make([]*exit, max(0, int(a.EndWord)-len(l.exits)))...)
	exits := a.exits()
	for i := range exits {
		l.exits[exits[i].Word] = &exit{Exit: &exits[i]}
	}
	for i := range a.Sites {
		l.exits[a.Sites[i].Word] = &exit{site: &a.Sites[i]}
	}
	p.counters = append(p.counters, a.Counters...)
	p.bytes.Add(int64(a.bytes()))
	p.unsaved = true
	return &translation{code: addressOf(installed), serial: l.serial}
}

// bytes estimates the memory that an artifact takes, with all that the program keeps for its sake.
func (a *artifact) bytes() int {
	const perExit, perSnapshot, perNode = 1 << 10, 1 << 10, 32
	const perCodeByte = 3 // for the predictions, the liveness and the counters, which grow with the code
	bytes := perCodeByte*len(a.Code) + perExit*(len(a.exits())+len(a.Sites))
	if a.Region != nil {
		bytes += perSnapshot*len(a.Region.Exits) + perNode*len(a.Region.Nodes)
	}
	return bytes
}

// installCode puts some in executable memory, after the routines that all code needs.
func (p *Program) installCode(code []byte) (installed []byte, err error) {
	if p.layout.suspend == 0 {
		routines, leave := p.target.Routines()
		installed, err = p.arena.install(routines.Bytes)
		if err != nil {
			return nil, err
		}
		p.layout.suspend, p.layout.leave = addressOf(installed), addressOf(installed[leave:])
	}
	return p.arena.install(code)
}
