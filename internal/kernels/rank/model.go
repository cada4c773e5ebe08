package rank

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/kernels/rank/net"
)

// Schema names the features of problems and of kernels, in their order.
type Schema struct{ Problem, Kernel []string }

// splitFeature ends each kernel's row.
const splitFeature = "log_split_k"

func (s Schema) row() []string { return append(slices.Clone(s.Kernel), splitFeature) }

// A Model is the two networks for one solver. It never changes.
type Model struct {
	metadata
	source          string // the file of the metadata
	problem, kernel tower
}

// version is that of the metadata.
const version = 1

type metadata struct {
	Version    int      `json:"version"`
	Solver     string   `json:"solver"`
	Predicts   string   `json:"predicts"`
	GPUs       []string `json:"architectures"`
	Precisions []string `json:"precisions"`
	Training   Training `json:"training"`
	Problem    encoder  `json:"input_encoder"`
	Kernel     encoder  `json:"kernel_config_encoder"`
}

type encoder struct {
	Digest   string    `json:"digest"` // of its network, so that files of two trainings are never mixed
	Features []feature `json:"features"`
}

// A feature has the range that training saw.
type feature struct {
	Name     string  `json:"name"`
	Least    float32 `json:"least"`
	Greatest float32 `json:"greatest"`
}

// UnmarshalJSON leaves a range that is missing invalid.
func (f *feature) UnmarshalJSON(text []byte) error {
	type plain feature
	f.Least, f.Greatest = float32(math.NaN()), float32(math.NaN())
	return json.Unmarshal(text, (*plain)(f))
}

// scale maps that range to that from -1 to 1. A value beyond it counts as its end, since a network extrapolates badly.
func (f feature) scale(x float32) float32 {
	return (2*min(max(x, f.Least), f.Greatest) - f.Least - f.Greatest) / cmp.Or(f.Greatest-f.Least, 1)
}

type tower struct {
	features []feature
	*net.Network
}

func (t tower) scale(rows [][]float32) net.Batch {
	batch := net.Zeros(len(rows), len(t.features))
	for i, row := range rows {
		for j, f := range t.features {
			batch.Row(i)[j] = f.scale(row[j])
		}
	}
	return batch
}

func (t tower) embed(rows [][]float32) net.Batch { return t.Apply(t.scale(rows)) }

// check says why the model cannot answer a request.
func (m *Model) check(req Request) error {
	untrained := func(known []string, asked string) error {
		return fmt.Errorf("%s: the model was trained on %s, and not on %s", m.source, strings.Join(known, ", "), asked)
	}
	hasOtherWidth := func(c candidate) bool { return len(c.row) != m.kernel.Inputs() }
	switch {
	case !slices.Contains(m.GPUs, req.GPU):
		return untrained(m.GPUs, req.GPU)
	case !slices.Contains(m.Precisions, req.Precision):
		return untrained(m.Precisions, req.Precision)
	case len(req.Problem) != m.problem.Inputs() || slices.ContainsFunc(req.candidates(), hasOtherWidth):
		return fmt.Errorf("%s: the model takes other features", m.source)
	}
	return nil
}
