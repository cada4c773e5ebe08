package interp

import "github.com/wavetank/wavetank/internal/engine/ir"

// multiplier is the storage for matrix products.
type multiplier struct {
	sum   ir.Instruction // holds only the nodes of the product's sum
	inner *Machine       // evaluates those
	items []ir.Table     // of D
}

// multiply evaluates the instruction's product, one element at a time.
func (m *Machine) multiply() {
	p := m.in.Product
	if m.inner == nil {
		m.inner = new(Machine)
	}
	inner := m.inner
	inner.lanes, inner.all = m.lanes, m.all
	m.sum.Nodes, m.items = p.Sum.Nodes, m.items[:0]
	inner.prepare(&m.sum)

	for element := range p.Elements() {
		for i := 1; i < len(p.Sum.Nodes); i++ {
			if n := &p.Sum.Nodes[i]; n.Op == ir.OpParam {
				m.parameter(element, int(n.Imm), &inner.values[i])
			} else {
				inner.evaluate(n, &inner.values[i])
			}
		}
		for d := range p.Dwords() {
			var item ir.Table
			for lane := range m.lanes {
				item[lane] = uint32(inner.word(p.Sum.Result, lane) >> (32 * d))
			}
			m.items = append(m.items, item)
		}
	}
}

// parameter fetches one for the sum of an element.
func (m *Machine) parameter(element, number int, to *value) {
	p, c := m.in.Product, m.in.Items[ir.C]
	switch {
	case number > 0:
		t := p.Terms[number-1]
		item := m.perLane(m.in.Items[t.Factor][t.Item])
		for lane := range m.lanes {
			as[uint32](to)[lane] = item[p.LaneOf(t, element, lane)]
		}
	case p.Dwords() == 1:
		copy(as[uint32](to)[:], m.perLane(c[element]))
	default:
		for lane := range m.lanes {
			to[lane] = m.word(c[2*element], lane) | m.word(c[2*element+1], lane)<<32
		}
	}
}
