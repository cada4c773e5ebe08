package tile

import (
	"fmt"
	"math"

	"github.com/wavetank/wavetank/internal/kernels/rank"
)

// A feature is one number that the ranker is told about a T.
type feature[T any] struct {
	name string
	of   func(T) float64
}

func log2(n int) float64 { return math.Log2(float64(max(n, 1))) }

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// waste is what covering a length with whole units costs.
func waste(length, unit int) float64 { return log2(divideUp(max(length, 1), unit)*unit) - log2(length) }

var typeSizes = map[string]int{"f64": 8, "f32": 4, "f16": 2, "bf16": 2, "fp8": 1, "bf8": 1, "i8": 1}

// A change to either list needs new models, and no new measurements.
var (
	problemFeatures = func() []feature[Work] {
		const longRun, manyTiles = 64, 16 // more make no difference
		features := []feature[Work]{
			{"log_rows", func(w Work) float64 { return log2(w.Rows) }},
			{"log_columns", func(w Work) float64 { return log2(w.Columns) }},
			{"log_depth", func(w Work) float64 { return log2(w.Depth) }},
			{"log_batch", func(w Work) float64 { return log2(w.Batch) }},
			{"log_launches", func(w Work) float64 { return log2(w.Launches) }},
			{"log_element_size", func(w Work) float64 { return log2(typeSizes[w.A]) }},
			{"integers", func(w Work) float64 { return indicator(w.A == "i8") }},
		}
		for i, name := range []string{"a", "b"} {
			features = append(features,
				feature[Work]{"log_run_" + name, func(w Work) float64 { return log2(min(w.Runs[i], longRun)) }},
				feature[Work]{"padded_" + name, func(w Work) float64 { return indicator(w.Padded[i]) }})
		}
		for _, unit := range []int{16, 32, 64, 128} {
			logTiles := func(w Work) float64 { return math.Log2(min(w.Tiles(unit), manyTiles)) }
			features = append(features,
				feature[Work]{fmt.Sprint("row_waste_", unit), func(w Work) float64 { return waste(w.Rows, unit) }},
				feature[Work]{fmt.Sprint("column_waste_", unit), func(w Work) float64 { return waste(w.Columns, unit) }},
				feature[Work]{fmt.Sprint("depth_waste_", unit), func(w Work) float64 { return waste(w.Depth, unit) }},
				feature[Work]{fmt.Sprint("log_tiles_", unit), logTiles})
		}
		return features
	}()

	kernelFeatures = []feature[member]{
		{"log_rows", func(m member) float64 { return log2(m.Rows) }},
		{"log_columns", func(m member) float64 { return log2(m.Columns) }},
		{"log_depth", func(m member) float64 { return log2(m.Depth) }},
		{"log_side", func(m member) float64 { return log2(m.Side) }},
		{"log_piece_length", func(m member) float64 { return log2(m.family.pieceLength) }},
		{"log_sum_size", func(m member) float64 { return log2(m.family.sumSize()) }},
		{"log_threads", func(m member) float64 { return log2(m.family.threads(m.Kernel)) }},
		{"splits", func(m member) float64 { return indicator(m.Schedule == SplitK) }},
		{"streams", func(m member) float64 { return indicator(m.Schedule == StreamK) }},
	}

	// Schema names the features.
	Schema = rank.Schema{Problem: namesOf(problemFeatures), Kernel: namesOf(kernelFeatures)}
)

type member struct {
	Kernel
	family *Family
}

func namesOf[T any](features []feature[T]) (names []string) {
	for _, f := range features {
		names = append(names, f.name)
	}
	return names
}

func valuesOf[T any](features []feature[T], x T) []float32 {
	values := make([]float32, len(features))
	for i, f := range features {
		values[i] = float32(f.of(x))
	}
	return values
}
