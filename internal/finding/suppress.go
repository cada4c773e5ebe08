package finding

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/lines"
	"github.com/wavetank/wavetank/internal/textfile"
)

// The limits for a file of suppressions.
const (
	maxSuppressions = 10_000
	maxLines        = 100_000
	maxPattern      = 4096
)

// A Pattern matches any part of a name. A * stands for any text, and ^ and $ for the ends.
type Pattern struct{ *regexp.Regexp }

// ParsePattern takes text of a limited length.
func ParsePattern(text string) (Pattern, error) {
	if text == "" || len(text) > maxPattern {
		return Pattern{}, fmt.Errorf("a pattern must have from 1 to %d bytes, and * matches anything", maxPattern)
	}
	text, starts := strings.CutPrefix(text, "^")
	text, ends := strings.CutSuffix(text, "$")
	expression := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(strings.Fields(text), " ")), `\*`, ".*")
	if starts {
		expression = "^" + expression
	}
	if ends {
		expression += "$"
	}
	compiled, err := regexp.Compile(expression)
	return Pattern{compiled}, err
}

// Suppressions say which findings are known. The zero value hides none.
type Suppressions []suppression

type suppression struct {
	Kinds
	Pattern
}

// ReadSuppressions reads lines of the form KINDS:PATTERN. A # starts a comment.
func ReadSuppressions(path string) (Suppressions, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the suppressions: %w", err)
	}
	defer file.Close() //nolint:errcheck // it is only read
	return parseSuppressions(path, file)
}

//go:embed known.txt
var known string

// Known returns those for the bugs in AMD's runtime.
func Known() (Suppressions, error) { return parseSuppressions("known.txt", strings.NewReader(known)) }

func parseSuppressions(name string, r io.Reader) (all Suppressions, err error) {
	for line, err := range textfile.Lines(name, r, maxLines) {
		if err != nil {
			return nil, err
		}
		text := strings.TrimSpace(comment.ReplaceAllString(line.Text, ""))
		if text == "" {
			continue
		}
		s, err := parseSuppression(text)
		if all = append(all, s); len(all) > maxSuppressions {
			err = fmt.Errorf("there are more than %d suppressions", maxSuppressions)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", line.Where(), err)
		}
	}
	return all, nil
}

// comment spares the # in the name of a lambda.
var comment = regexp.MustCompile(`(^|\s)#.*`)

func parseSuppression(text string) (s suppression, err error) {
	names, pattern, found := strings.Cut(text, ":")
	if !found {
		return s, errors.New("write a kind, a colon and a pattern, as in race:my_kernel or all:scan.h:40")
	}
	if s.Kinds, err = ParseKinds(names); err == nil {
		s.Pattern, err = ParsePattern(strings.TrimSpace(pattern))
	}
	return s, err
}

// Hides reports whether a pattern matches the kernel, or a function or a FILE:LINE of any site, or for a leak of the allocation.
func (all Suppressions) Hides(f *Finding) bool {
	var frames []lines.Frame
	names := []string{f.Kernel}
	for _, s := range f.Sites {
		names, frames = append(names, s.Symbol), append(frames, s.Frames...)
	}
	if f.Kind == Leak {
		frames = f.Allocation.Allocated
	}
	for _, frame := range frames {
		names = append(names, frame.Function, frame.File, fmt.Sprint(frame.File, ":", frame.Line))
	}
	return slices.ContainsFunc(all, func(s suppression) bool { return s.Has(f.Kind) && slices.ContainsFunc(names, s.MatchString) })
}
