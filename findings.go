package wavetank

import (
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/wavetank/wavetank/internal/format/lines"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

// A Finding is a bug that [Config.Check] has found in a kernel, or a leak.
type Finding struct {
	Kind   string // as in Config.Check
	Kernel string
	File   string // with Line, empty unless the kernel was built with -g
	Line   int
	Count  int

	report finding.Finding
}

// String returns the full report.
func (f Finding) String() string { return f.report.String() }

// Findings returns those so far. Leaks are found only by [Device.Close].
func (d *Device) Findings() []Finding { return d.Report().Findings }

// A Suppression is a line of the file that WAVETANK_SUPPRESSIONS names, or one that is built in.
type Suppression struct {
	File   string
	Line   int
	Text   string
	Hidden int // how many findings it has hidden
}

// A Report is what the checks have found, and what they have left out.
type Report struct {
	Findings     []Finding
	Suppressions []Suppression // each line of the file, even one that has hidden nothing
	Incomplete   bool          // a caller that stops early sets this, and the text and the files then say so
}

// Report returns the results so far. It works after [Device.Close] too.
func (d *Device) Report() Report {
	var r Report
	results := d.runtime.Report()
	for _, f := range results.Findings {
		at := f.Where()
		r.Findings = append(r.Findings, Finding{string(f.Kind), f.Kernel, at.File, at.Line, int(f.Count), f})
	}
	for _, use := range results.Suppressions {
		r.Suppressions = append(r.Suppressions, Suppression{use.File, use.Line, use.Text, use.Hidden})
	}
	return r
}

// String returns the text that 'wavetank check' would print.
func (r Report) String() string { return r.results().String() }

// Format returns what a file of some name would hold: SARIF for one that ends in .sarif, and otherwise JSON.
func (r Report) Format(name string) ([]byte, error) { return r.results().Format(name) }

func (r Report) results() finding.Report {
	results := finding.Report{Incomplete: r.Incomplete}
	for _, f := range r.Findings {
		results.Findings = append(results.Findings, f.report)
	}
	for _, s := range r.Suppressions {
		rule := finding.Rule{File: s.File, Line: s.Line, Text: s.Text}
		results.Suppressions = append(results.Suppressions, finding.Use{Rule: rule, Hidden: s.Hidden})
	}
	return results
}

// FindingsError is what [Device.Close] returns if the checks have found anything. Its message has the full reports.
type FindingsError struct{ Findings []Finding }

func (e *FindingsError) Error() string { return Report{Findings: e.Findings}.String() }

// Report returns the findings as [Report.Format] does.
func (e *FindingsError) Report(name string) ([]byte, error) {
	return Report{Findings: e.Findings}.Format(name)
}

var ownFunction = regexp.MustCompile(`^github\.com/wavetank/wavetank(\.|/internal/)`)

// callerStack counts as asked for only what came through [Alloc].
func callerStack() lines.Stack {
	addresses := make([]uintptr, 32)
	addresses = addresses[:runtime.Callers(1, addresses)]
	return func() (frames []lines.Frame, asked bool) {
		for callers, more := runtime.CallersFrames(addresses), true; more; {
			var f runtime.Frame
			f, more = callers.Next()
			if frames == nil && ownFunction.MatchString(f.Function) {
				asked = asked || strings.Contains(f.Function, "wavetank.Alloc[")
			} else if !strings.HasPrefix(f.Function, "runtime.") {
				frames = append(frames, lines.Frame{Function: f.Function, File: f.File, Line: f.Line})
			}
		}
		if isOwnCommand() {
			return nil, asked
		}
		return frames, asked
	}
}

// isOwnCommand reports whether the program is 'wavetank', whose functions mean nothing to its user.
var isOwnCommand = sync.OnceValue(func() bool {
	build, known := debug.ReadBuildInfo()
	return known && build.Path == "github.com/wavetank/wavetank/cmd/wavetank"
})
