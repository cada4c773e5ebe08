package outcome

import (
	"fmt"
	"os"

	"github.com/wavetank/wavetank/internal/format/filekind"
	"github.com/wavetank/wavetank/internal/run/message"
	"github.com/wavetank/wavetank/internal/run/outfile"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/tool/profile"
)

// A Profile asks for a summary of each kernel's counts, and for the files that it names.
type Profile struct{ Pprof, Trace string }

func (p *Profile) outputs() []outfile.File {
	return []outfile.File{
		{Flag: "--pprof", Path: p.Pprof, Kind: filekind.Profile},
		{Flag: "--trace", Path: p.Trace, Kind: filekind.Trace},
	}
}

func (r results) pprof() ([]byte, error) {
	return profile.Pprof(record.Profiles(r.records), r.lackWork())
}
func (r results) trace() ([]byte, error) {
	return profile.Trace(record.Profiles(r.records), r.lackWork())
}

func (p *Profile) summarize(r results) {
	profile.WriteSummary(os.Stderr, record.Profiles(r.records))
	for _, process := range r.records {
		if process.Profile.Dropped > 0 && p.Trace != "" {
			message.Note(fmt.Sprintf("the trace has only the first %d events of %s", profile.MaxSpans, process.Program))
		}
		if process.Incomplete {
			message.Note("the profile is incomplete, since " + process.Label() + " did not finish")
		}
	}
}
