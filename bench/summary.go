package main

import (
	"fmt"
	"slices"
)

// A figure sums up some of the comparisons.
type figure struct {
	Name string `json:"name"`
	ratio
	Least *minimum `json:"least,omitempty"` // only for the speeds against C, and for trials
}

// A minimum is the kernel with the least ratio in a figure.
type minimum struct {
	Kernel string  `json:"kernel"`
	Value  float64 `json:"value"`
}

func (f figure) String() string {
	if f.Least == nil {
		return fmt.Sprintf("%s: %v", f.Name, f.ratio)
	}
	return fmt.Sprintf("%s: %v, least %.2f (%s)", f.Name, f.ratio, f.Least.Value, f.Least.Kernel)
}

// speedups returns the speedup of each kernel in some groups that ran in both roles, and the least of them.
func (r results) speedups(of, over role, groups ...group) (kernels []pairs, slowest *minimum) {
	for _, c := range r.Comparisons {
		p := c.speedup(of, over)
		if p == nil || !slices.Contains(groups, c.group) {
			continue
		}
		kernels = append(kernels, p)
		if speed := geometricMean(p).Value; slowest == nil || speed < slowest.Value {
			slowest = &minimum{c.Kernel, speed}
		}
	}
	return kernels, slowest
}

func (r results) summarise() (figures []figure) {
	add := func(name string, of, over role, groups ...group) {
		if kernels, _ := r.speedups(of, over, groups...); kernels != nil {
			figures = append(figures, figure{Name: name, ratio: geometricMean(kernels...)})
		}
	}
	addHalf := func(name string, half group) {
		if kernels, slowest := r.speedups(subject, peer, half); kernels != nil {
			figures = append(figures, figure{name, geometricMean(kernels...), slowest})
		}
	}
	add("Speed against PoCL", subject, peer, portable)
	addHalf("Speed against C, tuned on", tuned)
	addHalf("Speed against C, held out", heldOut)
	add("Speed against OpenBLAS", subject, peer, product)
	add("The same with --mfma fast", fastSums, peer, product)
	add("Speed of a launch against PoCL's", subject, peer, launching)
	add("Speed of AVX2 against AVX-512", lesser, subject, portable, product, library)
	add("Speed on gfx1100 against gfx942", radeon, instinct, portable)
	add("Speed of the HIP set on gfx1100 against gfx942", radeon, instinct, tuned, heldOut)
	add("Speed on gfx942 against gfx90a", instinct, subject, portable)
	add("Speed of two threads against one", twoThreads, subject, portable, product)
	add("Time for ten times the grid", subject, tenfold, portable)
	add("Time with the checks of bounds", subject, bounded, portable, product, library)
	add("Time with all checks", subject, checked, portable, product, library)

	// Each instruction counts alike, whichever kernel it is in.
	addTranslation := func(name string, groups ...group) {
		var cost, instructions float64
		for _, c := range r.Comparisons {
			if each := c.translationCost(); each > 0 && slices.Contains(groups, c.group) {
				n := float64(c.in(subject).Stats.TranslatedInstructions)
				cost += each * n
				instructions += n
			}
		}
		if instructions > 0 {
			figures = append(figures, figure{Name: name, ratio: geometricMean(pairs{cost / instructions})})
		}
	}
	addTranslation("Time to translate an instruction against interpreting it", portable, product, library)
	addTranslation("The same, for PoCL's kernels alone", portable)
	return append(figures, summariseTrials(r.Trials)...)
}

// translationCost says how often an instruction could be interpreted in the time of translating it, or is 0.
func (c comparison) translationCost() float64 {
	m, reference := c.in(subject), c.in(interpreter)
	if m == nil || reference == nil || m.Stats.TranslatedInstructions == 0 || c.group == launching {
		return 0
	}
	return float64(m.Stats.TranslationTime) / float64(m.Stats.TranslatedInstructions) / reference.nanosecondsEach()
}
