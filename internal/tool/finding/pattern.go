package finding

import (
	"fmt"
	"regexp"
	"strings"
)

const maxPattern = 4096

// A Pattern matches any part of a name. A * stands for any text, and ^ and $ for the ends.
type Pattern struct {
	*regexp.Regexp
	text string // without quotes and anchors
}

var (
	quoted     = regexp.MustCompile("^[\"'`“”„‘’‚«»](.*)[\"'`“”‘’«»]$")
	endsInLine = regexp.MustCompile(`:\d+$`)
)

// unquote removes the quotes around some text, even those that a word processor has curled.
func unquote(text string) string {
	return strings.TrimSpace(quoted.ReplaceAllString(strings.TrimSpace(text), "$1"))
}

// ParsePattern takes text of a limited length, which may be in quotes.
func ParsePattern(text string) (Pattern, error) {
	text = unquote(text)
	if text == "" || len(text) > maxPattern {
		return Pattern{}, fmt.Errorf("a pattern must have from 1 to %d bytes, and * matches anything", maxPattern)
	}
	text, starts := strings.CutPrefix(text, "^")
	text, ends := strings.CutSuffix(text, "$")
	text = strings.Join(strings.Fields(text), " ")
	expression := strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, ".*")
	if starts {
		expression = "^" + expression
	}
	if ends || endsInLine.MatchString(text) { // line 40 is not line 400
		expression += "$"
	}
	compiled, err := regexp.Compile(expression)
	return Pattern{compiled, text}, err
}

// matchesSource tries the pattern on a file, and on its FILE:LINE. Only a pattern with a slash sees
// folders, and only one that spells out the path from the root sees those above the project.
func (p Pattern) matchesSource(s source) bool {
	for _, line := range []string{"", fmt.Sprint(":", s.line)} {
		if !strings.Contains(p.text, "/") {
			if p.MatchString(s.name() + line) {
				return true
			}
			continue
		}
		if p.MatchString(s.inProject+line) || p.MatchString("/"+s.inProject+line) {
			return true
		}
		if at := p.FindStringIndex(s.path + line); strings.HasPrefix(p.text, "/") && at != nil && at[0] == 0 {
			return true
		}
	}
	return false
}
