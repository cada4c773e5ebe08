// Package probe lets a tool see every instruction and every access of a wave, at nearly the speed of generated code.
//
// It cuts code into blocks: straight runs of instructions under one EXEC. The engine runs a
// whole block and stops. Before each access stands an added instruction, a note, which leaves
// the access's addresses in registers that no kernel can name. A tool works out once what
// a block means to it, and then has only those notes to read each time that it has run.
//
// Nothing here is safe for concurrent use, so a device with such a tool has one thread.
package probe

import (
	"errors"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/gpu"
)

// maxSteps keeps a block with its notes within one of the JIT's units.
const maxSteps = 200

// A Step is an instruction of a block.
type Step struct {
	*ir.Instruction
	Code          *gpu.Code
	Block         *Block
	Sites         []*Site // one for each of its accesses
	Reads, Writes Registers

	note *ir.Instruction // nil if it has nothing to note
}

// A Block is entered only at its first step. Only its last may branch, raise an event, or change EXEC or MODE.
type Block struct {
	Steps  []*Step
	Mode   ir.Mode
	Source ir.Source // without notes

	runs  uint64 // how many have begun
	start place
	entry uint64 // the address of its copy with notes
	polls int

	// These are the last step's, and lie nearer here.
	next     uint64
	event    ir.Event
	branches bool
}

func (s *Block) last() *Step { return s.Steps[len(s.Steps)-1] }

// Annotated is a block with what a tool makes of it.
type Annotated[T any] struct {
	Block
	Annotation T
}

// Options say what a tool needs of blocks.
type Options struct {
	// Changes makes a store note which bits it changes.
	Changes bool
	// Settled ends a block before it uses a register that it has loaded.
	Settled bool
}

// Copies of blocks lie at addresses that no code object has.
const (
	copiesAt = 1 << 62
	copySize = 2
)

// A Program is an [ir.Source] that has the blocks of a code object.
type Program[T any] struct {
	Plain ir.Source

	options Options
	plan    func(*Block) T
	blocks  map[place]*Annotated[T]
	recent  [1 << 10]*Annotated[T] // by address, to spare most look-ups
	copies  []copied
}

type place struct {
	pc   uint64
	mode ir.Mode
}

// copied is an instruction as the engine runs it.
type copied struct {
	*ir.Instruction
	step   *Step
	isNote bool
}

// NewProgram returns one that plans each block when a wave first reaches it.
func NewProgram[T any](plain ir.Source, options Options, plan func(*Block) T) *Program[T] {
	return &Program[T]{Plain: plain, options: options, plan: plan, blocks: map[place]*Annotated[T]{}}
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
	guess := &p.recent[at.pc/4%uint64(len(p.recent))]
	if *guess != nil && (*guess).start == at {
		return *guess, nil
	}
	if *guess = p.blocks[at]; *guess == nil {
		planned := &Annotated[T]{Block: Block{Mode: at.mode, Source: p.Plain, start: at}}
		if err := p.cut(&planned.Block, s.Code, at.pc); planned.Steps == nil {
			return nil, err
		}
		p.install(&planned.Block)
		planned.Annotation, p.blocks[at], *guess = p.plan(&planned.Block), planned, planned
	}
	return *guess, nil
}

var errCrowded = errors.New("the instruction makes too many accesses to be followed")

// cut gives a block its steps. The error is about the instruction that follows them.
func (p *Program[T]) cut(s *Block, code *gpu.Code, pc uint64) error {
	notes := newNotebook(p.options.Changes)
	var loaded Registers
	for ; len(s.Steps) < maxSteps; pc = s.last().Next {
		in, err := p.Plain.Fetch(pc, s.Mode)
		if err == nil && !notes.fits(in) {
			err = errCrowded
		}
		if err != nil {
			return err
		}
		step := &Step{Instruction: in, Code: code, Block: s}
		if step.Reads, step.Writes = registersOf(in); loaded.Meets(&step.Reads) || loaded.Meets(&step.Writes) {
			break
		}
		if notes.annotate(step); p.options.Settled && len(in.Accesses) > 0 {
			loaded.Merge(&step.Writes)
		}
		if s.Steps = append(s.Steps, step); in.Polls() {
			s.polls++
		}
		if in.Target != 0 || in.Event != ir.Continue || slices.ContainsFunc([]ir.Reg{wave.Exec, wave.Exec + 1, wave.Mode}, step.Writes.HasScalar) {
			break
		}
	}
	return nil
}

// install lays out the copy of a block. In place of a branch or an event, it stops as a wave that sleeps does.
func (p *Program[T]) install(s *Block) {
	add := func(in ir.Instruction, step *Step, isNote bool) *ir.Instruction {
		if in.Target != 0 {
			noteTarget(&in)
		}
		in.PC = copiesAt + copySize*uint64(len(p.copies))
		in.Next = in.PC + copySize
		p.copies = append(p.copies, copied{&in, step, isNote})
		return &in
	}
	s.entry = copiesAt + copySize*uint64(len(p.copies))
	s.next, s.event, s.branches = s.last().Next, s.last().Event, s.last().Target != 0
	var last *ir.Instruction
	for _, step := range s.Steps {
		if step.note != nil {
			add(*step.note, step, true)
		}
		last = add(*step.Instruction, step, false)
	}
	if last.Next = 0; last.Payload == 0 {
		last.Event = ir.Sleep
	}
}
