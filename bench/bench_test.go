package main

import (
	"encoding/xml"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/run/record"
)

func TestVerification(t *testing.T) {
	floats, words := output([]float32{100, 1}, 1e-3), output([]uint64{1 << 60}, 0)
	for _, c := range []struct {
		name   string
		of     argument
		result []byte
		right  bool
	}{
		{"within the tolerance", floats, encode([]float32{100, 1.09}), true},
		{"beyond it", floats, encode([]float32{100, 1.11}), false},
		{"a NaN", floats, encode([]float32{100, float32(math.NaN())}), false},
		{"never written", floats, floats.data, false},
		{"short", floats, encode([]float32{100}), false},
		{"exact", words, encode([]uint64{1 << 60}), true},
		{"off by less than a float64 can tell", words, encode([]uint64{1<<60 + 1}), false},
	} {
		if err := c.of.check(c.result); (err == nil) != c.right {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}

func TestTable(t *testing.T) {
	ms := func(counts ...int) (times []time.Duration) {
		for _, n := range counts {
			times = append(times, time.Duration(n)*time.Millisecond)
		}
		return times
	}
	stats := &record.Figures{
		Counts:      gpu.Counts{WaveInstructions: 8e6, TranslationTime: 1500 * time.Microsecond, TranslatedInstructions: 100},
		NativeShare: 0.99999,
	}
	of := func(runner string, r role, rounds ...int) measurement {
		return measurement{Runner: runner, Role: r, Rounds: ms(rounds...), Launches: 4, Overhead: 7e6, Stats: stats}
	}
	// Against the faster peer, the first has the ratios 4, 1 and 2, and the second 8.
	r := results{CPU: "<CPU>", Threads: 1, Comparisons: []comparison{
		{Kernel: "first", Measurements: []measurement{
			of("avx2", subject, 2, 4, 5), of("slow", peer, 90, 90, 90), of("fast", peer, 8, 4, 10),
			of("reference", interpreter, 1000),
		}},
		{Kernel: "second", Measurements: []measurement{
			of("avx2", subject, 2), of("threads", twoThreads, 1), of("fast", peer, 16),
		}},
	}}
	r.Summary = r.summarise()
	var table strings.Builder
	if err := r.write(&table); err != nil {
		t.Fatal(err)
	}
	var got []string
	for line := range strings.Lines(table.String()) {
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	// One resample in 27 draws the least ratio three times, and that is more than one in 40.
	want := []string{
		"first 4 500 99.99% 1.5 30 7 fast 8 2.00 [1.00, 4.00]",
		"second 2 1000 99.99% 1.5 7 fast 16 8.00 [8.00, 8.00] 2.00",
		"",
		"Speed against PoCL: 4.00 [2.83, 5.66]",
		"Speed of two threads against one: 2.00 [2.00, 2.00]",
		"Time to translate an instruction against interpreting it: 30.00 [30.00, 30.00]",
		"The same, for PoCL's kernels alone: 30.00 [30.00, 30.00]",
	}
	if diff := cmp.Diff(want, got[3:]); diff != "" {
		t.Error(diff)
	}

	var chart struct {
		Texts []string `xml:"text"`
	}
	err := xml.Unmarshal(r.chart(), &chart)
	if err != nil || !slices.Contains(chart.Texts, "second / PoCL") || !slices.Contains(chart.Texts, "8.00") {
		t.Errorf("the chart has the texts %q: %v", chart.Texts, err)
	}
}
