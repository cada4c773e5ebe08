package outcome

import (
	"slices"

	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

// results is what the processes of a run have handed in.
type results struct {
	records    []record.Record
	incomplete bool // whatever the records say: the run goes on, was stopped, or missed what it was for
}

// lackWork reports whether kernels may have done more than the records hold.
func (r results) lackWork() bool {
	isIncomplete := func(process record.Record) bool { return process.Incomplete }
	return r.incomplete || slices.ContainsFunc(r.records, isIncomplete)
}

func (r results) statistics() record.Report {
	report := record.Merge(r.records)
	report.Incomplete = report.Incomplete || r.incomplete
	return report
}

func (r results) findings(suppressions finding.Suppressions) finding.Report {
	report := record.Findings(r.records, suppressions)
	report.Incomplete = report.Incomplete || r.incomplete
	return report
}
