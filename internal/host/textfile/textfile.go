// Package textfile reads text as people save it: with any line ends, and in
// UTF-8, or in UTF-16 with a byte-order mark. Lines are limited in length and in number.
// It also writes JSON for people to read.
package textfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine is the limit for one line, in bytes.
const MaxLine = 1 << 20

// Line is one line, without its end.
type Line struct {
	File   string
	Number int
	Text   string
}

// Where returns its place, for the start of a message.
func (l Line) Where() string { return fmt.Sprintf("%s:%d", l.File, l.Number) }

// Lines yields those of a file with some name, up to a limit. An error ends them.
func Lines(name string, r io.Reader, limit int) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		scanner := bufio.NewScanner(transform.NewReader(r, newDecoder()))
		scanner.Buffer(nil, MaxLine)
		scanner.Split(splitLines)
		line := Line{File: name, Number: 1}
		for ; scanner.Scan(); line.Number++ {
			if line.Number > limit {
				yield(line, fmt.Errorf("%s is past the limit of %d lines", name, limit))
				return
			}
			line.Text = scanner.Text()
			if !yield(line, nil) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(line, fmt.Errorf("%s: the line is longer than %d bytes: is this a text file?", line.Where(), MaxLine))
		} else if err != nil {
			yield(line, err)
		}
	}
}

func newDecoder() transform.Transformer { return unicode.BOMOverride(unicode.UTF8.NewDecoder()) }

// Decode returns the text of a whole file, with its line ends as they are.
func Decode(data []byte) string {
	text, _, _ := transform.Bytes(newDecoder(), data) // it replaces what it cannot decode
	return string(text)
}

// splitLines also ends a line at a lone carriage return, as progress bars do in a log.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && i+1 < len(data) && data[i] == '\r' && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

// JSON returns a report as people like to read it: indented, and with the < and > of kernels' names as they are.
func JSON[T any](report T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(report)
	return text.Bytes(), err
}
