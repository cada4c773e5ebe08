package lift

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// The shapes of vector operations. They serve RDNA's scalar ones on floats too, since all lanes then agree.

func unary[A, R ir.Typed](mnemonic string, f func(A) R) def {
	return operation(mnemonic, func(l *lifter) R { return f(source[A](l, 0)) })
}

func binary[A, B, R ir.Typed](mnemonic string, f func(A, B) R) def {
	return operation(mnemonic, func(l *lifter) R { return f(source[A](l, 0), source[B](l, 1)) })
}

func ternary[A, B, C, R ir.Typed](mnemonic string, f func(A, B, C) R) def {
	return operation(mnemonic, func(l *lifter) R { return f(source[A](l, 0), source[B](l, 1), source[C](l, 2)) })
}

// operation yields what f computes. If that is a float, f's arithmetic rounds as MODE says.
func operation[R ir.Typed](mnemonic string, f func(*lifter) R) def {
	return define(mnemonic, func(l *lifter) {
		if result := slotFormat[R](l, dstSlot); result.class == float && !l.traits.has(roundsToNearest) {
			l.Rounding = l.mode.rounding(result.bits)
		}
		yield(l, f(l))
	})
}

func identity[T ir.Typed](x T) T { return x }

func reversed[A, B, R ir.Typed](f func(A, B) R) func(B, A) R {
	return func(b B, a A) R { return f(a, b) }
}

// inTurn and twice make an operation on three values from those on two.
func inTurn[T ir.Typed](first, second func(a, b T) T) func(a, b, c T) T {
	return func(a, b, c T) T { return second(first(a, b), c) }
}

func twice[T ir.Typed](f func(a, b T) T) func(a, b, c T) T { return inTurn(f, f) }

// dstSlot numbers the destination after the three sources, as traits and M0 do.
const dstSlot = 3

func slotFormat[T ir.Typed](l *lifter, slot int) format {
	f := formatOf[T]()
	if l.traits.has(narrow0<<slot) && f.bits == 32 {
		f.bits = 16
		if f.class == float && l.traits.has(brainFloats) {
			f.class = brainFloat
		}
	}
	return f
}
