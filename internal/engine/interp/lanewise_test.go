package interp_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

func TestWorkedExamples(t *testing.T) {
	const (
		b1, b32, b64      = ir.B1, ir.B32, ir.B64
		one, inf, invalid = 0x3f800000, 0x7f800000, 0xffc00000
	)
	for _, c := range []struct {
		name            string
		op              ir.Op
		operand, result ir.Type
		rounding        ir.Rounding
		x, y, z, want   uint64
	}{
		{"shift counts wrap", ir.OpShl, b32, b32, 0, 1, 33, 0, 2},
		{"wide shifts go further", ir.OpShrS, b64, b64, 0, 1 << 63, 62 + 64, 0, 0xfffffffffffffffe},
		{"signed high product", ir.OpMulHighS, b32, b32, 0, 0xffffffff, 2, 0, 0xffffffff},
		{"unsigned high product", ir.OpMulHighU, b32, b32, 0, 0xffffffff, 2, 0, 1},
		{"signed order", ir.OpLessS, b32, b1, 0, 1 << 31, 0, 0, 1},
		{"no leading bit", ir.OpLeadingZeros, b32, b32, 0, 0, 0, 0, 32},
		{"no trailing bit", ir.OpTrailingZeros, b32, b32, 0, 0, 0, 0, 32},
		{"select", ir.OpSelect, b64, b64, 0, 5 << 40, 6, 1, 5 << 40},

		{"FMA rounds once", ir.OpFMA, b32, b32, 0, 0x3f800800, 0x3f800800, 0x17800000, 0x3f801001},
		{"the first NaN wins, quieted", ir.OpFAdd, b32, b32, 0, 0x7f800001, 0xffc00002, 0, 0x7fc00001},
		{"a NaN addend beats 0*inf", ir.OpFMA, b32, b32, 0, 0, inf, 0x7fc00007, 0x7fc00007},
		{"inf-inf", ir.OpFSub, b32, b32, 0, inf, inf, 0, invalid},
		{"root of -1", ir.OpFSqrt, b64, b64, 0, 0xbff << 52, 0, 0, 0xfff8 << 48},
		{"NaN is not equal", ir.OpFEqual, b32, b1, 0, invalid, invalid, 0, 0},
		{"denormals count", ir.OpFMul, b32, b32, 0, 3, 0x3f000000, 0, 2},
		{"2.5 rounds to even", ir.OpFRound, b32, b32, ir.NearestEven, 0x40200000, 0, 0, 0x40000000},
		{"-0.5 rounds up to -0", ir.OpFRound, b32, b32, ir.Up, 0xbf000000, 0, 0, 1 << 31},
		{"2^31 is out of range", ir.OpFloatToInt, b32, b32, 0, 0x4f000000, 0, 0, 1 << 31},
		{"a widened NaN keeps its payload", ir.OpFloatResize, b32, b64, 0, 0xff800001, 0, 0, 0xfff8000020000000},

		{"least half", ir.OpHalfToFloat, b32, b32, 0, 0xabcd0001, 0, 0, 0x33800000},
		{"half of the least half", ir.OpFloatToHalf, b32, b32, ir.NearestEven, 0x33000000, 0, 0, 0},
		{"the same, up", ir.OpFloatToHalf, b32, b32, ir.Up, 0x33000000, 0, 0, 1},
		{"65520 overflows", ir.OpFloatToHalf, b32, b32, ir.NearestEven, 0x477ff000, 0, 0, 0x7c00},
		{"but not toward zero", ir.OpFloatToHalf, b32, b32, ir.TowardZero, 0x7f7fffff, 0, 0, 0x7bff},
		{"one", ir.OpFloatToHalf, b32, b32, ir.Down, one, 0, 0, 0x3c00},
	} {
		n := ir.Node{Op: c.op, Operand: c.operand, Type: c.result, Imm: uint64(c.rounding)}
		if got := interp.Fold(n, c.x, c.y, c.z); got != c.want {
			t.Errorf("%s: got %#x, want %#x", c.name, got, c.want)
		}
	}
}

func TestSingleFMAMatchesExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	// Short significands put many products on a tie, which a tiny addend then breaks.
	draw := func(exponent, zeros int) float32 {
		return math.Float32frombits(random.Uint32()&0x807fffff>>zeros<<zeros | uint32(127+exponent)<<23)
	}
	exact := func(x float32) *big.Float { return big.NewFloat(float64(x)).SetPrec(600) }
	for range 50000 {
		scale := []int{0, -66}[random.IntN(2)] // the second makes denormals
		x, y, z := draw(scale, 11), draw(scale, 11), draw(max(-127, 2*scale-random.IntN(90)), random.IntN(24))
		sum := exact(x)
		want, _ := sum.Add(sum.Mul(sum, exact(y)), exact(z)).Float32()
		bits := func(f float32) uint64 { return uint64(math.Float32bits(f)) }
		fma := ir.Node{Op: ir.OpFMA, Operand: ir.B32, Type: ir.B32}
		if got := interp.Fold(fma, bits(x), bits(y), bits(z)); got != bits(want) {
			t.Fatalf("%x * %x + %x: got %#x, want %#x", x, y, z, got, bits(want))
		}
	}
}
