package finding

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/format/lines"
)

// These are the parts of SARIF 2.1.0 that we write.
type (
	sarifLog struct {
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolConfigurationNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   string       `json:"level"`
		Message sarifMessage `json:"message"`
	}
	sarifRule struct {
		ID          Kind         `json:"id"`
		Description sarifMessage `json:"shortDescription"`
	}
	sarifResult struct {
		Rule      Kind            `json:"ruleId"`
		Level     string          `json:"level"`
		Message   sarifMessage    `json:"message"`
		Count     uint64          `json:"occurrenceCount"`
		Locations []sarifLocation `json:"locations"`
		Related   []sarifLocation `json:"relatedLocations,omitempty"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		Message  sarifMessage `json:"message"`
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				Line int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation,omitzero"`
	}
)

// plainText escapes what SARIF would take for a link.
var plainText = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

func sarifOf(r Report) sarifLog {
	invocation := sarifInvocation{Successful: !r.Incomplete}
	for _, use := range r.Suppressions {
		note := sarifNotification{"note", sarifMessage{plainText.Replace(use.String())}}
		invocation.Notifications = append(invocation.Notifications, note)
	}
	run := sarifRun{Invocations: []sarifInvocation{invocation}, Results: []sarifResult{}}
	run.Tool.Driver.Name = "Wavetank"
	for _, k := range kinds {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{k, sarifMessage{summaries[k]}})
	}
	for _, f := range r.Findings {
		places := []sarifLocation{}
		for _, s := range f.Sites {
			places = append(places, sarifLocationOf(s.who()+": "+s.Instruction+" at "+s.Symbol, s.Frames))
		}
		if a := f.Allocation; a != nil && a.Allocated != nil {
			places = append(places, sarifLocationOf("allocated here", a.Allocated))
			if a.Freed != nil {
				places = append(places, sarifLocationOf("freed here", a.Freed))
			}
		}
		if i := slices.IndexFunc(places, func(l sarifLocation) bool { return l.Physical.Region.Line > 0 }); i > 0 {
			places[0], places[i] = places[i], places[0]
		}
		first := min(1, len(places))
		level := "error"
		if f.Doubtful {
			level = "warning"
		}
		run.Results = append(run.Results, sarifResult{
			Rule: f.Kind, Level: level, Message: sarifMessage{plainText.Replace(f.heading())}, Count: f.Count,
			Locations: places[:first], Related: slices.Compact(places[first:]),
		})
	}
	return sarifLog{"2.1.0", []sarifRun{run}}
}

// sarifLocationOf names a file below the present folder relatively, since viewers look for it in a repository.
func sarifLocationOf(text string, frames []lines.Frame) (l sarifLocation) {
	l.Message.Text = plainText.Replace(text)
	frame := lines.Own(frames)
	if frame.Line == 0 {
		return l
	}
	uri := url.URL{Path: frame.File}
	here, _ := os.Getwd() // without one, nothing is below it
	if below, err := filepath.Rel(here, frame.File); err == nil && filepath.IsLocal(below) {
		uri.Path = below
	} else if filepath.IsAbs(frame.File) {
		uri.Scheme = "file"
	}
	l.Physical.Artifact.URI, l.Physical.Region.Line = uri.String(), frame.Line
	return l
}
