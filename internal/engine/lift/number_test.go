package lift

import (
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
)

// half holds the bits of a half-precision float.
type half uint16

func (h half) float() float64 {
	sign, exponent, fraction := 1-2*float64(h>>15), int(h>>10&31), float64(h&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

func halfOf(x float64) half {
	sign := one[half](math.Signbit(x)) << 15
	x = math.Abs(x)
	switch {
	case math.IsNaN(x):
		return 0x7e00
	case x >= 65520:
		return sign | 0x7c00
	}
	exponent := max(math.Ilogb(x), -14)
	return sign | half((exponent+14)<<10+int(math.RoundToEven(math.Ldexp(x, 10-exponent))))
}

// fmaToOdd returns a*b + c in a form that can be rounded again, to a narrower float.
func fmaToOdd(a, b, c float64) float64 {
	x := math.FMA(a, b, c)
	if x == 0 || x-x != 0 {
		return x
	}
	exact := new(big.Float).SetPrec(1000).Mul(big.NewFloat(a), big.NewFloat(b))
	exact.Add(exact, big.NewFloat(c))
	if side := exact.Cmp(big.NewFloat(x)); side != 0 && math.Float64bits(x)&1 == 0 {
		return math.Nextafter(x, math.Inf(side))
	}
	return x
}

func one[T half | int64 | uint32 | uint64](c bool) T {
	if c {
		return 1
	}
	return 0
}

// number is a Go type that stands for an operand's format.
type number interface {
	integer | half | float32 | float64 | bool
}

type integer interface {
	uint16 | int16 | uint32 | int32 | uint64 | int64
}

func bitsIn[T number]() int { return 8 * int(reflect.TypeFor[T]().Size()) }

func fromBits[T number](bits uint64) (x T) {
	switch p := any(&x).(type) {
	case *float32:
		*p = math.Float32frombits(uint32(bits))
	case *float64:
		*p = math.Float64frombits(bits)
	case *bool:
		*p = bits != 0
	default:
		return reflect.ValueOf(bits).Convert(reflect.TypeFor[T]()).Interface().(T)
	}
	return x
}

// canonical returns the bits of x, which are the same for every NaN.
func canonical[T number](x T) uint64 {
	var f float64
	switch x := any(x).(type) {
	case bool:
		return one[uint64](x)
	case half:
		f = x.float()
	case float32:
		f = float64(x)
	case float64:
		f = x
	default:
		return reflect.ValueOf(x).Convert(reflect.TypeFor[uint64]()).Uint()
	}
	if math.IsNaN(f) {
		f = math.NaN()
	}
	return math.Float64bits(f)
}

var (
	integerEdges = []uint64{
		0, 1, 2, 5, 15, 16, 31, 32, 33, 63, 64, 127, 150, 0xff, 1074, 0x7fff, 0x8000, 0xffff, 0x7fffff, 0x800000,
		0x1000001, 0x200004, 0x0c0d0b08, 0x7fffffff, 0x80000000, 0xffffffff, 1 << 32, 1<<63 - 1, 1 << 63,
	}
	floatEdges = []float64{
		0, 0.25, 0.5, 0.49999997, 1, 1.5, 2.5, 3, 255.5, 32768, 65504, 65520, 1<<31 - 0.5, 1 << 31, 1<<32 - 0.5, 1 << 32,
		0x1p-14, 0x1p-24, 0x1p-25, 0x1.ff8p-15, 0x1p-126, 0x1p-149, 0x1.fffffcp-127, 0x1p-1022, 0x1p-1074,
		math.MaxFloat32, math.MaxFloat64, math.Inf(1), math.NaN(),
	}
)

// draw returns the bits of a T: as often an edge value as not, and never a signalling NaN.
func draw[T number](rng *rand.Rand) uint64 {
	bits, f := rng.Uint64(), floatEdges[rng.IntN(len(floatEdges))]
	switch rng.IntN(4) {
	case 0:
		f = map[int]float64{
			16: half(bits).float(), 32: float64(math.Float32frombits(uint32(bits))), 64: math.Float64frombits(bits),
		}[bitsIn[T]()]
	case 1:
		bits, f = bits>>rng.IntN(64), math.Ldexp(rng.Float64(), rng.IntN(40)-8)
	default:
		bits = integerEdges[rng.IntN(len(integerEdges))]
	}
	if math.IsNaN(f) {
		f = math.NaN()
	}
	if rng.IntN(3) == 0 {
		bits, f = -bits, -f
	}
	switch any(*new(T)).(type) {
	case half:
		return uint64(halfOf(f)) | junk<<16
	case float32:
		return uint64(math.Float32bits(float32(f)))
	case float64:
		return math.Float64bits(f)
	}
	return bits
}
