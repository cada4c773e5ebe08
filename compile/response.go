package compile

import (
	"strings"

	"github.com/wavetank/wavetank/internal/host/atomicfile"
)

// Limits on a list of options, with its response files.
const (
	maxResponseDepth = 16
	maxOptionWords   = 1 << 14
	maxOptionBytes   = 1 << 20
)

// A responseReader replaces each @FILE by the words in that file. One serves a whole list, to hold it to the limits.
type responseReader struct{ words, bytes int }

func (r *responseReader) expand(args []string, depth int) (expanded []string, err error) {
	for _, arg := range args {
		r.words++
		r.bytes += len(arg)
		path, isFile := strings.CutPrefix(arg, "@")
		switch {
		case strings.ContainsRune(arg, 0):
			return nil, malformed(arg, "holds a NUL: remove it")
		case r.words > maxOptionWords || r.bytes > maxOptionBytes:
			return nil, malformed(arg, "is past the limit of %d options or %d MiB", maxOptionWords, maxOptionBytes>>20)
		case !isFile:
			expanded = append(expanded, arg)
			continue
		case depth == maxResponseDepth:
			return nil, malformed(arg, "is nested more than %d deep: does a response file name itself?", maxResponseDepth)
		}
		text, err := atomicfile.Read(path, maxOptionBytes)
		if err != nil {
			return nil, malformed(arg, "cannot be read: %v", err)
		}
		r.bytes += len(text)
		words, closed := splitResponse(strings.TrimPrefix(string(text), byteOrderMark))
		if !closed {
			return nil, malformed(arg, "ends inside a quotation: close it")
		}
		words, err = r.expand(words, depth+1)
		if err != nil {
			return nil, err
		}
		expanded = append(expanded, words...)
	}
	return expanded, nil
}

const byteOrderMark = "\uFEFF"

// splitResponse splits text as clang does. Unlike in a shell, # starts no
// comment, and a backslash works inside both kinds of quotes.
func splitResponse(text string) (words []string, closed bool) {
	var current []byte // nil between words
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			current = append(current, text[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
			if current == nil {
				current = []byte{}
			}
		case quote != 0 || !strings.ContainsRune(" \t\r\n", rune(c)):
			current = append(current, c)
		case current != nil:
			words = append(words, string(current))
			current = nil
		}
	}
	if current != nil {
		words = append(words, string(current))
	}
	return words, quote == 0
}
