// Package finding holds what the checks find, and writes it for people and for programs.
//
// Findings of one [Finding.Identity] are one bug, in any process. The JSON fields are promises. Names
// come from the program, so all text for a terminal passes through [Printable].
package finding

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/wavetank/wavetank/internal/format/lines"
)

// A Finding is one bug at one place, as it first occurred.
// Its JSON fields are promises: docs/checking.md describes each.
type Finding struct {
	Kind       Kind        `json:"kind"`
	Message    string      `json:"message"`
	Program    string      `json:"program,omitempty"`
	Kernel     string      `json:"kernel,omitempty"` // demangled; a leak has none
	Count      uint64      `json:"count"`
	Doubtful   bool        `json:"doubtful"`
	Sites      []Site      `json:"sites"` // the first is where it was found
	Allocation *Allocation `json:"allocation,omitempty"`
}

// A Site is an instruction, as one lane ran it.
type Site struct {
	Action      string        `json:"action"` // such as "4-byte write"
	Instruction string        `json:"instruction"`
	Symbol      string        `json:"symbol"` // with the offset from it
	Frames      []lines.Frame `json:"frames"` // from the innermost inlined call out
	Workgroup   [3]uint32     `json:"workgroup"`
	Wave        int           `json:"wave"`
	Lane        int           `json:"lane"` // -1 for the whole wave
}

// An Allocation is the memory that a finding is about, with the host's calls.
type Allocation struct {
	Address   string        `json:"address"`
	Size      uint64        `json:"size"`
	Kind      string        `json:"kind"`
	Allocated []lines.Frame `json:"allocated_at,omitempty"`
	Freed     []lines.Frame `json:"freed_at,omitempty"`
}

// Identity is equal for findings at the same place. With debug information, that is the same lines,
// however often they were unrolled.
func (f *Finding) Identity() string {
	var places []string
	for _, s := range f.Sites {
		place := s.Symbol
		if len(s.Frames) > 0 {
			place = fmt.Sprint(s.Frames)
		}
		places = append(places, place)
	}
	slices.Sort(places)
	if f.Kind == Leak {
		places = append(places, fmt.Sprint(f.Allocation.Allocated))
	}
	return fmt.Sprint(f.Kind, f.Doubtful, f.Kernel, places)
}

// Where returns the line to look at first.
func (f *Finding) Where() lines.Frame {
	if f.Kind == Leak {
		return lines.Own(f.Allocation.Allocated)
	}
	var frames []lines.Frame // a use may lie in a library that has no lines
	for _, s := range f.Sites {
		frames = append(frames, s.Frames...)
	}
	return lines.Own(frames)
}

// Merge counts findings of one identity as one. The result is not nil.
func Merge(all []Finding) []Finding {
	merged, places := []Finding{}, map[string]int{}
	for _, f := range all {
		identity := f.Identity()
		if i, seen := places[identity]; seen {
			merged[i].Count += f.Count
		} else {
			places[identity] = len(merged)
			merged = append(merged, f)
		}
	}
	return merged
}

func (f *Finding) heading() string {
	heading := string(f.Kind)
	if f.Doubtful {
		heading = "possible " + heading
	}
	if f.Kernel != "" {
		heading += " in kernel " + f.Kernel
	}
	return heading + ": " + f.Message
}

func (s *Site) who() string {
	id := s.Workgroup
	who := fmt.Sprintf("%s by workgroup (%d, %d, %d), wave %d", s.Action, id[0], id[1], id[2], s.Wave)
	if s.Lane >= 0 {
		who += fmt.Sprint(", lane ", s.Lane)
	}
	return who
}

// String returns the full report. Its first line stands alone as a summary.
func (f *Finding) String() string {
	text := []string{f.heading()}
	add := func(title string, frames []lines.Frame) {
		text = append(text, "  "+title)
		for _, frame := range frames {
			text = append(text, fmt.Sprint("    in ", frame))
		}
	}
	for _, s := range f.Sites {
		add(s.who(), s.Frames)
		text = append(text, fmt.Sprintf("    %s    (%s)", s.Instruction, s.Symbol))
	}
	if a := f.Allocation; a != nil && a.Allocated != nil {
		add(fmt.Sprintf("the %d bytes at %s were allocated", a.Size, a.Address), a.Allocated)
		if a.Freed != nil {
			add("and freed", a.Freed)
		}
	}
	if f.Count > 1 {
		add(fmt.Sprintf("%d times in all", f.Count), nil)
	}
	for i, line := range text {
		text[i] = Printable(line)
	}
	return strings.Join(text, "\n")
}

// Printable keeps a name from a program from steering the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
