package tile

import (
	"fmt"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// coreKind is the kind of instruction that multiplies, as it stands in a kernel's name.
type coreKind string

const (
	mfma  coreKind = "mfma"
	wmma  coreKind = "wmma"
	plain coreKind = "fma"
)

// A core is how a GPU multiplies two types, in the source's terms.
type core struct {
	kind                coreKind
	builtin             string // with a verb for its shape
	element, piece, sum string
	pieceLength         int
}

func coreFor(gpu *target.GPU, a, b string) (c core, ok bool) {
	isFloat8 := func(t string) bool { return t == "fp8" || t == "bf8" }
	radeon := gpu.Matrix == target.RDNA3 || gpu.Matrix == target.RDNA4
	switch {
	case isFloat8(a) && isFloat8(b) && radeon:
		return core{wmma, "f32_%s_" + b + "_" + a, "uchar", "int", "float", 4}, gpu.Has(target.Float8)
	case isFloat8(a) && isFloat8(b):
		return core{mfma, "f32_%s_" + b + "_" + a, "uchar", "long", "float", 8}, gpu.Has(target.Float8)
	case radeon:
		c, ok = radeonCores[a]
	case a == "i8" && gpu.Matrix != target.CDNA2:
		c, ok = core{mfma, "i32_%s_i8", "uchar", "long", "int", 8}, true
	default:
		c, ok = instinctCores[a]
	}
	return c, ok && a == b
}

var (
	instinctCores = map[string]core{
		"f64":  {mfma, "f64_%sf64", "ulong", "double", "double", 1},
		"f32":  {mfma, "f32_%sf32", "uint", "float", "float", 1},
		"f16":  {mfma, "f32_%sf16", "ushort", "half4", "float", 4},
		"bf16": {mfma, "f32_%sbf16_1k", "ushort", "short4", "float", 4},
		"i8":   {mfma, "i32_%si8", "uchar", "int", "int", 4},
	}
	radeonCores = map[string]core{
		"f64":  {plain, "", "ulong", "double", "double", 1},
		"f32":  {plain, "", "uint", "float", "float", 1},
		"f16":  {wmma, "f32_%s_f16", "ushort", "half4", "float", 4},
		"bf16": {wmma, "f32_%s_bf16", "ushort", "short4", "float", 4},
		"i8":   {wmma, "i32_%s_iu8", "uchar", "int", "int", 4},
	}
)

func (c core) sumSize() int {
	if c.sum == "double" {
		return 8
	}
	return 4
}

// sides returns those that its block may have, the best first.
func (c core) sides() []int {
	if c.kind == mfma && c.sumSize() == 4 {
		return []int{32, 16}
	}
	return []int{16}
}

// definition returns the source of the type Core16 or Core32.
func (c core) definition(gpu *target.GPU, side int) string {
	if c.kind == plain {
		return fmt.Sprintf("using Core%d = PlainCore<%s, %s>;", side, c.element, c.sum)
	}
	operand, call := c.piece, "(x, y, c, 0, 0, 0)"
	piecesDeep, run := gpu.Lanes/side, 4
	switch {
	case c.kind == wmma:
		// On RDNA3 a lane holds a whole row, and on RDNA4 half of one.
		held, suffix := 4, "_w32"
		piecesDeep, run = 4, 1
		if gpu.Matrix == target.RDNA4 {
			held, suffix = 2, "_w32_gfx12"
			run = 8
		}
		operand = fmt.Sprint(c.piece, held)
		call = suffix + "(x, y, c)"
		if c.element == "ushort" {
			operand = fmt.Sprint(c.piece[:len(c.piece)-1], held*c.pieceLength)
		} else if c.sum == "int" {
			call = suffix + "(true, x, true, y, c, false)" // both are signed, and the sum wraps
		}
	case c.sumSize() == 8:
		run = 1
	}
	builtin := fmt.Sprintf(c.builtin, fmt.Sprintf("%dx%[1]dx%d", side, piecesDeep*c.pieceLength))
	return fmt.Sprintf("MATRIX_CORE(Core%d, %s, __builtin_amdgcn_%s_%s%s, %s, %s, %s, %[1]d, %[9]d, %d)",
		side, operand, c.kind, builtin, call, c.element, c.piece, c.sum, piecesDeep, run)
}
