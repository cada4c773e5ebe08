package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestSetsAndHalvesAreReportedApart(t *testing.T) {
	// Wavetank takes 8 ns, on gfx1100 too.
	timed := func(name string, g group, onPeer, onInstinct time.Duration) comparison {
		return comparison{Kernel: name, group: g, Measurements: []measurement{
			{Role: peer, Rounds: []time.Duration{onPeer}},
			{Role: instinct, Rounds: []time.Duration{onInstinct}},
			{Role: subject, Rounds: []time.Duration{8}},
			{Role: radeon, Rounds: []time.Duration{8}},
		}}
	}
	r := results{Comparisons: []comparison{
		timed("a", portable, 24, 4), timed("b", tuned, 32, 16), timed("c", tuned, 2, 16), timed("d", heldOut, 4, 2),
	}}
	lines := func(r results) (lines []string) {
		for _, f := range r.summarise() {
			lines = append(lines, f.String())
		}
		return lines
	}
	want := []string{
		"Speed against PoCL: 3.00 [3.00, 3.00]",
		"Speed against C, tuned on: 1.00 [1.00, 1.00], least 0.25 (c)",
		"Speed against C, held out: 0.50 [0.50, 0.50], least 0.50 (d)",
		"Speed on gfx1100 against gfx942: 0.50 [0.50, 0.50]",
		"Speed of the HIP set on gfx1100 against gfx942: 1.00 [1.00, 1.00]",
		"Speed on gfx942 against gfx90a: 2.00 [2.00, 2.00]",
	}
	if diff := cmp.Diff(want, lines(r)); diff != "" {
		t.Error(diff)
	}
	if got := strings.Join(lines(results{Comparisons: r.Comparisons[:3]}), "\n"); strings.Contains(got, "held out") {
		t.Errorf("an empty half is reported:\n%s", got)
	}

	saved := string(testenv.Must(json.Marshal(r.summarise())))
	if strings.Count(saved, `"least"`) != 2 || !strings.Contains(saved, `"least":{"kernel":"c","value":0.25`) {
		t.Errorf("the JSON does not have the least of each half: %s", saved)
	}
	for _, label := range []string{">a / PoCL<", ">b / C, tuned on<", ">d / C, held out<"} {
		if !strings.Contains(string(r.chart()), label) {
			t.Errorf("the chart lacks %s", label)
		}
	}
}
