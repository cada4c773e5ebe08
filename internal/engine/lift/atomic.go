package lift

import (
	"slices"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// An atomic returns the old value if the decoder found a destination.
var atomicDefs = []def{
	atomic(named[U32](ir.Swap), "global_atomic_swap", "flat_atomic_swap", "buffer_atomic_swap",
		"s_atomic_swap", "s_buffer_atomic_swap", "ds_wrxchg_rtn_b32"),
	atomic(named[U64](ir.Swap), "global_atomic_swap_x2", "flat_atomic_swap_x2", "buffer_atomic_swap_x2",
		"s_atomic_swap_x2", "s_buffer_atomic_swap_x2", "ds_wrxchg_rtn_b64"),
	atomic(named[U32](ir.CompareSwap), "global_atomic_cmpswap", "flat_atomic_cmpswap", "buffer_atomic_cmpswap",
		"s_atomic_cmpswap", "s_buffer_atomic_cmpswap", "ds_cmpstore_b32", "ds_cmpstore_rtn_b32"),
	atomic(named[U64](ir.CompareSwap), "global_atomic_cmpswap_x2", "flat_atomic_cmpswap_x2", "buffer_atomic_cmpswap_x2",
		"s_atomic_cmpswap_x2", "s_buffer_atomic_cmpswap_x2", "ds_cmpstore_b64", "ds_cmpstore_rtn_b64"),
	atomic(compareStore[U32], "ds_cmpst_b32", "ds_cmpst_rtn_b32"),
	atomic(compareStore[U64], "ds_cmpst_b64", "ds_cmpst_rtn_b64"),

	atomic(named[U32](ir.AtomicAdd), "global_atomic_add", "flat_atomic_add", "buffer_atomic_add",
		"s_atomic_add", "s_buffer_atomic_add", "ds_add_u32", "ds_add_rtn_u32"),
	atomic(named[U64](ir.AtomicAdd), "global_atomic_add_x2", "flat_atomic_add_x2", "buffer_atomic_add_x2",
		"s_atomic_add_x2", "s_buffer_atomic_add_x2", "ds_add_u64", "ds_add_rtn_u64"),
	atomic(subtract[uint32], "global_atomic_sub", "flat_atomic_sub", "buffer_atomic_sub",
		"s_atomic_sub", "s_buffer_atomic_sub", "ds_sub_u32", "ds_sub_rtn_u32"),
	atomic(subtract[uint64], "global_atomic_sub_x2", "flat_atomic_sub_x2", "buffer_atomic_sub_x2",
		"s_atomic_sub_x2", "s_buffer_atomic_sub_x2", "ds_sub_u64", "ds_sub_rtn_u64"),
	atomic(computed(reversed(U32.Sub)), "ds_rsub_u32", "ds_rsub_rtn_u32"),
	atomic(computed(reversed(U64.Sub)), "ds_rsub_u64", "ds_rsub_rtn_u64"),
	atomic(computed(increment[uint32]), "global_atomic_inc", "flat_atomic_inc", "buffer_atomic_inc",
		"s_atomic_inc", "s_buffer_atomic_inc", "ds_inc_u32", "ds_inc_rtn_u32"),
	atomic(computed(increment[uint64]), "global_atomic_inc_x2", "flat_atomic_inc_x2", "buffer_atomic_inc_x2",
		"s_atomic_inc_x2", "s_buffer_atomic_inc_x2", "ds_inc_u64", "ds_inc_rtn_u64"),
	atomic(computed(decrement[uint32]), "global_atomic_dec", "flat_atomic_dec", "buffer_atomic_dec",
		"s_atomic_dec", "s_buffer_atomic_dec", "ds_dec_u32", "ds_dec_rtn_u32"),
	atomic(computed(decrement[uint64]), "global_atomic_dec_x2", "flat_atomic_dec_x2", "buffer_atomic_dec_x2",
		"s_atomic_dec_x2", "s_buffer_atomic_dec_x2", "ds_dec_u64", "ds_dec_rtn_u64"),
	atomic(computed2(wrapAround), "ds_wrap_rtn_b32"),
	atomic(computed(subSat), "global_atomic_csub_u32", "buffer_atomic_csub_u32", "global_atomic_sub_clamp_u32",
		"flat_atomic_sub_clamp_u32", "buffer_atomic_sub_clamp_u32", "ds_sub_clamp_u32", "ds_sub_clamp_rtn_u32"),
	atomic(computed(subIfCovered), "global_atomic_cond_sub_u32", "flat_atomic_cond_sub_u32", "buffer_atomic_cond_sub_u32",
		"ds_cond_sub_u32", "ds_cond_sub_rtn_u32"),

	atomic(named[I32](ir.AtomicMinS), "global_atomic_smin", "flat_atomic_smin", "buffer_atomic_smin",
		"s_atomic_smin", "s_buffer_atomic_smin", "ds_min_i32", "ds_min_rtn_i32"),
	atomic(named[I64](ir.AtomicMinS), "global_atomic_smin_x2", "flat_atomic_smin_x2", "buffer_atomic_smin_x2",
		"s_atomic_smin_x2", "s_buffer_atomic_smin_x2", "ds_min_i64", "ds_min_rtn_i64"),
	atomic(named[U32](ir.AtomicMinU), "global_atomic_umin", "flat_atomic_umin", "buffer_atomic_umin",
		"s_atomic_umin", "s_buffer_atomic_umin", "ds_min_u32", "ds_min_rtn_u32"),
	atomic(named[U64](ir.AtomicMinU), "global_atomic_umin_x2", "flat_atomic_umin_x2", "buffer_atomic_umin_x2",
		"s_atomic_umin_x2", "s_buffer_atomic_umin_x2", "ds_min_u64", "ds_min_rtn_u64"),
	atomic(named[I32](ir.AtomicMaxS), "global_atomic_smax", "flat_atomic_smax", "buffer_atomic_smax",
		"s_atomic_smax", "s_buffer_atomic_smax", "ds_max_i32", "ds_max_rtn_i32"),
	atomic(named[I64](ir.AtomicMaxS), "global_atomic_smax_x2", "flat_atomic_smax_x2", "buffer_atomic_smax_x2",
		"s_atomic_smax_x2", "s_buffer_atomic_smax_x2", "ds_max_i64", "ds_max_rtn_i64"),
	atomic(named[U32](ir.AtomicMaxU), "global_atomic_umax", "flat_atomic_umax", "buffer_atomic_umax",
		"s_atomic_umax", "s_buffer_atomic_umax", "ds_max_u32", "ds_max_rtn_u32"),
	atomic(named[U64](ir.AtomicMaxU), "global_atomic_umax_x2", "flat_atomic_umax_x2", "buffer_atomic_umax_x2",
		"s_atomic_umax_x2", "s_buffer_atomic_umax_x2", "ds_max_u64", "ds_max_rtn_u64"),

	atomic(named[U32](ir.AtomicAnd), "global_atomic_and", "flat_atomic_and", "buffer_atomic_and",
		"s_atomic_and", "s_buffer_atomic_and", "ds_and_b32", "ds_and_rtn_b32"),
	atomic(named[U64](ir.AtomicAnd), "global_atomic_and_x2", "flat_atomic_and_x2", "buffer_atomic_and_x2",
		"s_atomic_and_x2", "s_buffer_atomic_and_x2", "ds_and_b64", "ds_and_rtn_b64"),
	atomic(named[U32](ir.AtomicOr), "global_atomic_or", "flat_atomic_or", "buffer_atomic_or",
		"s_atomic_or", "s_buffer_atomic_or", "ds_or_b32", "ds_or_rtn_b32"),
	atomic(named[U64](ir.AtomicOr), "global_atomic_or_x2", "flat_atomic_or_x2", "buffer_atomic_or_x2",
		"s_atomic_or_x2", "s_buffer_atomic_or_x2", "ds_or_b64", "ds_or_rtn_b64"),
	atomic(named[U32](ir.AtomicXor), "global_atomic_xor", "flat_atomic_xor", "buffer_atomic_xor",
		"s_atomic_xor", "s_buffer_atomic_xor", "ds_xor_b32", "ds_xor_rtn_b32"),
	atomic(named[U64](ir.AtomicXor), "global_atomic_xor_x2", "flat_atomic_xor_x2", "buffer_atomic_xor_x2",
		"s_atomic_xor_x2", "s_buffer_atomic_xor_x2", "ds_xor_b64", "ds_xor_rtn_b64"),
	atomic(computed2(maskOr[uint32]), "ds_mskor_b32", "ds_mskor_rtn_b32"),
	atomic(computed2(maskOr[uint64]), "ds_mskor_b64", "ds_mskor_rtn_b64"),

	atomic(addSingles, "global_atomic_add_f32", "flat_atomic_add_f32", "buffer_atomic_add_f32",
		"ds_add_f32", "ds_add_rtn_f32"),
	atomic(named[F64](ir.AtomicFAdd), "global_atomic_add_f64", "flat_atomic_add_f64", "buffer_atomic_add_f64",
		"ds_add_f64", "ds_add_rtn_f64"),
	atomic(computed(addHalfPairs), "global_atomic_pk_add_f16", "flat_atomic_pk_add_f16", "buffer_atomic_pk_add_f16",
		"ds_pk_add_f16", "ds_pk_add_rtn_f16"),
	atomic(computed(addBrainPairs), "global_atomic_pk_add_bf16", "flat_atomic_pk_add_bf16", "buffer_atomic_pk_add_bf16",
		"ds_pk_add_bf16", "ds_pk_add_rtn_bf16"),
	atomic(underMode(minimum[float32]), "global_atomic_min_f32", "flat_atomic_min_f32", "buffer_atomic_min_f32",
		"ds_min_f32", "ds_min_rtn_f32"),
	atomic(underMode(maximum[float32]), "global_atomic_max_f32", "flat_atomic_max_f32", "buffer_atomic_max_f32",
		"ds_max_f32", "ds_max_rtn_f32"),
	atomic(underMode(minimum[float64]), "global_atomic_min_f64", "flat_atomic_min_f64", "buffer_atomic_min_f64",
		"ds_min_f64", "ds_min_rtn_f64"),
	atomic(underMode(maximum[float64]), "global_atomic_max_f64", "flat_atomic_max_f64", "buffer_atomic_max_f64",
		"ds_max_f64", "ds_max_rtn_f64"),
	atomic(underMode(quietly(minimum[float32])), "global_atomic_min_num_f32", "flat_atomic_min_num_f32",
		"buffer_atomic_min_num_f32", "ds_min_num_f32", "ds_min_num_rtn_f32"),
	atomic(underMode(quietly(maximum[float32])), "global_atomic_max_num_f32", "flat_atomic_max_num_f32",
		"buffer_atomic_max_num_f32", "ds_max_num_f32", "ds_max_num_rtn_f32"),
	atomic(underMode(quietly(minimum[float64])), "ds_min_num_f64", "ds_min_num_rtn_f64"),
	atomic(underMode(quietly(maximum[float64])), "ds_max_num_f64", "ds_max_num_rtn_f64"),
	atomic(computed2(swapIfEqual[float32]), "global_atomic_cmpswap_f32", "flat_atomic_cmpswap_f32",
		"buffer_atomic_cmpswap_f32", "ds_cmpstore_f32", "ds_cmpstore_rtn_f32"),
	atomic(computed2(swapIfEqual[float64]), "ds_cmpstore_f64", "ds_cmpstore_rtn_f64"),
	atomic(computed2(storeIfEqual[float32]), "ds_cmpst_f32", "ds_cmpst_rtn_f32"),
	atomic(computed2(storeIfEqual[float64]), "ds_cmpst_f64", "ds_cmpst_rtn_f64"),

	define("ds_condxchg32_rtn_b64", swapIfMarked),
	countLanes("ds_append", identity[U32]), countLanes("ds_consume", negate[uint32]),
	swapTwo[U32](1, "ds_wrxchg2_rtn_b32"), swapTwo[U32](64, "ds_wrxchg2st64_rtn_b32"),
	swapTwo[U64](1, "ds_wrxchg2_rtn_b64"), swapTwo[U64](64, "ds_wrxchg2st64_rtn_b64"),
}

// An update changes a word in memory along one route, and returns the old word.
type update[T ir.Typed] func(l *lifter, r route, operands []T) T

func atomic[T ir.Typed](change update[T], mnemonics ...string) def {
	t := transfer{size: formatOf[T]().bits / 8, atomic: true}
	return def{mnemonics: mnemonics, meaning: func(l *lifter) {
		var operands []T
		for dwords := range slices.Chunk(l.data(), t.size/4) {
			operands = append(operands, ir.FromDwords[T](dwords...))
		}
		l.deliver(gather(t, byFamily(l, t), func(r route) []U32 { return ir.Dwords(change(l, r, operands)) }))
	}}
}

func swapTwo[T ir.Typed](stride int, mnemonic string) def {
	t := transfer{size: 2 * formatOf[T]().bits / 8, atomic: true}
	return define(mnemonic, func(l *lifter) {
		l.deliver(gather(t, twoAddresses(stride)(l, t), func(r route) []U32 {
			return ir.Dwords(ir.Atomic(r.Place, ir.Swap, r.addr, r.mask, ir.FromDwords[T](r.share(l.data())...)))
		}))
	})
}

func named[T ir.Typed](kind ir.AccessKind) update[T] {
	return func(_ *lifter, r route, operands []T) T { return ir.Atomic(r.Place, kind, r.addr, r.mask, operands...) }
}

func computed[T ir.Typed](f func(old, x T) T) update[T] {
	return func(_ *lifter, r route, operands []T) T {
		return ir.AtomicFunc(r.Place, func(old T, x ...T) T { return f(old, x[0]) }, r.addr, r.mask, operands...)
	}
}

func computed2[T ir.Typed](f func(old, x, y T) T) update[T] {
	return func(_ *lifter, r route, operands []T) T {
		return ir.AtomicFunc(r.Place, func(old T, x ...T) T { return f(old, x[0], x[1]) }, r.addr, r.mask, operands...)
	}
}

// compareStore has the expected value first, unlike the other compare-and-swaps.
func compareStore[T ir.Typed](_ *lifter, r route, operands []T) T {
	return ir.Atomic(r.Place, ir.CompareSwap, r.addr, r.mask, operands[1], operands[0])
}

func subtract[T ir.Integer](_ *lifter, r route, operands []ir.Int[T]) ir.Int[T] {
	return ir.Atomic(r.Place, ir.AtomicAdd, r.addr, r.mask, negate(operands[0]))
}

// addSingles follows MODE's denormal bits in the LDS. The caches' adders do not see MODE.
func addSingles(l *lifter, r route, operands []F32) F32 {
	switch {
	case r.Space == ir.Local && (l.mode.flushesSources(32) || l.mode.flushesResults(32)):
		return underMode(F32.Add)(l, r, operands)
	case r.Space == ir.Global && l.gpu.Has(target.FlushingAtomicAdd):
		return named[F32](ir.AtomicFAddFlushing)(l, r, operands)
	}
	return named[F32](ir.AtomicFAdd)(l, r, operands)
}

// underMode is [computed] for floats, whose denormals the LDS treats as MODE says.
func underMode[T ir.Real](f func(old, x ir.Float[T]) ir.Float[T]) update[ir.Float[T]] {
	type F = ir.Float[T]
	return func(l *lifter, r route, operands []F) F {
		if r.Space != ir.Local {
			return computed(f)(l, r, operands)
		}
		return computed(func(old, x F) F {
			if l.mode.flushesSources(formatOf[F]().bits) {
				old, x = flush(old), flush(x)
			}
			return flushResult(l, f(old, x))
		})(l, r, operands)
	}
}

// swapIfMarked stores each of two dwords whose top bit is set, without that bit.
func swapIfMarked(l *lifter) {
	each := func(old, x U32) U32 { return ir.Select(negative(x), field(x, 0, 31), old) }
	r := route{Place: localPlace, addr: l.dwordAddress().And(l.U32(^uint32(7))), mask: l.exec()}
	swap := computed(func(old, x U64) U64 { return ir.Pack(each(old.Lo(), x.Lo()), each(old.Hi(), x.Hi())) })
	l.deliver(ir.Dwords(swap(l, r, []U64{ir.FromDwords[U64](l.data()...)})))
}

// countLanes moves a counter at M0 by the number of active lanes, and gives them all its old value.
func countLanes(mnemonic string, step func(lanes U32) U32) def {
	return define(mnemonic, func(l *lifter) {
		addr := plus(l.localBase(), l.offset())
		l.deliver([]U32{ir.Atomic(localPlace, ir.AtomicAdd, addr, l.Bool(true), step(l.laneBits(wave.Exec).OnesCount()))})
	})
}

// increment and decrement cycle through the numbers from 0 to limit.
func increment[T ir.Integer](old, limit ir.Int[T]) ir.Int[T] {
	return ir.Select(old.Less(limit), plus(old, 1), old.Const(0))
}

func decrement[T ir.Integer](old, limit ir.Int[T]) ir.Int[T] { return plus(old, -1).Min(limit) }

func wrapAround(old, down, up U32) U32 { return ir.Select(old.Less(down), old.Add(up), old.Sub(down)) }

func maskOr[T ir.Integer](old, off, on ir.Int[T]) ir.Int[T] { return andNot(old, off).Or(on) }

func storeIfEqual[T ir.Real](old, expected, x ir.Float[T]) ir.Float[T] {
	return ir.Select(old.Equal(expected), x, old)
}

func swapIfEqual[T ir.Real](old, x, expected ir.Float[T]) ir.Float[T] {
	return storeIfEqual(old, expected, x)
}

func subIfCovered(old, x U32) U32 { return ir.Select(old.Less(x), old, old.Sub(x)) }

// quietly makes no difference between the two kinds of NaN.
func quietly[T ir.Real](f func(a, b ir.Float[T]) ir.Float[T]) func(a, b ir.Float[T]) ir.Float[T] {
	return func(a, b ir.Float[T]) ir.Float[T] { return f(quiet(a), quiet(b)) }
}

func addHalfPairs(a, b U32) U32 {
	add := func(at int) U32 {
		return ir.ToHalf(ir.FromHalf(shr(a, at)).Add(ir.FromHalf(shr(b, at))), ir.NearestEven)
	}
	return joinHalves(add(0), add(16))
}

// addBrainPairs adds bfloat16s, each of which is the top half of a single.
func addBrainPairs(a, b U32) U32 {
	add := func(at int) U32 {
		sum := U32(F32(shl(shr(a, at), 16)).Add(F32(shl(shr(b, at), 16))))
		return shr(plus(sum, 0x7fff).Add(field(sum, 16, 1)), 16) // to nearest even; a NaN's low half is zero
	}
	return joinHalves(add(0), add(16))
}
