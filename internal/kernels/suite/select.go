// Package suite chooses among GEMM test cases, runs them and reports on them.
//
// Names are unique, and neither they nor the order depend on the host, so shards divide the cases
// exactly. Each case has its own address space, and gives back all its memory.
package suite

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/kernels/suite/spec"
)

// Name is that of the suite, as GoogleTest would print it.
const Name = "matmul_test"

// A Test is a case with a name that no other has.
type Test struct {
	Name string
	*spec.Case
	// Foreign says that it is meant for other GPUs.
	Foreign bool
}

// Tiers holds the categories of each.
var Tiers = map[string][]string{
	"quick":         {"smoke"},
	"standard":      {"smoke", "quick", "pre_checkin"},
	"comprehensive": {"smoke", "quick", "pre_checkin", "nightly"},
	"full":          {"smoke", "quick", "pre_checkin", "nightly", "HMM"},
	"stress":        {"stress"},
}

// Selection says which cases to run. A field that is left out excludes none,
// but known bugs run only if their category is named.
type Selection struct {
	Categories []string
	Filter     string // as GoogleTest's; a pattern without wildcards may match any part of a name
	MaxFlops   float64
	Sample     int // how many to draw, from those that the GPU can run
	Seed       uint64
}

// Apply returns the tests for a GPU, or an error if there are none.
func (s Selection) Apply(cases []*spec.Case, gpu *target.GPU) ([]Test, error) {
	all := name(cases, gpu)
	for _, category := range s.Categories {
		if !isCategory(category, all) {
			return nil, fmt.Errorf("there is no category %q: the files have %s", category, categoriesOf(all))
		}
	}
	tests := slices.Clone(all)
	for _, step := range []struct {
		keeps func(Test) bool
		empty string
	}{
		{s.hasCategory, "no case is in the chosen categories: the files have " + categoriesOf(all)},
		{filterFor(s.Filter), fmt.Sprintf("no name matches the filter %q: --list shows the names", s.Filter)},
		{func(t Test) bool { return s.MaxFlops == 0 || t.Flops() <= s.MaxFlops }, "every case is above --max-flops"},
		{func(t Test) bool { return s.Sample == 0 || !t.Foreign && t.Lack(gpu) == nil }, "no case can run on " + gpu.Name},
	} {
		tests = slices.DeleteFunc(tests, func(t Test) bool { return !step.keeps(t) })
		if len(tests) == 0 {
			return nil, errors.New("the selection is empty, since " + step.empty)
		}
	}
	if s.Sample == 0 || s.Sample >= len(tests) {
		return tests, nil
	}
	drawn := rand.New(rand.NewPCG(s.Seed, 0)).Perm(len(tests))[:s.Sample]
	var sample []Test
	for _, i := range slices.Sorted(slices.Values(drawn)) {
		sample = append(sample, tests[i])
	}
	return sample, nil
}

// name also moves the cases that have a known bug on this GPU to that category.
func name(cases []*spec.Case, gpu *target.GPU) (tests []Test) {
	uses := map[string]int{}
	foreign := map[string]bool{}
	for _, c := range cases {
		if isListed(c.BuggyOn, gpu) {
			c = new(*c)
			c.Category = spec.KnownBug
		}
		if _, known := foreign[c.GPUs]; !known {
			foreign[c.GPUs] = !selects(c.GPUs, gpu)
		}
		t := Test{identifier.ReplaceAllString(c.Category+"_"+c.Name, "_") + "_" + c.Suffix(), c, foreign[c.GPUs]}
		uses[t.Name]++
		if uses[t.Name] > 1 {
			t.Name += fmt.Sprint("_t", uses[t.Name])
		}
		tests = append(tests, t)
	}
	return tests
}

// identifier finds what must not be in a name, since it would mean something to a filter or a terminal.
var identifier = regexp.MustCompile(`[^\pL\pN_]`)

func (s Selection) hasCategory(t Test) bool {
	if len(s.Categories) == 0 {
		return t.Category != spec.KnownBug
	}
	return slices.ContainsFunc(s.Categories, func(c string) bool { return strings.EqualFold(c, t.Category) })
}

// isCategory reports whether a name is that of a usual category or of some test's, and so is not mistyped.
func isCategory(name string, tests []Test) bool {
	isIt := func(category string) bool { return strings.EqualFold(category, name) }
	usual := slices.Concat(Tiers["full"], Tiers["stress"], []string{spec.KnownBug})
	return slices.ContainsFunc(usual, isIt) || slices.ContainsFunc(tests, func(t Test) bool { return isIt(t.Category) })
}

func categoriesOf(tests []Test) string {
	present := map[string]bool{}
	for _, t := range tests {
		present[t.Category] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(present)), ", ")
}

// filterFor reads WANTED:WANTED-UNWANTED:UNWANTED.
func filterFor(filter string) func(Test) bool {
	wanted, unwanted, _ := strings.Cut(filter, "-")
	fits := func(patterns string, t Test) bool {
		for pattern := range strings.SplitSeq(patterns, ":") {
			pattern = strings.TrimSpace(pattern)
			if pattern != "" && !strings.ContainsAny(pattern, "*?") {
				pattern = "*" + pattern + "*"
			}
			short, _ := path.Match(pattern, t.Name) // a bad pattern fits nothing
			if full, _ := path.Match(pattern, Name+"."+t.Name); short || full {
				return true
			}
		}
		return false
	}
	return func(t Test) bool { return (wanted == "" || fits(wanted, t)) && !fits(unwanted, t) }
}
