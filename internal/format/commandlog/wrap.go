package commandlog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/host/textfile"
)

var (
	flagWord    = regexp.MustCompile(`^(--[A-Za-z]\w*(=.*)?|-[A-Za-z_!@$#^%](=.*|\d*));?$`)
	programWord = regexp.MustCompile(`^(\pL|\.{0,2}/|[$~"'])`)
	operator    = regexp.MustCompile(`^\d?[;|&<>]`)
	lastDigits  = regexp.MustCompile(`^(\.?\d+|\d+\.\d*|[eE][-+]?\d+)\s*($|2?[;&>]|\| ?\pL)`) // of a command
	digits      = regexp.MustCompile(`\d+`)
)

// continues reports whether a line is plainly the rest of the open command, which was wrapped at a space.
func (s *scanner) continues(text string) bool {
	words, before := strings.Fields(text), s.open.words
	if flagWord.MatchString(words[0]) {
		return true
	}
	if len(words) > 1 && !flagWord.MatchString(words[1]) && !operator.MatchString(words[1]) {
		return false
	}
	if before == nil {
		return s.Start.MatchString(text)
	}
	return s.TakesValue(before[len(before)-1])
}

// mayInterrupt reports whether a line could be another thread's, in the middle of a wrapped command. One with
// flags is more likely a command itself, and the flags below it its own.
func mayInterrupt(text string) bool {
	return !slices.ContainsFunc(strings.Fields(text), flagWord.MatchString)
}

// isStray reports whether a line that cannot be joined to a command may yet be its rest:
// after a prefix of the log's own, or from the middle of a word.
func (d *draft) isStray(line textfile.Line) bool {
	words := withoutPrefix(strings.Fields(line.Text), strings.Fields(d.prefix))
	switch {
	case len(words) == 0:
		return false
	case flagWord.MatchString(words[0]):
		return true
	case len(words) == 1 || operator.MatchString(words[1]):
		return d.words != nil && line.Number == d.line+1 && lastDigits.MatchString(line.Text)
	}
	return flagWord.MatchString(words[1]) && !programWord.MatchString(words[0])
}

// withoutPrefix drops the first words that are those of another line but for their numbers, as times are.
func withoutPrefix(words, prefix []string) []string {
	for _, other := range prefix {
		if len(words) == 0 || digits.ReplaceAllString(words[0], "0") != digits.ReplaceAllString(other, "0") {
			break
		}
		words = words[1:]
	}
	return words
}
