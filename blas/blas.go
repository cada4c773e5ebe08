// Package blas multiplies matrices on an emulated GPU, with kernels that use its matrix
// instructions where it has them for the type. A [Problem] says what to compute. It is
// checked before anything runs, and one solution gives the same bits on every run.
//
// [Library.Multiply] needs no compiler for F32, F16 and BF16. Other types, and
// other solutions, are built through package compile on first use, and cached.
package blas

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"math"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/kernels/tile"
)

//go:generate go test -run TestPrebuiltKernelsAreFresh -update

var (
	//go:embed gemm.h
	source string
	//go:embed prebuilt
	prebuilt embed.FS
)

// Config says how a library gets its kernels, and chooses among them. The zero value is the usual way.
type Config struct {
	Compiler  string // as for package compile
	Models    string // a folder that 'wavetank rank train' wrote, in place of the embedded models
	PlainRule bool   // turns learned ranking off
	// Log is warned when there is no usable model, and gets the hits of the ranker's caches at the debug level.
	// Default: [slog.Default].
	Log *slog.Logger
}

// Library multiplies on one device, whatever its address space. It is safe for concurrent use.
type Library struct {
	gpu     *target.GPU
	kernels tile.Library
	chooser *tile.Chooser
}

// New returns a library for a device.
func New(d *wavetank.Device, config Config) *Library {
	gpu, _ := target.Lookup(d.GPU())         // a device has a known one
	files, _ := fs.Sub(prebuilt, "prebuilt") // the name is valid
	return &Library{
		gpu, tile.Library{Device: d, Problem: source, Prebuilt: files, Compiler: config.Compiler},
		tile.NewChooser(config.Models, config.PlainRule, config.Log),
	}
}

// A Solution is a kernel, with the choices that need no other.
type Solution struct {
	Index int    // among the kernels for the problem's types
	Name  string // gives its tile, its instruction and its schedule

	// The caller may change these. 0 counts as 1.
	SplitK int // how many workgroups share a tile; not every kernel can be split
	Band   int // how many columns of tiles are taken together
}

// Solutions lists those that can solve a problem, whose Data may be missing. Each kernel comes once, with its
// best split. The first is the one that [Library.Multiply] takes, and the likelier to be fast come early.
func (l *Library) Solutions(p Problem) ([]Solution, error) { return l.solutions(&p, math.MaxInt) }

func (l *Library) solutions(p *Problem, most int) (solutions []Solution, err error) {
	f, args, err := l.check(p, false)
	if err != nil {
		return nil, err
	}
	listed := make([]bool, len(f.Kernels))
	for _, c := range l.chooser.Choose(f, p.work(&args), l.kernels.Device.CUs()) {
		s := Solution{Index: c.Kernel, SplitK: c.SplitK}
		_, err = l.partition(f, p, s)
		if err != nil || listed[s.Index] {
			continue
		}
		listed[s.Index] = true
		s.Name = f.Kernels[s.Index].Name()
		solutions = append(solutions, s)
		if len(solutions) == most {
			break
		}
	}
	if solutions == nil {
		return nil, err
	}
	return solutions, nil
}

// Describe returns all that the ranker knows of a problem, as measurements record it.
func (l *Library) Describe(p Problem) (string, error) {
	_, args, err := l.check(&p, false)
	if err != nil {
		return "", err
	}
	return p.work(&args).String(), nil
}

// Multiply solves a problem, and returns once D is complete.
func (l *Library) Multiply(ctx context.Context, p Problem) error {
	solutions, err := l.solutions(&p, 1)
	if err != nil {
		return err
	}
	return l.Run(ctx, p, solutions[0])
}

// Run is like [Library.Multiply], with a given solution. Its results never depend on timing.
func (l *Library) Run(ctx context.Context, p Problem, s Solution) error {
	f, args, err := l.check(&p, true)
	if err != nil {
		return err
	}
	partition, err := l.partition(f, &p, s)
	if err != nil || p.M == 0 || p.N == 0 {
		return err
	}
	return l.kernels.Launch(ctx, partition, wavetank.Value(args))
}

// Build compiles the kernels of some solutions in parallel, so that running them need not.
func (l *Library) Build(ctx context.Context, p Problem, solutions ...Solution) error {
	f, _, err := l.check(&p, false)
	if err != nil {
		return err
	}
	var indices []int
	for _, s := range solutions {
		if _, err := l.partition(f, &p, s); err != nil {
			return err
		}
		indices = append(indices, s.Index)
	}
	return l.kernels.Build(ctx, f, indices)
}

// Workspace returns the bytes of device memory that a solution takes while it runs.
func (l *Library) Workspace(p Problem, s Solution) (int, error) {
	f, _, err := l.check(&p, false)
	if err != nil {
		return 0, err
	}
	partition, err := l.partition(f, &p, s)
	if err != nil {
		return 0, err
	}
	return partition.Workspace(), nil
}

func (l *Library) check(p *Problem, placed bool) (*tile.Family, arguments, error) {
	c := checker{Problem: p, gpu: l.gpu, placed: placed}
	args := c.arguments()
	if c.err != nil {
		return nil, args, c.err
	}
	f, err := tile.FamilyOf(tile.GEMM, l.gpu, p.A.Type.String(), p.B.Type.String())
	if err != nil {
		return nil, args, fmt.Errorf("%w: %w", ErrProblem, err)
	}
	return f, args, nil
}

func (l *Library) partition(f *tile.Family, p *Problem, s Solution) (tile.Partition, error) {
	partition, err := f.Partition(s.Index, p.size(), tile.Tuning{SplitK: s.SplitK, Band: s.Band}, l.kernels.Device.CUs())
	if err != nil {
		return partition, fmt.Errorf("%w: %w", ErrProblem, err)
	}
	return partition, nil
}
