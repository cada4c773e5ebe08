package record

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/internal/tool/stats"
)

// Fidelity sorts the instructions that ran by whether they give the hardware's results.
type Fidelity struct {
	ExactCount       uint64              `json:"exact_wave_instructions"`
	ApproximateCount uint64              `json:"approximate_wave_instructions"`
	Caveat           string              `json:"caveat"`
	Approximate      []stats.Instruction `json:"approximate"` // the most frequent first
	Exact            []stats.Instruction `json:"exact"`       // likewise
}

const fidelityCaveat = "exact means as AMD documents it or as measured on a GPU; " +
	"the sign and payload of a computed NaN may still differ"

func fidelityOf(records []Record) Fidelity {
	counts := map[stats.Instruction]uint64{}
	for _, r := range records {
		for _, in := range r.Instructions {
			counts[stats.Instruction{Mnemonic: in.Mnemonic, Approximation: in.Approximation}] += in.Count
		}
	}
	f := Fidelity{Caveat: fidelityCaveat, Approximate: []stats.Instruction{}, Exact: []stats.Instruction{}}
	for in, count := range counts {
		in.Count = count
		if in.Approximation == "" {
			f.Exact = append(f.Exact, in)
			f.ExactCount += count
		} else {
			f.Approximate = append(f.Approximate, in)
			f.ApproximateCount += count
		}
	}
	slices.SortFunc(f.Exact, byFrequency)
	slices.SortFunc(f.Approximate, byFrequency)
	return f
}

func byFrequency(a, b stats.Instruction) int {
	return cmp.Or(
		cmp.Compare(b.Count, a.Count),
		cmp.Compare(a.Mnemonic, b.Mnemonic),
		cmp.Compare(a.Approximation, b.Approximation),
	)
}
