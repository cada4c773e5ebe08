package finding

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/wavetank/wavetank/internal/format/lines"
	"github.com/wavetank/wavetank/internal/host/textfile"
)

// The limits for a file of suppressions.
const (
	maxSuppressions = 10_000
	maxLines        = 100_000
)

// builtIn stands for the file of [Known].
const builtIn = "(built in)"

// Suppressions say which findings are known, and remember what they have hidden.
// The zero value hides none. They are safe for concurrent use.
type Suppressions []*suppression

type suppression struct {
	Rule
	kinds   Kinds
	pattern Pattern
	project project

	mu     sync.Mutex
	hidden map[string]bool // by identity
}

// A Rule is one line of a file of suppressions.
type Rule struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

// A Hit says that a rule has hidden a finding.
type Hit struct {
	Rule
	Identity string `json:"identity"`
}

// A Use says how many findings a rule has hidden. Its JSON fields are promises.
type Use struct {
	Rule
	Hidden int `json:"hidden"`
}

func (u Use) String() string {
	count := fmt.Sprint(u.Hidden, " findings")
	if u.Hidden == 1 {
		count = "1 finding"
	}
	return fmt.Sprintf("%s:%d: %s hid %s", u.File, u.Line, u.Text, count)
}

// ReadSuppressions reads lines of the form KINDS:PATTERN. A # starts a comment. An empty path has none.
func ReadSuppressions(path string) (Suppressions, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the suppressions: %w", err)
	}
	defer file.Close() //nolint:errcheck // it is only read
	return parseSuppressions(path, file, projectOf(path))
}

//go:embed known.txt
var known string

// Known returns those for the bugs in AMD's runtime.
func Known() (Suppressions, error) { return parseSuppressions(builtIn, strings.NewReader(known), nil) }

func parseSuppressions(name string, r io.Reader, p project) (all Suppressions, err error) {
	for line, err := range textfile.Lines(name, r, maxLines) {
		if err != nil {
			return nil, err
		}
		text := strings.TrimSpace(comment.ReplaceAllString(invisible.ReplaceAllString(line.Text, ""), ""))
		if text == "" {
			continue
		}
		if len(all) == maxSuppressions {
			return nil, fmt.Errorf("%s: there are more than %d suppressions", line.Where(), maxSuppressions)
		}
		s := &suppression{Rule: Rule{name, line.Number, text}, project: p, hidden: map[string]bool{}}
		s.kinds, s.pattern, err = parseRule(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", line.Where(), err)
		}
		all = append(all, s)
	}
	return all, nil
}

var (
	comment   = regexp.MustCompile(`(^|[\s\pZ])#.*`) // which spares the # in the name of a lambda
	invisible = regexp.MustCompile(`\p{Cf}`)         // such as the byte order mark of a file that was appended
)

func parseRule(text string) (Kinds, Pattern, error) {
	if names, _, _ := strings.Cut(text, ":"); unquote(names) == strings.TrimSpace(names) {
		text = unquote(text) // the quotes may be around the whole line
	}
	names, rest, found := strings.Cut(text, ":")
	if !found {
		return 0, Pattern{}, errors.New("write a kind, a colon and a pattern, as in race:my_kernel or all:scan.h:40")
	}
	kinds, err := ParseKinds(unquote(names))
	if err != nil {
		return 0, Pattern{}, err
	}
	pattern, err := ParsePattern(rest)
	return kinds, pattern, err
}

// Hide counts a finding as hidden by the first rule that matches it, and reports whether one does.
func (all Suppressions) Hide(f *Finding) bool {
	if len(all) == 0 {
		return false
	}
	names, sources := all[0].project.targetsOf(f)
	for _, s := range all {
		if !s.kinds.Has(f.Kind) {
			continue
		}
		if slices.ContainsFunc(names, s.pattern.MatchString) || slices.ContainsFunc(sources, s.pattern.matchesSource) {
			s.hide(f)
			return true
		}
	}
	return false
}

// targetsOf returns what patterns are tried on: the kernel, and the functions and
// sources of each site, or for a leak those of the allocation.
func (p project) targetsOf(f *Finding) (names []string, sources []source) {
	var frames []lines.Frame
	names = []string{f.Kernel}
	for _, s := range f.Sites {
		names = append(names, s.Symbol)
		frames = append(frames, s.Frames...)
	}
	if f.Kind == Leak {
		frames = f.Allocation.Allocated
	}
	for _, frame := range frames {
		names = append(names, frame.Function)
		if frame.File != "" {
			sources = append(sources, p.sourceOf(frame))
		}
	}
	return names, sources
}

func (s *suppression) hide(f *Finding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hidden[f.Identity()] = true
}

// Hidden returns how many findings have been hidden so far.
func (all Suppressions) Hidden() (count int) {
	for _, s := range all {
		s.mu.Lock()
		count += len(s.hidden)
		s.mu.Unlock()
	}
	return count
}

// Hits returns what has been hidden so far.
func (all Suppressions) Hits() (hits []Hit) {
	for _, s := range all {
		s.mu.Lock()
		for _, identity := range slices.Sorted(maps.Keys(s.hidden)) {
			hits = append(hits, Hit{s.Rule, identity})
		}
		s.mu.Unlock()
	}
	return hits
}

// Uses counts the findings that each rule has hidden, given the hits of any number of processes.
// Rules that are built in, or of another file, are listed only if they have hidden something.
func (all Suppressions) Uses(hits []Hit) (uses []Use) {
	index := map[Rule]int{}
	list := func(rule Rule) {
		if _, listed := index[rule]; !listed {
			index[rule] = len(uses)
			uses = append(uses, Use{Rule: rule})
		}
	}
	for _, s := range all {
		if s.File != builtIn {
			list(s.Rule)
		}
	}
	counted := map[Hit]bool{}
	for _, hit := range hits {
		if !counted[hit] {
			counted[hit] = true
			list(hit.Rule)
			uses[index[hit.Rule]].Hidden++
		}
	}
	return uses
}
