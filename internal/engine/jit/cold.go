package jit

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// A test suite runs thousands of kernels on a few waves each, and translating an instruction takes as long as
// interpreting it dozens of times. So a block is interpreted while it is cold, and while another thread translates it.
const (
	coldVisits = 24
	// In a dispatch of many waves, a block that has been reached a few times will be again and again.
	manyWaves, coldVisitsOfMany = 48, 2
	// Interpreting so many takes about as long as translating a block.
	maxProductNodes = 8000
)

// coldBlock is the instructions of a block that has no translation yet.
type coldBlock struct {
	instructions []*ir.Instruction
	productNodes int // that the interpreter evaluates for its matrix products
}

// coldFormOf returns that of a block, or nil if the block is not to be interpreted.
func (m *Machine) coldFormOf(b *block) *coldBlock {
	p := m.context.program
	if !p.options.Patient {
		return nil
	}
	c := b.cold.Load()
	if c == nil {
		instructions, _ := trace.Extent(m.compiler.sourceOf(p), b.Key)
		c = &coldBlock{instructions: instructions}
		for _, in := range instructions {
			if in.Product != nil {
				c.productNodes += in.Product.Elements() * len(in.Product.Sum.Nodes)
			}
		}
		p.setCold(b, c)
	}
	if len(c.instructions) == 0 || c.productNodes > maxProductNodes {
		return nil
	}
	return c
}

// setCold replaces the cold form of a block.
func (p *Program) setCold(b *block, c *coldBlock) {
	if old := b.cold.Swap(c); old != nil {
		p.bytes.Add(-interp.InstructionBytes * int64(len(old.instructions)))
	}
	if c != nil {
		p.bytes.Add(interp.InstructionBytes * int64(len(c.instructions)))
	}
}

// isCold counts a visit of a link that has no translation, and reports whether it can go without for now.
func (m *Machine) isCold(l *link, c *coldBlock) bool {
	limit := int32(coldVisits)
	if d := &m.dispatch; d.launch == nil || d.launch.Waves >= manyWaves || c.productNodes > 0 {
		limit = coldVisitsOfMany
	}
	return l.visits.Add(1) <= limit
}

// interpretCold runs a cold block.
func (m *Machine) interpretCold(c *coldBlock, w *wave.Wave, view *vm.View) wave.Stop {
	m.fuel -= int64(len(c.instructions))
	if slices.ContainsFunc(c.instructions, (*ir.Instruction).Polls) {
		m.context.header().Polls--
	}
	return m.reference.RunBlock(m.context.program.reference, c.instructions, w, view)
}
