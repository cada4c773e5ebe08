package tuning

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/kernels/rank"
	"github.com/wavetank/wavetank/internal/kernels/tile"
)

func mustRead(t *testing.T, path string) []Record {
	t.Helper()
	records, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func TestEmbeddedModelsChooseWell(t *testing.T) {
	groups := BySolver(mustRead(t, "measurements"))
	for _, solver := range []tile.Solver{tile.Conv, tile.GEMM} {
		metadata, err := os.ReadFile("../tile/models/" + string(solver) + "_metadata.tn.model")
		if err != nil || !bytes.Contains(metadata, []byte(Digest(groups[solver]))) {
			t.Errorf("the model for %s is not made from the measurements: "+
				"run go generate ./internal/kernels/tile (%v)", solver, err)
		}
		f := Judge(groups[solver], tile.NewRanker(""))
		t.Logf("%s: %v", solver, f)
		if f.Problems < 50 || f.Learned > 1.15 || f.Learned >= min(f.Plain, f.Single) {
			t.Errorf("the model for %s chooses badly", solver)
		}
	}
}

func TestTrainingNeverSeesWhatIsHeldOut(t *testing.T) {
	records := mustRead(t, "measurements/conv-gfx950.csv")
	scores := func() []rank.Choice {
		model, err := Fit(records, 1, 5, func(int) {})
		if err != nil {
			t.Fatal(err)
		}
		choices, _, _ := rank.New(func(string) (*rank.Model, error) { return model, nil }).Rank(records[0].Request)
		return choices
	}
	before := scores()
	for _, heldOut := range []bool{true, false} {
		for _, r := range records {
			if r.HeldOut() == heldOut {
				slices.Reverse(r.Times)
			}
		}
		if slices.Equal(scores(), before) != heldOut {
			t.Errorf("after a change to the records whose HeldOut is %v", heldOut)
		}
	}
}

// The first kernel takes 2 ms in training, and each other one 3.
// On what is held out, all take 8 but for the last, which takes 1.
func TestTheBestSingleIsChosenWithoutHindsight(t *testing.T) {
	records := mustRead(t, "measurements/conv-gfx950.csv")
	for _, r := range records {
		for i := range r.Times {
			r.Times[i] = map[bool]time.Duration{false: 3 * time.Millisecond, true: 8 * time.Millisecond}[r.HeldOut()]
		}
		if r.HeldOut() {
			r.Times[len(r.Times)-1] = time.Millisecond
		} else {
			r.Times[0] = 2 * time.Millisecond
		}
	}
	if f := Judge(records, tile.NewRanker("")); math.Abs(f.Single-8) > 1e-9 {
		t.Errorf("got %v", f)
	}
}

func TestMeasureInterleavesAndKeepsTheBest(t *testing.T) {
	r := mustRead(t, "measurements/conv-gfx950.csv")[0]
	candidates := r.Candidates()
	var order []int
	runs := make([]int, len(candidates))
	err := r.Measure(3, rand.New(rand.NewPCG(1, 0)), func(c rank.Choice) (time.Duration, error) {
		i := slices.Index(candidates, c)
		order = append(order, i)
		runs[i]++
		if i == 0 {
			return time.Second, nil
		}
		return time.Duration([]int{3, 1, 2}[runs[i]-1]) * time.Millisecond, nil
	})
	first := slices.Compact(slices.Sorted(slices.Values(order[:len(candidates)])))
	interleaved := len(first) == len(candidates)
	slowDroppedOut := runs[0] == 1 && runs[1] == 3
	bestKept := r.Times[0] == time.Second && slices.Max(r.Times[1:]) == time.Millisecond
	if err != nil || !interleaved || !slowDroppedOut || !bestKept {
		t.Errorf("got the times %v from the turns %v, %v", r.Times, order, err)
	}
}

func readText(t *testing.T, text string) ([]Record, error) {
	path := filepath.Join(t.TempDir(), "table.csv")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	records := mustRead(t, "measurements/conv-gfx90a.csv")[:4]
	clean := string(Format(records))
	for name, text := range map[string]string{
		"clean":       clean,
		"saved":       "\ufeff" + strings.NewReplacer("\n", "\r\n,,\r\n\r\n", ",", ", ").Replace(clean),
		"spreadsheet": strings.NewReplacer("\n1,", "\n1.0;", ",", ";", "version", "Version").Replace(clean),
		"appended":    string(Format(records[:1])) + string(Format(records[1:])),
	} {
		if got, err := readText(t, text); err != nil || string(Format(got)) != clean {
			t.Errorf("%s: got %d records, %v", name, len(got), err)
		}
	}
	for _, c := range [][3]string{
		{"version", "text", "table.csv:1: this is not the first line"},
		{"\n1,", "\n2,", `table.csv:2: it has version "2"`},
		{",conv,", ",fft,", `the solver "fft"`},
		{",gfx90a,", ",", "columns, and the first line has"},
		{" m=", " m=-", "describes no problem"},
		{"tile64x64x16_mfma32_whole", "tile", "must be a whole number above 0"},
		{clean, "", "has no measurements"},
	} {
		if _, err := readText(t, strings.Replace(clean, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %q", err, c[2])
		}
	}
}
