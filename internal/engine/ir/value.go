package ir

// Value is a symbolic value: using it records operations in its builder.
//
// The typed wrappers all have the underlying type struct{Value}, so a Go
// conversion such as F32(x) reinterprets the bits. Mixing widths panics.
type Value struct {
	b   *Builder
	ref Ref
}

// Word is any typed wrapper of a [Value].
type Word interface{ value() Value }

// Typed constrains a type parameter to the typed wrappers.
type Typed interface {
	~struct{ Value }
	Word
}

func (v Value) value() Value { return v }

// Builder returns the builder that v belongs to.
func (v Value) Builder() *Builder { return v.b }

// Type returns v's width.
func (v Value) Type() Type { return v.b.in.Nodes[v.ref].Type }

// Varying reports whether v has a value for each lane.
func (v Value) Varying() bool { return v.b.in.Nodes[v.ref].Varying }

func (v Value) uniform() Value {
	must(!v.Varying(), "a value must be uniform")
	return v
}

// apply records an operation whose arguments all have v's type.
func (v Value) apply(op Op, result Type, others ...Value) Value {
	args := [3]Value{v}
	for i, x := range others {
		must(x.Type() == v.Type(), "operands differ in width")
		args[1+i] = x
	}
	return v.b.emit(op, result, 0, args[:1+len(others)]...)
}

func (v Value) same(op Op, others ...Value) Value { return v.apply(op, v.Type(), others...) }

// Bool is a condition; if varying, a lane mask.
type Bool struct{ Value }

// And returns x && y.
func (x Bool) And(y Bool) Bool { return Bool{x.same(OpAnd, y.Value)} }

// Or returns x || y.
func (x Bool) Or(y Bool) Bool { return Bool{x.same(OpOr, y.Value)} }

// Xor returns x != y.
func (x Bool) Xor(y Bool) Bool { return Bool{x.same(OpXor, y.Value)} }

// Not returns !x.
func (x Bool) Not() Bool { return x.Xor(x.b.Bool(true)) }

// Ballot returns the uniform word whose bit n is x in lane n.
func (x Bool) Ballot() U64 { return U64{x.apply(OpBallot, B64)} }

// Lanes returns the mask whose lane n is bit n of a uniform word.
func Lanes(bits U64) Bool {
	must(bits.Type() == B64, "a lane mask comes from a 64-bit word")
	return Bool{bits.uniform().apply(OpLanes, B1)}
}

// Select returns x where c holds, and y elsewhere.
func Select[T Typed](c Bool, x, y T) T {
	must(c.Type() == B1 && x.value().Type() == y.value().Type(), "operands differ in width")
	return T{c.b.emit(OpSelect, x.value().Type(), 0, x.value(), y.value(), c.Value)}
}

// Usually returns a condition that chooses a cheap way to the result of the lanes in a mask. It holds in the others.
func Usually(c, mask Bool) Bool { return Bool{c.same(OpUsual, mask.Value)} }

// Dwords splits x into one or two dwords, the low one first.
func Dwords[T Typed](x T) []U32 {
	v := x.value()
	if v.Type() == B64 {
		return []U32{{v.apply(OpLow, B32)}, {v.apply(OpHigh, B32)}}
	}
	return []U32{{v}}
}

// FromDwords is the inverse of [Dwords].
func FromDwords[T Typed](dwords ...U32) T {
	if len(dwords) == 2 {
		return T(Pack(dwords[0], dwords[1]))
	}
	return T(dwords[0])
}

// Pack joins two dwords.
func Pack(low, high U32) U64 {
	must(low.Type() == B32, "only dwords can be packed")
	return U64{low.apply(OpPack, B64, high.Value)}
}

// ReadLane returns x as it is in one lane, whose number is uniform and is
// taken modulo the wave size. The result is uniform.
func ReadLane(x, lane U32) U32 { return U32{x.same(OpReadLane, lane.uniform())} }

// Shuffle gives each lane x as it is in the lane that it names, modulo the
// wave size. It is fastest when from comes straight from [Builder.PerLane].
func Shuffle(x, from U32) U32 { return U32{x.same(OpShuffle, from.Value)} }

// Send makes each lane in mask give x to the lane that it names, modulo the
// wave size. The highest sender wins, and a lane with no sender gets 0.
func Send(x, to U32, mask Bool) U32 {
	return U32{x.b.emit(OpSend, B32, 0, x.Value, to.Value, mask.Value)}
}
