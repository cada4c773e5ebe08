package probe

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

const (
	// nextPC and the following register hold where a block that branches goes.
	nextPC = wave.FirstScalarProbe

	scalarsEach = 4 // for an access: its lanes, and the address in the first of them
)

// A notebook hands out the registers for the notes of one block.
type notebook struct {
	changes        bool
	scalar, vector ir.Reg // the first free ones
	values         numbering
	noted          map[family]noted
}

// A family is accesses that can share their notes.
type family struct {
	address, mask valueID // the first without its constant
	size          int
	uniform       bool
}

type noted struct {
	*layout
	constant uint64
}

func newNotebook(changes bool) notebook {
	return notebook{changes, nextPC + 2, wave.FirstVectorProbe, newNumbering(), map[family]noted{}}
}

func (n *notebook) fits(in *ir.Instruction) bool {
	vectors := 0
	for _, a := range in.Accesses {
		if address := in.Nodes[a.Addr]; address.Varying {
			vectors += int(address.Type.Bits() / 32)
		}
		if n.peeks(&a) {
			vectors += a.Dwords()
		}
	}
	return int(n.scalar)+scalarsEach*len(in.Accesses) <= wave.NumScalars && int(n.vector)+vectors <= wave.NumVectors
}

func (n *notebook) peeks(a *ir.Access) bool {
	return n.changes && a.Kind == ir.Store && a.Space != ir.Private
}

// annotate gives a step its sites and its note. The JIT computes what the two instructions share only once.
func (n *notebook) annotate(step *Step) {
	in, ids := step.Instruction, n.values.next(step)
	if len(in.Accesses) == 0 {
		return
	}
	b := ir.NewBuilder(0, 0)
	value := func(r ir.Ref) ir.Value {
		v, _ := b.Recompute(in, r) // no address or mask depends on its instruction's own access
		return v
	}
	for i := range in.Accesses {
		a := &in.Accesses[i]
		address, mask := value(a.Addr), ir.Bool{Value: value(a.Mask)}
		rest, constant := withoutConstant(in.Nodes, a.Addr)
		f := family{ids[rest], ids[a.Mask], a.Size, a.Uniform}
		first, known := n.noted[f]
		if !known {
			first = noted{n.noteLayout(step.Block, a, address, mask), constant}
			n.noted[f] = first
		}
		site := &Site{Step: step, Access: a, layout: first.layout, shift: constant - first.constant}
		if step.Sites = append(step.Sites, site); n.peeks(a) {
			n.noteChanges(site, address, mask)
		}
	}
	if note := b.Finish(); len(note.Writes) > 0 {
		step.note = note
	}
}

func (n *notebook) noteLayout(s *Block, a *ir.Access, address ir.Value, mask ir.Bool) *layout {
	b, dwords, lanes := mask.Builder(), ir.Dwords(ir.U32{Value: address}), mask.Ballot()
	l := &layout{block: s, scalars: n.scalar, wide: len(dwords) == 2, size: int32(a.Size)}
	if n.scalar += scalarsEach; a.Uniform {
		lanes = ir.Select(mask, b.U64(1), b.U64(0))
	}
	base := n.noteSpread(l, dwords, mask, lanes)
	for i, x := range append(append(ir.Dwords(lanes), base...), b.U32(0))[:scalarsEach] {
		b.SetScalar(l.scalars+ir.Reg(i), x)
	}
	return l
}

// noteTarget makes a copy of a branch note where it goes, in place of going there.
func noteTarget(in *ir.Instruction) {
	n := ir.Ref(len(in.Nodes))
	in.Nodes = append(slices.Clip(in.Nodes),
		ir.Node{Op: ir.OpConst, Type: ir.B64, Imm: in.Next},
		ir.Node{Op: ir.OpSelect, Type: ir.B64, Operand: ir.B64, Args: [3]ir.Ref{in.Target, n, in.Taken}},
		ir.Node{Op: ir.OpLow, Type: ir.B32, Operand: ir.B64, Args: [3]ir.Ref{n + 1}},
		ir.Node{Op: ir.OpHigh, Type: ir.B32, Operand: ir.B64, Args: [3]ir.Ref{n + 1}})
	in.Writes = append(slices.Clip(in.Writes), ir.Write{Reg: nextPC, Value: n + 2}, ir.Write{Reg: nextPC + 1, Value: n + 3})
	in.Taken, in.Target = 0, 0
}

// noteSpread notes how far each lane's address lies from the first's, which it returns.
func (n *notebook) noteSpread(l *layout, address []ir.U32, mask ir.Bool, lanes ir.U64) (base []ir.U32) {
	if !address[0].Varying() {
		return address
	}
	b := mask.Builder()
	for _, dword := range address {
		base = append(base, ir.ReadLane(dword, lanes.TrailingZeros()))
	}
	distance := []ir.U32{address[0].Sub(base[0])}
	if len(address) == 2 {
		distance = ir.Dwords(ir.FromDwords[ir.U64](address...).Sub(ir.FromDwords[ir.U64](base...)))
	}
	l.spread = n.vector
	for _, dword := range distance {
		b.SetVector(n.vector, ir.Select(mask, dword, b.U32(0)), b.Bool(true))
		n.vector++
	}
	return base
}

// noteChanges reads what a store is about to replace. It leaves out one whose data the same instruction loads.
func (n *notebook) noteChanges(site *Site, address ir.Value, mask ir.Bool) {
	b := mask.Builder()
	var data []ir.U32
	for _, r := range site.Data {
		x, known := b.Recompute(site.Instruction, r)
		if !known {
			return
		}
		data = append(data, ir.U32{Value: x})
	}
	site.changes = n.vector
	for i, old := range b.Load(ir.Place{Space: site.Space}, address, site.Size, mask) {
		b.SetVector(n.vector, old.Xor(data[i]), b.Bool(true))
		n.vector++
	}
}
