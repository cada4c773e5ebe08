// Package conv computes convolutions and their gradients on an emulated GPU, as implicit matrix products.
// A [Problem] says what to compute. It is checked before anything runs, sums are formed in F32 and
// rounded once, and one solution gives the same bits on every run. No compiler is needed.
package conv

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
	//go:embed conv.h
	source string
	//go:embed prebuilt
	prebuilt embed.FS
)

// Config says how a library chooses among its kernels. The zero value is the usual way.
type Config struct {
	Models    string // a folder that 'wavetank rank train' wrote, in place of the embedded models
	PlainRule bool   // turns learned ranking off
	// Log is warned when there is no usable model, and gets the hits of the ranker's caches at the debug level.
	// Default: [slog.Default].
	Log *slog.Logger
}

// Library convolves on one device, whatever its address space. It is safe for concurrent use.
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
		gpu, tile.Library{Device: d, Problem: source, Prebuilt: files},
		tile.NewChooser(config.Models, config.PlainRule, config.Log),
	}
}

// A Solution is a kernel with a split.
type Solution struct {
	Index  int    // among the kernels for the problem's type
	SplitK int    // how many workgroups share a tile; 0 counts as 1
	Name   string // gives the tile, the instruction, the schedule and the split
}

// Solutions lists those that can solve a problem, whose Data may be missing. The
// first is the one that [Library.Convolve] takes, and the likelier to be fast come early.
func (l *Library) Solutions(p Problem) ([]Solution, error) {
	low, f, err := l.lower(&p)
	if err != nil {
		return nil, err
	}
	return l.solutions(low, f, math.MaxInt)
}

// Describe returns all that the ranker knows of a problem, as measurements record it.
func (l *Library) Describe(p Problem) (string, error) {
	low, _, err := l.lower(&p)
	if err != nil {
		return "", err
	}
	return low.work().String(), nil
}

// Convolve solves a problem, and returns once the result is complete.
func (l *Library) Convolve(ctx context.Context, p Problem) error {
	low, f, err := l.lower(&p)
	if err != nil {
		return err
	}
	solutions, err := l.solutions(low, f, 1)
	if err != nil {
		return err
	}
	return l.run(ctx, low, f, solutions[0])
}

// Run is like [Library.Convolve], with a given solution. Its results never depend on timing.
func (l *Library) Run(ctx context.Context, p Problem, s Solution) error {
	low, f, err := l.lower(&p)
	if err != nil {
		return err
	}
	return l.run(ctx, low, f, s)
}

func (l *Library) lower(p *Problem) (*lowering, *tile.Family, error) {
	low, err := lower(p)
	if err != nil {
		return nil, nil, err
	}
	f, err := tile.FamilyOf(tile.Conv, l.gpu, p.Type.String(), p.Type.String())
	return low, f, err
}

func (l *Library) solutions(low *lowering, f *tile.Family, most int) (solutions []Solution, err error) {
	for _, c := range l.chooser.Choose(f, low.work(), l.kernels.Device.CUs()) {
		s := Solution{Index: c.Kernel, SplitK: c.SplitK, Name: f.Name(c)}
		_, err = l.partitions(low, f, s)
		if err != nil {
			continue
		}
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

// partitions returns one for each product.
func (l *Library) partitions(low *lowering, f *tile.Family, s Solution) ([]tile.Partition, error) {
	partitions := make([]tile.Partition, len(low.products))
	for i, p := range low.products {
		partition, err := f.Partition(s.Index, low.size(p), tile.Tuning{SplitK: s.SplitK}, l.kernels.Device.CUs())
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrProblem, err)
		}
		partitions[i] = partition
	}
	return partitions, nil
}

func (l *Library) run(ctx context.Context, low *lowering, f *tile.Family, s Solution) error {
	partitions, err := l.partitions(low, f, s)
	if err != nil {
		return err
	}
	if err := low.checkMemory(); err != nil {
		return err
	}
	for i, partition := range partitions {
		if err := low.launch(ctx, &l.kernels, low.products[i], partition); err != nil {
			return err
		}
	}
	return nil
}
