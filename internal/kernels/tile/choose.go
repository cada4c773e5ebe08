package tile

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/wavetank/wavetank/internal/kernels/rank"
)

// splits are the values of split-K that are ranked.
var splits = [...]int{2, 4, 8, 16}

// listWith returns the kernels as the ranker takes them, with the first few splits.
func (f *Family) listWith(few int) *rank.List {
	kernels := make([]rank.Kernel, len(f.Kernels))
	for i, k := range f.Kernels {
		kernels[i].Features = valuesOf(kernelFeatures, member{k, f})
		if k.Schedule == SplitK {
			kernels[i].Splits = splits[:few]
		}
	}
	return rank.NewList(kernels)
}

// Request returns the question for the ranker.
func (f *Family) Request(w Work) rank.Request {
	const (
		shallowest = 64  // part of a tile
		mostTiles  = 256 // more fill the host without a split, which would only take memory
	)
	few := 0
	for few < len(splits) && w.Depth/splits[few] >= shallowest {
		few++
	}
	precision := w.A
	if precision == "bf8" {
		precision = "fp8" // their kernels differ only in a table
	}
	return rank.Request{
		GPU: f.gpu.Name, Solver: string(f.solver), Precision: precision,
		Problem: valuesOf(problemFeatures, w), Kernels: f.lists[few](), SplitK: w.Tiles(64) <= mostTiles,
	}
}

// Name returns that of a choice's kernel, with its split if it has one.
func (f *Family) Name(c rank.Choice) string {
	if k := f.Kernels[c.Kernel]; k.Schedule == SplitK {
		return fmt.Sprint(k.Name(), c.SplitK)
	}
	return f.Kernels[c.Kernel].Name()
}

// ByRule ranks the candidates by [Partition.Cost], on a GPU with some compute units.
func (f *Family) ByRule(w Work, cus int) []rank.Choice {
	choices := f.Request(w).Candidates()
	for i, c := range choices {
		choices[i].Score = float32(math.Inf(-1))
		if p, err := f.Partition(c.Kernel, w.Size, Tuning{SplitK: c.SplitK}, cus); err == nil {
			choices[i].Score = float32(-math.Log(p.Cost()))
		}
	}
	slices.SortStableFunc(choices, func(a, b rank.Choice) int { return cmp.Compare(b.Score, a.Score) })
	return choices
}

// Prefer moves the usual kernels to the front, since compiling another takes longer than it is likely to save.
func (f *Family) Prefer(choices []rank.Choice) []rank.Choice {
	preferred := make([]rank.Choice, 0, len(choices))
	for _, usual := range []bool{true, false} {
		for _, c := range choices {
			if c.Kernel < f.Usual == usual {
				preferred = append(preferred, c)
			}
		}
	}
	return preferred
}
