package finding

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/format/lines"
	"github.com/wavetank/wavetank/internal/testenv"
)

func race(kernel string, at ...int) Finding {
	f := Finding{Kind: Race, Kernel: kernel, Count: 1}
	for _, line := range at {
		f.Sites = append(f.Sites, Site{Frames: []lines.Frame{{Function: "step", File: "/src/scan.h", Line: line}}})
	}
	return f
}

func TestSuppressions(t *testing.T) {
	f := race("void scan<{lambda#1}, int>(int*)", 40, 7)
	for text, hides := range map[string]bool{
		"race:scan":                       true,
		"Races , leak : scan<*int> #":     true,
		"all:lambda#1},   int":            true,
		"race:^step$":                     true,
		"race:scan.h:7$":                  true,
		"race:scan.h:4$":                  false,
		"race:scan.h:4":                   false,
		`race:"scan<*int>"`:               true,
		"race: '^step$' # quoted":         true,
		"race:“scan.h:40”":                true,
		`"race:scan"`:                     true,
		`"race":"scan"`:                   true,
		"\n\ufeffrace:scan\u00a0# pasted": true,
		"race:^scan<":                     false,
		"race:sc.n":                       false,
		"uninitialized:*":                 false,
		"# race:*":                        false,
	} {
		if all, err := parseSuppressions("file", strings.NewReader(text), nil); err != nil || all.Hide(&f) != hides {
			t.Errorf("%q: got %v, want it to hide: %v", text, err, hides)
		}
	}
	for text, want := range map[string]string{
		"\nscan":  "file:2: write a kind",
		"rase:*":  `"rase" is no kind`,
		`race:""`: "must have from 1",
		"race:":   "must have from 1",
		strings.Repeat("race:x\n", maxSuppressions+1): "more than 10000",
	} {
		_, err := parseSuppressions("file", strings.NewReader(text), nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPatternsDoNotSeeTheFoldersAboveTheProject(t *testing.T) {
	for name, layout := range map[string]struct{ file, present, git, build string }{
		"the file is in the project":        {file: "tests/app"},
		"the present folder is the project": {present: "tests/app"},
		"both are outside its repository":   {git: "tests/app"},
		"both are deep in its repository":   {file: "tests/app/ci", present: "tests/app/vendor", git: "tests/app"},
		"the program was copied elsewhere":  {file: "copy", present: "copy", build: "tests/app/build"},
	} {
		home := t.TempDir()
		for _, dir := range []string{layout.file, layout.present, "tests/app/vendor"} {
			testenv.Check(t, os.MkdirAll(filepath.Join(home, dir), 0o777))
		}
		if layout.git != "" {
			testenv.Check(t, os.Mkdir(filepath.Join(home, layout.git, ".git"), 0o777))
		}
		t.Chdir(filepath.Join(home, layout.present))
		f, file := race("k", 40), filepath.Join(home, layout.file, "known")
		f.Sites[0].Frames[0].File = home + "/tests/app/vendor/scan.h"
		f.Sites[0].Frames[0].BuildDir = filepath.Join(home, layout.build)
		for pattern, hides := range map[string]bool{
			"test*": false, "tests/": false, "/tests/": false, "*/tests/*": false, "app/": false, "vendor": false,
			"vendor/": true, "^vendor/scan.h:40": true, "*/vendor/*.h": true, "^scan.h$": true, home + "/tests/": true,
		} {
			testenv.Check(t, os.WriteFile(file, []byte("race:"+pattern), 0o666))
			all, err := ReadSuppressions(file)
			testenv.Check(t, err)
			if all.Hide(&f) != hides {
				t.Errorf("if %s, want %s to hide: %v", name, pattern, hides)
			}
		}
	}
}

func TestAReportSaysWhatEachLineHid(t *testing.T) {
	var hits []Hit
	var all Suppressions
	for _, process := range [][]Finding{{race("a", 1), race("a", 2)}, {race("a", 2), race("b", 1)}} {
		own, err := parseSuppressions("known", strings.NewReader("race:^a$\n\nrace:gone # old\nrace:*"), nil)
		testenv.Check(t, err)
		builtIn, err := Known()
		testenv.Check(t, err)
		all = slices.Concat(own, builtIn)
		for _, f := range process {
			all.Hide(&f)
		}
		hits = append(hits, all.Hits()...)
	}
	const want = `wavetank: known:1: race:^a$ hid 2 findings
wavetank: known:3: race:gone hid 0 findings
wavetank: known:4: race:* hid 1 finding
wavetank: found nothing apart from 3 that suppressions hid`
	if got := (Report{Suppressions: all.Uses(hits)}).String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTheSidesOfARaceHaveNoOrder(t *testing.T) {
	all := Merge([]Finding{race("k", 1, 2), race("k", 2, 1), race("k", 1, 3), race("other", 1, 2)})
	if len(all) != 3 || all[0].Count != 2 {
		t.Errorf("got %v", all)
	}
}

func TestNamesStayText(t *testing.T) {
	report := Report{Findings: []Finding{race("[k](x)\x1b[2J\nwavetank: found nothing", 1)}}
	if text := report.String(); strings.Contains(text, "\x1b") || strings.Contains(text, "\nwavetank: found nothing") {
		t.Errorf("got %q", text)
	}
	if sarif, err := report.Format("r.sarif"); err != nil || !strings.Contains(string(sarif), `\\[k\\](x)`) {
		t.Errorf("got %s, %v", sarif, err)
	}
}
