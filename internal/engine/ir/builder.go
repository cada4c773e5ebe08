package ir

import (
	"math"
	"slices"
	"sync"
	"unique"
)

// Builder records the meaning of one instruction. It merges equal nodes and
// drops unused ones, and optimises nothing else, so that the interpreter stays
// a check on the JIT's optimiser. Misuse is a bug in a meaning, and panics.
type Builder struct {
	// Rounding is that of the floating-point arithmetic recorded from now on.
	Rounding Rounding

	in Instruction
	*draft
}

// draft is the storage that a builder needs only until it has finished.
type draft struct {
	nodes  []Node
	writes []Write
	index  Index[Node]
	moved  []Ref
}

var drafts = sync.Pool{New: func() any { return new(draft) }}

// NewBuilder starts the instruction of size bytes at pc.
func NewBuilder(pc uint64, size int) *Builder {
	d := drafts.Get().(*draft)
	d.index.Reset()
	in := Instruction{PC: pc, Next: pc + uint64(size), Nodes: append(d.nodes[:0], Node{}), Writes: d.writes[:0]}
	return &Builder{in: in, draft: d}
}

func must(ok bool, problem string) {
	if !ok {
		panic("ir: " + problem)
	}
}

func (b *Builder) emit(op Op, t Type, imm uint64, args ...Value) Value {
	n := Node{Op: op, Type: t, Imm: imm}
	if op.Arithmetic() {
		n.Imm = uint64(b.Rounding)
	}
	for i, x := range args {
		must(x.b == b, "a value is unset or belongs to another builder")
		n.Args[i] = x.ref
		n.Varying = n.Varying || b.in.Nodes[x.ref].Varying
	}
	n.Operand = b.in.Nodes[n.Args[0]].Type
	n.Varying = op.Varies(n.Varying)
	return b.add(n)
}

func (b *Builder) add(n Node) Value {
	if !n.Op.Effect() {
		firstTwo := uint64(n.Args[0])<<32 | uint64(n.Args[1])
		at, found := b.index.Find(b.in.Nodes, &n, n.Imm^uint64(n.Op)<<56, firstTwo, uint64(n.Args[2]))
		if found {
			return Value{b, Ref(at)}
		}
	}
	b.in.Nodes = append(b.in.Nodes, n)
	return Value{b, Ref(len(b.in.Nodes) - 1)}
}

func (b *Builder) constant(t Type, bits uint64) Value { return b.emit(OpConst, t, bits&t.Ones()) }

// Bool returns a constant.
func (b *Builder) Bool(c bool) Bool {
	if c {
		return Bool{b.constant(B1, 1)}
	}
	return Bool{b.constant(B1, 0)}
}

// U32 returns a constant.
func (b *Builder) U32(c uint32) U32 { return U32{b.constant(B32, uint64(c))} }

// U64 returns a constant.
func (b *Builder) U64(c uint64) U64 { return U64{b.constant(B64, c)} }

// Address returns one in the code. A meaning must not hold such an address in any other way.
func (b *Builder) Address(pc uint64) U64 { return U64{b.emit(OpAddress, B64, pc)} }

// F32 returns a constant.
func (b *Builder) F32(c float32) F32 { return F32(b.U32(math.Float32bits(c))) }

// F64 returns a constant.
func (b *Builder) F64(c float64) F64 { return F64(b.U64(math.Float64bits(c))) }

// PerLane returns the constant f(lane) in each lane.
func (b *Builder) PerLane(f func(lane int) uint32) U32 {
	var table Table
	for lane := range table {
		table[lane] = f(lane)
	}
	handle := unique.Make(table)
	i := slices.Index(b.in.Tables, handle)
	if i < 0 {
		i, b.in.Tables = len(b.in.Tables), append(b.in.Tables, handle)
	}
	return U32{b.emit(OpTable, B32, uint64(i))}
}

// Lane returns each lane's own number.
func (b *Builder) Lane() U32 { return b.PerLane(func(lane int) uint32 { return uint32(lane) }) }

// Clock returns the time in nanoseconds.
func (b *Builder) Clock() U64 { return U64{b.emit(OpClock, B64, 0)} }

// Scalar reads a scalar register.
func (b *Builder) Scalar(r Reg) U32 { return U32{b.emit(OpScalar, B32, uint64(r))} }

// ScalarAt reads scalar register r+index.
func (b *Builder) ScalarAt(r Reg, index U32) U32 {
	return U32{b.emit(OpScalar, B32, uint64(r), index.uniform())}
}

// Vector reads the lanes in mask of a vector register. The other lanes are
// unspecified, so the operand of a cross-lane operation needs a mask of true.
func (b *Builder) Vector(r Reg, mask Bool) U32 {
	return U32{b.emit(OpVector, B32, uint64(r), mask.Value)}
}

// VectorAt reads vector register r+index, as [Builder.Vector] does.
func (b *Builder) VectorAt(r Reg, index U32, mask Bool) U32 {
	return U32{b.emit(OpVector, B32, uint64(r), mask.Value, index.uniform())}
}

// SetScalar writes a uniform value to a scalar register.
func (b *Builder) SetScalar(r Reg, x U32) { b.write(Write{Reg: r}, x.uniform()) }

// SetScalarAt writes a uniform value to scalar register r+index.
func (b *Builder) SetScalarAt(r Reg, index, x U32) {
	b.write(Write{Reg: r, Index: index.uniform().ref}, x.uniform())
}

// SetVector writes the lanes in mask of a vector register.
func (b *Builder) SetVector(r Reg, x U32, mask Bool) {
	b.write(Write{Vector: true, Reg: r, Mask: mask.ref}, x.Value)
}

// SetVectorAt writes the lanes in mask of vector register r+index.
func (b *Builder) SetVectorAt(r Reg, index, x U32, mask Bool) {
	b.write(Write{Vector: true, Reg: r, Index: index.uniform().ref, Mask: mask.ref}, x.Value)
}

func (b *Builder) write(w Write, x Value) {
	must(x.b == b && x.Type() == B32, "a register takes a 32-bit value")
	w.Value = x.ref
	b.in.Writes = append(b.in.Writes, w)
}

// Require makes the instruction fault, with the reason, unless ok holds in every lane.
func (b *Builder) Require(ok Bool, reason string) {
	b.in.Reasons = append(b.in.Reasons, reason)
	b.emit(OpRequire, Void, uint64(len(b.in.Reasons)-1), ok.Value)
}

// Branch continues at target if taken. Both are uniform.
func (b *Builder) Branch(taken Bool, target U64) {
	b.in.Taken, b.in.Target = taken.uniform().ref, target.uniform().ref
}

// Raise ends the instruction with an event that has no payload.
func (b *Builder) Raise(e Event) { b.in.Event = e }

// RaiseWith ends the instruction with an event and its uniform payload.
func (b *Builder) RaiseWith(e Event, payload U32) {
	b.in.Event, b.in.Payload = e, payload.uniform().ref
}

// Recompute records a node of another instruction, with all that it needs. It
// reports false if that includes what an access reads, a product, or the clock.
func (b *Builder) Recompute(in *Instruction, r Ref) (Value, bool) {
	copies := make([]Value, r+1)
	for i, n := range in.Nodes[:r+1] {
		var args []Value
		for _, a := range n.Args {
			if a != 0 {
				args = append(args, copies[a])
			}
		}
		switch {
		case i == 0 || n.Op.Effect() || n.Op == OpClock || n.Op == OpProduct || slices.Contains(args, Value{}):
		case n.Op == OpTable:
			table := in.Tables[n.Imm].Value()
			copies[i] = b.PerLane(func(lane int) uint32 { return table[lane] }).Value
		default:
			for j, a := range args {
				n.Args[j] = a.ref
			}
			copies[i] = b.add(n)
		}
	}
	return copies[r], copies[r] != Value{}
}

// Finish returns the instruction. The builder must not be used again.
func (b *Builder) Finish() *Instruction {
	in, d := b.in, b.draft
	// At first, moved only marks the nodes that are needed.
	moved := slices.Grow(d.moved[:0], len(in.Nodes))[:len(in.Nodes)]
	clear(moved)
	in.eachRoot(func(r *Ref) { moved[*r] = 1 })
	count := 1
	for i := len(in.Nodes) - 1; i > 0; i-- {
		if n := &in.Nodes[i]; moved[i] != 0 || n.Op.Effect() {
			moved[i], moved[n.Args[0]], moved[n.Args[1]], moved[n.Args[2]] = 1, 1, 1, 1
			count++
		}
	}

	kept := make([]Node, 1, count)
	moved[0] = 0
	for i, n := range in.Nodes {
		if moved[i] == 0 {
			continue
		}
		if n.Op == OpResult {
			in.Accesses[in.Nodes[n.Args[0]].Imm].Used = true
		}
		n.Args = [3]Ref{moved[n.Args[0]], moved[n.Args[1]], moved[n.Args[2]]}
		moved[i], kept = Ref(len(kept)), append(kept, n)
	}
	d.nodes, d.writes, d.moved = in.Nodes, in.Writes, moved
	in.Nodes, in.Writes = kept, slices.Clone(in.Writes)
	in.eachRoot(func(r *Ref) { *r = moved[*r] })
	*b = Builder{}
	drafts.Put(d)
	return &in
}

// eachRoot visits every reference to a node from outside the node list.
func (in *Instruction) eachRoot(visit func(*Ref)) {
	for i := range in.Accesses {
		a := &in.Accesses[i]
		visit(&a.Addr)
		visit(&a.Mask)
		for j := range a.Data {
			visit(&a.Data[j])
		}
	}
	for _, items := range in.Items {
		for i := range items {
			visit(&items[i])
		}
	}
	for i := range in.Writes {
		w := &in.Writes[i]
		visit(&w.Index)
		visit(&w.Value)
		visit(&w.Mask)
	}
	visit(&in.Taken)
	visit(&in.Target)
	visit(&in.Payload)
}
