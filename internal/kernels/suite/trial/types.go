package trial

import (
	"github.com/wavetank/wavetank/blas"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/format/number"
)

// Type is hipBLASLt's name for that of an element, or empty.
type Type string

type typeFacts struct {
	blas      blas.Type // 0 if the library lacks it
	fnuz, ocp *number.Format
	normLimit float64
}

var types = map[Type]typeFacts{
	"f64_r":  {blas.F64, number.F64, number.F64, 1e-12},
	"f32_r":  {blas.F32, number.F32, number.F32, 1e-5},
	"f16_r":  {blas.F16, number.F16, number.F16, 0.01},
	"bf16_r": {blas.BF16, number.BF16, number.BF16, 0.1},
	"i32_r":  {blas.I32, number.I32, number.I32, 1e-4},
	"i8_r":   {blas.I8, number.I8, number.I8, 0.01},

	// Releases of hipBLASLt differ on the first two, so they stand for the GPU's own.
	"f8_r":       {blas.FP8, number.E4M3FNUZ, number.E4M3, 0.125},
	"bf8_r":      {blas.BF8, number.E5M2FNUZ, number.E5M2, 0.25},
	"f8_fnuz_r":  {blas.FP8, number.E4M3FNUZ, nil, 0.125},
	"bf8_fnuz_r": {blas.BF8, number.E5M2FNUZ, nil, 0.25},
	"f8_ocp_r":   {blas.FP8, nil, number.E4M3, 0.125},
	"bf8_ocp_r":  {blas.BF8, nil, number.E5M2, 0.25},

	"f32_c": {}, "f64_c": {}, "f6_r": {}, "bf6_r": {}, "f4_r": {},
}

// synonyms holds other spellings of types, and of ways to compute.
var synonyms = map[string]string{
	"s": "f32_r", "d": "f64_r", "h": "f16_r", "half": "f16_r", "x": "xf32_r", "i": "i32_r",
	"default": "", "invalid": "", "hipblaslt_datatype_invalid": "",
	"f32_pedantic_r": "f32_r", "f64_pedantic_r": "f64_r", "i32_pedantic_r": "i32_r", "f16_pedantic_r": "f16_r",
	"f32_fast_f16_r": "f32_f16_r", "f32_fast_bf16_r": "f32_bf16_r", "f32_fast_tf32_r": "xf32_r",
}

// formatOn returns nil if a GPU lacks the type.
func (t Type) formatOn(gpu *target.GPU) *number.Format {
	switch facts := types[t]; {
	case facts.fnuz != facts.ocp && !gpu.Has(target.Float8):
		return nil
	case gpu.Has(target.OCPFloat8):
		return facts.ocp
	default:
		return facts.fnuz
	}
}

func (t Type) sum() Type { return Type(types[t].blas.Sum().String() + "_r") }
