package trial

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// A Field is one argument as text.
type Field struct {
	Key  string // in a suite file, if it can stand there
	Flag string // likewise of hipblaslt-bench, with any short form after a comma
	Value
	Help string // if there is none, it is not listed
}

// Value reads a field.
type Value struct {
	Set      func(text string) error
	IsSwitch bool
	IsIdle   bool // it changes nothing on an emulator
}

var (
	methods = map[string]Method{
		"heuristic": Heuristic, "all": All, "index": ByIndex,
		"0": Heuristic, "1": All, "2": ByIndex,
	}
	patterns        = map[string]Data{"": "", "standard": "", "ternary": "ternary", "sparse_k": "sparse_k"}
	activationNames = []string{"none", "relu", "gelu", "sigmoid", "swish", "clamp"}
)

// Fields lists those that set a.
func (a *Arguments) Fields() []Field {
	const most = math.MaxInt32
	fields := []Field{
		{"M", "sizem,m", whole(&a.M, 0, most), "`ROWS` of D (default 128)"},
		{"N", "sizen,n", whole(&a.N, 0, most), "`COLUMNS` of D (default 128)"},
		{"K", "sizek,k", whole(&a.K, 0, most), "`TERMS` of each sum (default 128)"},
		{"batch_count", "batch_count", whole(&a.Batch, 0, most), "`COUNT` of products (default 1)"},
		{"alpha", "alpha", factor(&a.Alpha), "`FACTOR` of the product (default 1)"},
		{"beta", "beta", factor(&a.Beta), "`FACTOR` of C (default 0)"},
		{"transA", "transA", transposition(&a.A.Transposed), "`N|T`"},
		{"transB", "transB", transposition(&a.B.Transposed), "`N|T`"},
		{"precision", "precision,r", typeName(&a.Precision),
			"`TYPE` of A to D: f64_r, f32_r, f16_r (default), bf16_r, f8_r, bf8_r, i8_r"},
	}
	for _, s := range a.shapes() {
		name, typeKey := strings.ToUpper(s.letter), s.letter+"_type"
		if s.Matrix == &a.E {
			typeKey = "aux_type"
		}
		leadingKey, strideKey := "ld"+s.letter, "stride_"+s.letter
		leading, stride := whole(&s.Leading, 0, tooMany), whole(&s.Stride, 0, tooMany)
		fields = append(fields,
			Field{typeKey, typeKey, typeName(&s.Type), "`TYPE` of " + name},
			Field{leadingKey, leadingKey, leading, "`ELEMENTS` from one column of " + name + " to the next"},
			Field{strideKey, strideKey, stride, "`ELEMENTS` from one " + name + " of a batch to the next"})
	}
	fields = append(fields, []Field{
		{"compute_type", "compute_type", computing(&a.Compute), "`TYPE` of the sums (default: what suits A)"},
		{"scale_type", "scale_type", typeName(&a.ScaleType), "`TYPE` of the factors, which must be that of the sums"},
		{"c_equal_d", "c_equal_d", toggle(&a.InPlace), "keep C in D's memory"},
		{"swizzle_a", "swizzleA", toggle(&a.A.Swizzled), "lay A out for the matrix instructions"},
		{"swizzle_b", "swizzleB", toggle(&a.B.Swizzled), "likewise B"},
		{"bias_vector", "bias_vector", toggle(&a.HasBias), "add a number to each row"},
		{"bias_type", "bias_type", typeName(&a.Bias.Type), "`TYPE` of those (default: D's, or a wider one)"},
		{"bias_stride", "bias_stride", whole(&a.Bias.Stride, 0, tooMany), "`ELEMENTS` from one bias of a batch to the next"},
		{"activation_type", "activation_type", word(&a.Activation, activationNames...), "`none|relu|gelu`"},
		{"use_e", "use_e", toggle(&a.HasE), "store the result before the activation too, in E"},
		{"scaleA", "scaleA", scaling(&a.ScaleA), "scale A by `s|v`, a scalar or a vector"},
		{"scaleB", "scaleB", scaling(&a.ScaleB), "scale B by `s|v`"},
		{"scaleC", "scaleC", toggle(&a.ScaleC), "scale C"},
		{"scaleD", "scaleD", toggle(&a.ScaleD), "scale D"},
		{"scaleE", "scaleE", toggle(&a.ScaleE), "scale E"},
		{"scaleAlpha_vector", "scaleAlpha_vector", toggle(&a.ScaleAlpha), "scale each row of the product"},
		{"initialization", "initialization", word(&a.Data, slices.Sorted(maps.Keys(distributions))...),
			"`DATA`: hpl (default), rand_int, trig_float, zero and others"},
		{"algo_method", "algo_method", choice(&a.Method, methods), "`heuristic|all|index`"},
		{"requested_solution_num", "requested_solution", whole(&a.Requested, -1, most),
			"`COUNT` of solutions to run; -1 for all"},
		{"solution_index", "solution_index", whole(&a.Index, -1, most), "`INDEX` of the solution to run"},
		{"user_allocated_workspace", "workspace", whole(&a.Workspace, 0, tooMany),
			"`BYTES` that a solution may take (default: any)"},
		{Key: "gsu_vector", Value: whole(&a.SplitK, 0, MaxTuning)},
		{Key: "wgm_vector", Value: whole(&a.Band, 0, MaxTuning)},

		{Key: "unit_check", Value: toggle(&a.Checks.Unit)},
		{Key: "norm_check", Value: toggle(&a.Checks.Norm)},
		{Key: "norm_check_assert", Value: opposite(&a.Checks.NormOnlyShown)},
		{Key: "allclose_check", Value: toggle(&a.Checks.Close)},
		{Key: "fast_check", Value: toggle(&a.Checks.Fast)},
		{Key: "integer_exact_pattern", Value: choice(&a.Pattern, patterns)},
		{Key: "pad", Value: whole(&a.Pad, 0, 8192)},
		{Key: "use_ext", Value: toggle(&a.Extension)},
		{Key: "use_ext_setproblem", Value: toggle(&a.ExtensionProblem)},
		{"use_user_args", "use_user_args", idle(toggle(&a.UserArguments)), ""},

		{"function", "function,f", Value{Set: func(text string) error { a.Function = text; return nil }}, ""},
		{"gradient", "gradient", toggle(&a.Gradient), ""},
		{"bias_source", "bias_source", choice(&a.BiasOfOperand, map[string]bool{"a": true, "b": true, "d": false}), ""},
		{"amaxScaleA", "amaxScaleA", toggle(&a.AmaxA), ""},
		{"amaxScaleB", "amaxScaleB", toggle(&a.AmaxB), ""},
		{"amaxD", "amaxD", toggle(&a.AmaxD), ""},
		{"compute_input_typeA", "compute_input_typeA", typeName(&a.ConvertA), ""},
		{"compute_input_typeB", "compute_input_typeB", typeName(&a.ConvertB), ""},
		{"HMM", "HMM", toggle(&a.Managed), ""},
		{"batch_mode", "batch_mode", choice(&a.PointerBatch, map[string]bool{"0": false, "strided": false, "1": true}), ""},
		{Key: "grouped_gemm", Value: whole(&a.Groups, 0, most)},
		{Flag: "grouped_gemm", Value: Value{Set: choice(&a.Groups, truth(0, 1)).Set, IsSwitch: true}},
		{Key: "threads", Value: whole(&a.Threads, 0, most)},
		{Key: "streams", Value: whole(&a.Streams, 0, most)},
		{Key: "devices", Value: whole(&a.Devices, 0, most)},
	}...)

	// These concern a real GPU's caches and timers, hipBLASLt's interfaces,
	// and types and activations that the library lacks.
	anything := Value{Set: func(string) error { return nil }, IsIdle: true}
	for _, name := range []string{
		"api_method", "rotating", "alphai", "betai", "activation_arg1", "activation_arg2", "skip_slow_solution_ratio",
	} {
		fields = append(fields, Field{Key: name, Flag: name, Value: anything})
	}
	for _, name := range []string{"flush", "use_gpu_timer"} {
		fields = append(fields, Field{Key: name, Flag: name, Value: idle(toggle(new(bool)))})
	}
	for _, key := range []string{"iters", "cold_iters", "timing", "algo", "print_solution_found", "print_kernel_info"} {
		fields = append(fields, Field{Key: key, Value: anything})
	}
	return fields
}

// MaxTuning is the limit for SplitK and Band.
const MaxTuning = 255
