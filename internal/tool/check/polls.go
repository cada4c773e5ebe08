package check

import (
	"hash/maphash"
	"maps"

	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/tool/probe"
)

// pollReach is how many instructions the search for a loop looks at. Unoptimised code needs hundreds.
const pollReach = 3000

// A symbol stands for a value. Equal numbers mean equal values.
type symbol struct {
	number uint64
	polled bool // it depends on what the load read
}

// A path is one way through the code, run on symbols.
type path struct {
	pc        uint64
	registers map[probe.Register]symbol
	spills    map[uint64]symbol // by the number of the address
	address   uint64            // the number of the load's, once it has been passed
	branched  bool              // on what it read
}

var symbolSeed = maphash.MakeSeed()

func numberOf(parts ...uint64) (number uint64) {
	for _, part := range parts {
		number = maphash.Comparable(symbolSeed, [2]uint64{number, part})
	}
	return number
}

// polls reports whether a plain load waits for another wave: whether, after a branch on
// what it read and with no barrier or store in between, the same address can be read again.
func polls(s *site) bool {
	source := s.Code.Source.(*probe.Program[*plan]).Plain
	paths := []path{{pc: s.Segment.Steps[0].PC, registers: map[probe.Register]symbol{}, spills: map[uint64]symbol{}}}
	visits := map[uint64]int{}
	for reach := pollReach; len(paths) > 0 && reach > 0; reach-- {
		p := &paths[len(paths)-1]
		in, err := source.Fetch(p.pc, s.Segment.Mode)
		if visits[p.pc]++; err != nil || visits[p.pc] > 3 || in.Event == ir.Barrier || in.Event == ir.End || in.Event == ir.Trap {
			paths = paths[:len(paths)-1]
			continue
		}
		switch again, goesOn := p.run(in, s); {
		case again:
			return true
		case !goesOn:
			paths = paths[:len(paths)-1]
		case in.Target == 0:
			p.pc = in.Next
		case in.Nodes[in.Taken].Op == ir.OpConst:
			p.pc = in.Nodes[in.Target].Imm
		default:
			taken := path{in.Nodes[in.Target].Imm, maps.Clone(p.registers), maps.Clone(p.spills), p.address, p.branched}
			if p.pc = in.Next; taken.pc > in.PC { // loops go first
				*p, taken = taken, *p
			}
			paths = append(paths, taken)
		}
	}
	return false
}

// run takes every lane for one, and memory other than scratch for constant.
func (p *path) run(in *ir.Instruction, s *site) (again, goesOn bool) {
	values := make([]symbol, len(in.Nodes))
	for i, n := range in.Nodes {
		x, y, z := values[n.Args[0]], values[n.Args[1]], values[n.Args[2]]
		v := symbol{numberOf(uint64(n.Op), n.Imm, x.number, y.number, z.number), x.polled || y.polled || z.polled}
		switch n.Op {
		case ir.OpScalar, ir.OpVector:
			r := probe.RegisterOf(ir.Reg(n.Imm), n.Op == ir.OpVector)
			if v = p.registers[r]; v.number == 0 {
				v.number = numberOf(uint64(r))
			}
		case ir.OpAccess:
			a := &in.Accesses[n.Imm]
			address := values[a.Addr].number
			switch v.number = address; {
			case a.Space == ir.Private || a.Counters != s.Access.Counters && a.Kind == ir.Load:
				for j, data := range a.Data {
					p.spills[numberOf(address, uint64(j))] = values[data]
				}
			case a.Kind == ir.Store && p.address != 0 && a.Counters != ir.VectorCounter|ir.LocalCounter:
				return false, false
			case a.Kind == ir.Load && a.Space == s.Space && address == p.address && p.branched:
				return true, false
			case in.PC == s.PC && a.Space == s.Space && p.address == 0:
				p.address, v.polled = address, true
			}
		case ir.OpResult:
			if spilled, found := p.spills[numberOf(x.number, n.Imm)]; found {
				v = spilled
			}
		}
		values[i] = v
	}
	for _, w := range in.Writes {
		r, v := probe.RegisterOf(w.Reg, w.Vector), values[w.Value]
		if w.Vector && !in.IsExecMask(w.Mask) { // as when a scalar is spilled to one lane
			v.polled = v.polled || p.registers[r].polled
		}
		p.registers[r] = v
	}
	p.branched = p.branched || values[in.Taken].polled
	return false, in.Target == 0 || in.Nodes[in.Target].Op == ir.OpConst
}
