package lift

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// compareDefs is every v_cmp_PREDICATE_TYPE and v_cmpx_PREDICATE_TYPE, and the
// s_cmp of floats. There are over two hundred, so these mnemonics are not spelled out.
func compareDefs() []def {
	return slices.Concat(
		comparisons("i16", integerPredicates[int32](), narrowSources),
		comparisons("u16", integerPredicates[uint32](), narrowSources),
		comparisons("i32", integerPredicates[int32](), 0),
		comparisons("u32", integerPredicates[uint32](), 0),
		comparisons("i64", integerPredicates[int64](), 0),
		comparisons("u64", integerPredicates[uint64](), 0),
		comparisons("f16", floatPredicates[float32](), narrowSources),
		comparisons("f32", floatPredicates[float32](), 0),
		comparisons("f64", floatPredicates[float64](), 0),
		scalarComparisons("f16", narrowSources),
		scalarComparisons("f32", 0),
		compare("class_f16", halfInClass, floatBits|narrow0|narrow1),
		compare("class_f32", singleInClass, floatBits),
		compare("class_f64", doubleInClass, floatBits),
	)
}

type predicates[T ir.Typed] map[string]func(a, b T) Bool

func integerPredicates[T ir.Integer]() predicates[ir.Int[T]] {
	return predicates[ir.Int[T]]{
		"f": never[ir.Int[T]], "t": not(never[ir.Int[T]]),
		"eq": ir.Int[T].Equal, "ne": notEqual[T],
		"lt": ir.Int[T].Less, "ge": atLeast[T],
		"gt": greater[T], "le": atMost[T],
	}
}

// A negated predicate is true for a NaN, so nlt differs from ge.
func floatPredicates[T ir.Real]() predicates[ir.Float[T]] {
	type F = ir.Float[T]
	lessOrGreater := func(a, b F) Bool { return a.Less(b).Or(b.Less(a)) }
	return predicates[F]{
		"f": never[F], "tru": not(never[F]), "t": not(never[F]),
		"u": F.Unordered, "o": not(F.Unordered),
		"eq": F.Equal, "neq": not(F.Equal),
		"lg": lessOrGreater, "nlg": not(lessOrGreater),
		"lt": F.Less, "nlt": not(F.Less),
		"le": F.LessEqual, "nle": not(F.LessEqual),
		"gt": reversed(F.Less), "ngt": not(reversed(F.Less)),
		"ge": reversed(F.LessEqual), "nge": not(reversed(F.LessEqual)),
	}
}

func never[T ir.Typed](a, _ T) Bool { return Bool(a).Builder().Bool(false) }

func not[T ir.Typed](f func(a, b T) Bool) func(a, b T) Bool {
	return func(a, b T) Bool { return f(a, b).Not() }
}

func comparisons[T ir.Typed](suffix string, all predicates[T], t traits) []def {
	var defs []def
	for name, f := range all {
		defs = append(defs, compare(name+"_"+suffix, f, t)...)
	}
	return defs
}

func scalarComparisons(suffix string, t traits) (defs []def) {
	for name, f := range floatPredicates[float32]() {
		if name != "f" && name != "t" && name != "tru" {
			defs = append(defs, define("s_cmp_"+name+"_"+suffix, func(l *lifter) {
				l.SetScalar(wave.SCC, ofWave(oneIf(f(source[F32](l, 0), source[F32](l, 1)))))
			}).with(t))
		}
	}
	return defs
}

// compare defines a comparison and its twin that also writes EXEC.
func compare[A, B ir.Typed](name string, f func(A, B) Bool, t traits) []def {
	mask := func(l *lifter) U64 {
		take(&l.in.Clamp) // it only makes a quiet NaN raise an exception flag
		return l.yieldMask(f(source[A](l, 0), source[B](l, 1)))
	}
	return []def{
		define("v_cmp_"+name, func(l *lifter) { mask(l) }).with(t),
		define("v_cmpx_"+name, func(l *lifter) { l.write(execOperand(2), l.allLanes(), l.laneDwords(mask(l))...) }).with(t),
	}
}

func halfInClass(x, classes U32) Bool   { return inClass(shl(x, 16), 16+layoutFor(16).fraction, classes) }
func singleInClass(x, classes U32) Bool { return inClass(x, layoutFor(32).exponentAt(), classes) }

func doubleInClass(x U64, classes U32) Bool {
	sticky := x.Lo().Min(classes.Const(1))
	return inClass(x.Hi().Or(sticky), layoutFor(64).exponentAt(), classes)
}

// inClass tests a float whose sign is x's top bit against a set of classes. Each class is a term of its own,
// so that those which a constant set lacks cost nothing.
func inClass(x U32, exponentAt int, classes U32) Bool {
	smallest := uint32(1) << exponentAt
	inf, size := 1<<31-smallest, field(x, 0, 31)
	from := func(least uint32) Bool { return x.Const(least - 1).Less(size) }
	below := func(limit uint32) Bool { return size.Less(x.Const(limit)) }
	found := x.Builder().Bool(false)
	for _, c := range []struct {
		holds                  Bool
		ifNegative, ifPositive int // its bits in the set
	}{
		{from(inf + 1).And(below(inf + smallest/2)), 0, 0}, // a signalling NaN
		{from(inf + smallest/2), 1, 1},
		{size.Equal(x.Const(inf)), 2, 9},
		{from(smallest).And(below(inf)), 3, 8},
		{from(1).And(below(smallest)), 4, 7},
		{isZero(size), 5, 6},
	} {
		wanted := ir.Select(negative(x), hasBit(classes, c.ifNegative), hasBit(classes, c.ifPositive))
		found = found.Or(c.holds.And(wanted))
	}
	return found
}
