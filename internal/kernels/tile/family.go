// Package tile has the kernels that matrix products and convolutions run on. All come from one source,
// tile.h, and differ in the size of their tiles, their instruction and their schedule. The variants for
// one pair of types on one GPU are a [Family]. This package ranks, builds and launches them.
//
// When workgroups share a tile, their parts are added in a fixed order, so no result depends on timing.
// A prebuilt file is named by a digest of its source, so a stale one is never used. A learned model
// chooses among the kernels, or a plain estimate of their cost where no model is usable.
package tile

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/kernels/rank"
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
	Side                 int // of the block that its core computes
	Schedule             Schedule
	core                 coreKind
}

// Name is that of its entry point.
func (k Kernel) Name() string {
	schedule := strings.ToLower(k.Schedule.String())
	return fmt.Sprintf("tile%dx%dx%d_%s%d_%s", k.Rows, k.Columns, k.Depth, k.core, k.Side, schedule)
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
	core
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
	c, ok := coreFor(gpu, a, b)
	if !ok {
		return nil, fmt.Errorf("%v has no matrix instruction for %s times %s", gpu, a, b)
	}
	f := &Family{solver: solver, gpu: gpu, name: fmt.Sprintf("%s-%s-%s", portableName(gpu), a, b), core: c}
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

// portableName is the target of a GPU's embedded kernels. Radeon's families have many chips, which share them.
func portableName(gpu *target.GPU) string {
	if gpu.Generation == target.GFX9 {
		return gpu.Name
	}
	return gpu.Generic
}

func (f *Family) kernel(tile [2]int, depth, side int, schedule Schedule) Kernel {
	return Kernel{tile[0], tile[1], depth, side, schedule, f.kind}
}

// depths returns those that a step may have.
func (f *Family) depths() []int {
	least := max(4*f.pieceLength, 8)
	return []int{least, 2 * least, 4 * least}
}

func (f *Family) addGEMMKernels() {
	sides := f.sides()
	widest := 128 * 4 / f.sumSize()
	// The usual kernels are each tile at the least depth, which is most often the fastest, and three that split.
	side := sides[0]
	depths := f.depths()
	tiles := [][2]int{{64, 64}, {128, 64}, {64, 128}, {128, 128}, {64, 32}, {32, 64}, {128, 32}, {32, 128}, {32, 32}}
	for _, tile := range tiles {
		if tile[0]*tile[1] <= 128*widest {
			f.Kernels = append(f.Kernels, f.kernel(tile, depths[0], side, Whole))
		}
	}
	f.Kernels = append(f.Kernels,
		f.kernel([2]int{64, 64}, depths[0], side, SplitK),
		f.kernel([2]int{128, 32}, depths[0], side, SplitK),
		f.kernel([2]int{32, 32}, depths[2], side, SplitK))
	f.Usual = len(f.Kernels)
	for _, tile := range tiles {
		for _, depth := range depths {
			for _, side := range sides {
				for schedule := range StreamK + 1 {
					k := f.kernel(tile, depth, side, schedule)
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
	for _, tile := range [][2]int{
		{64, 64}, {128, 64}, {64, 128}, {128, 128}, {64, 32}, {128, 32}, {32, 32}, {32, 64},
		{64, 16}, {128, 16}, {16, 16},
	} {
		side := min(tile[0], tile[1], f.sides()[0])
		depths := f.depths()
		f.Kernels = append(f.Kernels,
			f.kernel(tile, depths[1], side, Whole),
			f.kernel(tile, depths[2], side, Whole),
			f.kernel(tile, depths[2], side, SplitK))
	}
	f.Usual = len(f.Kernels)
}

// waves returns how many share each dimension of a tile. Where they are narrow, there are more.
func (f *Family) waves(k Kernel) (down, across int) {
	along := func(extent int) int { return min(divideUp(extent, 32), 2) }
	return min(along(k.Rows)*64/f.gpu.Lanes, k.Rows/k.Side), along(k.Columns)
}

func (f *Family) threads(k Kernel) int {
	down, across := f.waves(k)
	return down * across * f.gpu.Lanes
}

// text returns the source of some kernels for a problem.
func (f *Family) text(problem string, kernels []Kernel) []byte {
	text := fmt.Appendln(nil, "#define LANES", f.gpu.Lanes)
	if f.gpu.Has(target.OCPFloat8) {
		text = fmt.Appendln(text, "#define FP8_GREATEST 448")
	} else if f.gpu.Has(target.Float8) {
		text = fmt.Appendln(text, "#define FP8_GREATEST 240")
	}
	text = fmt.Appendln(text, source+problem)
	var sides []int
	for _, k := range kernels {
		if !slices.Contains(sides, k.Side) {
			sides = append(sides, k.Side)
			text = fmt.Appendln(text, f.definition(f.gpu, k.Side))
		}
		down, across := f.waves(k)
		text = fmt.Appendf(text, "KERNEL(%s, Core%d, %d, %d, %d, %d, %d, %v)\n",
			k.Name(), k.Side, k.Rows, k.Columns, k.Depth, down, across, k.Schedule)
	}
	return text
}
