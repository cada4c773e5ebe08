package jit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// Meanings use only some combinations of primitives today. This tries them all.
func TestRandomIRAgreesWithInterpreter(t *testing.T) {
	eachTarget(t, func(t *testing.T, r *rig) { r.agree(t, randomIR, func(dice, *wave.Wave) {}) })
}

func randomIR(d dice) (ir.Source, fmt.Stringer) {
	l := &listing{lanes: oneOf(d, 64, 64, 64, 32)}
	multiplies := d.IntN(4) == 0
	for range 1 + d.IntN(oneOf(d, 3, 12, 60)) {
		if d.IntN(20) == 0 {
			l.addFarJump(d)
		}
		for multiplies && d.IntN(2) == 0 {
			l.add(func(b *ir.Builder) { writer{d, b, l, exec(b), true}.multiply() })
		}
		l.add(func(b *ir.Builder) { writer{d, b, l, exec(b), true}.instruction() })
	}
	return l, l
}

// addFarJump adds instructions that read the PC and jump to some way past it. A branch may land among them.
func (l *listing) addFarJump(d dice) {
	const r, fillers = loopCounter + 2, 2
	next := uint64(4 * (len(l.instructions) + 1))
	set := func(b *ir.Builder, x ir.U64) {
		b.SetScalar(r, x.Lo())
		b.SetScalar(r+1, x.Hi())
	}
	get := func(b *ir.Builder) ir.U64 { return ir.Pack(b.Scalar(r), b.Scalar(r+1)) }
	l.add(func(b *ir.Builder) { set(b, b.Address(next)) })
	for range d.IntN(1 + fillers) {
		l.add(func(b *ir.Builder) { writer{d, b, l, exec(b), true}.instruction() })
	}
	l.add(func(b *ir.Builder) { set(b, get(b).Add(b.U64(4*(2+fillers+d.Uint64N(4))))) })
	l.add(func(b *ir.Builder) {
		b.Branch(b.Bool(true), get(b))
		set(b, b.U64(1<<40)) // so that it cannot go back there again and again
	})
}

func (l *listing) String() string {
	var text strings.Builder
	for _, in := range l.instructions {
		fmt.Fprintf(&text, "%#x: %v %+v %v\n", in.PC, in.Nodes[1:], in.Accesses, in.Writes)
	}
	return text.String()
}

// loopCounter bounds the backward branches of a random program.
const loopCounter = 40

// writer makes up the meaning of one instruction.
type writer struct {
	dice
	b       *ir.Builder
	listing *listing
	mask    ir.Bool // the lanes in which values must be specified
	varying bool
}

func (w writer) uniform() writer {
	w.varying = false
	return w
}

func (w writer) everywhere() writer {
	w.mask = w.b.Bool(true)
	return w
}

func (w writer) register() ir.Reg { return ir.Reg(w.IntN(oneOf(w.dice, 4, dataRegisters))) }

func (w writer) instruction() {
	b, depth := w.b, w.IntN(4)
	if w.IntN(8) == 0 {
		b.Rounding = ir.Rounding(w.IntN(4))
	}
	setPair := func(r ir.Reg, x ir.U64) {
		b.SetScalar(r, x.Lo())
		b.SetScalar(r+1, x.Hi())
	}
	switch w.IntN(16) {
	case 0:
		b.SetScalar(w.register(), w.uniform().u32(depth))
	case 1:
		setPair(w.register()&^1, w.uniform().u64(depth))
	case 2:
		setPair(oneOf(w.dice, wave.VCC, wave.VCC, wave.Exec, 0), w.condition(depth).And(w.mask).Ballot())
	case 3:
		old, other := ir.Pack(b.Scalar(wave.Exec), b.Scalar(wave.Exec+1)), w.uniform().u64(1)
		setPair(wave.Exec, oneOf(w.dice,
			other.Or(b.U64(w.dice.mask())), old.And(other), other.Or(old), old.Or(other.Not()), old.Xor(other)))
	case 4:
		if rounds := b.Scalar(loopCounter); w.IntN(3) == 0 {
			b.SetScalar(loopCounter, rounds.Add(b.U32(1)))
			b.Branch(rounds.Less(b.U32(4)), b.Address(4*uint64(w.IntN(1+len(w.listing.instructions)))))
			return
		}
		target := b.Address(4 * uint64(len(w.listing.instructions)+1+w.IntN(4)))
		if w.IntN(3) == 0 {
			target = target.Add(b.Scalar(w.register()).And(b.U32(4)).Extend())
		}
		b.Branch(w.uniform().condition(depth), target)
	case 5:
		w.rare()
	case 6, 7, 8, 9:
		w.access()
	case 10, 11:
		r, x := w.register()&^1, w.u64(depth)
		b.SetVector(r, x.Lo(), w.mask)
		b.SetVector(r+1, x.Hi(), w.mask)
	default:
		b.SetVector(w.register(), w.u32(depth), w.mask)
	}
}

func (w writer) rare() {
	switch b := w.b; w.IntN(8) {
	case 0:
		b.Raise(oneOf(w.dice, ir.Barrier, ir.Sleep))
	case 1:
		b.Require(w.u32(1).Equal(b.U32(0xffff)).And(w.mask).Not(), "a random requirement")
	case 2:
		b.SetVectorAt(0, b.Scalar(wave.M0), ir.Send(w.u32(1), w.u32(1), w.mask), w.mask)
	case 3:
		b.SetScalar(wave.Mode, w.uniform().u32(0).And(b.U32(0xf0)))
	case 4:
		b.Fence(ir.Acquire)
	case 5: // a swap
		x, y := w.register(), w.register()
		b.SetVector(x, b.Vector(y, w.mask), w.mask)
		b.SetVector(y, b.Vector(x, w.mask), w.mask)
		b.SetScalar(x, b.Scalar(y))
		b.SetScalar(y, b.Scalar(x))
	case 6: // an address that the block computes
		r := ir.Reg(offsetRegisters + w.IntN(4))
		b.SetVector(r, oneOf(w.dice, b.Vector(r, w.mask).Add(b.U32(64)), w.u32(1).And(b.U32(0xff8)), b.U32(40)), w.mask)
	default:
		b.SetVector(w.register(), w.everywhere().u32(2), w.everywhere().condition(1))
	}
}

func (w writer) access() {
	b := w.b
	space := oneOf(w.dice, ir.Global, ir.Global, ir.Local, ir.Private)
	place := ir.Place{Space: space, Scope: oneOf(w.dice, 0, 0, 0, ir.DeviceScope)}
	uniform := place.Space != ir.Private && w.IntN(6) == 0
	if uniform {
		w = w.everywhere().uniform()
	}
	if w.IntN(5) == 0 {
		w.mask = w.mask.And(w.condition(w.IntN(3)))
	}
	address := w.address(place.Space)

	var results []ir.U32
	size := oneOf(w.dice, 1, 2, 4, 4, 4, 4, 8, 8, 12, 16, 32)
	kind := ir.Swap + ir.AccessKind(w.IntN(int(ir.AtomicUpdate-ir.Swap)))
	operands := 1
	if kind == ir.CompareSwap {
		operands = 2
	}
	switch w.IntN(10) {
	case 0:
		results = ir.Dwords(ir.Atomic(place, kind, address, w.mask, []ir.U32{w.u32(0), w.u32(0)}[:operands]...))
	case 1:
		results = ir.Dwords(ir.Atomic(place, kind, address, w.mask, []ir.U64{w.u64(0), w.u64(0)}[:operands]...))
	case 2, 3, 4:
		data := make([]ir.U32, (size+3)/4)
		for i := range data {
			data[i] = w.u32(w.IntN(2))
		}
		b.Store(place, address, size, w.mask, data...)
	default:
		results = b.Load(place, address, size, w.mask)
	}
	if len(results) > 1 && !uniform && w.IntN(2) == 0 { // the host may never take such a pair apart
		x := ir.F64(ir.Pack(results[0], results[1]))
		y := ir.U64(floating(w, x, ir.F64(w.u64(0)), x))
		results[0], results[1] = y.Lo(), y.Hi()
	}
	for i, x := range results {
		if r := (w.register() + ir.Reg(i)) % dataRegisters; uniform {
			b.SetScalar(r, ir.Select(w.mask, x, b.U32(0)))
		} else {
			b.SetVector(r, x, w.mask)
		}
	}
}

func (w writer) address(space ir.Space) ir.Word {
	b, displacement := w.b, oneOf(w.dice, 0, 0, 0, 8, 16, 24)
	offset := b.Scalar(w.register()).And(b.U32(0x38))
	if first := ir.Reg(offsetRegisters); w.varying && w.IntN(8) > 0 {
		if space == ir.Private {
			first = scratchRegisters
		}
		offset = b.Vector(first+ir.Reg(w.IntN(4)), w.mask)
	}
	if space != ir.Private {
		displacement = oneOf(w.dice, displacement, displacement, 1024, -8)
	}
	if space != ir.Global {
		return offset.Add(b.U32(uint32(displacement)))
	}
	pair := ir.Reg(2 * w.IntN(2))
	base := offset.Extend().Add(ir.Pack(b.Scalar(baseRegisters+pair), b.Scalar(baseRegisters+pair+1)))
	if w.varying && w.IntN(2) == 0 {
		base = ir.Pack(b.Vector(pointerRegisters+pair, w.mask), b.Vector(pointerRegisters+pair+1, w.mask))
	}
	if w.varying && w.IntN(3) == 0 {
		base = w.indexed(ir.Pack(b.Scalar(baseRegisters+pair), b.Scalar(baseRegisters+pair+1)), offset)
	}
	return base.Add(b.U64(uint64(displacement)))
}

// indexed returns about base + offset, by the steps that compilers take from an
// index. It biases the index, so that some waves straddle where its sums wrap.
func (w writer) indexed(base ir.U64, offset ir.U32) ir.U64 {
	b, log := w.b, uint32(w.IntN(4))
	bias := oneOf[uint32](w.dice, 0, 0, 1<<31, 1<<32-1<<14, 1<<31-512, 1<<32-512)
	index, wide := offset.Shr(b.U32(log)).Add(b.U32(bias)), uint64(bias)
	scaled := index.Extend()
	if w.IntN(2) == 0 {
		scaled, wide = ir.I32(index).Extend(), uint64(int32(bias))
	}
	scaled = oneOf(w.dice, scaled.Shl(b.U32(log)), scaled.Mul(b.U64(1<<log)))
	base = base.Sub(b.U64(wide << log))
	if w.IntN(2) == 0 {
		return scaled.Add(base)
	}
	low := base.Lo().Add(scaled.Lo())
	carry := low.Less(oneOf(w.dice, base.Lo(), scaled.Lo())).And(w.mask)
	return ir.Pack(low, base.Hi().Add(scaled.Hi()).Add(ir.Select(carry, b.U32(1), b.U32(0))))
}

func (w writer) leaf() ir.U32 {
	switch n := w.IntN(8); {
	case n == 0:
		return w.b.U32(w.dword())
	case n == 1 || !w.varying:
		return w.b.Scalar(w.register())
	}
	return w.b.Vector(w.register(), w.mask)
}

func arithmetic[U, S ir.Integer](w writer, x, y ir.Int[U], count ir.U32) ir.Int[U] {
	sx, sy := ir.Int[S](x), ir.Int[S](y)
	return oneOf(w.dice, x.Add(y), x.Sub(y), x.Mul(y), x.And(y), x.Or(y), x.Xor(y), x.Not(), x.Min(y), x.Max(y),
		x.Shl(count), x.Shr(count), ir.Int[U](sx.Shr(count)), ir.Int[U](sx.Min(sy)), ir.Int[U](sx.Max(sy)))
}

func floating[T ir.Real](w writer, x, y, z ir.Float[T]) ir.Float[T] {
	return oneOf(w.dice, x.Add(y), x.Sub(y), x.Mul(y), x.Div(y), x.FMA(y, z), x.FMA(y, z), x.Sqrt(), x.Neg(), x.Abs(),
		x.Round(ir.Rounding(w.IntN(4))))
}

var scrambled = ir.NewROM(16, func(i int) ir.Row {
	x := uint32(i+1) * 0x9e3779b9
	return ir.Row{x, x * x, ^x, x >> 7}
})

func (w writer) u32(depth int) ir.U32 {
	if depth <= 0 {
		return w.leaf()
	}
	x, y := w.u32(depth-1), w.u32(w.IntN(depth))
	kinds := 5
	if w.varying {
		kinds = 11
	}
	switch w.IntN(kinds) {
	case 0:
		return oneOf(w.dice, x.MulHigh(y), ir.U32(ir.I32(x).MulHigh(ir.I32(y))),
			x.OnesCount(), x.LeadingZeros(), x.TrailingZeros(), scrambled.LookUp(x)[w.IntN(4)])
	case 1:
		wide := w.u64(depth - 1)
		return oneOf(w.dice, wide.Lo(), wide.Hi(), wide.Hi(), wide.OnesCount(), wide.LeadingZeros(), wide.TrailingZeros())
	case 2:
		source := w.everywhere()
		source.varying = true
		return oneOf(w.dice, ir.Select(w.condition(depth-1), x, y), ir.Select(w.condition(0), w.b.U32(1), w.b.U32(0)),
			ir.ReadLane(source.u32(depth-1), w.uniform().leaf()))
	case 5:
		single, double := ir.F32(x), ir.F64(w.u64(depth-1))
		return oneOf(w.dice, ir.U32(single.Truncate()), ir.U32(double.Truncate()), ir.U32(ir.FloatOf[float32](ir.I32(x))),
			ir.U32(ir.Narrow(double)), ir.U32(ir.FromHalf(x)), ir.ToHalf(single, ir.Rounding(w.IntN(4))))
	case 6:
		return ir.Shuffle(w.everywhere().u32(depth-1), oneOf(w.dice, y, w.laneTable(), w.laneTable(), w.laneTable()))
	case 9:
		return w.packed(x, y)
	case 7, 8:
		return ir.U32(floating(w, ir.F32(x), ir.F32(y), ir.F32(w.u32(w.IntN(depth)))))
	}
	return arithmetic[uint32, int32](w, x, y, oneOf(w.dice, y, y, y.Min(w.b.U32(31))))
}

func pairwise[T ir.Short](w writer, x, y ir.Pair[T]) ir.U32 {
	return ir.U32(oneOf(w.dice, x.Add(y), x.Sub(y), x.Mul(y), x.AddSat(y), x.SubSat(y), x.Min(y), x.Max(y)))
}

// packed also moves bytes and halves about with plain operations, which the JIT sees through.
func (w writer) packed(x, y ir.U32) ir.U32 {
	k := w.b.U32
	count := k(oneOf[uint32](w.dice, 4, 8, 8, 16, 16, 24))
	field := k(oneOf[uint32](w.dice, 0xff, 0xffff, 0xff00ff, 0xffff0000))
	small := x.And(k(oneOf[uint32](w.dice, 0x0f0f0f0f, 0x7f7f7f7f, 0xff7f7f7f)))
	signs, selectors := ir.Signs(w.IntN(4)), oneOf(w.dice, y, k(w.Uint32()), k(w.Uint32()&0x03030303))
	return oneOf(w.dice,
		ir.PickBytes(x, selectors), ir.PickBytes(x, selectors), ir.U32(ir.WidenBytes(oneOf(w.dice, x, x.Shr(count)))),
		ir.U32(ir.DotBytes(oneOf(w.dice, x, small), y, signs)), ir.U32(ir.DotBytes(y, small, signs)),
		ir.U32(ir.DotPairs(ir.Pair[int16](x), ir.Pair[int16](y))),
		pairwise(w, ir.Pair[int16](x), ir.Pair[int16](y)), pairwise(w, ir.Pair[uint16](x), ir.Pair[uint16](y)),
		x.And(field), x.And(field).Or(y.Shl(count)), x.And(field).Or(y.And(field.Not())), x.Shr(count), x.Shl(count))
}

// multiply adds a product, in a few kinds so that several often form a run.
func (w writer) multiply() {
	b, all := w.b, w.b.Bool(true)
	kind := newDice(w.Uint64N(oneOf[uint64](w.dice, 2, 2, 100)))
	elements, wide, size := 1<<kind.IntN(3), kind.IntN(3) == 0, oneOf(kind, 4, 8, 16, 1)
	routes := ir.Routes{make([][ir.MaxLanes]uint8, elements), make([][ir.MaxLanes]uint8, elements)}
	for n := range elements {
		for lane := range w.listing.lanes {
			routes[ir.A][n][lane], routes[ir.B][n][lane] = uint8((lane/size*elements+n)%16), uint8(lane%size)
			if size == 1 {
				routes[ir.B][n][lane] = uint8(kind.IntN(16))
			}
		}
	}
	x, y, z := w.everywhere().u32(w.IntN(2)), w.everywhere().u32(w.IntN(2)), w.everywhere().leaf()
	term := func(m ir.Matrix, item ir.U32) ir.U32 { return ir.TermOf(m, item, kind.IntN(17)) }
	from := ir.Reg(8 * w.IntN(2))
	to := oneOf(w.dice, from, from, from, w.register()%8)
	c := func(i int) ir.U32 { return b.Vector(from+ir.Reg(i), all) }

	var d []ir.U32
	if wide {
		d = ir.Accumulate(routes, tabulate(elements, func(n int) ir.F64 { return ir.F64(ir.Pack(c(2*n), c(2*n+1))) }),
			func(c ir.F64) ir.F64 {
				return ir.F64(ir.Pack(term(ir.B, y), term(ir.B, z))).FMA(ir.Widen(ir.F32(term(ir.A, x))), c)
			})
	} else {
		d = ir.Accumulate(routes, tabulate(elements, c), func(c ir.U32) ir.U32 {
			sum := term(ir.A, x).Mul(term(ir.B, y)).Add(c)
			usual := ir.Usually(sum.Less(b.U32(oneOf[uint32](kind, 1<<31, 1<<32-1<<24))), all)
			return oneOf(kind, sum, ir.Select(usual, sum, c.Xor(term(ir.A, z))))
		})
	}
	for i, item := range d {
		b.SetVector(to+ir.Reg(i), item, all)
	}
}

func tabulate[T any](n int, f func(i int) T) (all []T) {
	for i := range n {
		all = append(all, f(i))
	}
	return all
}

func (w writer) laneTable() ir.U32 {
	n, group := w.IntN(64), 1<<w.IntN(7)
	return w.b.PerLane(oneOf(w.dice,
		func(lane int) uint32 { return uint32(lane ^ n) },
		func(lane int) uint32 { return uint32(lane + n) },
		func(lane int) uint32 { return uint32(lane%group + n&-group) },
		func(lane int) uint32 { return uint32(lane/group*4 + n%4) },
		func(int) uint32 { return w.Uint32() }))
}

func (w writer) u64(depth int) ir.U64 {
	if depth <= 0 {
		r := w.register() &^ 1
		return oneOf(w.dice, ir.Pack(w.leaf(), w.leaf()), ir.Pack(w.leaf(), w.leaf()),
			ir.Pack(w.b.Scalar(r), w.b.Scalar(r+1)), w.leaf().Extend(), ir.I32(w.leaf()).Extend())
	}
	x, y := w.u64(depth-1), w.u64(w.IntN(depth))
	switch n := w.IntN(8); {
	case n == 0:
		return ir.Select(w.condition(depth-1), x, y)
	case n == 1 && w.varying:
		dword := w.u32(depth - 1)
		return oneOf(w.dice, ir.U64(ir.Widen(ir.F32(dword))), ir.U64(ir.FloatOf[float64](ir.I32(dword))))
	case n < 5 && w.varying:
		return ir.U64(floating(w, ir.F64(x), ir.F64(y), ir.F64(w.u64(w.IntN(depth)))))
	}
	return arithmetic[uint64, int64](w, x, y, w.leaf())
}

func comparison[U, S ir.Integer, F ir.Real](w writer, x, y ir.Int[U]) ir.Bool {
	if fx, fy := ir.Float[F](x), ir.Float[F](y); w.varying && w.IntN(2) == 0 {
		return oneOf(w.dice, fx.Equal(fy), fx.Less(fy), fx.LessEqual(fy), fx.Unordered(fy))
	}
	return oneOf(w.dice, x.Equal(y), x.Less(y), ir.Int[S](x).Less(ir.Int[S](y)))
}

func (w writer) condition(depth int) ir.Bool {
	switch n := w.IntN(8); {
	case n < 2 && depth > 0:
		x, y := w.condition(depth-1), w.condition(depth-1)
		return oneOf(w.dice, x.And(y), x.Or(y), x.Xor(y), x.Not(), x.Not(), ir.Select(w.condition(0), x, y))
	case n == 2 && w.varying:
		vcc := ir.Pack(w.b.Scalar(wave.VCC), w.b.Scalar(wave.VCC+1))
		return ir.Lanes(oneOf(w.dice, vcc, vcc.Not(), vcc.Xor(w.uniform().u64(0))))
	case n == 3:
		return w.uniform().condition(depth - 1)
	case n == 4:
		return comparison[uint64, int64, float64](w, w.u64(depth-1), w.u64(depth-1))
	}
	return comparison[uint32, int32, float32](w, w.u32(depth-1), w.u32(depth-1))
}
