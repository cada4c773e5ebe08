// Package optiontable keeps the measured answers of LLVM's versions to back-end options.
//
// A table is parsed strictly, each error names the file and the entry, and writing what was read gives the same bytes.
package optiontable

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/host/textfile"
)

// Answer says whether a major version of LLVM accepts a back-end option.
type Answer struct {
	Option     string `json:"-"` // with its value, if it has one
	LLVM       int    `json:"-"`
	Accepted   bool   `json:"accepted"`
	Diagnostic string `json:"diagnostic"` // the compiler's own, if it refused
	Compiler   string `json:"compiler"`   // the exact version that was measured
}

// Table holds measured answers: a row for each option, and a column for each major version of LLVM.
type Table struct {
	name    string
	answers []Answer // sorted by option, then version
}

const (
	formatVersion = 1
	maxSize       = 4 << 20
)

//go:embed options.json
var builtin []byte

// Builtin returns a copy of the table that builds consult.
func Builtin() *Table {
	t, err := parseTable("the built-in table", builtin)
	if err != nil {
		panic(err) // a test reads the same bytes
	}
	return t
}

// Read reads a file that [Table.Write] made.
func Read(path string) (*Table, error) {
	data, err := atomicfile.Read(path, maxSize)
	if err != nil {
		return nil, err
	}
	return parseTable(path, []byte(textfile.Decode(data)))
}

// Write replaces a file with the table.
func (t *Table) Write(path string) error { return atomicfile.Write(path, t.format()) }

// Answers lists the answers by option, then by version.
func (t *Table) Answers() []Answer { return slices.Clone(t.answers) }

// Options lists the rows.
func (t *Table) Options() (options []string) {
	for _, a := range t.answers {
		options = append(options, a.Option)
	}
	return slices.Compact(options)
}

func (t *Table) find(option string, llvm int) (int, bool) {
	return slices.BinarySearchFunc(t.answers, option, func(a Answer, option string) int {
		return cmp.Or(cmp.Compare(a.Option, option), cmp.Compare(a.LLVM, llvm))
	})
}

// Lookup finds an answer.
func (t *Table) Lookup(option string, llvm int) (Answer, bool) {
	if i, found := t.find(option, llvm); found {
		return t.answers[i], true
	}
	return Answer{}, false
}

// Record adds an answer, or replaces it.
func (t *Table) Record(a Answer) {
	if i, found := t.find(a.Option, a.LLVM); found {
		t.answers[i] = a
	} else {
		t.answers = slices.Insert(t.answers, i, a)
	}
}

// Verify fails unless the table holds what a compiler has just answered to each of its options.
func (t *Table) Verify(answers []Answer, compiler fmt.Stringer) error {
	if len(t.answers) == 0 {
		return fmt.Errorf("%s has no column for %v, nor any option", t.name, compiler)
	}
	verb := map[bool]string{true: "accepts", false: "refuses"}
	var problems []error
	for _, a := range answers {
		switch recorded, known := t.Lookup(a.Option, a.LLVM); {
		case !known:
			problems = append(problems, fmt.Errorf("%s: %s has no column for LLVM %d", t.name, a.Option, a.LLVM))
		case recorded.Accepted != a.Accepted:
			problems = append(problems, fmt.Errorf("%s: it says that LLVM %d %s %s, but %v %s it",
				t.name, a.LLVM, verb[recorded.Accepted], a.Option, compiler, verb[a.Accepted]))
		}
	}
	return errors.Join(problems...)
}

// IsOption reports whether text is a back-end option with one dash.
func IsOption(s string) bool {
	return len(s) > 1 && s[0] == '-' && s[1] != '-' && s[1] != '=' && !strings.ContainsAny(s, "\x00\n")
}

func (t *Table) format() []byte {
	file := struct {
		Version int                       `json:"version"`
		Options map[string]map[int]Answer `json:"options"`
	}{formatVersion, map[string]map[int]Answer{}}
	for _, a := range t.answers {
		if file.Options[a.Option] == nil {
			file.Options[a.Option] = map[int]Answer{}
		}
		file.Options[a.Option][a.LLVM] = a
	}
	text, _ := textfile.JSON(file) // these types always encode
	return text
}

func parseTable(name string, data []byte) (*Table, error) {
	t := &Table{name: name}
	if err := t.parse(data); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

func (t *Table) parse(data []byte) error {
	file, err := parseObject(data)
	if err != nil {
		return err
	}
	var version int
	if err := take(file, "version", "a whole number", &version); err != nil {
		return err
	}
	if version != formatVersion {
		return fmt.Errorf("it is of version %d, and this release reads version %d", version, formatVersion)
	}
	var options json.RawMessage
	if err := cmp.Or(take(file, "options", "an object", &options), file.checkEmpty()); err != nil {
		return err
	}
	rows, err := parseObject(options)
	if err != nil {
		return fmt.Errorf(`"options": %w`, err)
	}
	for _, option := range slices.Sorted(maps.Keys(rows)) {
		columns, err := parseObject(rows[option])
		if err == nil && (len(columns) == 0 || !IsOption(option)) {
			err = errors.New("an option starts with one dash, and has at least one answer")
		}
		if err != nil {
			return fmt.Errorf("option %q: %w", option, err)
		}
		for _, llvm := range slices.Sorted(maps.Keys(columns)) {
			answer, err := parseAnswer(option, llvm, columns[llvm])
			if err != nil {
				return fmt.Errorf("option %q, LLVM %q: %w", option, llvm, err)
			}
			t.Record(answer)
		}
	}
	return nil
}

func parseAnswer(option, llvm string, data []byte) (a Answer, err error) {
	a.Option = option
	a.LLVM, err = strconv.Atoi(llvm)
	if err != nil || a.LLVM <= 0 || strconv.Itoa(a.LLVM) != llvm {
		return a, errors.New("that is no major version")
	}
	fields, err := parseObject(data)
	if err != nil {
		return a, err
	}
	err = cmp.Or(
		take(fields, "accepted", "true or false", &a.Accepted),
		take(fields, "diagnostic", "a string", &a.Diagnostic),
		take(fields, "compiler", "a string", &a.Compiler),
		fields.checkEmpty())
	switch {
	case err != nil:
		return a, err
	case a.Accepted != (a.Diagnostic == ""):
		return a, errors.New(`"diagnostic" must be empty if, and only if, the option is accepted`)
	case a.Compiler == "":
		return a, errors.New(`"compiler" is empty`)
	}
	return a, nil
}

// A jsonObject is read member by member, since package json forgives a name's case, a repeat and null.
type jsonObject map[string]json.RawMessage

func parseObject(data []byte) (jsonObject, error) {
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil, errors.New("it is not an object")
	}
	object := jsonObject{}
	for decoder.More() {
		token, _ := decoder.Token() // the syntax is sound
		name := fmt.Sprint(token)
		if object[name] != nil {
			return nil, fmt.Errorf("%q appears twice", name)
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		object[name] = value
	}
	return object, nil
}

// take moves a member out of an object.
func take[T bool | int | string | json.RawMessage](o jsonObject, name, kind string, value *T) error {
	data, present := o[name]
	delete(o, name)
	if !present {
		return fmt.Errorf("%q is missing", name)
	}
	if string(data) == "null" || json.Unmarshal(data, value) != nil {
		return fmt.Errorf("%q is %.40s, and must be %s", name, data, kind)
	}
	return nil
}

func (o jsonObject) checkEmpty() error {
	if len(o) > 0 {
		return fmt.Errorf("unknown field %q", slices.Sorted(maps.Keys(o))[0])
	}
	return nil
}
