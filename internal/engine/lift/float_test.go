package lift

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/testenv"
)

type floating interface{ half | float32 | float64 }

func widen[T floating](x T) float64 {
	if h, ok := any(x).(half); ok {
		return h.float()
	}
	return float64(x)
}

func round[T floating](x float64) T {
	if bitsIn[T]() == 16 {
		return T(halfOf(x))
	}
	return T(x)
}

// real1 and its kin state an operation in double precision, and round it to T.
func real1[T floating](name string, f func(float64) float64) oracle {
	return like1(name, func(x T) T { return round[T](f(widen(x))) })
}

func real2[T floating](name string, f func(a, b float64) float64) oracle {
	return like2(name, func(a, b T) T { return round[T](f(widen(a), widen(b))) })
}

func real3[T floating](name string, f func(a, b, c float64) float64) oracle {
	return like3(name, func(a, b, c T) T { return round[T](f(widen(a), widen(b), widen(c))) })
}

func ignoringNaN(f func(a, b float64) float64) func(a, b float64) float64 {
	return func(a, b float64) float64 {
		switch {
		case math.IsNaN(a):
			return b
		case math.IsNaN(b):
			return a
		}
		return f(a, b)
	}
}

var minNum, maxNum = ignoringNaN(math.Min), ignoringNaN(math.Max)

func everyPrecision[T floating, N int16 | int32](
	f, i string, fma func(a, b, c float64) float64, belowOne float64,
) []oracle {
	return []oracle{
		real2[T]("v_add"+f, func(a, b float64) float64 { return a + b }),
		real2[T]("v_mul"+f, func(a, b float64) float64 { return a * b }),
		real3[T]("v_fma"+f, fma),
		real2[T]("v_min"+f, minNum), real2[T]("v_max"+f, maxNum),
		real1[T]("v_trunc"+f, math.Trunc), real1[T]("v_floor"+f, math.Floor),
		real1[T]("v_ceil"+f, math.Ceil), real1[T]("v_rndne"+f, math.RoundToEven),
		real1[T]("v_fract"+f, func(x float64) float64 { return min(x-math.Floor(x), belowOne) }),
		like2("v_ldexp"+f, func(x T, n N) T { return round[T](math.Ldexp(widen(x), int(n))) }),
		real1[T]("v_frexp_mant"+f, func(x float64) float64 {
			mantissa, _ := math.Frexp(x)
			return mantissa
		}),
		like1("v_frexp_exp"+i+f, func(x T) N {
			_, exponent := math.Frexp(widen(x))
			return N(exponent)
		}),
		like1("v_cvt"+i+f, func(x T) N { return truncate[N](widen(x)) }),
		like1("v_cvt"+f+i, func(n N) T { return round[T](float64(n)) }),
	}
}

func belowDouble[T floating](f string) []oracle {
	return []oracle{
		real2[T]("v_sub"+f, func(a, b float64) float64 { return a - b }),
		real2[T]("v_subrev"+f, func(a, b float64) float64 { return b - a }),
		real3[T]("v_min3"+f, func(a, b, c float64) float64 { return minNum(minNum(a, b), c) }),
		real3[T]("v_max3"+f, func(a, b, c float64) float64 { return maxNum(maxNum(a, b), c) }),
		real3[T]("v_med3"+f, func(a, b, c float64) float64 {
			if math.IsNaN(a) || math.IsNaN(b) || math.IsNaN(c) {
				return minNum(minNum(a, b), c)
			}
			return min(max(a, b), max(b, c), max(a, c))
		}),
	}
}

// radeonChoices has the minima and maxima that only RDNA has.
func radeonChoices[T floating](f string) []oracle {
	return []oracle{
		real2[T]("v_minimum"+f, func(a, b float64) float64 { return min(a, b) }),
		real2[T]("v_maximum"+f, func(a, b float64) float64 { return max(a, b) }),
		real3[T]("v_minimum3"+f, func(a, b, c float64) float64 { return min(a, b, c) }),
		real3[T]("v_maximum3"+f, func(a, b, c float64) float64 { return max(a, b, c) }),
		real3[T]("v_minimummaximum"+f, func(a, b, c float64) float64 { return max(min(a, b), c) }),
		real3[T]("v_maximumminimum"+f, func(a, b, c float64) float64 { return min(max(a, b), c) }),
		real3[T]("v_minmax"+f, func(a, b, c float64) float64 { return maxNum(minNum(a, b), c) }),
		real3[T]("v_maxmin"+f, func(a, b, c float64) float64 { return minNum(maxNum(a, b), c) }),
	}
}

func truncate[N integer](x float64) N {
	if math.IsNaN(x) {
		return 0
	}
	return limited[N](int64(max(min(x, 1<<40), -1<<40)))
}

func TestFloats(t *testing.T) {
	sweep(t, slices.Concat(
		everyPrecision[half, int16]("_f16", "_i16", fmaToOdd, 1-0x1p-11), belowDouble[half]("_f16"),
		everyPrecision[float32, int32]("_f32", "_i32", fmaToOdd, 1-0x1p-24), belowDouble[float32]("_f32"),
		everyPrecision[float64, int32]("_f64", "_i32", math.FMA, 1-0x1p-53),
		radeonChoices[half]("_f16"), radeonChoices[float32]("_f32"), radeonChoices[float64]("_f64")[:2],
		[]oracle{
			real2[float32]("v_mul_legacy_f32", func(a, b float64) float64 {
				if a == 0 || b == 0 {
					return 0
				}
				return a * b
			}),
			like2("v_cvt_pk_i16_f32", func(a, b float32) uint32 {
				return uint32(uint16(truncate[int16](float64(a)))) | uint32(truncate[int16](float64(b)))<<16
			}),
			like2("v_cvt_pk_u16_f32", func(a, b float32) uint32 {
				return uint32(truncate[uint16](float64(a))) | uint32(truncate[uint16](float64(b)))<<16
			}),
			like1("v_cvt_f16_f32", func(x float32) half { return halfOf(float64(x)) }),
			like1("v_cvt_f32_f16", func(x half) float32 { return float32(x.float()) }),
			like1("v_cvt_f32_f64", round[float32]), like1("v_cvt_f64_f32", widen[float32]),
			like1("v_cvt_f16_u16", func(n uint16) half { return halfOf(float64(n)) }),
			like1("v_cvt_f32_u32", func(n uint32) float32 { return float32(n) }),
			like1("v_cvt_f64_u32", func(n uint32) float64 { return float64(n) }),
			like1("v_cvt_f32_ubyte0", func(n uint32) float32 { return float32(byte(n)) }),
			like1("v_cvt_f32_ubyte1", func(n uint32) float32 { return float32(byte(n >> 8)) }),
			like1("v_cvt_f32_ubyte2", func(n uint32) float32 { return float32(byte(n >> 16)) }),
			like1("v_cvt_f32_ubyte3", func(n uint32) float32 { return float32(byte(n >> 24)) }),
			like1("v_cvt_off_f32_i4", func(n int32) float32 { return float32(part(n, 0, 4)) / 16 }),
			like1("v_cvt_u16_f16", func(x half) uint16 { return truncate[uint16](x.float()) }),
			like1("v_cvt_u32_f32", func(x float32) uint32 { return truncate[uint32](float64(x)) }),
			like1("v_cvt_u32_f64", truncate[uint32]),
			like1("v_cvt_flr_i32_f32", func(x float32) int32 { return truncate[int32](math.Floor(float64(x))) }),
			like1("v_cvt_rpi_i32_f32", func(x float32) int32 { return truncate[int32](math.Floor(float64(x) + 0.5)) }),
		},
	)...)
}

// The sum is a tie between two halves but for an addend that single precision loses.
func TestHalfFMARoundsOnce(t *testing.T) {
	o := real3[half]("v_fma_f16", fmaToOdd)
	o.draws = []func(*rand.Rand) uint64{
		func(rng *rand.Rand) uint64 { return 0x5001 + 2*rng.Uint64N(100) },
		func(*rand.Rand) uint64 { return uint64(halfOf(1.5)) },
		func(rng *rand.Rand) uint64 { return rng.Uint64() & 0x8003 },
	}
	sweep(t, o)
}

func classes[B uint16 | uint32 | uint64](name string, fraction int) oracle {
	o := like2(name, func(x B, set uint32) bool {
		exponent, rest := x<<1>>(fraction+1), x&(1<<fraction-1)
		highest := ^B(0) >> (fraction + 1)
		if exponent == highest && rest != 0 {
			return set>>(rest>>(fraction-1))&1 != 0
		}
		size := slices.Index([]bool{x<<1 == 0, exponent == 0, exponent < highest, true}, true)
		if x>>(bitsIn[B]()-1) != 0 {
			return set>>(5-size)&1 != 0
		}
		return set>>(6+size)&1 != 0
	})
	o.draws[0] = func(rng *rand.Rand) uint64 {
		exponent := []uint64{0, 1, 1<<(bitsIn[B]()-fraction-1) - 2, 1<<(bitsIn[B]()-fraction-1) - 1}[rng.IntN(4)]
		rest := []uint64{0, 1, 1<<(fraction-1) - 1, 1 << (fraction - 1), 1<<fraction - 1}[rng.IntN(5)]
		return rng.Uint64()<<(bitsIn[B]()-1) | exponent<<fraction | rest
	}
	return o
}

func TestClasses(t *testing.T) {
	for _, name := range []string{"v_cmp_class", "v_cmpx_class"} {
		sweep(t, classes[uint16](name+"_f16", 10), classes[uint32](name+"_f32", 23), classes[uint64](name+"_f64", 52))
	}
}

// These are LLVM's expansions of a division, of register 2 by register 4.
const (
	divideSingles = `v_div_scale_f32 v10, s[4:5], v4, v4, v2; v_rcp_f32 v11, v10; v_fma_f32 v12, -v10, v11, 1.0;
		v_fmac_f32 v11, v12, v11; v_div_scale_f32 v12, vcc, v2, v4, v2; v_mul_f32 v13, v12, v11;
		v_fma_f32 v14, -v10, v13, v12; v_fmac_f32 v13, v14, v11; v_fma_f32 v10, -v10, v13, v12;
		v_div_fmas_f32 v10, v10, v11, v13; v_div_fixup_f32 v0, v10, v4, v2`
	divideDoubles = `v_div_scale_f64 v[10:11], s[4:5], v[4:5], v[4:5], v[2:3]; v_rcp_f64 v[12:13], v[10:11];
		v_fma_f64 v[14:15], -v[10:11], v[12:13], 1.0; v_fmac_f64 v[12:13], v[12:13], v[14:15];
		v_fma_f64 v[14:15], -v[10:11], v[12:13], 1.0; v_fmac_f64 v[12:13], v[12:13], v[14:15];
		v_div_scale_f64 v[14:15], vcc, v[2:3], v[4:5], v[2:3]; v_mul_f64 v[16:17], v[14:15], v[12:13];
		v_fma_f64 v[10:11], -v[10:11], v[16:17], v[14:15]; v_div_fmas_f64 v[10:11], v[10:11], v[12:13], v[16:17];
		v_div_fixup_f64 v[0:1], v[10:11], v[4:5], v[2:3]`
	divideHalves = `v_cvt_f32_f16 v10, v4; v_cvt_f32_f16 v11, v2; v_rcp_f32 v12, v10; v_mul_f32 v13, v11, v12;
		v_fma_f32 v14, -v10, v13, v11; v_fmac_f32 v13, v14, v12; v_cvt_f16_f32 v13, v13; v_div_fixup_f16 v0, v13, v4, v2`
)

func quotient[T floating](text string) oracle {
	o := real2[T]("v_div", func(n, d float64) float64 { return n / d })
	o.text = text
	return o
}

// division tries edge values, then quotients at or next to the ties between denormals.
func division[T float32 | float64](text string, leastExponent, precision int) []oracle {
	plain, ties := quotient[T](text), quotient[T](text)
	var d float64
	bits := func(x float64) uint64 {
		if bitsIn[T]() == 32 {
			return uint64(math.Float32bits(float32(x)))
		}
		return math.Float64bits(x)
	}
	ties.draws = []func(*rand.Rand) uint64{
		func(rng *rand.Rand) uint64 {
			d = math.Ldexp(float64(1+rng.Uint64N(2<<rng.IntN(precision))), rng.IntN(-leastExponent-2*precision+4))
			tie := float64(rng.Uint64N(1<<rng.IntN(precision))) + 0.5
			return bits(math.Ldexp(d, leastExponent) * tie)
		},
		func(*rand.Rand) uint64 { return bits(d) },
	}
	return slices.Repeat([]oracle{plain, ties}, 8)
}

func TestDivisionIsIEEE(t *testing.T) {
	sweep(t, slices.Concat(
		[]oracle{quotient[half](divideHalves)},
		division[float32](divideSingles, -149, 24),
		division[float64](divideDoubles, -1074, 53),
	)...)
}

// within allows some ULPs. If flushes, denormal sources and results count as zero.
func within[T floating](ulps float64, name string, flushes bool, f func(float64) float64) oracle {
	layout := map[int][2]int{16: {-14, 10}, 32: {-126, 23}, 64: {-1022, 52}}[bitsIn[T]()]
	flush := func(x float64) float64 {
		if flushes && math.Ilogb(x) < layout[0] {
			return math.Copysign(0, x)
		}
		return x
	}
	o := real1[T](name, f)
	o.check = func(x [3]uint64, result uint64, _ bool) string {
		got, exact := fromBits[T](result), flush(f(flush(widen(fromBits[T](x[0])))))
		ulp := math.Ldexp(1, max(math.Ilogb(exact), layout[0])-layout[1])
		near := exact != 0 && ulp-ulp == 0 && math.Abs(widen(got)-exact) <= ulps*ulp
		if near || canonical(got) == canonical(round[T](exact)) {
			return ""
		}
		return fmt.Sprintf("got %g, want %g", widen(got), exact)
	}
	return o
}

// turns reduces x exactly, so that the quarter turns give exact zeros.
func turns(x float64, quarters int) float64 {
	if x == 0 && quarters == 0 {
		return x
	}
	x -= math.Round(x)
	quarter := math.Round(4 * x)
	sin, cos := math.Sincos(2 * math.Pi * (x - quarter/4))
	return []float64{sin, cos, -sin, -cos}[(int(quarter)+quarters)&3] + 0
}

// transcendentals takes the error of the sine and the cosine, and that of the others.
func transcendentals[T floating](f string, flushes bool, trigonometric, ulps float64) []oracle {
	oracles := []oracle{
		within[T](ulps, "v_rcp"+f, flushes, func(x float64) float64 { return 1 / x }),
		within[T](ulps, "v_sqrt"+f, flushes, math.Sqrt),
		within[T](ulps, "v_rsq"+f, flushes, func(x float64) float64 { return 1 / math.Sqrt(x) }),
	}
	if bitsIn[T]() == 64 {
		return oracles
	}
	return append(oracles,
		within[T](ulps, "v_exp"+f, flushes, math.Exp2),
		within[T](ulps, "v_log"+f, flushes, func(x float64) float64 { return math.Log(x) / math.Ln2 }),
		within[T](trigonometric, "v_sin"+f, false, func(x float64) float64 { return turns(x, 0) }),
		within[T](trigonometric, "v_cos"+f, false, func(x float64) float64 { return turns(x, 1) }),
	)
}

// The bounds are those of docs/numerics.md. Package wavetank's tests compare the bits with the hardware's.
func TestTranscendentals(t *testing.T) {
	sweep(t, slices.Concat(transcendentals[half]("_f16", false, 1, 1), transcendentals[float64]("_f64", false, 0, 0x1p29),
		slices.Repeat(transcendentals[float32]("_f32", true, 10, 1), 8), []oracle{
			within[float32](1, "v_exp_legacy_f32", true, math.Exp2),
			within[float32](1, "v_log_legacy_f32", true, func(x float64) float64 { return math.Log(x) / math.Ln2 }),
		})...)
}

func TestTwoOverPi(t *testing.T) {
	// Gauss and Legendre's iteration for π.
	number := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(1400) }
	a, b, rest := number(1), number(0).Sqrt(number(0.5)), number(0.25)
	for i := range 11 {
		step := number(0).Sub(a, b)
		a, b = number(0).Add(a, b), number(0).Sqrt(number(0).Mul(a, b))
		a.SetMantExp(a, -1)
		rest.Sub(rest, step.SetMantExp(step.Mul(step, step), i-2))
	}
	ratio := number(0).Quo(rest.Add(rest, rest), a.Mul(a, a))
	digits, _ := ratio.SetMantExp(ratio, 1201).Int(nil)

	o := like2("v_trig_preop_f64", func(x float64, segment uint32) float64 {
		exponent := int(math.Float64bits(x) >> 52 & 2047)
		end := 53*int(segment%32+1) + max(exponent-1077, 0)
		piece := new(big.Int).Lsh(digits, uint(end))
		piece.Rsh(piece, 1201).And(piece, big.NewInt(1<<53-1))
		return math.Ldexp(float64(piece.Int64()), 128*int(one[int64](exponent >= 1968))-end)
	})
	sweep(t, o)
}

func TestFlushedProductsAreApproximate(t *testing.T) {
	const flushing = CompilersMode &^ (1 << 5)
	texts := []string{"v_mul_f32 v0, v1, v2", "v_fmac_f32 v0, v1, v2", "v_add_f32 v0, v1, v2"}
	for i, programs := range assemble(t, texts...) {
		for _, m := range []ir.Mode{CompilersMode, flushing} {
			p := programs[0]
			in, err := NewSource(p.gpu, codeBase, p.code).Fetch(codeBase, m)
			testenv.Check(t, err)
			want := m == flushing && !strings.HasPrefix(texts[i], "v_add")
			if got := in.Label.Approximation != ""; got != want {
				t.Errorf("%s under MODE %#x: approximate is %v, want %v", texts[i], m, got, want)
			}
		}
	}
}
