package wavetank_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestAReportSaysWhatWasSuppressed(t *testing.T) {
	known := filepath.Join(t.TempDir(), "known")
	if err := os.WriteFile(known, []byte("race:gone\nleak:*\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	t.Setenv("WAVETANK_SUPPRESSIONS", known)
	d := testenv.Must(wavetank.Open(wavetank.Config{Check: "leak"}))
	testenv.Must(wavetank.Alloc[int32](d, 1))
	err := d.Close()
	want := []wavetank.Suppression{
		{File: known, Line: 1, Text: "race:gone"},
		{File: known, Line: 2, Text: "leak:*", Hidden: 1},
	}
	if got := d.Report().Suppressions; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}
