package rank

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/wavetank/wavetank/internal/kernels/rank/net"
)

// A Sample is a request with the time of each of its [Request.Candidates].
type Sample struct {
	Request
	Times []time.Duration
}

// Training says how a model is made. The same samples then give the same model, on one kind of CPU.
type Training struct {
	Seed         uint64 `json:"seed"`
	Steps        int    `json:"steps"`
	Measurements string `json:"measurements"` // a digest, for the record
}

// The shape of the towers, and the pace of training.
const (
	towerWidth, towerBlocks, embeddingWidth = 48, 2, 16

	firstRate, weightDecay = 0.01, 0.1
)

// An example is a sample as training needs it: for each candidate, the score that it should get.
type example []struct {
	row            int // among the distinct ones of all samples
	target, weight float32
}

// Train fits a model to at least one sample of one solver. It reports each step that it has taken.
func Train(samples []Sample, schema Schema, how Training, progress func(steps int)) *Model {
	m := &Model{
		source:   "the new model",
		metadata: metadata{Version: version, Solver: samples[0].Solver, Predicts: "emulator time", Training: how},
	}
	var problems, rows [][]float32
	var examples []example
	places := map[string]int{}
	for _, s := range samples {
		e := newExample(s.Times)
		for i, c := range s.candidates() {
			if _, known := places[c.bits]; !known {
				places[c.bits] = len(rows)
				rows = append(rows, c.row)
			}
			e[i].row = places[c.bits]
		}
		problems = append(problems, s.Problem)
		examples = append(examples, e)
		m.GPUs = append(m.GPUs, s.GPU)
		m.Precisions = append(m.Precisions, s.Precision)
	}
	slices.Sort(m.GPUs)
	slices.Sort(m.Precisions)
	m.GPUs, m.Precisions = slices.Compact(m.GPUs), slices.Compact(m.Precisions)

	random := rand.New(rand.NewPCG(how.Seed, 0))
	problem := net.NewTower(random, len(schema.Problem), towerWidth, towerBlocks, embeddingWidth)
	kernel := net.NewTower(random, len(schema.row()), towerWidth, towerBlocks, embeddingWidth)
	m.problem = tower{rangesOf(schema.Problem, problems), problem.Network}
	m.kernel = tower{rangesOf(schema.row(), rows), kernel.Network}
	problemInputs, kernelInputs := m.problem.scale(problems), m.kernel.scale(rows)
	for step := range how.Steps {
		byProblem, byKernel := gradients(examples, problem.Forward(problemInputs), kernel.Forward(kernelInputs))
		rate := firstRate * float32(how.Steps-step) / float32(how.Steps)
		problem.Descend(byProblem, rate, weightDecay)
		kernel.Descend(byKernel, rate, weightDecay)
		progress(step + 1)
	}
	m.Problem, m.Kernel = encoder{problem.Digest(), m.problem.features}, encoder{kernel.Digest(), m.kernel.features}
	return m
}

// newExample weighs the fast candidates most, since only their order matters.
func newExample(times []time.Duration) example {
	e := make(example, len(times))
	best := slices.Min(times)
	var total float32
	for i, t := range times {
		speed := float64(best) / float64(t)
		e[i].target, e[i].weight = float32(math.Log(speed)), float32(speed*speed)
		total += e[i].weight
	}
	for i := range e {
		e[i].weight /= total
	}
	return e
}

// gradients returns those of the weighted squared error of the scores, by each embedding.
// What all scores of a problem have in common changes no order, and is no error.
func gradients(examples []example, problems, kernels net.Batch) (byProblem, byKernel net.Batch) {
	byProblem, byKernel = net.Zeros(problems.Len(), problems.Width), net.Zeros(kernels.Len(), kernels.Width)
	var errs []float32
	for i, e := range examples {
		problem, dProblem := problems.Row(i), byProblem.Row(i)
		var mean float32
		errs = errs[:0]
		for j, c := range e {
			errs = append(errs, dot(problem, kernels.Row(c.row))-c.target)
			mean += c.weight * errs[j]
		}
		for j, c := range e {
			slope := c.weight * (errs[j] - mean)
			dKernel := byKernel.Row(c.row)
			for k, x := range kernels.Row(c.row) {
				dProblem[k] += slope * x
				dKernel[k] += slope * problem[k]
			}
		}
	}
	return byProblem, byKernel
}

func rangesOf(names []string, rows [][]float32) (features []feature) {
	for i, name := range names {
		f := feature{name, rows[0][i], rows[0][i]}
		for _, row := range rows {
			f.Least, f.Greatest = min(f.Least, row[i]), max(f.Greatest, row[i])
		}
		features = append(features, f)
	}
	return features
}
