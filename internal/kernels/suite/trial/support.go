package trial

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/blas"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// LackError means that arguments ask for what the library or the GPU does not have.
type LackError struct {
	Feature  string
	Argument string // that asks for it
}

func (e *LackError) Error() string {
	return fmt.Sprintf("not supported: %s (%s)", e.Feature, e.Argument)
}

var activations = map[string]blas.Activation{"none": blas.Identity, "relu": blas.ReLU, "gelu": blas.GELU}

// Lack returns the first thing that complete arguments need and cannot have, or nil.
func (a *Arguments) Lack(gpu *target.GPU) *LackError {
	_, activates := activations[a.Activation]
	left, right, sum := types[a.A.Type].blas, types[a.B.Type].blas, a.A.Type.sum()
	converted := func(m Matrix, to Type) bool { return cmp.Or(to, m.Type) != m.Type }
	narrowed, isFast := strings.CutPrefix(a.Compute, "f32_")
	isFast = isFast && narrowed != "r"
	copies := max(a.Threads, a.Streams, a.Devices)

	for _, need := range []struct {
		is bool
		LackError
	}{
		{a.Function != "matmul", LackError{"tests of hipBLASLt's own API", "function " + a.Function}},
		{a.Unknown != "", LackError{"an argument of a newer hipBLASLt", a.Unknown}},
		{a.Groups > 0, LackError{"grouped GEMM", "grouped_gemm"}},
		{a.Gradient, LackError{"gradient epilogues", "gradient"}},
		{a.HasBias && a.BiasOfOperand, LackError{"gradient epilogues", "bias_source"}},
		{a.AmaxD, LackError{"amax", "amaxD"}},
		{a.AmaxA, LackError{"amax", "amaxScaleA"}},
		{a.AmaxB, LackError{"amax", "amaxScaleB"}},
		{a.Compute == "xf32_r", LackError{"xf32", "compute_type"}},
		{left != right && (left.Size() > 1 || right.Size() > 1), LackError{"inputs of mixed types", "a_type, b_type"}},
		{converted(a.A, a.ConvertA), LackError{"inputs converted before the product", "compute_input_typeA"}},
		{converted(a.B, a.ConvertB), LackError{"inputs converted before the product", "compute_input_typeB"}},
		{isFast && Type(narrowed) != a.A.Type, LackError{"inputs converted before the product", "compute_type"}},
		{!isFast && Type(a.Compute) != sum, LackError{fmt.Sprintf("sums of %s in %s", a.A.Type, a.Compute), "compute_type"}},
		{cmp.Or(a.ScaleType, sum) != sum,
			LackError{fmt.Sprintf("factors of %s for sums in %s", a.ScaleType, sum), "scale_type"}},
		{max(a.ScaleA, a.ScaleB) > ByVector, LackError{"scales for blocks", "scaleA, scaleB"}},
		{!activates, LackError{"the activation " + a.Activation, "activation_type"}},
		{a.PointerBatch, LackError{"batches as arrays of pointers", "batch_mode"}},
		{a.Managed, LackError{"managed memory", "HMM"}},
		{copies > 1, LackError{"running a case many times at once", "threads, streams, devices"}},
	} {
		if need.is {
			return &need.LackError
		}
	}
	for _, m := range []struct {
		used bool
		key  string
		Type
	}{
		{true, "a_type", a.A.Type}, {true, "b_type", a.B.Type}, {true, "c_type", a.C.Type}, {true, "d_type", a.D.Type},
		{a.HasE, "aux_type", a.E.Type}, {a.HasBias, "bias_type", a.BiasType()},
	} {
		if m.used && m.formatOn(gpu) == nil {
			return &LackError{fmt.Sprintf("%s on %v", m.Type, gpu), m.key}
		}
	}
	return nil
}
