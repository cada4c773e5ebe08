// Package filekind tells from the start of a file what it plainly is.
//
// Raw numbers may be any bytes, so a signature counts only if it is too long to be met by chance,
// and all else is [Raw].
package filekind

import (
	"bytes"
	"compress/gzip"
	"debug/elf"
	"encoding/binary"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/wavetank/wavetank/internal/host/textfile"
)

// A Kind is what a file holds, in words that fit after "it is".
type Kind string

// The kinds that Wavetank writes.
const (
	Empty        Kind = "an empty file"
	Raw          Kind = "raw data"
	Numbers      Kind = "text with numbers"
	NPY          Kind = "a NumPy array"
	CodeObject   Kind = "a code object"
	Statistics   Kind = "a report of statistics"
	Findings     Kind = "a report of findings"
	Profile      Kind = "a profile"
	Trace        Kind = "a trace"
	JUnit        Kind = "a JUnit report"
	Measurements Kind = "a table of measurements"
	Model        Kind = "a model"
)

// The other kinds.
const (
	Text       Kind = "text"
	Program    Kind = "a program"
	Compressed Kind = "compressed data"
	Archive    Kind = "an archive"
	Picture    Kind = "a picture"
)

// HeadSize is how many of a file's first bytes [Of] looks at.
const HeadSize = 64 << 10

var signatures = []struct {
	start string
	kind  Kind
}{
	{"\x93NUMPY", NPY},
	{"__CLANG_OFFLOAD_BUNDLE__", CodeObject},
	{"CCOB", CodeObject}, // a compressed bundle
	{elf.ELFMAG, Program},
	{"#!/", Program},
	{"\x28\xb5\x2f\xfd", Compressed}, // Zstandard
	{"\x04\x22\x4d\x18", Compressed}, // LZ4
	{"\xfd7zXZ\x00", Compressed},
	{"BZh91AY&SY", Compressed},
	{"PK\x03\x04", Archive}, // as .npz, PyTorch's files and spreadsheets are
	{"7z\xbc\xaf\x27\x1c", Archive},
	{"!<arch>\n", Archive},
	{"\x89HDF\r\n\x1a\n", Archive},
	{"MATLAB 5.0", Archive},
	{"\x89PNG\r\n", Picture},
	{"\xff\xd8\xff\xe0", Picture}, // JPEG
	{"%PDF-1.", Picture},
}

// Of returns the kind of a file that starts with some data.
func Of(data []byte) Kind {
	head := data[:min(len(data), HeadSize)]
	if len(head) == 0 {
		return Empty
	}
	if isCodeObject(head) {
		return CodeObject
	}
	if inner, isGzip := gunzip(head); isGzip {
		return kindOfGzip(inner)
	}
	for _, s := range signatures {
		if bytes.HasPrefix(head, []byte(s.start)) {
			return s.kind
		}
	}
	return kindOfText(textfile.Decode(head))
}

func isCodeObject(head []byte) bool {
	var header elf.Header64
	_, err := binary.Decode(head, binary.LittleEndian, &header)
	return err == nil && bytes.HasPrefix(head, []byte(elf.ELFMAG)) && elf.Machine(header.Machine) == elf.EM_AMDGPU
}

// gunzip returns the first bytes within gzip's format, whose signature alone is too short to go by.
func gunzip(head []byte) (inner []byte, ok bool) {
	r, err := gzip.NewReader(bytes.NewReader(head))
	if err != nil {
		return nil, false
	}
	inner, err = io.ReadAll(io.LimitReader(r, 3))
	return inner, err == nil || len(inner) > 0
}

// kindOfGzip knows a profile by its first field, which is a message that starts with a number.
func kindOfGzip(inner []byte) Kind {
	const firstMessage, firstNumber = 0x0a, 0x08 // as protocol buffers tag them
	if len(inner) == 3 && inner[0] == firstMessage && inner[2] == firstNumber {
		return Profile
	}
	return Compressed
}

// marks lists what the formats of text start with, and what else each has near its start.
var marks = []struct {
	kind  Kind
	start string
	parts []string
}{
	{Statistics, "{", []string{`"version"`, `"totals"`, `"wave_instructions"`}},
	{Findings, "{", []string{`"version"`, `"findings"`}},
	{Findings, "{", []string{`"2.1.0"`, `"runs"`}},
	{Trace, "{", []string{`"traceEvents"`}},
	{Model, "{", []string{`"solver"`, `"predicts"`}},
	{Model, "{", []string{`"architecture"`, `"InputLayer"`}},
	{JUnit, "<", []string{"<testsuite"}},
	{Measurements, "version,solver,", nil},
}

func kindOfText(text string) Kind {
	isBinary := func(r rune) bool { return r < ' ' && !unicode.IsSpace(r) && r != '\x1b' }
	if strings.ContainsFunc(text, isBinary) || strings.Count(text, "\ufffd") > len(text)/16 {
		return Raw
	}
	trimmed := strings.TrimSpace(text)
	for _, m := range marks {
		lacks := func(part string) bool { return !strings.Contains(text, part) }
		if strings.HasPrefix(trimmed, m.start) && !slices.ContainsFunc(m.parts, lacks) {
			return m.kind
		}
	}
	switch {
	case isNumbers(text):
		return Numbers
	case isProse(text):
		return Text
	}
	return Raw
}

// isProse asks for more than letters: a few floats often have only those, and so has an array that repeats one value.
func isProse(text string) bool {
	const widestElement = 8
	if len(text) <= widestElement {
		return strings.HasSuffix(text, "\n")
	}
	repeats := len(text) >= 2*widestElement && strings.HasPrefix(text, text[widestElement:])
	return !repeats && strings.ContainsAny(text, " \r\n,:")
}

// notNumbers finds the comments, and the words for values, in a table of numbers.
var notNumbers = regexp.MustCompile(`(?im)^#.*|nan|inf`)

func isNumbers(text string) bool {
	const separators = " \t\r\n,;"
	rest := strings.Trim(notNumbers.ReplaceAllString(text, "0"), "0123456789+-.eE"+separators)
	return rest == "" && strings.ContainsAny(text, separators) && strings.TrimSpace(text) != ""
}
