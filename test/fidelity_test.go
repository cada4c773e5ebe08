package test

import (
	"maps"
	"testing"

	"github.com/wavetank/wavetank/internal/tool/stats"
)

// The program runs 100 waves, each with 7 reciprocals and 3 bit reversals.
func TestFidelityReport(t *testing.T) {
	t.Parallel()
	program := gfx90a.compile(t, "testdata/fidelity.hip", "-O3")
	onEachEngine(t, func(t *testing.T, engine string) {
		o, report := runWithStats(t, "--engine", engine, "--threads", "2", program)
		o.mustSucceed(t)
		counts := func(list []stats.Instruction) map[string]uint64 {
			byName := map[string]uint64{}
			for _, in := range list {
				byName[in.Mnemonic] = in.Count
			}
			return byName
		}
		f := report.Fidelity
		if !maps.Equal(counts(f.Approximate), map[string]uint64{"v_rcp_f32": 700}) || counts(f.Exact)["v_bfrev_b32"] != 300 ||
			f.ApproximateCount != 700 || f.ExactCount != report.Totals.WaveInstructions-700 {
			t.Errorf("of %d instructions: %+v", report.Totals.WaveInstructions, f)
		}
	})
}
