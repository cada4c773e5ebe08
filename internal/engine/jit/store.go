package jit

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// stored is all that a program has learned and made.
type stored struct {
	Origin   uint64
	Words    frame.Word
	Revision int
	Blocks   []storedBlock
	Versions []version // in the order in which they were made, since each may follow an exit of an earlier one
	Regions  []storedRegion
}

type storedBlock struct {
	Key        trace.Key
	History    trace.History
	Successors []trace.Key
	Cautious   bool
}

// stored returns a copy, which stays valid since the block only appends to its lists.
// The caller holds its program's lock.
func (b *block) stored() storedBlock { return storedBlock{b.Key, b.history, b.successors, b.cautious} }

type storedRegion struct {
	Layout   wave.Layout
	Revision int
	Artifact *artifact
}

// maxStoredWords bounds a frame. The words of a region that has been replaced are never used again, so a program
// that is stored and extended again and again would otherwise grow without end.
const maxStoredWords = 1 << 20

// maxStoredRegions is how many of a kernel's latest regions are stored.
const maxStoredRegions = maxSpeculations

// Save returns what [Program.Restore] takes, or nil if nothing has been translated since that or since the last call.
func (p *Program) Save() ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.unsaved || p.closed || p.refused {
		return nil, nil
	}
	p.unsaved = false
	s := stored{Origin: p.config.Origin, Words: frame.FirstWord}
	if p.reserved <= maxStoredWords {
		s = p.contents()
	}
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(s)
	return data.Bytes(), err
}

func (p *Program) contents() stored {
	s := stored{Origin: p.config.Origin, Words: p.reserved, Revision: p.revision, Versions: p.versions}
	for _, b := range p.blocks {
		if b.history.Length() > 0 {
			s.Blocks = append(s.Blocks, b.stored())
		}
	}
	for layout, k := range p.kernels {
		// One that does not speculate suits every dispatch, so a later run would never get a faster one.
		regions := slices.DeleteFunc(k.allRegions(), func(r *region) bool { return !r.speculates })
		for _, r := range regions[max(0, len(regions)-maxStoredRegions):] {
			s.Regions = append(s.Regions, storedRegion{layout, r.revision, r.artifact})
		}
	}
	return s
}

// Restore gives a new program what another has saved. That must have had the same build, target and options, and the
// same instructions at the same distances from its origin. The data is trusted, since it holds code.
func (p *Program) Restore(data []byte) error {
	var s stored
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&s); err != nil {
		return fmt.Errorf("reading translations: %w", err)
	}
	s.move(p.config.Origin - s.Origin)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.reserved, p.revision = s.Words, s.Revision
	for _, old := range s.Blocks {
		b := p.findBlock(old.Key)
		b.history, b.successors, b.cautious = old.History, old.Successors, old.Cautious
	}
	for _, v := range s.Versions {
		if l := p.linkTaking(v); l != nil {
			p.addVersion(l, v)
		}
	}
	for _, old := range s.Regions {
		if r := p.installRegion(old.Artifact); r != nil {
			r.revision, r.speculates, r.restored = old.Revision, true, true
			k := p.findKernel(old.Layout)
			k.regions.Store(new(append(k.allRegions(), r)))
		}
	}
	p.unsaved = false
	return nil
}

// linkTaking returns the link of a version, or nil if the version before it could not be installed.
func (p *Program) linkTaking(v version) *link {
	switch exits := p.layout.exits; {
	case v.Via == 0:
		return &p.findBlock(v.Key).first
	case int(v.Via) < len(exits) && exits[v.Via] != nil:
		return exits[v.Via].next.Load()
	}
	return nil
}

// move adds a distance to every address of the GPU's code. Generated code has only distances from the origin.
func (s *stored) move(by uint64) {
	moveArtifact := func(a *artifact) {
		a.PC += by
		exits := a.exits()
		for i := range exits {
			exits[i].From.PC += by
			if exits[i].Reason != graph.Indirect {
				exits[i].To.PC += by
			}
		}
	}
	for i := range s.Blocks {
		b := &s.Blocks[i]
		b.Key.PC += by
		for j := range b.Successors {
			b.Successors[j].PC += by
		}
	}
	for i := range s.Versions {
		s.Versions[i].Key.PC += by
		if a := s.Versions[i].Artifact; a != nil {
			moveArtifact(a)
		}
	}
	for i := range s.Regions {
		s.Regions[i].Layout.PC += by
		moveArtifact(s.Regions[i].Artifact)
	}
}
