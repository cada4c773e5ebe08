package main

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wavetank/wavetank/internal/record"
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
		Counts:      record.Counts{Dispatches: 4, WaveInstructions: 8e6, TranslationTime: 1500 * time.Microsecond},
		NativeShare: 0.99999,
	}
	// In the first, the rounds' ratios are 3, 1 and 2, while the medians' ratio is 1.5.
	r := results{CPU: "CPU", Threads: 1, Comparisons: []comparison{
		{"first", 10, []measurement{{"avx2", ms(2, 4, 5), stats}, {pocl, ms(6, 4, 10), nil}}},
		{"second", 20, []measurement{{"avx2", ms(1), stats}, {pocl, ms(8), nil}}},
	}}
	var table strings.Builder
	if err := r.writeTable(&table); err != nil {
		t.Fatal(err)
	}
	var got []string
	for line := range strings.Lines(table.String()) {
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	want := []string{
		"first 10 avx2 4.00 75% 500.0 99.99% 1.50 2.00x",
		"first 10 pocl 6.00 100%",
		"second 20 avx2 1.00 0% 2000.0 99.99% 1.50 8.00x",
		"second 20 pocl 8.00 0%",
		"geomean avx2 4.00x",
	}
	if diff := cmp.Diff(want, got[3:]); diff != "" {
		t.Error(diff)
	}
}
