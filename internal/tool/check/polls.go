package check

import (
	"hash/maphash"
	"maps"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/tool/probe"
)

// A load that waits for another wave looks like any other. This file tells them apart by symbolic execution:
// it follows the paths from a load, and looks for one that tests the same address again.

// The search looks at so many instructions, and at each so often. Unoptimised code needs hundreds for one iteration.
const pollReach, pollVisits = 6000, 6

// A symbol stands for a value. Equal numbers mean equal values.
type symbol struct {
	number uint64
	poll   int               // the last read of the address that it depends on, from 1
	lanes  map[uint64]symbol // the scalars that have been spilled to it; never modified
}

// A path is one way through the code, run on symbols.
type path struct {
	pc        uint64
	registers map[probe.Register]symbol
	stored    map[uint64]symbol // by the number of the address
	tests     map[uint64]int    // the poll of each comparison, by its number

	address  uint64 // the number of the site's, once it has been passed
	reads    int
	branched bool // on what it read
}

// fork returns a copy that goes on at another address.
func (p *path) fork(pc uint64) path {
	other := *p
	other.pc = pc
	other.registers = maps.Clone(p.registers)
	other.stored = maps.Clone(p.stored)
	other.tests = maps.Clone(p.tests)
	return other
}

var symbolSeed = maphash.MakeSeed()

func numberOf(parts ...uint64) (number uint64) {
	for _, part := range parts {
		number = maphash.Comparable(symbolSeed, [2]uint64{number, part})
	}
	return number
}

// A purpose is what the code does with what a site reads, before any barrier.
type purpose uint8

const (
	computing purpose = iota
	branching
	polling // it branches, and then may read the same address for the same test: it waits for another wave
)

func purposeOf(s *site) (found purpose) {
	source := s.Block.Source
	paths := []path{{
		pc:        s.Block.Steps[0].PC,
		registers: map[probe.Register]symbol{},
		stored:    map[uint64]symbol{},
		tests:     map[uint64]int{},
	}}
	visits := map[uint64]int{}
	for reach := pollReach; len(paths) > 0 && reach > 0; reach-- {
		p := &paths[len(paths)-1]
		in, err := source.Fetch(p.pc, s.Block.Mode)
		visits[p.pc]++
		if err != nil || visits[p.pc] > pollVisits || endsPath(in) {
			paths = paths[:len(paths)-1]
			continue
		}
		polled := p.run(in, s)
		if polled {
			return polling
		}
		if p.branched {
			found = branching
		}
		switch target := in.Nodes[in.Target]; {
		case in.Target == 0:
			p.pc = in.Next
		case target.Op != ir.OpAddress && len(in.Writes) > 0:
			// This is a call, which is taken to give the same result each time.
			p.registers[0] = symbol{number: numberOf(in.PC)}
			p.pc = in.Next
		case target.Op != ir.OpAddress:
			paths = paths[:len(paths)-1]
		case in.Nodes[in.Taken].Op == ir.OpConst:
			p.pc = target.Imm
		default:
			next := p.fork(in.Next)
			p.pc = target.Imm
			if p.pc <= in.PC { // a loop goes round first
				*p, next = next, *p
			}
			paths = append(paths, next)
		}
	}
	return found
}

func endsPath(in *ir.Instruction) bool {
	return in.Event == ir.Barrier || in.Event == ir.End || in.Event == ir.Trap
}

// run executes an instruction as if all lanes were one, and reports whether the path has now polled.
func (p *path) run(in *ir.Instruction, s *site) (polled bool) {
	values := make([]symbol, len(in.Nodes))
	for i, n := range in.Nodes {
		x, y, z := values[n.Args[0]], values[n.Args[1]], values[n.Args[2]]
		v := symbol{
			number: numberOf(uint64(n.Op), n.Imm, x.number, y.number, z.number),
			poll:   max(x.poll, y.poll, z.poll),
		}
		switch n.Op {
		case ir.OpScalar, ir.OpVector:
			r := probe.RegisterOf(ir.Reg(n.Imm), n.Op == ir.OpVector)
			v = p.registers[r]
			if v.number == 0 || n.Op == ir.OpScalar && ir.Reg(n.Imm)&^1 == wave.Exec {
				v.number = numberOf(uint64(r))
			}
		case ir.OpReadLane:
			if spilled, found := x.lanes[y.number]; found {
				v = spilled
			}
		case ir.OpEqual, ir.OpLessU, ir.OpLessS, ir.OpFEqual, ir.OpFLess, ir.OpFLessEqual:
			if earlier := p.tests[v.number]; n.Operand == ir.B32 || n.Varying { // and so not one of masks
				polled = polled || p.branched && 0 < earlier && earlier < v.poll
				p.tests[v.number] = v.poll
			}
		}
		values[i] = v
	}
	if len(in.Accesses) > 0 {
		p.access(in, values, s)
		return false
	}
	for _, w := range in.Writes {
		r, v := probe.RegisterOf(w.Reg, w.Vector), values[w.Value]
		mask := in.Nodes[w.Mask]
		if bit := in.Nodes[mask.Args[0]]; mask.Op == ir.OpLanes && bit.Op == ir.OpShl { // one lane
			lanes := map[uint64]symbol{}
			maps.Copy(lanes, p.registers[r].lanes)
			lanes[values[bit.Args[1]].number] = v
			v = symbol{number: p.registers[r].number, lanes: lanes}
		}
		p.registers[r] = v
	}
	p.branched = p.branched || values[in.Taken].poll > 0
	return polled
}

// access executes a memory instruction. It looks only at the first access, and takes memory that the path
// has not written to be constant.
func (p *path) access(in *ir.Instruction, values []symbol, s *site) {
	a := &in.Accesses[0]
	address := values[a.Addr].number
	poll := 0
	if in.PC == s.PC || a.Kind != ir.Store && address == p.address {
		p.reads++
		p.address = address
		poll = p.reads
	}
	for i, w := range in.Writes {
		v, found := p.stored[numberOf(address, uint64(i))]
		if !found || poll > 0 {
			v = symbol{number: numberOf(address, uint64(i)), poll: poll}
		}
		p.registers[probe.RegisterOf(w.Reg, w.Vector)] = v
	}
	for i := 0; a.Kind == ir.Store && i < len(a.Data); i++ {
		p.stored[numberOf(address, uint64(i))] = values[a.Data[i]]
	}
}
