// Package probe lets a tool see every instruction and every access of a wave, at nearly the speed of generated code.
//
// It cuts code into basic blocks, which also end where EXEC or MODE changes. The engine runs a whole block
// and stops. Before each access stands an inserted instruction, a probe, which leaves the access's addresses
// in registers that no kernel can name. A tool analyses a block once, and keeps the result as the block's
// annotation. Each time that the block has run, it has only those registers to read, through a [Site].
//
// A tool returns a [Program] from [gpu.Tool.Instrument], and calls [Program.Run] from [gpu.Watch.Run].
// Nothing here is safe for concurrent use, so a device with such a tool has one thread.
package probe

import (
	"errors"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/gpu"
)

// maxSteps keeps a block with its probes within one of the JIT's translations.
const maxSteps = 200

// A Step is an instruction of a block.
type Step struct {
	*ir.Instruction
	Code          *gpu.Code
	Block         *Block
	Sites         []*Site // one for each of its accesses
	Reads, Writes Registers

	probe *ir.Instruction // runs before it; nil if it needs none
}

// A Block is a basic block: it is entered only at its first step, and only its last may branch, raise an event,
// or change EXEC or MODE. Only its first may be a variant.
type Block struct {
	Steps  []*Step
	Mode   ir.Mode
	Source ir.Source // without probes

	runs  uint64 // how many have begun
	start place
	entry uint64 // the address of its copy with probes
	polls int    // how many of its steps poll

	// These repeat the last step's, so that running the block need not load that.
	next     uint64
	event    ir.Event
	branches bool
}

func (b *Block) last() *Step { return b.Steps[len(b.Steps)-1] }

// Annotated is a block with what a tool keeps about it.
type Annotated[T any] struct {
	Block
	Annotation T

	// If its first instruction has variants, it has no steps, and only leads to a block for each.
	outline  *ir.Instruction
	variants map[ir.Variant]*Annotated[T]
}

// Options say what a tool needs of blocks.
type Options struct {
	// Changes has a store's probe save which bits the store changes, for [Site.Changed].
	Changes bool
	// EndAtLoadUse ends a block before it uses a register that it has loaded.
	EndAtLoadUse bool
}

// Copies of blocks lie at addresses that no code object has.
const (
	copiesAt = 1 << 62
	copySize = 2
)

// A Program is an [ir.Source] that has the blocks of a code object, as copies with probes.
type Program[T any] struct {
	Plain ir.Source

	options  Options
	annotate func(*Block) T
	blocks   map[place]*Annotated[T]
	recent   [1 << 10]*Annotated[T] // by address, to spare most look-ups
	copies   []copied
}

type place struct {
	pc   uint64
	mode ir.Mode
}

// copied is an instruction as the engine runs it.
type copied struct {
	*ir.Instruction
	step    *Step
	isProbe bool
}

// NewProgram returns one that annotates each block when a wave first reaches it.
func NewProgram[T any](plain ir.Source, options Options, annotate func(*Block) T) *Program[T] {
	return &Program[T]{Plain: plain, options: options, annotate: annotate, blocks: map[place]*Annotated[T]{}}
}

// Lanes returns the wave size.
func (p *Program[T]) Lanes() int { return p.Plain.Lanes() }

// Fetch knows only the copies. So to the engine, any register may be read after a block.
func (p *Program[T]) Fetch(pc uint64, _ ir.Mode) (*ir.Instruction, error) {
	if i := (pc - copiesAt) / copySize; i < uint64(len(p.copies)) {
		return p.copies[i].Instruction, nil
	}
	return nil, ir.ErrOutside
}

// blockAt returns the one at which a wave stands.
func (p *Program[T]) blockAt(s *gpu.TimeSlice) (*Annotated[T], error) {
	at := place{s.PC, s.Mode()}
	cached := &p.recent[at.pc/4%uint64(len(p.recent))]
	if *cached == nil || (*cached).start != at {
		b, err := p.findBlock(at, s.Code)
		if err != nil {
			return nil, err
		}
		*cached = b
	}
	b := *cached
	if b.outline == nil {
		return b, nil
	}
	chosen := b.outline.Variants.ChosenBy(s.Scalar[:])
	if b.variants[chosen] == nil {
		variant, err := p.newBlock(at, s.Code, b.outline.Specialize(chosen))
		if err != nil {
			return nil, err
		}
		b.variants[chosen] = variant
	}
	return b.variants[chosen], nil
}

func (p *Program[T]) findBlock(at place, code *gpu.Code) (*Annotated[T], error) {
	if b := p.blocks[at]; b != nil {
		return b, nil
	}
	first, err := p.Plain.Fetch(at.pc, at.mode)
	if err != nil {
		return nil, err
	}
	b, err := p.newBlock(at, code, first)
	if err == nil {
		p.blocks[at] = b
	}
	return b, err
}

func (p *Program[T]) newBlock(at place, code *gpu.Code, first *ir.Instruction) (*Annotated[T], error) {
	b := &Annotated[T]{Block: Block{Mode: at.mode, Source: p.Plain, start: at}}
	if first.Variants != nil {
		b.outline, b.variants = first, map[ir.Variant]*Annotated[T]{}
		return b, nil
	}
	p.decode(&b.Block, code, first)
	if b.Steps == nil {
		return nil, errTooManyAccesses
	}
	p.install(&b.Block)
	b.Annotation = p.annotate(&b.Block)
	return b, nil
}

var errTooManyAccesses = errors.New("the instruction makes too many accesses to be followed")

// decode gives a block its steps, from a first instruction on.
func (p *Program[T]) decode(b *Block, code *gpu.Code, first *ir.Instruction) {
	probes := newInstrumenter(p.options.Changes)
	var loaded Registers
	for in := first; in != nil && len(b.Steps) < maxSteps && probes.fits(in); in = p.following(in, b.Mode) {
		step := &Step{Instruction: in, Code: code, Block: b}
		step.Reads, step.Writes = registersOf(in)
		if loaded.Intersects(&step.Reads) || loaded.Intersects(&step.Writes) {
			break
		}
		probes.instrument(step)
		b.Steps = append(b.Steps, step)
		if p.options.EndAtLoadUse && len(in.Accesses) > 0 {
			loaded.Merge(&step.Writes)
		}
		if in.Polls() {
			b.polls++
		}
		if step.endsBlock() {
			break
		}
	}
}

// following returns the next instruction, or nil if that has to start a block.
func (p *Program[T]) following(in *ir.Instruction, mode ir.Mode) *ir.Instruction {
	next, err := p.Plain.Fetch(in.Next, mode)
	if err != nil || next.Variants != nil {
		return nil
	}
	return next
}

func (s *Step) endsBlock() bool {
	writesState := slices.ContainsFunc([]ir.Reg{wave.Exec, wave.Exec + 1, wave.Mode}, s.Writes.HasScalar)
	return s.Target != 0 || s.Event != ir.Continue || writesState
}

// install lays out the copy of a block. In place of a branch or an event, it stops as a wave that sleeps does.
func (p *Program[T]) install(b *Block) {
	add := func(in ir.Instruction, step *Step, isProbe bool) *ir.Instruction {
		if in.Target != 0 {
			probeTarget(&in)
		}
		in.PC = copiesAt + copySize*uint64(len(p.copies))
		in.Next = in.PC + copySize
		p.copies = append(p.copies, copied{&in, step, isProbe})
		return &in
	}
	b.entry = copiesAt + copySize*uint64(len(p.copies))
	b.next = b.last().Next
	b.event = b.last().Event
	b.branches = b.last().Target != 0
	var last *ir.Instruction
	for _, step := range b.Steps {
		if step.probe != nil {
			add(*step.probe, step, true)
		}
		last = add(*step.Instruction, step, false)
	}
	last.Next = 0
	if last.Payload == 0 {
		last.Event = ir.Sleep
	}
}
