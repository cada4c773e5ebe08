package lift

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"testing"
)

func sum[T integer](a, b T) T        { return a + b }
func difference[T integer](a, b T) T { return a - b }
func product[T integer](a, b T) T    { return a * b }
func least[T integer](a, b T) T      { return min(a, b) }
func most[T integer](a, b T) T       { return max(a, b) }
func least3[T integer](a, b, c T) T  { return min(a, b, c) }
func most3[T integer](a, b, c T) T   { return max(a, b, c) }
func middle[T integer](a, b, c T) T  { return slices.Sorted(slices.Values([]T{a, b, c}))[1] }

func left[T integer](x T, n uint32) T  { return x << (int(n) % bitsIn[T]()) }
func right[T integer](x T, n uint32) T { return x >> (int(n) % bitsIn[T]()) }

func swapped[A, B, R number](f func(A, B) R) func(B, A) R { return func(b B, a A) R { return f(a, b) } }

// limited saturates x to a T of at most 32 bits.
func limited[T integer](x int64) T {
	if ^T(0) < 0 {
		return T(min(max(x, -1<<(bitsIn[T]()-1)), 1<<(bitsIn[T]()-1)-1))
	}
	return T(min(max(x, 0), int64(^T(0))))
}

func limitedSum[T integer](a, b T) T        { return limited[T](int64(a) + int64(b)) }
func limitedDifference[T integer](a, b T) T { return limited[T](int64(a) - int64(b)) }

// part returns a field of x, extended as T is.
func part[T uint32 | int32](x T, offset, width int) int64 {
	return int64(x << (32 - offset - width) >> (32 - width))
}

// search returns the first position, counting from either end, whose bit is value.
func search[T integer](fromTop bool, value func(T) T) func(T) int32 {
	return func(x T) int32 {
		for i := range bitsIn[T]() {
			at := i
			if fromTop {
				at = bitsIn[T]() - 1 - i
			}
			if x>>at&1 == value(x) {
				return int32(i)
			}
		}
		return -1
	}
}

func zeroBit[T integer](T) T     { return 0 }
func oneBit[T integer](T) T      { return 1 }
func otherSign[T integer](x T) T { return ^x >> (bitsIn[T]() - 1) & 1 }

// bitField copies bit by bit. Bits past the end of x are copies of its sign, or zeros.
func bitField[T integer](x T, offset, width int) (y T) {
	for i := range bitsIn[T]() {
		if i < width || ^T(0) < 0 && width > 0 {
			y |= x >> (offset + min(i, width-1)) & 1 << i
		}
	}
	return y
}

func vectorField[T integer](x T, offset, width uint32) T {
	return bitField(x, int(offset%32), int(width%32))
}
func scalarField[T integer](x T, at uint32) T {
	return bitField(x, int(at)%bitsIn[T](), int(at>>16&127))
}

func dot[T uint32 | int32](name string, width, terms int) []oracle {
	exact := func(a, b, c T) int64 {
		total := int64(c)
		for i := range terms {
			total += part(a, i*width, width) * part(b, i*width, width)
		}
		return total
	}
	return []oracle{
		like3(name, func(a, b, c T) T { return T(exact(a, b, c)) }),
		like3(name+" clamp", func(a, b, c T) T { return limited[T](exact(a, b, c)) }),
	}
}

func mad16[T uint16 | int16](name string) []oracle {
	return []oracle{
		like3(name, func(a, b, c T) T { return a*b + c }),
		like3(name+" clamp", func(a, b, c T) T { return limited[T](int64(a)*int64(b) + int64(c)) }),
	}
}

func sad(width, shift int, masked bool) func(a, b, c uint32) uint32 {
	return func(a, b, c uint32) uint32 {
		for at := 0; at < 32; at += width {
			if d := part(a, at, width) - part(b, at, width); !masked || part(b, at, width) != 0 {
				c += uint32(max(d, -d)) << shift
			}
		}
		return c
	}
}

func orderings[T integer](suffix string) []oracle {
	return []oracle{
		like2("v_min_"+suffix, least[T]), like2("v_max_"+suffix, most[T]),
		like3("v_min3_"+suffix, least3[T]), like3("v_max3_"+suffix, most3[T]), like3("v_med3_"+suffix, middle[T]),
	}
}

func addition[T integer](suffix string) []oracle {
	return []oracle{
		like2("v_add_"+suffix, sum[T]), like2("v_add_"+suffix+" clamp", limitedSum[T]),
		like2("v_sub_"+suffix, difference[T]), like2("v_sub_"+suffix+" clamp", limitedDifference[T]),
	}
}

func TestRadeonIntegers(t *testing.T) {
	sweep(t,
		like3("v_minmax_u32", func(a, b, c uint32) uint32 { return max(min(a, b), c) }),
		like3("v_minmax_i32", func(a, b, c int32) int32 { return max(min(a, b), c) }),
		like3("v_maxmin_u32", func(a, b, c uint32) uint32 { return min(max(a, b), c) }),
		like3("v_maxmin_i32", func(a, b, c int32) int32 { return min(max(a, b), c) }),
		like3("v_xor3_b32", func(a, b, c uint32) uint32 { return a ^ b ^ c }),
		like2("v_add_nc_u32", sum[uint32]),
		like2("v_add_nc_i32 clamp", limitedSum[int32]), like2("v_sub_nc_i32", difference[int32]),
		like2("v_add_nc_u16 clamp", limitedSum[uint16]), like2("v_sub_nc_u16", difference[uint16]),
		like2("v_add_nc_i16 clamp", limitedSum[int16]), like2("v_sub_nc_i16 clamp", limitedDifference[int16]),
		like2("v_and_b16", func(a, b uint16) uint16 { return a & b }),
		like2("v_or_b16", func(a, b uint16) uint16 { return a | b }),
		like2("v_xor_b16", func(a, b uint16) uint16 { return a ^ b }),
		like1("v_not_b16", func(x uint16) uint16 { return ^x }),
		like1("v_cvt_i32_i16", func(x int16) int32 { return int32(x) }),
		like1("v_cvt_u32_u16", func(x uint16) uint32 { return uint32(x) }),
		like2("s_add_nc_u64", sum[uint64]), like2("s_sub_nc_u64", difference[uint64]),
		like2("s_mul_u64", func(a, b uint64) uint64 { return a * b }),
		like2("s_pack_hl_b32_b16", func(a, b uint32) uint32 { return a>>16 | b<<16 }),
	)
}

func TestVectorIntegers(t *testing.T) {
	sweep(t, slices.Concat(
		addition[uint32]("u32"), addition[int32]("i32"), addition[uint16]("u16"), addition[int16]("i16"),
		orderings[uint32]("u32"), orderings[int32]("i32"), orderings[uint16]("u16"), orderings[int16]("i16"),
		dot[uint32]("v_mad_u32_u24", 24, 1), dot[int32]("v_mad_i32_i24", 24, 1),
		dot[uint32]("v_mad_u32_u16", 16, 1), dot[int32]("v_mad_i32_i16", 16, 1),
		dot[uint32]("v_dot2_u32_u16", 16, 2), dot[int32]("v_dot2_i32_i16", 16, 2),
		dot[uint32]("v_dot4_u32_u8", 8, 4), dot[int32]("v_dot4_i32_i8", 8, 4),
		dot[uint32]("v_dot8_u32_u4", 4, 8), dot[int32]("v_dot8_i32_i4", 4, 8),
		mad16[uint16]("v_mad_u16"), mad16[int16]("v_mad_i16"),
		mad16[uint16]("v_mad_legacy_u16"), mad16[int16]("v_mad_legacy_i16"),
		[]oracle{
			like2("v_subrev_u32", swapped(difference[uint32])),
			like2("v_subrev_u32 clamp", swapped(limitedDifference[uint32])),
			like2("v_subrev_u16", swapped(difference[uint16])),
			like2("v_subrev_u16 clamp", swapped(limitedDifference[uint16])),
			like3("v_add3_u32", func(a, b, c uint32) uint32 { return a + b + c }),
			like3("v_xad_u32", func(a, b, c uint32) uint32 { return (a ^ b) + c }),
			like3("v_add_lshl_u32", func(a, b, n uint32) uint32 { return left(a+b, n) }),
			like3("v_lshl_add_u32", func(a, n, b uint32) uint32 { return left(a, n) + b }),
			like3("v_lshl_add_u64", func(a uint64, n uint32, b uint64) uint64 { return a<<(n%8) + b }),
			like2("v_mul_lo_u32", product[uint32]), like2("v_mul_lo_u16", product[uint16]),
			like2("v_mul_hi_u32", highU), like2("v_mul_hi_i32", highI),
			like2("v_mul_u32_u24", product24[uint32](0)), like2("v_mul_hi_u32_u24", product24[uint32](32)),
			like2("v_mul_i32_i24", product24[int32](0)), like2("v_mul_hi_i32_i24", product24[int32](32)),
			like3("v_sad_u8", sad(8, 0, false)), like3("v_sad_hi_u8", sad(8, 16, false)),
			like3("v_msad_u8", sad(8, 0, true)),
			like3("v_sad_u16", sad(16, 0, false)), like3("v_sad_u32", sad(32, 0, false)),
			like3("v_lerp_u8", func(a, b, c uint32) (x uint32) {
				for at := 0; at < 32; at += 8 {
					x |= uint32(part(a, at, 8)+part(b, at, 8)+part(c, at, 1)) / 2 << at
				}
				return x
			}),
		},
	)...)
}

func highU(a, b uint32) uint32 { return uint32(uint64(a) * uint64(b) >> 32) }
func highI(a, b int32) int32   { return int32(int64(a) * int64(b) >> 32) }

func product24[T uint32 | int32](shift int) func(a, b T) T {
	return func(a, b T) T { return T(part(a, 0, 24) * part(b, 0, 24) >> shift) }
}

func TestVectorBits(t *testing.T) {
	join := func(high, low uint32) uint64 { return uint64(high)<<32 | uint64(low) }
	sweep(t,
		like1("v_not_b32", func(x uint32) uint32 { return ^x }),
		like2("v_and_b32", func(a, b uint32) uint32 { return a & b }),
		like2("v_or_b32", func(a, b uint32) uint32 { return a | b }),
		like2("v_xor_b32", func(a, b uint32) uint32 { return a ^ b }),
		like2("v_xnor_b32", func(a, b uint32) uint32 { return ^(a ^ b) }),
		like3("v_or3_b32", func(a, b, c uint32) uint32 { return a | b | c }),
		like3("v_and_or_b32", func(a, b, c uint32) uint32 { return a&b | c }),
		like3("v_lshl_or_b32", func(a, n, b uint32) uint32 { return left(a, n) | b }),
		like2("v_lshlrev_b16", swapped(left[uint16])), like2("v_lshrrev_b16", swapped(right[uint16])),
		like2("v_lshlrev_b32", swapped(left[uint32])), like2("v_lshrrev_b32", swapped(right[uint32])),
		like2("v_lshlrev_b64", swapped(left[uint64])), like2("v_lshrrev_b64", swapped(right[uint64])),
		like2("v_ashrrev_i16", swapped(right[int16])), like2("v_ashrrev_i32", swapped(right[int32])),
		like2("v_ashrrev_i64", swapped(right[int64])),
		like3("v_alignbit_b32", func(a, b, n uint32) uint32 { return uint32(join(a, b) >> (n % 32)) }),
		like3("v_alignbyte_b32", func(a, b, n uint32) uint32 { return uint32(join(a, b) >> (n % 4 * 8)) }),
		like3("v_bfe_u32", vectorField[uint32]), like3("v_bfe_i32", vectorField[int32]),
		like2("v_bfm_b32", maskOf[uint32]),
		like3("v_bfi_b32", func(m, a, b uint32) uint32 { return m&a | ^m&b }),
		like1("v_bfrev_b32", bits.Reverse32),
		like2("v_bcnt_u32_b32", func(x, n uint32) uint32 { return uint32(bits.OnesCount32(x)) + n }),
		like1("v_ffbl_b32", search(false, oneBit[uint32])),
		like1("v_ffbh_u32", search(true, oneBit[uint32])),
		like1("v_ffbh_i32", search(true, otherSign[int32])),
		like3("v_perm_b32", func(a, b, selectors uint32) (x uint32) {
			var choices []byte
			for i := range 8 {
				choices = append(choices, byte(join(a, b)>>(8*i)))
			}
			for i := range 4 {
				choices = append(choices, -(choices[2*i+1] >> 7))
			}
			choices = append(choices, 0, 0xff)
			for at := 0; at < 32; at += 8 {
				x |= uint32(choices[min(part(selectors, at, 8), 13)]) << at
			}
			return x
		}),
	)
}

func byTable[T uint16 | uint32](mnemonic string, table int) oracle {
	return like3(fmt.Sprint(mnemonic, " bitop3:", table), func(a, b, c T) (x T) {
		for i := range bitsIn[T]() {
			x |= T(table>>(a>>i&1*4+b>>i&1*2+c>>i&1)&1) << i
		}
		return x
	})
}

func TestEveryTruthTable(t *testing.T) {
	oracles := []oracle{byTable[uint16]("v_bitop3_b16", 0xca), byTable[uint16]("v_bitop3_b16", 0x69)}
	for table := range 256 {
		oracles = append(oracles, byTable[uint32]("v_bitop3_b32", table))
	}
	sweep(t, oracles...)
}

func maskOf[T integer](width, offset uint32) T { return left(left(T(1), width)-1, offset) }

func (o oracle) tested() oracle {
	return o.withSCC(func(_ [3]uint64, result uint64) bool { return result != 0 })
}

func flagging[A, B, R number](name string, f func(A, B) R, flag func(A, B) bool) oracle {
	return like2(name, f).withSCC(func(x [3]uint64, _ uint64) bool { return flag(fromBits[A](x[0]), fromBits[B](x[1])) })
}

// asking is for an instruction that has no destination.
func asking[A, B number](name string, flag func(A, B) bool) oracle {
	o := flagging(name, func(A, B) uint32 { return 0 }, flag)
	o.text = strings.Replace(o.text, "s0,", "", 1)
	return o
}

func scalarBits[T uint32 | uint64](b string) []oracle {
	return []oracle{
		like1("s_mov"+b, func(x T) T { return x }),
		like1("s_not"+b, func(x T) T { return ^x }).tested(),
		like2("s_and"+b, func(x, y T) T { return x & y }).tested(),
		like2("s_or"+b, func(x, y T) T { return x | y }).tested(),
		like2("s_xor"+b, func(x, y T) T { return x ^ y }).tested(),
		like2("s_andn2"+b, func(x, y T) T { return x &^ y }).tested(),
		like2("s_orn2"+b, func(x, y T) T { return x | ^y }).tested(),
		like2("s_nand"+b, func(x, y T) T { return ^(x & y) }).tested(),
		like2("s_nor"+b, func(x, y T) T { return ^(x | y) }).tested(),
		like2("s_xnor"+b, func(x, y T) T { return ^(x ^ y) }).tested(),
		like2("s_lshl"+b, left[T]).tested(), like2("s_lshr"+b, right[T]).tested(),
		like2("s_bfm"+b, maskOf[T]),
		like1("s_brev"+b, func(x T) T { return T(bits.Reverse64(uint64(x)) >> (64 - bitsIn[T]())) }),
		like1("s_bcnt0_i32"+b, func(x T) int32 { return int32(bits.OnesCount64(uint64(^x))) }).tested(),
		like1("s_bcnt1_i32"+b, func(x T) int32 { return int32(bits.OnesCount64(uint64(x))) }).tested(),
		like1("s_ff0_i32"+b, search(false, zeroBit[T])), like1("s_ff1_i32"+b, search(false, oneBit[T])),
		like1("s_flbit_i32"+b, search(true, oneBit[T])),
		asking("s_bitcmp0"+b, func(x T, n uint32) bool { return right(x, n)&1 == 0 }),
		asking("s_bitcmp1"+b, func(x T, n uint32) bool { return right(x, n)&1 == 1 }),
	}
}

func scalarOrder[T uint32 | int32](suffix string) []oracle {
	return []oracle{
		flagging("s_add"+suffix, sum[T], func(a, b T) bool { return int64(a)+int64(b) != int64(a+b) }),
		flagging("s_sub"+suffix, difference[T], func(a, b T) bool { return int64(a)-int64(b) != int64(a-b) }),
		flagging("s_min"+suffix, least[T], func(a, b T) bool { return a < b }),
		flagging("s_max"+suffix, most[T], func(a, b T) bool { return a >= b }),
		asking("s_cmp_eq"+suffix, func(a, b T) bool { return a == b }),
		asking("s_cmp_lg"+suffix, func(a, b T) bool { return a != b }),
		asking("s_cmp_lt"+suffix, func(a, b T) bool { return a < b }),
		asking("s_cmp_le"+suffix, func(a, b T) bool { return a <= b }),
		asking("s_cmp_gt"+suffix, func(a, b T) bool { return a > b }),
		asking("s_cmp_ge"+suffix, func(a, b T) bool { return a >= b }),
	}
}

func TestScalars(t *testing.T) {
	shiftAdd := func(name string, n int) oracle {
		return flagging(name, func(a, b uint32) uint32 { return a<<n + b },
			func(a, b uint32) bool { return uint64(a)<<n+uint64(b) > math.MaxUint32 })
	}
	sweep(t, slices.Concat(
		scalarBits[uint32]("_b32"), scalarBits[uint64]("_b64"), scalarOrder[uint32]("_u32"), scalarOrder[int32]("_i32"),
		[]oracle{
			shiftAdd("s_lshl1_add_u32", 1), shiftAdd("s_lshl2_add_u32", 2),
			shiftAdd("s_lshl3_add_u32", 3), shiftAdd("s_lshl4_add_u32", 4),
			like2("s_mul_i32", product[int32]), like2("s_mul_hi_u32", highU), like2("s_mul_hi_i32", highI),
			like1("s_abs_i32", func(x int32) int32 { return max(x, -x) }).tested(),
			like2("s_absdiff_i32", func(a, b int32) int32 { return max(a-b, b-a) }).tested(),
			like2("s_ashr_i32", right[int32]).tested(), like2("s_ashr_i64", right[int64]).tested(),
			like2("s_bfe_u32", scalarField[uint32]).tested(), like2("s_bfe_i32", scalarField[int32]).tested(),
			like2("s_bfe_u64", scalarField[uint64]).tested(), like2("s_bfe_i64", scalarField[int64]).tested(),
			like1("s_flbit_i32", search(true, otherSign[int32])), like1("s_flbit_i32_i64", search(true, otherSign[int64])),
			like1("s_sext_i32_i8", func(x int32) int32 { return int32(int8(x)) }),
			like1("s_sext_i32_i16", func(x int16) int32 { return int32(x) }),
			like2("s_pack_ll_b32_b16", func(a, b uint32) uint32 { return a&0xffff | b<<16 }),
			like2("s_pack_lh_b32_b16", func(a, b uint32) uint32 { return a&0xffff | b>>16<<16 }),
			like2("s_pack_hh_b32_b16", func(a, b uint32) uint32 { return a>>16 | b>>16<<16 }),
			asking("s_cmp_eq_u64", func(a, b uint64) bool { return a == b }),
			asking("s_cmp_lg_u64", func(a, b uint64) bool { return a != b }),
		},
	)...)
}

// The predicates, in the order of their opcodes, are the subsets of less,
// equal, greater and, for floats, unordered.
func predicateOracles[T number](suffix string, order func(a, b T) int, names string) (oracles []oracle) {
	for set, name := range strings.Fields(names) {
		holds := func(a, b T) bool { return set>>order(a, b)&1 != 0 }
		oracles = append(oracles, like2("v_cmp_"+name+"_"+suffix, holds), like2("v_cmpx_"+name+"_"+suffix, holds))
	}
	return oracles
}

func order[T integer | float32 | float64](a, b T) int {
	return slices.Index([]bool{a < b, a == b, a > b, true}, true)
}

func TestComparisons(t *testing.T) {
	const integers = "f lt eq le gt ne ge t"
	const floats = "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru"
	sweep(t, slices.Concat(
		predicateOracles("i16", order[int16], integers), predicateOracles("u16", order[uint16], integers),
		predicateOracles("i32", order[int32], integers), predicateOracles("u32", order[uint32], integers),
		predicateOracles("i64", order[int64], integers), predicateOracles("u64", order[uint64], integers),
		predicateOracles("f16", func(a, b half) int { return order(a.float(), b.float()) }, floats),
		predicateOracles("f32", order[float32], floats), predicateOracles("f64", order[float64], floats),
	)...)
}
