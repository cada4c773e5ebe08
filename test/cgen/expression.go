package cgen

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A kind is an arithmetic type.
type kind struct {
	name  string
	bits  int
	float bool
}

var (
	u32, u64 = kind{"u32", 32, false}, kind{"u64", 64, false}

	kinds = []kind{
		{"i8", 8, false}, {"u8", 8, false}, {"i16", 16, false}, {"u16", 16, false},
		{"i32", 32, false}, u32, {"i64", 64, false}, u64,
		{"f16", 16, true}, {"f32", 32, true}, {"f64", 64, true},
	}
)

var typeName = regexp.MustCompile(`([_(])T\b`)

// In an operation, T stands for the type, and each $ for an operand of it. The names are those of prelude.h.
var (
	integerOperations = []string{
		"ADD(T, $, $)", "(u64)$ - (u64)$", "(u64)$ * (u64)$", "(u64)$ * (u64)$ + (u64)$", "-(u64)$",
		"div_T($, $)", "rem_T($, $)",
		"$ & $", "$ | $", "$ ^ $", "~$", "($ & $) | ($ & ~$)",
		"(u64)$ << COUNT(T, $)", "$ >> COUNT(T, $)", "($ >> COUNT(T, $)) & 0x3f",
		"min_T($, $)", "max_T($, $)", "max_T(min_T($, $), $)", "high_T($, $)", "saturated_T($, $)", "rotate_T($, $)",
		"__builtin_popcountll((u64)$)", "leading_T($)", "__builtin_ctzll((u64)$ | 1ull << 63)",
		"__builtin_bswap32((u32)$)", "(u32)($ & 0xffffff) * (u32)($ & 0xffffff)",
	}
	floatOperations = []string{
		"$ + $", "$ - $", "$ * $", "div_T($, $)", "-$", "min_T($, $)", "max_T($, $)", "fused_T($, $, $)",
		"MATH_T(fabs)($)", "MATH_T(sqrt)($)",
		"MATH_T(floor)($)", "MATH_T(ceil)($)", "MATH_T(trunc)($)", "MATH_T(rint)($)",
	}
)

func (g *generator) expression(k kind, depth int) string {
	var text string
	switch n := g.IntN(12); {
	case depth == 0 || n == 0:
		return g.leaf(k)
	case n < 3:
		from := pick(g, kinds...)
		return convert(k, from, g.expression(from, depth-1))
	case n < 4:
		text = fmt.Sprintf("%s ? %s : %s", g.condition(depth-1), g.expression(k, depth-1), g.expression(k, depth-1))
	case n < 5 && len(g.arrays) > 0:
		t := pick(g, g.arrays...)
		return convert(k, t.kind, g.element(t, depth-1))
	default:
		operations := integerOperations
		if k.float {
			operations = floatOperations
		}
		parts := strings.Split(typeName.ReplaceAllString(pick(g, operations...), "${1}"+k.name), "$")
		text = parts[0]
		for _, part := range parts[1:] {
			text += g.expression(k, depth-1) + part
		}
	}
	return fmt.Sprintf("((%s)(%s))", k.name, text)
}

// convert gives zero for a float that an integer cannot hold.
func convert(to, from kind, x string) string {
	if from.float && !to.float {
		return fmt.Sprintf("%s_to_%s(%s)", from.name, to.name, x)
	}
	return fmt.Sprintf("((%s)%s)", to.name, x)
}

func (g *generator) leaf(k kind) string {
	if g.IntN(4) == 0 {
		return g.constant(k)
	}
	all := slices.Concat(g.variables, g.counters)
	same := slices.DeleteFunc(slices.Clone(all), func(v variable) bool { return v.kind != k })
	if len(same) > 0 && g.IntN(4) > 0 {
		return pick(g, same...).name
	}
	v := pick(g, all...)
	return convert(k, v.kind, v.name)
}

func (g *generator) constant(k kind) string {
	if k.float {
		return fmt.Sprintf("((%s)%x)", k.name, pick(g, 0, 0.5, 1, -2, 4, 0x1p-14, 255, float64(g.IntN(2048)-1024)/32))
	}
	power := uint64(1) << g.IntN(k.bits)
	return fmt.Sprintf("((%s)%#xull)", k.name, pick(g, g.Uint64N(70), -g.Uint64N(20), power, power-1, g.Uint64()))
}

// input takes a value from an argument. A float is either any bits at all, or of a moderate size.
func (g *generator) input(k kind) string {
	bits := fmt.Sprintf("(%s >> %d)", pick(g, "a", "b", "u"), g.IntN(65-k.bits))
	switch {
	case !k.float:
		return fmt.Sprintf("(%s)%s", k.name, bits)
	case g.IntN(4) == 0:
		return fmt.Sprintf("%s_from_bits(%s)", k.name, bits)
	}
	return fmt.Sprintf("(%s)((i16)%s / 64.f)", k.name, bits)
}

func (g *generator) element(array variable, depth int) string {
	return fmt.Sprintf("%s[%s & %d]", array.name, g.expression(u32, depth), array.length-1)
}

func (g *generator) condition(depth int) string {
	if depth > 0 && g.IntN(4) == 0 {
		return fmt.Sprintf("(%s %s %s)", g.condition(depth-1), pick(g, "&&", "||", "!="), g.condition(depth-1))
	}
	k := pick(g, g.variables...).kind
	left := g.expression(k, depth)
	comparison := pick(g, "<", "<=", ">", ">=", "==", "!=")
	right := g.expression(k, depth)
	return fmt.Sprintf("(%s %s %s)", left, comparison, right)
}
