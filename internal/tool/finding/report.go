package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/host/textfile"
)

// Version numbers the JSON report. Adding a field does not change it.
const Version = 1

// Report is the result of the checks.
type Report struct {
	Incomplete   bool      `json:"incomplete"` // some of the program went unchecked
	Findings     []Finding `json:"findings"`
	Suppressions []Use     `json:"suppressions,omitempty"`
}

// IsSARIF reports whether a file's name asks for SARIF.
func IsSARIF(path string) bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(path), ".json"), ".sarif")
}

// Format returns the report for a file: SARIF if its name says so, and otherwise our own JSON.
func (r Report) Format(path string) ([]byte, error) {
	if IsSARIF(path) {
		return textfile.JSON(sarifOf(r))
	}
	if r.Findings == nil {
		r.Findings = []Finding{}
	}
	return textfile.JSON(struct {
		Version int `json:"version"`
		Report
	}{Version, r})
}

// String returns each finding in full, what each suppression hid, and a last line that sums them up.
func (r Report) String() string {
	var b strings.Builder
	several := slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Program != r.Findings[0].Program })
	for _, f := range r.Findings {
		fmt.Fprintf(&b, "wavetank: %v\n", &f)
		if several {
			fmt.Fprintf(&b, "  first in %s\n", Printable(f.Program))
		}
		b.WriteString("\n")
	}
	hasLines := slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Where().Line > 0 })
	if len(r.Findings) > 0 && !hasLines {
		b.WriteString("wavetank: build with -g to see source lines\n")
	}
	for _, use := range r.Suppressions {
		fmt.Fprintf(&b, "wavetank: %s\n", Printable(use.String()))
	}
	return b.String() + "wavetank: " + r.summary()
}

func (r Report) summary() string {
	counts := map[Kind]int{}
	for _, f := range r.Findings {
		counts[f.Kind]++
	}
	var found []string
	for _, k := range kinds {
		if counts[k] > 0 {
			found = append(found, fmt.Sprint(counts[k], " ", k))
		}
	}
	summary := "found " + cmp.Or(strings.Join(found, ", "), "nothing")
	hidden := 0
	for _, use := range r.Suppressions {
		hidden += use.Hidden
	}
	if hidden > 0 {
		summary += fmt.Sprintf(" apart from %d that suppressions hid", hidden)
	}
	if r.Incomplete {
		summary = "the check is incomplete, and so far " + summary
	}
	return summary
}
