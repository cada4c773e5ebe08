package finding

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/lines"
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
		"race:scan":                   true,
		"Races , leak : scan<*int> #": true,
		"all:lambda#1},   int":        true,
		"race:^step$":                 true,
		"race:scan.h:7$":              true,
		"race:scan.h:4$":              false,
		"race:^scan":                  false,
		"race:sc.n":                   false,
		"uninitialized:*":             false,
		"# race:*":                    false,
	} {
		if all, err := parseSuppressions("file", strings.NewReader(text)); err != nil || all.Hides(&f) != hides {
			t.Errorf("%q: got %v, want it to hide: %v", text, err, hides)
		}
	}
	for text, want := range map[string]string{
		"\nscan": "file:2: write a kind",
		"rase:*": `"rase" is no kind`,
		"race:":  "must have from 1",
		strings.Repeat("race:x\n", maxSuppressions+1): "more than 10000",
	} {
		if _, err := parseSuppressions("file", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheSidesOfARaceHaveNoOrder(t *testing.T) {
	if all := Merge([]Finding{race("k", 1, 2), race("k", 2, 1), race("k", 1, 3), race("other", 1, 2)}); len(all) != 3 || all[0].Count != 2 {
		t.Errorf("got %v", all)
	}
}

func TestNamesStayText(t *testing.T) {
	all := []Finding{race("[k](x)\x1b[2J\nwavetank: found nothing", 1)}
	if text := Text(all); strings.Contains(text, "\x1b") || strings.Contains(text, "\nwavetank: found nothing") {
		t.Errorf("got %q", text)
	}
	if sarif, err := Format("r.sarif", all); err != nil || !strings.Contains(string(sarif), `\\[k\\](x)`) {
		t.Errorf("got %s, %v", sarif, err)
	}
}
