package isa

import (
	"fmt"
	"strconv"
)

// syntax is how an operand's constants, or an immediate, are printed.
type syntax uint8

const (
	// Types of constants.
	b32 syntax = iota
	b64
	f64
	i16
	f16
	f16x2
	bf16
	bf16x2

	// Immediates, and literals that are not a choice.
	hex
	decimal
	optional // decimal, and left out if 0
	small    // decimal if it could be an inline constant, else hex
	plain    // as an inline constant of that value is, else hex
	counters
	dependencies
	delays
	version
	hwreg
	sendmsg
	gprIdx
)

var syntaxNames = map[string]syntax{
	"b64": b64, "f64": f64, "i16": i16, "f16": f16, "f16x2": f16x2, "bf16": bf16, "bf16x2": bf16x2,
	"hex": hex, "decimal": decimal, "optional": optional, "small": small, "plain": plain,
	"vmcnt": counters, "depctr": dependencies, "instid0": delays, "version": version,
	"hwreg": hwreg, "sendmsg": sendmsg, "gpr_idx": gprIdx,
}

func constantText(o *Operand, s syntax) string {
	switch o.Kind {
	case InlineInt:
		return strconv.FormatInt(o.Int(), 10)
	case InlineFloat:
		return floatText(o.Float(), s)
	}
	return literalText(o.Value, s)
}

func floatText(f Float, s syntax) string {
	const inverse2Pi = Float(len(floats) - 1)
	switch {
	case s == i16:
		return hexText(uint32(f.F16()))
	case f == inverse2Pi && (s == b64 || s == f64):
		return "0.15915494309189532"
	}
	return floats[f].text
}

// literalText prints a literal. One that the assembler would turn into an
// inline constant is wrapped in lit().
func literalText(v uint32, s syntax) string {
	asF32, isF32 := findFloat(func(f Float) bool { return f.F32() == v })
	shown, inline := v, false
	switch s {
	case b32:
		inline = isInline(int64(int32(v))) || isF32
	case b64:
		inline = isInline(int64(v))
	case i16:
		shown, inline = v&0xffff, isInline(int64(int32(v))) || isF32
	case f16:
		_, isF16 := findFloat(func(f Float) bool { return f.F16() == uint16(v) })
		shown, inline = v&0xffff, isInline(int64(int16(v))) || isF16
	case f16x2:
		_, isF16 := findFloat(func(f Float) bool { return uint32(f.F16()) == v })
		inline = isInline(int64(int32(v))) || isF16
	case bf16:
		_, isBF16 := findFloat(func(f Float) bool { return f.BF16() == uint16(v) })
		inline = isInline(int64(int16(v))) || isBF16
	case bf16x2:
		_, isBF16 := findFloat(func(f Float) bool { return uint32(f.BF16()) == v })
		inline = isInline(int64(int32(v))) || isBF16
	case f64:
		if f, ok := findFloat(func(f Float) bool { return f.F64() == uint64(v)<<32 }); ok {
			return floatText(f, s)
		} else if v == 0 {
			return "0"
		}
	case plain:
		if isF32 {
			return floatText(asF32, s)
		} else if isInline(int64(int32(v))) {
			return strconv.Itoa(int(int32(v)))
		}
	}
	if inline {
		return fmt.Sprintf("lit(%#x)", v)
	}
	return hexText(shown)
}

func isInline(n int64) bool { return minInline <= n && n <= maxInline }

func findFloat(matches func(Float) bool) (Float, bool) {
	for f := range Float(len(floats)) {
		if matches(f) {
			return f, true
		}
	}
	return 0, false
}

func hexText(v uint32) string { return "0x" + strconv.FormatUint(uint64(v), 16) }
