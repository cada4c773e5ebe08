package outcome

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/wavetank/wavetank/internal/run/child"
	"github.com/wavetank/wavetank/internal/run/exit"
	"github.com/wavetank/wavetank/internal/run/message/messagetest"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

// conclude returns how a command ends, and what it says, after a program with one record or none.
func conclude(t *testing.T, s settings.Settings, ending child.Ending, r *record.Record) (child.Ending, string) {
	t.Helper()
	dir := t.TempDir()
	if r != nil {
		testenv.Check(t, record.NewKeeper(dir, "").Save(*r))
	}
	reporter, err := NewReporter(&s, Request{NeedsKernel: s.Check != 0})
	testenv.Check(t, err)
	var got child.Ending
	says := messagetest.Capture(t, func() {
		if err := reporter.Conclude(Run{Ending: ending, Records: dir}); err != nil {
			got = exit.Report(err)
		}
	})
	return got, says
}

func TestTheStatusOfARun(t *testing.T) {
	plain := settings.Settings{}
	lenient := settings.Settings{AllowHandledFaults: true}
	checked := settings.Settings{Check: finding.All}
	faulted := &record.Record{Failures: []record.Failure{{Kind: record.Fault, Message: "wild pointer", Handled: true}}}
	clean := &record.Record{Launched: 1, Checked: 1, Checks: finding.All}
	racy := &record.Record{Launched: 1, Checked: 1, Checks: finding.All}
	racy.Findings = []finding.Finding{{Kind: finding.Race, Message: "two stores", Sites: make([]finding.Site, 1)}}

	for name, test := range map[string]struct {
		settings      settings.Settings
		record        *record.Record
		program, want int // statuses
		says          string
	}{
		"success":                 {plain, nil, 0, 0, ""},
		"the program's failure":   {plain, faulted, 3, 3, "wild pointer"},
		"a hidden fault":          {plain, faulted, 0, 66, "wild pointer"},
		"an allowed fault":        {lenient, faulted, 0, 0, ""},
		"a clean check":           {checked, clean, 0, 0, ""},
		"a finding and a failure": {checked, racy, 3, 66, "the program itself ended with exit status 3"},
		"a check of nothing":      {checked, nil, 0, 125, "no process used the GPU"},
		"a check that was lost":   {checked, &record.Record{Launched: 1}, 0, 125, "lacked the variable WAVETANK_CHECK"},
	} {
		got, says := conclude(t, test.settings, child.Ending{Status: test.program}, test.record)
		if got.Status != test.want || !strings.Contains(says, test.says) {
			t.Errorf("%s: got %v and %q, want %d and %q", name, got, says, test.want, test.says)
		}
	}
}

func TestTheStatisticsOfAKilledProgramAreIncomplete(t *testing.T) {
	s := settings.Settings{Stats: filepath.Join(t.TempDir(), "stats.json")}
	killed := child.Ending{Signal: syscall.SIGKILL}
	got, _ := conclude(t, s, killed, nil)
	var report struct{ Incomplete bool }
	testenv.Check(t, json.Unmarshal(testenv.Must(os.ReadFile(s.Stats)), &report))
	if got != killed || !report.Incomplete {
		t.Errorf("got %v and %+v", got, report)
	}
}
