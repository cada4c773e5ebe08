package wavetank

import (
	"regexp"
	"runtime"
	"strings"

	"github.com/wavetank/wavetank/internal/finding"
	"github.com/wavetank/wavetank/internal/lines"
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
func (d *Device) Findings() (all []Finding) {
	for _, f := range d.runtime.Findings() {
		at := f.Where()
		all = append(all, Finding{string(f.Kind), f.Kernel, at.File, at.Line, int(f.Count), f})
	}
	return all
}

// FindingsError is what [Device.Close] returns if the checks have found anything. Its message has the full reports.
type FindingsError struct{ Findings []Finding }

func (e *FindingsError) Error() string { return finding.Text(e.reports()) }

// Report returns them as a file of some name would hold them: SARIF for one that ends in .sarif, and otherwise JSON.
func (e *FindingsError) Report(name string) ([]byte, error) { return finding.Format(name, e.reports()) }

func (e *FindingsError) reports() []finding.Finding {
	all := []finding.Finding{}
	for _, f := range e.Findings {
		all = append(all, f.report)
	}
	return all
}

var ownFunction = regexp.MustCompile(`^github\.com/wavetank/wavetank(\.|/internal/)`)

// callerStack counts as asked for only what came through [Alloc].
func callerStack() lines.Stack {
	addresses := make([]uintptr, 32)
	addresses = addresses[:runtime.Callers(1, addresses)]
	return func() (frames []lines.Frame, asked bool) {
		for callers, more := runtime.CallersFrames(addresses), true; more; {
			var f runtime.Frame
			if f, more = callers.Next(); frames == nil && ownFunction.MatchString(f.Function) {
				asked = asked || strings.Contains(f.Function, "wavetank.Alloc[")
			} else if !strings.HasPrefix(f.Function, "runtime.") {
				frames = append(frames, lines.Frame{Function: f.Function, File: f.File, Line: f.Line})
			}
		}
		return frames, asked
	}
}
