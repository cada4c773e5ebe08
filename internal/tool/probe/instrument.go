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

// An instrumenter makes the probes of one block, and hands out the registers that they write.
type instrumenter struct {
	changes        bool   // see [Options]
	scalar, vector ir.Reg // the first free ones
	values         numbering
	probed         map[accessKey]probedAccess
}

// An accessKey is equal for accesses that can share a probe: their addresses differ only by a constant.
type accessKey struct {
	address, mask valueID // the first without its constant
	size          int
	uniform       bool
}

// A probedAccess is the first with its key.
type probedAccess struct {
	*layout
	constant uint64 // in its address
}

func newInstrumenter(changes bool) instrumenter {
	return instrumenter{
		changes: changes,
		scalar:  nextPC + 2,
		vector:  wave.FirstVectorProbe,
		values:  newNumbering(),
		probed:  map[accessKey]probedAccess{},
	}
}

// fits reports whether enough registers are left for an instruction's probe.
func (t *instrumenter) fits(in *ir.Instruction) bool {
	scalars, vectors := scalarsEach*len(in.Accesses), 0
	for _, a := range in.Accesses {
		if address := in.Nodes[a.Addr]; address.Varying {
			vectors += int(address.Type.Bits() / 32)
		}
		if t.wantsChanges(&a) {
			vectors += a.Dwords()
		}
	}
	return int(t.scalar)+scalars <= wave.NumScalars && int(t.vector)+vectors <= wave.NumVectors
}

func (t *instrumenter) wantsChanges(a *ir.Access) bool {
	return t.changes && a.Kind == ir.Store && a.Space != ir.Private
}

// instrument gives a step its sites and its probe. The JIT computes what the two instructions share only once.
func (t *instrumenter) instrument(step *Step) {
	in := step.Instruction
	ids := t.values.next(step)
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
		key := accessKey{ids[rest], ids[a.Mask], a.Size, a.Uniform}
		first, known := t.probed[key]
		if !known {
			first = probedAccess{t.probeLayout(step.Block, a, address, mask), constant}
			t.probed[key] = first
		}
		site := &Site{Step: step, Access: a, layout: first.layout, displacement: constant - first.constant}
		step.Sites = append(step.Sites, site)
		if t.wantsChanges(a) {
			t.probeChanges(site, address, mask)
		}
	}
	if probe := b.Finish(); len(probe.Writes) > 0 {
		step.probe = probe
	}
}

// probeLayout saves which lanes take part in an access, and their addresses.
func (t *instrumenter) probeLayout(block *Block, a *ir.Access, address ir.Value, mask ir.Bool) *layout {
	b := mask.Builder()
	dwords := ir.Dwords(ir.U32{Value: address})
	lanes := mask.Ballot()
	if a.Uniform {
		lanes = ir.Select(mask, b.U64(1), b.U64(0))
	}
	l := &layout{block: block, scalars: t.scalar, wide: len(dwords) == 2, size: int32(a.Size)}
	t.scalar += scalarsEach
	base := t.probeOffsets(l, dwords, mask, lanes)
	for i, x := range append(append(ir.Dwords(lanes), base...), b.U32(0))[:scalarsEach] {
		b.SetScalar(l.scalars+ir.Reg(i), x)
	}
	return l
}

// probeOffsets saves how far each lane's address lies from the first's, which it returns.
func (t *instrumenter) probeOffsets(l *layout, address []ir.U32, mask ir.Bool, lanes ir.U64) (base []ir.U32) {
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
	l.offsets = t.vector
	for _, dword := range distance {
		b.SetVector(t.vector, ir.Select(mask, dword, b.U32(0)), b.Bool(true))
		t.vector++
	}
	return base
}

// probeChanges saves which bits a store is about to change. It leaves out one whose data the same instruction loads.
func (t *instrumenter) probeChanges(site *Site, address ir.Value, mask ir.Bool) {
	b := mask.Builder()
	var data []ir.U32
	for _, r := range site.Data {
		x, known := b.Recompute(site.Instruction, r)
		if !known {
			return
		}
		data = append(data, ir.U32{Value: x})
	}
	site.changes = t.vector
	for i, old := range b.Load(ir.Place{Space: site.Space}, address, site.Size, mask) {
		b.SetVector(t.vector, old.Xor(data[i]), b.Bool(true))
		t.vector++
	}
}

// probeTarget makes a copy of a branch save where it goes, in place of going there.
func probeTarget(in *ir.Instruction) {
	n := ir.Ref(len(in.Nodes))
	in.Nodes = append(slices.Clip(in.Nodes),
		ir.Node{Op: ir.OpAddress, Type: ir.B64, Imm: in.Next},
		ir.Node{Op: ir.OpSelect, Type: ir.B64, Operand: ir.B64, Args: [3]ir.Ref{in.Target, n, in.Taken}},
		ir.Node{Op: ir.OpLow, Type: ir.B32, Operand: ir.B64, Args: [3]ir.Ref{n + 1}},
		ir.Node{Op: ir.OpHigh, Type: ir.B32, Operand: ir.B64, Args: [3]ir.Ref{n + 1}})
	in.Writes = append(slices.Clip(in.Writes),
		ir.Write{Reg: nextPC, Value: n + 2},
		ir.Write{Reg: nextPC + 1, Value: n + 3})
	in.Taken, in.Target = 0, 0
}
