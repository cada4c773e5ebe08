package lift

import (
	"math"
	"math/big"
	"strings"
	"testing"
)

// MODE numbers the directions in this order.
var directions = []big.RoundingMode{big.ToNearestEven, big.ToPositiveInf, big.ToNegativeInf, big.ToZero}

// roundToward returns a*b + c, rounded once to a T.
func roundToward[T floating](direction big.RoundingMode, a, b, c float64) T {
	if nearest := math.FMA(a, b, c); (a-a)+(b-b)+(c-c) != 0 {
		return round[T](nearest)
	}
	exact := new(big.Float).SetPrec(5000).SetMode(direction)
	exact.Add(exact.Mul(big.NewFloat(a), big.NewFloat(b)), big.NewFloat(c))
	if exact.Sign() == 0 && direction == big.ToNegativeInf && math.Signbit(a*b) != math.Signbit(c) {
		return round[T](math.Copysign(0, -1)) // big does this for numbers that cancel, but not for zeros
	}
	format := map[int]struct {
		precision int
		normal    float64
		greatest  float64
	}{16: {11, 0x1p-14, 65504}, 32: {24, 0x1p-126, math.MaxFloat32}, 64: {53, 0x1p-1022, math.MaxFloat64}}[bitsIn[T]()]

	// Adding the least normal number gives a denormal one the right last place.
	sign, bias := float64(exact.Sign()), new(big.Float)
	if new(big.Float).Abs(exact).Cmp(big.NewFloat(format.normal)) < 0 && sign != 0 {
		bias.SetFloat64(sign * format.normal)
		exact.Add(exact, bias)
	}
	x, _ := exact.SetPrec(uint(format.precision)).Float64()
	if bias.Sign() != 0 {
		x = math.Copysign(x-sign*format.normal, sign)
	}
	if math.Abs(x) > format.greatest {
		x = sign * math.Inf(1)
		inward := map[float64]big.RoundingMode{1: big.ToNegativeInf, -1: big.ToPositiveInf}[sign]
		if direction == inward || direction == big.ToZero {
			x = sign * format.greatest
		}
	}
	return round[T](x)
}

func directedOracles[T floating, N int16 | int32](d big.RoundingMode, f, i string) []oracle {
	fma := func(a, b, c float64) T { return roundToward[T](d, a, b, c) }
	times := func(a, b float64) T { return fma(a, b, math.Copysign(0, math.Copysign(1, a)*math.Copysign(1, b))) }
	oracles := []oracle{
		like2("v_add"+f, func(a, b T) T { return fma(widen(a), 1, widen(b)) }),
		like2("v_mul"+f, func(a, b T) T { return times(widen(a), widen(b)) }),
		like3("v_fma"+f, func(a, b, c T) T { return fma(widen(a), widen(b), widen(c)) }),
		like1("v_cvt"+f+i, func(n N) T { return times(float64(n), 1) }),
	}
	switch bitsIn[T]() {
	case 16:
		return append(oracles, like1("v_cvt_f16_f32", func(x float32) T { return times(float64(x), 1) }))
	case 32:
		oracles = append(oracles, like1("v_cvt_f32_f64", func(x float64) T { return times(x, 1) }),
			like2("v_ldexp_f32", func(x T, n N) T { return times(widen(x), math.Ldexp(1, int(min(max(n, -900), 900)))) }))
	}
	return append(oracles, like1("v_cvt"+f+"_u32", func(n uint32) T { return times(float64(n), 1) }))
}

func TestRoundingModes(t *testing.T) {
	var oracles []oracle
	for mode, d := range directions {
		add := func(firstBit int, own []oracle) {
			for _, o := range own {
				o.rounding = uint32(mode << firstBit)
				if strings.HasPrefix(o.text, "v_cvt_f32_f64") {
					o.rounding |= uint32(mode << 2)
				}
				oracles = append(oracles, o)
			}
		}
		add(2, directedOracles[half, int16](d, "_f16", "_i16"))
		add(0, directedOracles[float32, int32](d, "_f32", "_i32"))
		add(2, directedOracles[float64, int32](d, "_f64", "_i32"))
	}
	sweep(t, oracles...)
}
