package profile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/wavetank/wavetank/internal/format/lines"
)

const incompleteComment = "incomplete: these are the counts of a run that did not finish"

// Pprof returns a profile with a sample for each instruction, labelled with its kernel, its mnemonic and its unit.
func Pprof(processes []Process, incomplete bool) ([]byte, error) {
	// A mapping that claims all its symbols keeps pprof from looking for a binary.
	mapping := &pprof.Mapping{ID: 1, File: "kernels", HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true}
	p := &pprof.Profile{DefaultSampleType: Instructions.String(), Mapping: []*pprof.Mapping{mapping}}
	for m := range (Tally{}) {
		kind := &pprof.ValueType{Type: Metric(m).String(), Unit: "count"}
		if p.SampleType = append(p.SampleType, kind); strings.Contains(kind.Type, "bytes") {
			kind.Unit = "bytes"
		}
	}
	if incomplete {
		p.Comments = []string{incompleteComment}
	}
	functions := map[lines.Frame]*pprof.Function{}
	locate := func(address uint64, frames ...lines.Frame) *pprof.Location {
		l := &pprof.Location{ID: uint64(len(p.Location) + 1), Mapping: mapping, Address: address}
		for _, frame := range frames {
			key := lines.Frame{Function: frame.Function, File: frame.File}
			if functions[key] == nil {
				functions[key] = &pprof.Function{ID: uint64(len(p.Function) + 1), Name: frame.Function, Filename: frame.File}
				p.Function = append(p.Function, functions[key])
			}
			l.Line = append(l.Line, pprof.Line{Function: functions[key], Line: int64(frame.Line)})
		}
		p.Location = append(p.Location, l)
		return l
	}
	for _, r := range processes {
		for _, k := range r.Profile.Kernels {
			for _, s := range k.Samples {
				if s.Frames == nil {
					s.Frames = []lines.Frame{{Function: s.Function}}
				}
				sample := &pprof.Sample{
					Location: []*pprof.Location{locate(s.Offset, s.Frames...)},
					Label:    map[string][]string{"kernel": {k.Name}, "mnemonic": {s.Mnemonic}, "unit": {unitOf(s.Mnemonic)}},
				}
				if s.Function != k.Name {
					sample.Location = append(sample.Location, locate(0, lines.Frame{Function: k.Name}))
				}
				for _, n := range s.Tally {
					sample.Value = append(sample.Value, int64(n))
				}
				p.Sample = append(p.Sample, sample)
			}
		}
	}
	var data bytes.Buffer
	err := p.Write(&data)
	return data.Bytes(), err
}

// An event is one of the Trace Event Format, which Perfetto reads. Its times are microseconds.
type event struct {
	Phase   string            `json:"ph"`
	Name    string            `json:"name"`
	Process int               `json:"pid"`
	Thread  int               `json:"tid"`
	Start   float64           `json:"ts"`
	Length  float64           `json:"dur"`
	Args    map[string]string `json:"args,omitempty"`
}

// Trace returns the spans of all processes. Those that overlap on a track, as copies may, get rows of their own.
func Trace(processes []Process, incomplete bool) ([]byte, error) {
	type row struct {
		track string
		free  time.Time
	}
	var origin time.Time
	for _, r := range processes {
		if slices.SortStableFunc(r.Profile.Spans, func(a, b Span) int { return a.Start.Compare(b.Start) }); len(r.Profile.Spans) == 0 {
			continue
		} else if first := r.Profile.Spans[0].Start; origin.IsZero() || first.Before(origin) {
			origin = first
		}
	}
	events, threads := []event{}, 0
	for _, r := range processes {
		events = append(events, event{Phase: "M", Name: "process_name", Process: r.PID, Args: map[string]string{"name": r.Program}})
		var rows []row
		for _, s := range r.Profile.Spans {
			i := slices.IndexFunc(rows, func(r row) bool { return r.track == s.Track && !r.free.After(s.Start) })
			if i < 0 {
				i, rows = len(rows), append(rows, row{track: s.Track})
				events = append(events, event{Phase: "M", Name: "thread_name", Process: r.PID, Thread: 1 + threads + i, Args: map[string]string{"name": s.Track}})
			}
			rows[i].free = s.Start.Add(s.Length)
			events = append(events, event{"X", s.Name, r.PID, 1 + threads + i, float64(s.Start.Sub(origin)) / 1e3, float64(s.Length) / 1e3, map[string]string{"detail": s.Detail}})
		}
		threads += len(rows)
	}
	text, err := json.Marshal(events)
	const format = `{"traceEvents": %s, "metadata": {"incomplete": %t}}` + "\n"
	return fmt.Appendf(nil, format, text, incomplete), err
}
