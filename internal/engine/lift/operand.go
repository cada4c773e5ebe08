package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A format says how the bits of an operand are understood.
type format struct {
	class class
	bits  int
}

type class uint8

const (
	unsigned class = iota
	signed
	float
	brainFloat
	laneMask
)

func formatOf[T ir.Typed]() format {
	switch ir.Word(T{}).(type) {
	case I32:
		return format{signed, 32}
	case U64:
		return format{unsigned, 64}
	case I64:
		return format{signed, 64}
	case F32:
		return format{float, 32}
	case F64:
		return format{float, 64}
	case Bool:
		return format{laneMask, 64}
	default:
		return format{unsigned, 32}
	}
}

func isVector(o isa.Operand) bool { return o.Kind == isa.VGPR || o.Kind == isa.AGPR }

func present(o isa.Operand) bool { return o.Kind != isa.None }

// register returns the number of an operand's dword i within its file.
func register(o isa.Operand, i int) ir.Reg {
	r := ir.Reg(o.Reg) + ir.Reg(i)
	if o.Kind == isa.AGPR {
		return wave.FirstAGPR + r
	}
	return r
}

// dword reads dword i of an operand, in the lanes of mask. It applies no modifier.
func (l *lifter) dword(o isa.Operand, f format, i int, mask Bool) U32 {
	switch o.Kind {
	case isa.SGPR:
		return l.Scalar(register(o, i))
	case isa.VGPR, isa.AGPR:
		return l.Vector(register(o, i), mask)
	case isa.Special:
		return l.special(o.Reg, i)
	default:
		return l.U32(uint32(constant(o, f) >> (32 * i)))
	}
}

// dwords reads the whole of an integer operand.
func (l *lifter) dwords(o isa.Operand, mask Bool) []U32 {
	n := int(o.Dwords)
	return tabulate(n, func(i int) U32 { return l.dword(o, format{unsigned, 32 * n}, i, mask) })
}

// read reads an operand as a T, in the lanes of mask. It applies no modifier.
func read[T ir.Typed](l *lifter, o isa.Operand, mask Bool) T {
	f := formatOf[T]()
	return ir.FromDwords[T](tabulate(f.bits/32, func(i int) U32 { return l.dword(o, f, i, mask) })...)
}

// uniform reads an operand that has one value for the wave.
func uniform[T ir.Typed](l *lifter, o isa.Operand) T {
	if isVector(o) {
		l.refuse("a vector register in place of a scalar")
	}
	return read[T](l, o, l.allLanes())
}

// constant returns the bits of a constant, which takes the format of its operand.
func constant(o isa.Operand, f format) uint64 {
	switch {
	case o.Kind == isa.InlineInt:
		return uint64(o.Int())
	case o.Kind == isa.InlineFloat && f.bits == 64:
		return o.Float().F64()
	case o.Kind == isa.InlineFloat && f == format{float, 16}:
		return uint64(o.Float().F16())
	case o.Kind == isa.InlineFloat && f.class == brainFloat:
		return uint64(o.Float().BF16())
	case o.Kind == isa.InlineFloat: // for 16-bit integers too
		return uint64(o.Float().F32())
	case f == format{float, 64}:
		return uint64(o.Value) << 32
	case f.class == signed:
		return uint64(int32(o.Value))
	default:
		return uint64(o.Value)
	}
}

// special reads dword i of a source that is in no register file.
func (l *lifter) special(r isa.Reg, i int) U32 {
	address := func(a uint64) U32 { return l.U32(uint32(a >> (32 * i))) }
	flag := func(c Bool) U32 {
		if i > 0 {
			return l.U32(0)
		}
		return oneIf(c)
	}
	switch r {
	case isa.SrcSharedBase:
		return address(target.SharedAperture)
	case isa.SrcSharedLimit:
		return address(target.SharedAperture + target.ApertureSize - 1)
	case isa.SrcPrivateBase:
		return address(target.PrivateAperture)
	case isa.SrcPrivateLimit:
		return address(target.PrivateAperture + target.ApertureSize - 1)
	case isa.SrcVCCZ:
		return flag(l.noLanes(wave.VCC))
	case isa.SrcExecZ:
		return flag(l.noLanes(wave.Exec))
	case isa.SrcSCC:
		return flag(l.scc())
	}
	l.refuse("src_pops_exiting_wave_id")
	return U32{}
}

// write sets an operand's registers; if they are vectors, in the lanes of mask.
func (l *lifter) write(o isa.Operand, mask Bool, dwords ...U32) {
	for i, x := range dwords {
		switch {
		case isVector(o):
			l.SetVector(register(o, i), x, mask)
		case o.Kind == isa.SGPR:
			l.SetScalar(register(o, i), ofWave(x))
		case o.Kind == isa.Null:
		default:
			l.refuse("a destination that is no register")
		}
	}
}

// setUniform writes a uniform value to a scalar operand.
func setUniform[T ir.Typed](l *lifter, o isa.Operand, x T) {
	l.write(o, l.allLanes(), ir.Dwords(x)...)
}

func tabulate[T any](n int, f func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

// fold combines a first value with each of n more, as soon as that is recorded. That order needs few registers.
func fold[T ir.Typed](first T, n int, next func(i int) T, combine func(T, T) T) T {
	for i := range n {
		first = combine(first, next(i))
	}
	return first
}

// combineAll is [fold] for n values and no other.
func combineAll[T ir.Typed](n int, next func(i int) T, combine func(T, T) T) T {
	return fold(next(0), n-1, func(i int) T { return next(i + 1) }, combine)
}
