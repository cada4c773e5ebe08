package textfile

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// colours finds the escape sequences that CI systems leave in logs.
	colours = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)
	// longFlag finds one whose two hyphens have become one dash. A short flag has only one letter.
	longFlag = regexp.MustCompile(`(^|[\s"'])` + string(dash) + `([A-Za-z][A-Za-z_])`)
)

// Plain undoes what terminals and word processors do to typed text: its colours, dashes, quotes and spaces.
func Plain(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colours.ReplaceAllString(text, "")
	}
	if utf8.RuneCountInString(text) == len(text) {
		return text
	}
	text = strings.Map(plainRune, text)
	return strings.ReplaceAll(longFlag.ReplaceAllString(text, "$1--$2"), string(dash), "-")
}

// dash stands for all that are not ASCII's, until it is clear how many hyphens each was.
const dash = '–'

func plainRune(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case unicode.Is(unicode.Dash, r):
		return dash
	case strings.ContainsRune("‘’‚‛", r):
		return '\''
	case unicode.Is(unicode.Quotation_Mark, r):
		return '"'
	case unicode.IsSpace(r):
		return ' '
	case unicode.Is(unicode.Cf, r): // it is invisible
		return -1
	}
	return r
}
