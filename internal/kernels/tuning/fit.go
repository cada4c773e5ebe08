package tuning

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/wavetank/wavetank/internal/kernels/rank"
	"github.com/wavetank/wavetank/internal/kernels/tile"
)

// HeldOut reports whether a problem is among the fifth that training never sees. That
// depends on its size alone, so that none is seen on another GPU or in another type.
func (r *Record) HeldOut() bool {
	w := r.Work
	return sha256.Sum256(fmt.Appendln(nil, w.Rows, w.Columns, w.Depth, w.Batch))[0]%5 == 0
}

// BySolver groups records.
func BySolver(records []Record) map[tile.Solver][]Record {
	groups := map[tile.Solver][]Record{}
	for _, r := range records {
		groups[r.Solver] = append(groups[r.Solver], r)
	}
	return groups
}

// Digest identifies some records, however their files are laid out.
func Digest(records []Record) string { return fmt.Sprintf("%x", sha256.Sum256(Format(records))) }

// Fit trains a model on those records of one solver that are not held out.
func Fit(records []Record, seed uint64, steps int, progress func(steps int)) (*rank.Model, error) {
	var samples []rank.Sample
	for _, r := range records {
		if !r.HeldOut() {
			samples = append(samples, r.Sample)
		}
	}
	if samples == nil {
		return nil, errors.New("every problem is among those that are held out of training: measure more")
	}
	how := rank.Training{Seed: seed, Steps: steps, Measurements: Digest(records)}
	return rank.Train(samples, tile.Schema, how, progress), nil
}

// Figures compare ways to choose on the problems that were held out. Each is the geometric
// mean of the recorded time of what it chooses, over that of the fastest candidate.
type Figures struct {
	Problems int
	Learned  float64 // the library's first choice
	Plain    float64 // the same, under the plain rule
	Single   float64 // for each precision, the one kernel and split that did best on the other problems
}

func (f Figures) String() string {
	if f.Problems == 0 {
		return "there are too few problems to judge the model by"
	}
	return fmt.Sprintf("on %d problems held out, the first choice takes %.3f times as long as the fastest; "+
		"by the plain rule %.3f; the best single configuration %.3f",
		f.Problems, f.Learned, f.Plain, f.Single)
}

// Judge returns the figures for one solver. It leaves out a problem of a kind that the model was not trained on.
func Judge(records []Record, ranker *rank.Ranker) Figures {
	var f Figures
	singles := bestSingles(records)
	for _, r := range records {
		if !r.HeldOut() {
			continue
		}
		if learned, _, err := ranker.Rank(r.Request); err == nil {
			f.Problems++
			f.Learned += r.loss(r.Family.Prefer(learned)[0])
			f.Plain += r.loss(r.Family.Prefer(r.Family.ByRule(r.Work, r.CUs))[0])
			f.Single += r.loss(singles[r.Precision])
		}
	}
	mean := func(sum float64) float64 { return math.Exp(sum / float64(f.Problems)) }
	return Figures{f.Problems, mean(f.Learned), mean(f.Plain), mean(f.Single)}
}

// loss returns the logarithm of a choice's time over the best.
// A split that is too large for the problem gives way to the nearest.
func (r *Record) loss(c rank.Choice) float64 {
	at := -1
	for i, other := range r.Candidates() {
		if other.Kernel == c.Kernel && (at < 0 || other.SplitK <= c.SplitK) {
			at = i
		}
	}
	return math.Log(float64(r.Times[at]) / float64(slices.Min(r.Times)))
}

func bestSingles(records []Record) map[string]rank.Choice {
	training := map[string][]Record{}
	for _, r := range records {
		if !r.HeldOut() {
			training[r.Precision] = append(training[r.Precision], r)
		}
	}
	singles := map[string]rank.Choice{}
	for precision, group := range training {
		least := math.Inf(1)
		widest := slices.MaxFunc(group, func(a, b Record) int { return len(a.Times) - len(b.Times) })
		for _, c := range widest.Candidates() {
			var total float64
			for _, r := range group {
				total += r.loss(c)
			}
			if total < least {
				least = total
				singles[precision] = c
			}
		}
	}
	return singles
}
