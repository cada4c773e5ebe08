// Package tile has the kernels that matrix products and convolutions run on: their one
// source, the choices that make it a family, and the ranking, building and launching of them.
package tile

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wavetank/wavetank/internal/rank"
	"github.com/wavetank/wavetank/internal/target"
)

//go:embed tile.h
var source string

// Schedule is how the work is dealt to workgroups.
type Schedule uint8

// The schedules, which tile.h explains.
const (
	Whole Schedule = iota
	SplitK
	StreamK
)

func (s Schedule) String() string { return [...]string{"Whole", "SplitK", "StreamK"}[s] }

// Kernel is one member of a family.
type Kernel struct {
	Rows, Columns, Depth int // of a tile, and of one step through it
	Side                 int // of the block that its matrix instruction computes
	Schedule             Schedule
}

// Name is that of its entry point.
func (k Kernel) Name() string {
	return fmt.Sprintf("tile%dx%dx%d_mfma%d_%s", k.Rows, k.Columns, k.Depth, k.Side, strings.ToLower(k.Schedule.String()))
}

// wavesAlong returns how many waves share one dimension of a tile.
func wavesAlong(extent int) int { return min(divideUp(extent, 32), 2) }

// An instruction is a kind of matrix instruction, in the source's terms.
type instruction struct {
	builtin             string // with a verb for its shape
	element, piece, sum string
	pieceLength         int
}

func instructionFor(gpu *target.GPU, a, b string) (in instruction, ok bool) {
	first := gpu.Matrix == target.CDNA2
	isFloat8 := func(t string) bool { return t == "fp8" || t == "bf8" }
	if isFloat8(a) && isFloat8(b) {
		return instruction{"f32_%s_" + b + "_" + a, "uchar", "long", "float", 8}, !first
	} else if a == "i8" && !first {
		return instruction{"i32_%s_i8", "uchar", "long", "int", 8}, a == b
	}
	in, ok = map[string]instruction{
		"f64":  {"f64_%sf64", "ulong", "double", "double", 1},
		"f32":  {"f32_%sf32", "uint", "float", "float", 1},
		"f16":  {"f32_%sf16", "ushort", "half4", "float", 4},
		"bf16": {"f32_%sbf16_1k", "ushort", "short4", "float", 4},
		"i8":   {"i32_%si8", "uchar", "int", "int", 4},
	}[a]
	return in, ok && a == b
}

// A Solver is a use of the tiles, with kernels and a model of its own.
type Solver string

// The solvers.
const (
	GEMM Solver = "gemm"
	Conv Solver = "conv"
)

// Family is a solver's kernels for two types on one GPU. It never changes.
type Family struct {
	Kernels []Kernel
	// Usual is how many of those, from the first, serve every problem well. They are built together, and may be embedded.
	Usual int

	solver Solver
	gpu    *target.GPU
	name   string
	instruction
	lists [len(splits) + 1]func() *rank.List // by the number of splits
}

type familyKey struct {
	solver Solver
	gpu    *target.GPU
	a, b   string
}

var families sync.Map // from a familyKey

// FamilyOf takes the types of A and B by names such as "f16" and "bf8".
func FamilyOf(solver Solver, gpu *target.GPU, a, b string) (*Family, error) {
	key := familyKey{solver, gpu, a, b}
	if f, known := families.Load(key); known {
		return f.(*Family), nil
	}
	in, ok := instructionFor(gpu, a, b)
	if !ok {
		return nil, fmt.Errorf("%v has no matrix instruction for %s times %s", gpu, a, b)
	}
	f := &Family{solver: solver, gpu: gpu, name: fmt.Sprintf("%v-%s-%s", gpu, a, b), instruction: in}
	if solver == Conv {
		f.addConvKernels()
	} else {
		f.addGEMMKernels()
	}
	for few := range f.lists {
		f.lists[few] = sync.OnceValue(func() *rank.List { return f.listWith(few) })
	}
	families.Store(key, f)
	return f, nil
}

// depths returns those that a step may have.
func (f *Family) depths() []int {
	least := max(4*f.pieceLength, 8)
	return []int{least, 2 * least, 4 * least}
}

func (f *Family) addGEMMKernels() {
	sides, widest := []int{32, 16}, 128
	if f.sumSize() == 8 {
		sides, widest = sides[1:], 64
	}
	// The usual kernels are each tile at the least depth, which is most often the fastest, and three that split.
	side, depths := sides[0], f.depths()
	tiles := [][2]int{{64, 64}, {128, 64}, {64, 128}, {128, 128}, {64, 32}, {32, 64}, {128, 32}, {32, 128}, {32, 32}}
	for _, tile := range tiles {
		if tile[0]*tile[1] <= 128*widest {
			f.Kernels = append(f.Kernels, Kernel{tile[0], tile[1], depths[0], side, Whole})
		}
	}
	f.Kernels = append(f.Kernels, Kernel{64, 64, depths[0], side, SplitK}, Kernel{128, 32, depths[0], side, SplitK}, Kernel{32, 32, depths[2], side, SplitK})
	f.Usual = len(f.Kernels)
	for _, tile := range tiles {
		for _, depth := range depths {
			for _, side := range sides {
				for schedule := range StreamK + 1 {
					k := Kernel{tile[0], tile[1], depth, side, schedule}
					if k.Rows*k.Columns <= 128*widest && !slices.Contains(f.Kernels[:f.Usual], k) {
						f.Kernels = append(f.Kernels, k)
					}
				}
			}
		}
	}
}

// addConvKernels makes few, so that all can be embedded. The narrow tiles are for small groups.
func (f *Family) addConvKernels() {
	for _, tile := range [][2]int{{64, 64}, {128, 64}, {64, 128}, {128, 128}, {64, 32}, {128, 32}, {32, 32}, {32, 64}, {64, 16}, {128, 16}, {16, 16}} {
		side, depths := min(tile[0], tile[1], 32), f.depths()
		f.Kernels = append(f.Kernels,
			Kernel{tile[0], tile[1], depths[1], side, Whole}, Kernel{tile[0], tile[1], depths[2], side, Whole}, Kernel{tile[0], tile[1], depths[2], side, SplitK})
	}
	f.Usual = len(f.Kernels)
}

func (f *Family) sumSize() int {
	if f.sum == "double" {
		return 8
	}
	return 4
}

func (f *Family) threads(k Kernel) int {
	return wavesAlong(k.Rows) * wavesAlong(k.Columns) * f.gpu.Lanes
}

// text returns the source of some kernels for a problem.
func (f *Family) text(problem string, kernels []Kernel) []byte {
	var text []byte
	if f.gpu.Has(target.OCPFloat8) {
		text = []byte("#define FP8_GREATEST 448\n")
	} else if f.gpu.Matrix != target.CDNA2 {
		text = []byte("#define FP8_GREATEST 240\n")
	}
	text = fmt.Appendln(text, source+problem)
	var sides []int
	for _, k := range kernels {
		if !slices.Contains(sides, k.Side) {
			sides = append(sides, k.Side)
			builtin := fmt.Sprintf(f.builtin, fmt.Sprintf("%dx%[1]dx%d", k.Side, f.pieceLength*f.gpu.Lanes/k.Side))
			text = fmt.Appendf(text, "INSTRUCTION(Core%d, __builtin_amdgcn_mfma_%s, %s, %s, %s, %[1]d)\n", k.Side, builtin, f.element, f.piece, f.sum)
		}
		text = fmt.Appendf(text, "KERNEL(%s, Core%d, %d, %d, %d, %d, %d, %v)\n",
			k.Name(), k.Side, k.Rows, k.Columns, k.Depth, wavesAlong(k.Rows), wavesAlong(k.Columns), k.Schedule)
	}
	return text
}
