package main

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/host/textfile"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

// results is what the processes of a run have handed in.
type results struct {
	records    []record.Record
	incomplete bool // whatever the records say: the run goes on, was stopped, or missed what it was for
}

// lackWork reports whether kernels may have done more than the records hold.
func (r results) lackWork() bool {
	return r.incomplete || slices.ContainsFunc(r.records, func(process record.Record) bool { return process.Incomplete })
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

// A conclusion is what a command makes of its results.
type conclusion struct {
	files        []reportFile
	summarize    func(results) // may be nil
	needsKernel  bool          // the run fails without one
	suppressions finding.Suppressions
}

type reportFile struct {
	name   string
	format func(results) ([]byte, error)
}

// addFile does nothing without a name.
func (c *conclusion) addFile(name string, format func(results) ([]byte, error)) {
	if name != "" {
		c.files = append(c.files, reportFile{name, format})
	}
}

// addReports adds those that the settings ask for.
func (c *conclusion) addReports(s settings.Settings) (err error) {
	c.addFile(s.Stats, func(r results) ([]byte, error) { return textfile.JSON(r.statistics()) })
	if s.Check == 0 {
		return nil
	}
	c.suppressions, err = finding.ReadSuppressions(s.Suppressions)
	c.addFile(s.Report, func(r results) ([]byte, error) { return r.findings(c.suppressions).Format(s.Report) })
	return err
}

func (f reportFile) write(r results) error {
	return writeReport(f.name, func(string) ([]byte, error) { return f.format(r) })
}

func (c *conclusion) writeFiles(r results) (err error) {
	for _, f := range c.files {
		err = errors.Join(err, f.write(r))
	}
	return err
}

// keepFilesCurrent writes the results so far now and then, since the command itself may be killed.
func (c *conclusion) keepFilesCurrent(records string) (stop func()) {
	if len(c.files) == 0 {
		return func() {}
	}
	follower := record.Follower{Dir: records}
	return periodically(func() {
		news := follower.News()
		for _, f := range c.files {
			if news != nil && !atomicfile.IsStream(f.name) {
				_ = f.write(results{news, true}) // the last writing tells of errors
			}
		}
	})
}

// periodically calls save each second, or less often if it is slow. Once stop has returned, it does not run.
func periodically(save func()) (stop func()) {
	const period, spacing = time.Second, 20
	done := make(chan struct{})
	var saver sync.WaitGroup
	saver.Go(func() {
		for pause := period; ; {
			select {
			case <-done:
				return
			case <-time.After(pause):
			}
			began := time.Now()
			save()
			pause = max(period, spacing*time.Since(began))
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		saver.Wait()
	})
}
