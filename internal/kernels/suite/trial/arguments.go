package trial

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/blas"
)

// Arguments describes a product and its checks, in hipBLASLt's terms. Equal ones describe the same trial.
type Arguments struct {
	Function       string
	M, N, K, Batch int
	Alpha, Beta    Factor
	Activation     string

	Precision           Type // of those among A to D that name none
	A, B, C, D, E, Bias Matrix
	Compute             string
	ScaleType           Type
	HasBias, HasE       bool
	InPlace             bool // C is D

	ScaleA, ScaleB                     Scaling
	ScaleC, ScaleD, ScaleE, ScaleAlpha bool

	Method           Method
	Index, Requested int // of solutions; -1 for any, and for all
	SplitK, Band     int
	Workspace        int // the limit, unless it is 0

	Data, Pattern Data // the second is a variant, if any
	Checks        Checks
	Pad           int // elements on either side of each buffer

	// These choose among hipBLASLt's interfaces, and only tell cases apart.
	Extension, ExtensionProblem, UserArguments bool

	// These ask for what the library lacks.
	Groups, Threads, Streams, Devices    int
	ConvertA, ConvertB                   Type
	Gradient, AmaxA, AmaxB, AmaxD        bool
	Managed, PointerBatch, BiasOfOperand bool
	Unknown                              string // the name of an argument
}

// Matrix is the layout of a batch of them.
type Matrix struct {
	Type                 Type
	Leading, Stride      int // [unset] for no gaps
	Transposed, Swizzled bool
}

const unset = -1

// Factor is alpha or beta.
type Factor struct {
	Value float64
	// Poison fills what it multiplies with NaNs. The value is then 0, and they must not spread.
	Poison bool
}

// Scaling says how many factors an operand has.
type Scaling int

// The scalings, by hipBLASLt's numbers. Greater ones are for blocks.
const (
	Unscaled Scaling = iota
	ByScalar
	ByVector
)

// Method says how solutions are chosen.
type Method int

// The methods, by hipBLASLt's numbers.
const (
	Heuristic Method = iota
	All
	ByIndex
)

// Checks says how a result is judged. Guards and gaps are always checked.
type Checks struct {
	Unit, Norm, Close, Fast bool
	NormOnlyShown           bool // it fails no trial
}

func (c Checks) needReference() bool { return c.Unit || c.Norm || c.Close }

// Defaults returns those that the bench and the suite have in common.
func Defaults() Arguments {
	tight := Matrix{Leading: unset, Stride: unset}
	return Arguments{
		Function: "matmul", M: 128, N: 128, K: 128, Batch: 1, Alpha: Factor{Value: 1}, Activation: "none",
		Precision: "f16_r", A: tight, B: tight, C: tight, D: tight, E: tight, Index: -1, Requested: 1, Pad: 4096,
	}
}

// A shape is a matrix as it is stored.
type shape struct {
	*Matrix
	letter        string
	rows, columns int
}

func (a *Arguments) shapes() []shape {
	shapes := []shape{
		{&a.A, "a", a.M, a.K}, {&a.B, "b", a.K, a.N},
		{&a.C, "c", a.M, a.N}, {&a.D, "d", a.M, a.N}, {&a.E, "e", a.M, a.N},
	}
	for i, s := range shapes {
		if s.Transposed {
			shapes[i].rows, shapes[i].columns = s.columns, s.rows
		}
	}
	return shapes
}

// Complete fills in what follows from the rest.
func (a *Arguments) Complete() {
	a.E.Type = cmp.Or(a.E.Type, a.D.Type)
	for _, s := range a.shapes() {
		s.Type = cmp.Or(s.Type, a.Precision)
		if s.Leading == unset {
			s.Leading = max(s.rows, 1)
		}
		if s.Stride == unset {
			s.Stride = product(s.Leading, s.columns)
		}
	}
	if a.InPlace {
		a.D.Leading, a.D.Stride = a.C.Leading, a.C.Stride
	}
	a.Compute = cmp.Or(a.Compute, string(a.A.Type.sum()))
}

// Widen raises the leading dimensions that are too small, and the strides if asked, as
// hipblaslt-bench does. It returns a note for each that was given and that matters.
func (a *Arguments) Widen(strides bool) (notes []string) {
	for _, s := range a.shapes() {
		raise := func(flag string, n *int, least int, matters bool) {
			if *n != unset && *n < least {
				if matters {
					notes = append(notes, fmt.Sprintf("--%s%s %d is too small, and is raised to %d", flag, s.letter, *n, least))
				}
				*n = least
			}
		}
		raise("ld", &s.Leading, s.rows, s.Leading > 0)
		if strides {
			raise("stride_", &s.Stride, product(max(s.Leading, s.rows), s.columns), a.Batch > 1)
		}
	}
	return notes
}

// BiasType returns the one that was given, or else hipBLASLt's choice.
func (a *Arguments) BiasType() Type {
	switch d := types[a.D.Type].blas; {
	case a.Bias.Type != "":
		return a.Bias.Type
	case d == blas.I8:
		return "i32_r"
	case d == blas.FP8 || d == blas.BF8:
		return "f16_r"
	}
	return a.D.Type
}

// Flops counts the operations of the product.
func (a *Arguments) Flops() float64 {
	return 2 * float64(a.M) * float64(a.N) * float64(a.K) * float64(a.Batch)
}

// Bytes counts those of A, B and D.
func (a *Arguments) Bytes() float64 {
	of := func(m Matrix, rows, columns int) float64 {
		return float64(types[m.Type].blas.Size()) * float64(rows) * float64(columns) * float64(a.Batch)
	}
	return of(a.A, a.M, a.K) + of(a.B, a.K, a.N) + of(a.D, a.M, a.N)
}

// Op returns "N" or "T".
func (m Matrix) Op() string { return when(m.Transposed, "T") + when(!m.Transposed, "N") }

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func (f Factor) String() string {
	if f.Poison {
		return "nan"
	}
	return strings.NewReplacer("-", "n", ".", "p", "+", "").Replace(fmt.Sprint(f.Value))
}

// Suffix describes the arguments as the end of a test's name does in hipBLASLt, so that its filters carry over.
func (a *Arguments) Suffix() string {
	scaled := func(s Scaling, mark string) string { return when(s != Unscaled, mark) + when(s == ByVector, "V") }
	return strings.Join([]string{
		string(a.A.Type + a.B.Type + a.C.Type + a.D.Type), a.Compute, when(a.Activation != "none", "_"+a.Activation),
		when(a.HasBias, "_BIASd_"+string(a.BiasType())), when(a.Gradient, "_GRAD"), when(a.HasE && !a.Gradient, "_AUX"),
		fmt.Sprintf("_%s%s_%d_%d_%d", a.A.Op(), a.B.Op(), a.M, a.N, a.K),
		fmt.Sprintf("_%v_%d_%d_%v_%d_%d", a.Alpha, a.A.Leading, a.B.Leading, a.Beta, a.C.Leading, a.D.Leading),
		when(a.HasE, fmt.Sprint("_", a.E.Leading)), fmt.Sprint("_", a.Batch),
		scaled(a.ScaleA, "_SA"), scaled(a.ScaleB, "_SB"),
		when(a.ScaleC, "_SC"), when(a.ScaleD, "_SD"), when(a.ScaleE, "_SAux"), when(a.ScaleAlpha, "_SAV"),
		when(a.AmaxA, "_ASA"), when(a.AmaxB, "_ASB"), when(a.AmaxD, "_AMaxD"),
		when(a.Groups > 0, fmt.Sprint("_GG", a.Groups)),
		when(a.A.Swizzled, "_SwizzleA"), when(a.B.Swizzled, "_SwizzleB"), when(a.InPlace, "_C_EQUAL_D"),
		when(a.Extension, "_APIExt"), when(a.ExtensionProblem, "_APIExtSet"),
		when(a.Method == ByIndex, "_APIAlgoIndex"), when(a.Method == All, "_APIFindAllAlgo"),
		when(a.UserArguments, "_UserArgs"),
		when(a.SplitK > 0, fmt.Sprint("_GSU", a.SplitK)), when(a.Band > 0, fmt.Sprint("_WGM", a.Band)),
	}, "")
}

// tooMany is more elements than any memory holds. Sums of a few such sizes, in bytes, do not overflow.
const tooMany = 1 << 52

// product multiplies two counts, up to [tooMany].
func product(a, b int) int { return int(min(float64(a)*float64(b), tooMany)) }
