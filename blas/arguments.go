package blas

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/format/number"
	"github.com/wavetank/wavetank/internal/kernels/tile"
)

// ErrProblem means that a problem, or a solution for it, makes no sense. Nothing has run.
var ErrProblem = errors.New("invalid matrix product")

// These are the structures of gemm.h.
type (
	arguments struct {
		a, b, c, d, aux, bias                                matrixArgument
		scaleA, scaleB, scaleC, scaleD, scaleAux, scaleAlpha scaleArgument
		alpha, beta                                          uint64
		m, n, k                                              uint32
		activation                                           Activation
	}
	matrixArgument struct {
		data, leading, stride uint64
		typ                   Type
		order                 order
	}
	scaleArgument struct{ data, step uint64 }

	order uint32
)

const (
	alongRows order = iota
	alongDepth
	swizzled
)

// spanOf returns the elements from the first to the last of an array with some counts and steps, if that is a size.
func spanOf(dimensions ...[2]int) (span int, fits bool) {
	const limit = 1 << 56
	span, fits = 1, true
	empty := false
	for _, d := range dimensions {
		count, step := d[0], d[1]
		fits = fits && count >= 0 && step >= 0 && (count <= 1 || step <= limit/count)
		span += (count - 1) * step
		empty = empty || count == 0
	}
	if empty {
		return 0, fits
	}
	return span, fits
}

// checker turns a problem into arguments, and keeps the first reason why it cannot.
type checker struct {
	*Problem
	gpu    *target.GPU
	placed bool // the memory matters, as well as the shapes
	err    error
}

func (c *checker) require(holds bool, format string, args ...any) {
	if !holds && c.err == nil {
		c.err = fmt.Errorf("%w: %s", ErrProblem, fmt.Sprintf(format, args...))
	}
}

func (p *Problem) batch() int { return cmp.Or(p.Batch, 1) }

// depth leaves out the terms that count for nothing, so that no NaN among them spreads.
func (p *Problem) depth() int {
	if p.Alpha == 0 {
		return 0
	}
	return p.K
}

func (p *Problem) size() tile.Size {
	return tile.Size{Rows: max(p.M, 1), Columns: max(p.N, 1), Depth: p.depth(), Batch: p.batch()}
}

func (p *Problem) work(args *arguments) tile.Work {
	w := tile.Work{A: p.A.Type.String(), B: p.B.Type.String(), Size: p.size(), Launches: 1, Runs: [2]int{1, 1}}
	if args.a.order == alongRows {
		w.Runs[0] = w.Rows
	}
	if args.b.order == alongRows {
		w.Runs[1] = w.Columns
	}
	return w
}

func (c *checker) arguments() arguments {
	sum := c.A.Type.Sum()
	c.require(min(c.M, c.N, c.K, c.Batch) >= 0 && max(c.M, c.N, c.K, c.Batch) <= math.MaxInt32,
		"M, N, K and Batch must be from 0 to 2^31-1, and are %d, %d, %d and %d", c.M, c.N, c.K, c.Batch)
	c.require(c.Activation <= GELU && (c.Activation != GELU || sum != I32),
		"the activation is unknown, or is GELU of integers")
	if c.err != nil {
		return arguments{}
	}
	args := arguments{
		a: c.operand("A", c.A, c.M, c.A.Transposed), b: c.operand("B", c.B, c.N, !c.B.Transposed), d: c.output("D", c.D),
		scaleA: c.scale("ScaleA", c.ScaleA, c.M), scaleB: c.scale("ScaleB", c.ScaleB, c.N),
		scaleAlpha: c.scale("ScaleAlpha", c.ScaleAlpha, c.M), scaleC: c.scale("ScaleC", c.ScaleC, c.M),
		scaleD: c.scale("ScaleD", c.ScaleD, c.M), scaleAux: c.scale("ScaleAux", c.ScaleAux, c.M),
		alpha: c.factor("Alpha", c.Alpha), beta: c.factor("Beta", c.Beta),
		m: uint32(c.M), n: uint32(c.N), k: uint32(c.K), activation: c.Activation,
	}
	if c.Beta != 0 {
		args.c = c.plain("C", c.C, c.N)
	}
	if !tile.Absent(c.Aux.Data) {
		args.aux = c.output("Aux", c.Aux)
	}
	if !tile.Absent(c.Bias.Data) {
		args.bias = c.plain("Bias", c.Bias, 1)
	}
	c.checkAliases(&args)
	return args
}

// checkAliases refuses an output that starts where another matrix does. Only C may be D.
func (c *checker) checkAliases(args *arguments) {
	if d := args.d.data; d != 0 {
		c.require(d != args.c.data || args.d == args.c,
			"C starts where D does, but has another type, leading dimension or stride")
		c.require(d != args.a.data && d != args.b.data && d != args.aux.data && d != args.bias.data,
			"D starts where A, B, Aux or Bias does")
	}
	if aux := args.aux.data; aux != 0 {
		c.require(aux != args.a.data && aux != args.b.data && aux != args.c.data && aux != args.bias.data,
			"Aux starts where A, B, C or Bias does")
	}
}

func (c *checker) factor(name string, x float64) uint64 {
	format := map[Type]*number.Format{F64: number.F64, F32: number.F32, I32: number.I32}[c.A.Type.Sum()]
	c.require(!format.IsInteger() || format.Round(x) == x,
		"%s is %v, and must be an i32 in a product of integers", name, x)
	c.require(math.IsInf(x, 0) || !math.IsInf(format.Round(x), 0), "%s is %v, which is too large for the sums", name, x)
	return format.Bits(x)
}

// operand checks A or B, whose rows are those of D or its columns.
func (c *checker) operand(name string, m Matrix, rows int, deepFirst bool) (a matrixArgument) {
	used := c.depth() > 0
	switch {
	case m.Swizzled && m.Type.Size() > 0:
		length := SwizzledLen(m.Type, rows, c.K)
		m.Leading = 0
		a = c.matrix(name, m, length, 1, used)
		a.leading, a.order = uint64(swizzledDepth(m.Type, c.K)), swizzled
	case deepFirst:
		a = c.matrix(name, m, c.K, rows, used)
		a.order = alongDepth
	default:
		a = c.matrix(name, m, rows, c.K, used)
	}
	return a
}

func (c *checker) plain(name string, m Matrix, columns int) matrixArgument {
	c.require(!m.Transposed && !m.Swizzled, "%s cannot be transposed or swizzled", name)
	return c.matrix(name, m, c.M, columns, true)
}

func (c *checker) output(name string, m Matrix) matrixArgument {
	a := c.plain(name, m, c.N)
	one, _ := spanOf([2]int{c.M, 1}, [2]int{c.N, int(a.leading)})
	all, _ := spanOf([2]int{c.M, 1}, [2]int{c.batch(), m.Stride})
	interleaved := m.Stride >= c.M && (c.N == 1 || int(a.leading) >= all)
	c.require(c.batch() == 1 || m.Stride >= one || interleaved,
		"the matrices of %s overlap: each spans %d elements, and its Stride is %d", name, one, m.Stride)
	return a
}

func (c *checker) matrix(name string, m Matrix, rows, columns int, used bool) matrixArgument {
	leading := cmp.Or(m.Leading, rows)
	span, fits := spanOf([2]int{rows, 1}, [2]int{columns, leading}, [2]int{c.batch(), m.Stride})
	c.require(m.Type.Size() > 0, "%s has no type", name)
	c.require(m.Type.Sum() == c.A.Type.Sum(), "%s cannot be of %v when A is of %v", name, m.Type, c.A.Type)
	isFloat8 := m.Type == FP8 || m.Type == BF8
	c.require(!isFloat8 || c.gpu.Has(target.Float8), "%s is of %v, which %v lacks", name, m.Type, c.gpu)
	c.require(leading >= rows, "%s has %d rows as it is stored, and a leading dimension of %d", name, rows, leading)
	c.require(fits, "the leading dimension or the stride of %s is negative or too large", name)
	a := matrixArgument{leading: uint64(leading), stride: uint64(m.Stride), typ: m.Type}
	if c.batch() == 1 {
		a.stride = 0
	}
	if used {
		a.data = c.address(name, m.Data, m.Type, span)
	}
	return a
}

func (c *checker) scale(name string, s Scale, length int) (a scaleArgument) {
	if tile.Absent(s.Data) {
		return a
	} else if s.Vector {
		return scaleArgument{c.address(name, s.Data, c.A.Type.Sum(), length), 1}
	}
	return scaleArgument{c.address(name, s.Data, c.A.Type.Sum(), 1), 0}
}

func (c *checker) address(name string, m Memory, t Type, elements int) uint64 {
	if !c.placed || c.err != nil || c.M == 0 || c.N == 0 {
		return 0
	}
	if tile.Absent(m) {
		c.require(false, "%s has no Data", name)
		return 0
	}
	c.require(m.Size() >= elements*t.Size(), "%s needs %d bytes, and its Data has %d", name, elements*t.Size(), m.Size())
	c.require(m.Addr()%uint64(t.Size()) == 0, "%s is not aligned to its elements", name)
	return m.Addr()
}
