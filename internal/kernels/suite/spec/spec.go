// Package spec reads hipBLASLt's YAML files of test cases. docs/suite.md gives the format.
//
// Cases come in the files' order, complete and without repeats. Text, nesting and expansion are
// bounded, and an error names its file.
package spec

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wavetank/wavetank/internal/kernels/suite/trial"
)

// MaxCases is the limit for the cases of all files, before repeated ones are dropped.
const MaxCases = 1_000_000

// KnownBug is the category of the cases that are known to fail everywhere.
const KnownBug = "known_bug"

// A Case is one expansion of a test.
type Case struct {
	Name, Category string
	GPUs           string // a regular expression for the name after "gfx", or names of cards
	BuggyOn        string // names of GPUs, between commas, colons or spaces
	trial.Arguments
}

// Suite is what some files hold.
type Suite struct {
	Cases    []*Case
	Warnings []string

	seen  map[uint64]*Case // by hash, since a case is large
	count float64          // foreseen, so that most files that are too large are refused at once
	made  int
}

// Read returns the distinct cases of some files, in order.
func Read(paths ...string) (*Suite, error) {
	s := &Suite{seen: map[uint64]*Case{}}
	for _, path := range paths {
		if err := s.read(path); err != nil {
			return nil, err
		}
	}
	s.seen = nil
	return s, nil
}

var caseSeed = maphash.MakeSeed()

// keep adds a case, unless it has come before.
func (s *Suite) keep(c Case) {
	slot := maphash.Comparable(caseSeed, c)
	for ; s.seen[slot] != nil; slot++ {
		if *s.seen[slot] == c {
			return
		}
	}
	s.seen[slot] = new(c)
	s.Cases = append(s.Cases, s.seen[slot])
}

func (s *Suite) read(path string) error {
	src := new(source)
	if err := src.read(path); err != nil {
		return err
	}
	before := s.count
	c := converter{src, map[*yaml.Node]*value{}}
	decoder := yaml.NewDecoder(strings.NewReader(src.text.String()))
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return syntaxError(src, path, err)
		}
		top, err := c.convert(node.Content[0], 0)
		if err != nil {
			return err
		}
		if err := s.add(src, top); err != nil {
			return err
		}
	}
	if s.count == before {
		return fmt.Errorf("%s holds no test: it needs a list under the key Tests", path)
	}
	return nil
}

var syntaxLine = regexp.MustCompile(`^yaml: line (\d+): (.*)`)

func syntaxError(src *source, path string, err error) error {
	if match := syntaxLine.FindStringSubmatch(err.Error()); match != nil {
		line, _ := strconv.Atoi(match[1]) // it has only digits
		return src.errorf(line, "this is not YAML, here or just below: %s", match[2])
	}
	return fmt.Errorf("%s: %w", path, err)
}

// add takes one YAML document.
func (s *Suite) add(src *source, top *value) error {
	x := newExpander(s, src)
	tests, err := x.gather(top)
	if err != nil {
		return err
	}
	if len(x.bugs) > maxBugs {
		return src.errorf(x.bugs[maxBugs].line, "there are more than %d known bugs", maxBugs)
	}
	for _, v := range slices.Concat(tests, x.bugs) {
		if v.kind != yaml.MappingNode {
			return src.errorf(v.line, "this must be a mapping, such as {name: small, M: 8}")
		}
	}
	for _, test := range tests {
		count := 1.0
		for _, v := range x.defaults.with(test.entries...) {
			count *= v.count
		}
		s.count += count
		if s.count > MaxCases {
			return src.errorf(test.line, "this test expands to %.6g cases, and the limit for all is %d: "+
				"shorten its lists or ranges", count, MaxCases)
		}
	}
	for _, test := range tests {
		if err := x.expand(x.defaults.with(test.entries...), 0); err != nil {
			return err
		}
	}
	return nil
}
