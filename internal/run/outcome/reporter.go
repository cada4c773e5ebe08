package outcome

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/host/textfile"
	"github.com/wavetank/wavetank/internal/run/outfile"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

// A Request is what a command wants of a run, beyond what the settings ask for.
type Request struct {
	NeedsKernel bool     // the run fails without one
	Profile     *Profile // nil for none
}

// A Reporter writes the files and the summaries of one run.
type Reporter struct {
	settings     settings.Settings
	request      Request
	suppressions finding.Suppressions
	files        []reportFile
}

// NewReporter returns the reporter for a run that is about to start. It first does what [Prepare] does, and checks
// the files of the request in the same way.
func NewReporter(s *settings.Settings, request Request, inputs ...string) (*Reporter, error) {
	profile := request.Profile
	if profile != nil {
		if err := outfile.CheckWithReports(*s, profile.outputs(), inputs...); err != nil {
			return nil, err
		}
	}
	if err := Prepare(s, inputs...); err != nil {
		return nil, err
	}
	rp := &Reporter{settings: *s, request: request}
	if profile != nil {
		rp.addFile(profile.Pprof, results.pprof)
		rp.addFile(profile.Trace, results.trace)
	}
	rp.addFile(s.Stats, func(r results) ([]byte, error) { return textfile.JSON(r.statistics()) })
	if s.Check == 0 {
		return rp, nil
	}
	suppressions, err := finding.ReadSuppressions(s.Suppressions)
	if err != nil {
		return nil, err
	}
	rp.suppressions = suppressions
	rp.addFile(s.Report, func(r results) ([]byte, error) { return r.findings(suppressions).Format(rp.settings.Report) })
	return rp, nil
}

// Prepare finds out, before a long run, whether the reports that the settings ask for can be made without replacing an
// input. It makes the path of the suppressions absolute, since a program may change its folder.
func Prepare(s *settings.Settings, inputs ...string) error {
	if err := prepareChecks(s); err != nil {
		return err
	}
	return outfile.CheckWithReports(*s, nil, inputs...)
}

func prepareChecks(s *settings.Settings) (err error) {
	if err := s.CheckTools(); err != nil || s.Check == 0 {
		return err
	}
	if _, err := finding.ReadSuppressions(s.Suppressions); err != nil || s.Suppressions == "" {
		return err
	}
	if s.Suppressions != os.DevNull && atomicfile.IsStream(s.Suppressions) {
		return fmt.Errorf("the suppressions are read more than once, so %s will not do: name a file", s.Suppressions)
	}
	s.Suppressions, err = filepath.Abs(s.Suppressions)
	return err
}

type reportFile struct {
	name   string
	format func(results) ([]byte, error)
}

// addFile does nothing without a name.
func (rp *Reporter) addFile(name string, format func(results) ([]byte, error)) {
	if name != "" {
		rp.files = append(rp.files, reportFile{name, format})
	}
}

func (f reportFile) write(r results) error {
	return outfile.Write(f.name, func(string) ([]byte, error) { return f.format(r) })
}

func (rp *Reporter) writeFiles(r results) (err error) {
	for _, f := range rp.files {
		err = errors.Join(err, f.write(r))
	}
	return err
}

// KeepFilesCurrent writes the results so far now and then, from the records in a folder, since the command itself
// may be killed.
func (rp *Reporter) KeepFilesCurrent(records string) (stop func()) {
	if len(rp.files) == 0 {
		return func() {}
	}
	follower := record.Follower{Dir: records}
	return outfile.Periodically(func() {
		news := follower.News()
		for _, f := range rp.files {
			if news != nil && !atomicfile.IsStream(f.name) {
				_ = f.write(results{news, true}) // the last writing tells of errors
			}
		}
	})
}
