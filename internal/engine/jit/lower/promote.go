package lower

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// A short loop would wait longest for its accumulators to come back from memory. So the vector registers that a
// loop's header both reads and writes are promoted: they reach it as phis, and stay in the host's registers
// across the backward edge. They are still stored, which is off the critical path and keeps side exits simple.

// A promotion is those registers of one header.
type promotion struct {
	registers []ir.Reg
	phis      []ref // by register, and then by part
	stored    []ref // likewise, what the header leaves in them
}

// temporaryRegisters is how many of the host's a loop needs for its other values.
const temporaryRegisters = 6

func (l *Lowerer) planPromotions() {
	clear(l.promotions)
	if l.in.Waves == 0 {
		return
	}
	l.order.Find(l.in)
	for _, loop := range l.order.Loops {
		var registers []ir.Reg
		for _, r := range l.registersOf(loop.Header, ir.OpVector) {
			writtenIn := func(id graph.BlockID) bool { return slices.Contains(l.registersOf(id, graph.OpSetVector), r) }
			promotes := writtenIn(loop.Header) && (len(registers)+1)*l.parts() <= l.target.Registers-temporaryRegisters
			for id := loop.Header; id <= loop.Last; id++ {
				promotes = promotes && l.in.Blocks[id].End.Ending != graph.Barrier && (id == loop.Header || !writtenIn(id))
			}
			if promotes {
				registers = append(registers, r)
			}
		}
		if len(registers) > 0 {
			l.promotions[loop.Header] = &promotion{registers: registers}
		}
	}
}

// registersOf returns those that a block reads or writes with an operation.
func (l *Lowerer) registersOf(id graph.BlockID, op ir.Op) (registers []ir.Reg) {
	for _, r := range l.in.Blocks[id].Nodes {
		if n := &l.in.Nodes[r]; n.Op == op {
			registers = append(registers, ir.Reg(n.Imm))
		}
	}
	return registers
}

// addPhis starts a header.
func (p *promotion) addPhis(l *Lowerer) {
	for range len(p.registers) * l.parts() {
		p.phis = append(p.phis, l.NewPhi(ir.B32, true))
	}
	p.stored = make([]ref, len(p.phis))
}

// promoted returns the index of the present part of a register in the block's promotion, if it has one.
func (l *Lowerer) promoted(r ir.Reg) (p *promotion, index int) {
	p = l.promotions[l.schedule.block]
	if p == nil || !l.schedule.unrolled || !slices.Contains(p.registers, r) {
		return nil, 0
	}
	return p, slices.Index(p.registers, r)*l.parts() + l.part
}

// promotedArgs returns what an edge gives to the promoted registers of its target.
func (l *Lowerer) promotedArgs(from, to graph.BlockID) (args []ref) {
	p := l.promotions[to]
	if p == nil {
		return nil
	}
	for i := range len(p.registers) * l.parts() {
		if from >= to && l.order.Dominates(to, from) && p.stored[i] != 0 {
			args = append(args, p.stored[i])
		} else {
			home := l.vectorHome(uint64(p.registers[i/l.parts()]))
			args = append(args, l.loadVector(home.Plus(i%l.parts()*l.target.Bytes())))
		}
	}
	return args
}
