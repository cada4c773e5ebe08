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
	b := newPprofBuilder()
	if incomplete {
		b.Comments = []string{incompleteComment}
	}
	for _, p := range processes {
		for _, k := range p.Profile.Kernels {
			for _, s := range k.Samples {
				b.addSample(k.Name, s)
			}
		}
	}
	var data bytes.Buffer
	err := b.Write(&data)
	return data.Bytes(), err
}

type pprofBuilder struct {
	*pprof.Profile
	functions map[lines.Frame]*pprof.Function // by name and file
}

func newPprofBuilder() pprofBuilder {
	// A mapping that claims all its symbols keeps pprof from looking for a binary.
	mapping := &pprof.Mapping{
		ID: 1, File: "kernels",
		HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true,
	}
	p := &pprof.Profile{DefaultSampleType: Instructions.String(), Mapping: []*pprof.Mapping{mapping}}
	for m := range numMetrics {
		kind := &pprof.ValueType{Type: m.String(), Unit: "count"}
		if strings.Contains(kind.Type, "bytes") {
			kind.Unit = "bytes"
		}
		p.SampleType = append(p.SampleType, kind)
	}
	return pprofBuilder{p, map[lines.Frame]*pprof.Function{}}
}

func (b pprofBuilder) addSample(kernel string, s Sample) {
	if s.Frames == nil {
		s.Frames = []lines.Frame{{Function: s.Function}}
	}
	sample := &pprof.Sample{
		Location: []*pprof.Location{b.addLocation(s.Offset, s.Frames...)},
		Label:    map[string][]string{"kernel": {kernel}, "mnemonic": {s.Mnemonic}, "unit": {unitOf(s.Mnemonic)}},
	}
	if s.Function != kernel {
		sample.Location = append(sample.Location, b.addLocation(0, lines.Frame{Function: kernel}))
	}
	for _, n := range s.Tally {
		sample.Value = append(sample.Value, int64(n))
	}
	b.Sample = append(b.Sample, sample)
}

func (b pprofBuilder) addLocation(address uint64, frames ...lines.Frame) *pprof.Location {
	l := &pprof.Location{ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0], Address: address}
	for _, frame := range frames {
		l.Line = append(l.Line, pprof.Line{Function: b.functionOf(frame), Line: int64(frame.Line)})
	}
	b.Location = append(b.Location, l)
	return l
}

func (b pprofBuilder) functionOf(frame lines.Frame) *pprof.Function {
	key := lines.Frame{Function: frame.Function, File: frame.File}
	if b.functions[key] == nil {
		f := &pprof.Function{ID: uint64(len(b.Function) + 1), Name: frame.Function, Filename: frame.File}
		b.functions[key] = f
		b.Function = append(b.Function, f)
	}
	return b.functions[key]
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
	origin := sortSpans(processes)
	events := []event{}
	firstThread := 1 // each row is a thread, and those are numbered across processes
	for _, p := range processes {
		events = append(events, nameEvent("process_name", p.PID, 0, p.Program))
		var rows []row
		for _, s := range p.Profile.Spans {
			i := slices.IndexFunc(rows, func(r row) bool { return r.track == s.Track && !r.free.After(s.Start) })
			if i < 0 {
				i = len(rows)
				rows = append(rows, row{track: s.Track})
				events = append(events, nameEvent("thread_name", p.PID, firstThread+i, s.Track))
			}
			rows[i].free = s.Start.Add(s.Length)
			events = append(events, event{
				Phase: "X", Name: s.Name, Process: p.PID, Thread: firstThread + i,
				Start: microseconds(s.Start.Sub(origin)), Length: microseconds(s.Length),
				Args: map[string]string{"detail": s.Detail},
			})
		}
		firstThread += len(rows)
	}
	text, err := json.Marshal(events)
	const format = `{"traceEvents": %s, "metadata": {"incomplete": %t}}` + "\n"
	return fmt.Appendf(nil, format, text, incomplete), err
}

// sortSpans puts those of each process in the order of their starts, and returns the earliest start of all.
func sortSpans(processes []Process) (earliest time.Time) {
	for _, p := range processes {
		spans := p.Profile.Spans
		slices.SortStableFunc(spans, func(a, b Span) int { return a.Start.Compare(b.Start) })
		if len(spans) > 0 && (earliest.IsZero() || spans[0].Start.Before(earliest)) {
			earliest = spans[0].Start
		}
	}
	return earliest
}

// nameEvent returns the metadata that names a process or a thread.
func nameEvent(kind string, process, thread int, name string) event {
	return event{Phase: "M", Name: kind, Process: process, Thread: thread, Args: map[string]string{"name": name}}
}

func microseconds(d time.Duration) float64 { return float64(d) / 1e3 }
