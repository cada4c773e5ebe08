package interp

import (
	"errors"
	"math/bits"
	"time"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// Machine runs waves on one goroutine. The zero value is ready to use.
type Machine struct {
	Counts wave.Counts

	wave    *wave.Wave
	view    *vm.View
	lanes   int
	all     uint64   // the mask of every lane
	held    vm.Range // the last that was resolved in this run
	dry     bool     // memory must not change
	lenient bool     // a lane whose address is out of bounds reads zeros, and stores nothing

	in     *ir.Instruction
	values []value  // by node
	loaded []dwords // by access
	fences fencer
	multiplier
}

// Run continues w for about fuel instructions, or until it must stop. The view
// must be entered.
func (m *Machine) Run(p *Program, w *wave.Wave, view *vm.View, fuel int) wave.Stop {
	w.Settle()
	m.attach(w, view, p.lanes)
	var s *step
	for polls := 0; fuel > 0; fuel-- {
		var err error
		s, err = p.fetch(place{w.PC, w.Mode()}, s)
		if errors.Is(err, ir.ErrOutside) {
			return wave.Left
		} else if err != nil {
			m.fault(wave.Fault{Kind: wave.BadInstruction, Lane: wave.NoLane, Err: err})
			return wave.Faulted
		}
		completed := m.execute(s.Instruction)
		if !completed {
			return wave.Faulted
		}
		m.Counts.Interpreted++
		if p.counts {
			s.runs.Add(1)
		}
		if s.Event != ir.Continue {
			return wave.StopFor(s.Event)
		}
		if s.polls {
			polls++
			if polls == wave.PollLimit {
				return wave.Polling
			}
		}
	}
	return wave.OutOfFuel
}

// RunBlock runs some of p's instructions that follow each other from w's PC on, and keeps none of them.
// Only the last may branch or raise an event.
func (m *Machine) RunBlock(p *Program, block []*ir.Instruction, w *wave.Wave, view *vm.View) wave.Stop {
	m.attach(w, view, p.lanes)
	for i, in := range block {
		completed := m.execute(in)
		if !completed {
			m.count(p, block[:i])
			return wave.Faulted
		}
	}
	m.count(p, block)
	return wave.StopFor(block[len(block)-1].Event)
}

func (m *Machine) count(p *Program, ran []*ir.Instruction) {
	m.Counts.Interpreted += uint64(len(ran))
	if p.counts {
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, in := range ran {
			p.inBlocks[in.Label]++
		}
	}
}

func (m *Machine) attach(w *wave.Wave, view *vm.View, lanes int) {
	m.wave, m.view, m.held = w, view, vm.Range{}
	m.lanes, m.all = lanes, 1<<lanes-1
}

// fault records why the instruction cannot complete, and returns false.
func (m *Machine) fault(f wave.Fault) bool {
	m.wave.Fault = f
	return false
}

// prepare makes room for the values of an instruction.
func (m *Machine) prepare(in *ir.Instruction) {
	m.in = in
	if len(m.values) < len(in.Nodes) {
		m.values = make([]value, 2*len(in.Nodes))
	}
	if len(m.loaded) < len(in.Accesses) {
		m.loaded = make([]dwords, len(in.Accesses))
	}
}

// execute runs one instruction, and reports whether it completed.
func (m *Machine) execute(in *ir.Instruction) bool {
	in = in.For(m.wave.Scalar[:])
	m.prepare(in)
	// The check of bounds repeats an instruction that faults, so an atomic must not have been done by then.
	if len(in.Accesses) > 1 && !m.dry && m.view.Exact() && in.Accesses[0].Kind.Atomic() {
		m.dry = true
		sound := m.evaluateAll()
		m.dry = false
		if !sound {
			return false
		}
	}
	sound := m.evaluateAll()
	if !sound {
		return false
	}

	w := m.wave
	if in.Payload != 0 {
		w.Payload = m.uniform(in.Payload)
	}
	if in.Event == ir.Trap {
		return m.fault(wave.Fault{Kind: wave.Trapped, Lane: wave.NoLane})
	}
	written := m.writeRegisters()
	if !written {
		return false
	}
	w.PC = in.Next
	if in.Target != 0 && m.mask(in.Taken) != 0 {
		w.PC = m.word(in.Target, 0)
	}
	return true
}

func (m *Machine) evaluateAll() bool {
	for i := 1; i < len(m.in.Nodes); i++ {
		sound := m.evaluate(&m.in.Nodes[i], &m.values[i])
		if !sound {
			return false
		}
	}
	return true
}

var epoch = time.Now()

func (m *Machine) evaluate(n *ir.Node, result *value) bool {
	x, y, z := n.Args[0], n.Args[1], n.Args[2]
	if n.Op.Lanewise() {
		count := 1
		if n.Varying {
			count = m.lanes
			m.spread(x)
			m.spread(y)
			m.spread(z)
		}
		apply(n, operands{count, result, &m.values[x], &m.values[y], &m.values[z]})
		return true
	}

	out := as[uint32](result)
	switch n.Op {
	case ir.OpConst, ir.OpAddress:
		result.set(n.Type, n.Imm)
	case ir.OpTable:
		*out = m.in.Tables[n.Imm].Value()
	case ir.OpScalar:
		r, ok := m.register(ir.Reg(n.Imm), x, false)
		if !ok {
			return false
		}
		out[0] = m.wave.Scalar[r]
	case ir.OpVector:
		r, ok := m.register(ir.Reg(n.Imm), y, true)
		if !ok {
			return false
		}
		*out = m.wave.Vector[r]
	case ir.OpClock:
		result[0] = uint64(time.Since(epoch))

	case ir.OpLanes, ir.OpBallot:
		result[0] = m.mask(x)
	case ir.OpUsual:
		result[0] = m.values[x][0] | ^m.values[y][0]
	case ir.OpReadLane:
		out[0] = m.perLane(x)[m.lane(m.uniform(y))]
	case ir.OpShuffle:
		source := m.perLane(x)
		for lane, from := range m.perLane(y) {
			out[lane] = source[m.lane(from)]
		}
	case ir.OpSend:
		clear(out[:])
		source, to := m.perLane(x), m.perLane(y)
		for lane := range eachLane(m.mask(z)) {
			out[m.lane(to[lane])] = source[lane]
		}
	case ir.OpProduct:
		m.multiply()
	case ir.OpItem:
		*out = m.items[n.Imm]

	case ir.OpAccess:
		return m.access(&m.in.Accesses[n.Imm], &m.loaded[n.Imm])
	case ir.OpResult:
		*out = m.loaded[m.in.Nodes[x].Imm][n.Imm]
	case ir.OpWait:
		if weaklyOrdered {
			m.fences.fence()
		}
	case ir.OpFence:
		m.fences.fence()
	case ir.OpRequire:
		return m.require(x, m.in.Reasons[n.Imm])
	default:
		panic("interp: unknown operation")
	}
	return true
}

func (m *Machine) require(condition ir.Ref, reason string) bool {
	failed := m.all &^ m.mask(condition)
	if failed == 0 {
		return true
	}
	lane := wave.NoLane
	if m.in.Nodes[condition].Varying {
		lane = bits.TrailingZeros64(failed)
	}
	return m.fault(wave.Fault{Kind: wave.BadInstruction, Lane: lane, Err: errors.New(reason)})
}

var errIndex = errors.New("the register index is out of range")

// register adds the index, if there is one, to r.
func (m *Machine) register(r ir.Reg, index ir.Ref, vector bool) (ir.Reg, bool) {
	if index == 0 {
		return r, true
	}
	// An index must not reach the state that no operand can name.
	limit := uint64(wave.SCC)
	if vector {
		limit = uint64(wave.FirstVectorProbe)
	}
	sum := uint64(r) + uint64(m.uniform(index))
	if sum >= limit {
		return 0, m.fault(wave.Fault{Kind: wave.BadInstruction, Lane: wave.NoLane, Err: errIndex})
	}
	return ir.Reg(sum), true
}

func (m *Machine) writeRegisters() bool {
	for _, w := range m.in.Writes {
		if _, ok := m.register(w.Reg, w.Index, w.Vector); !ok {
			return false
		}
	}
	for _, w := range m.in.Writes {
		r, _ := m.register(w.Reg, w.Index, w.Vector)
		if !w.Vector {
			m.wave.Scalar[r] = m.uniform(w.Value)
			continue
		}
		to, from := &m.wave.Vector[r], m.perLane(w.Value)
		if mask := m.mask(w.Mask); mask == m.all {
			copy(to[:], from)
		} else {
			for lane := range eachLane(mask) {
				to[lane] = from[lane]
			}
		}
	}
	return true
}
