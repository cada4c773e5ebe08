package number

import (
	"math"
	"math/rand/v2"
	"testing"
)

// The values are from IEEE 754, the OCP 8-bit specification and AMD's CDNA3 manual.
func TestWorkedExamples(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for i, c := range []struct {
		format        *Format
		given, stored float64
		bits          uint64
	}{
		{F16, 65519, 65504, 0x7bff}, {F16, 65520, inf, 0x7c00}, {F16, -0x1p-24, -0x1p-24, 0x8001},
		{F16, 0x1p-25, 0, 0}, {F16, nan, nan, 0x7e00},
		{BF16, 257, 256, 0x4380}, {BF16, 259, 260, 0x4382}, {BF16, -inf, -inf, 0xff80},
		{E4M3, 1e9, 448, 0x7e}, {E4M3, 0x1p-9, 0x1p-9, 1}, {E4M3, nan, nan, 0x7f}, {E4M3, 1, 1, 0x38},
		{E5M2, -inf, -57344, 0xfb}, {E5M2, 1, 1, 0x3c}, {E5M2, nan, nan, 0x7e},
		{E4M3FNUZ, 1000, 240, 0x7f}, {E4M3FNUZ, -1e-9, 0, 0}, {E4M3FNUZ, nan, nan, 0x80}, {E4M3FNUZ, 1, 1, 0x40},
		{E5M2FNUZ, -1e9, -57344, 0xff}, {E5M2FNUZ, 0x1p-17, 0x1p-17, 1},
		{I8, 200, 127, 0x7f}, {I8, -2.5, -2, 0xfe}, {I32, nan, -1 << 31, 1 << 31}, {F64, -2, -2, 0xc << 60},
	} {
		data, stored := make([]byte, 8), make([]float64, 1)
		c.format.Encode(data, []float64{c.given})
		c.format.Decode(stored, data)
		for _, got := range []float64{stored[0], c.format.Value(c.bits)} {
			if little.Uint64(data) != c.bits || got != c.stored && (!math.IsNaN(got) || !math.IsNaN(c.stored)) {
				t.Errorf("%d: %v is stored as %x, which is %v", i, c.given, data, got)
			}
		}
	}
}

func TestRoundsAsTheHostDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		x := math.Ldexp(float64(random.Int32()-1<<30), random.IntN(330)-190)
		if got, want := F32.Bits(x), uint64(math.Float32bits(float32(x))); got != want {
			t.Fatalf("%x has the bits %#x, want %#x", x, got, want)
		}
	}
}
