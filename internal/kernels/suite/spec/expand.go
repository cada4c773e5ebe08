package spec

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"github.com/wavetank/wavetank/internal/kernels/suite/trial"
)

const (
	maxBugs  = 1000
	maxSteps = 256 // of one test's expansion, which nest
)

// A test is arguments by their keys, some of them yet to be expanded.
type test map[string]*value

func (t test) with(entries ...entry) test {
	result := make(test, len(t)+len(entries))
	maps.Copy(result, t)
	for _, e := range entries {
		if e.kind == 0 {
			delete(result, e.key)
		} else {
			result[e.key] = e.value
		}
	}
	return result
}

// groupsFirst orders the keys whose mappings are merged into a test. The later of two wins.
var groupsFirst = []string{
	"grouped_gemm", "arguments", "transA_transB", "alpha_beta",
	"matrix_size", "precision", "function", "threads_streams",
}

// An expander makes the cases of one document.
type expander struct {
	*Suite
	*source
	defaults test
	declared map[string]bool // under Arguments
	harmless map[entry]bool  // undeclared, and no misspelling
	bugs     []*value

	current Case
	setters map[string]func(string) error // of that
}

func newExpander(s *Suite, src *source) *expander {
	x := &expander{Suite: s, source: src, declared: map[string]bool{}, harmless: map[entry]bool{}}
	text := func(into *string) func(string) error {
		return func(text string) error { *into = text; return nil }
	}
	x.setters = map[string]func(string) error{
		"name": text(&x.current.Name), "category": text(&x.current.Category), "known_bug_platforms": text(&x.current.BuggyOn),
		"gpu_arch": func(pattern string) (err error) {
			x.current.GPUs = pattern
			if pattern != "" {
				_, err = regexp.Compile(pattern)
			}
			return err
		},
	}
	for _, f := range x.current.Fields() {
		if f.Key != "" {
			x.setters[f.Key] = f.Set
		}
	}
	return x
}

// expand first replaces each list of mappings with each of them in turn.
func (x *expander) expand(t test, steps int) error {
	key, found := t.nextGroup()
	if !found {
		return x.cross(t)
	}
	v := t[key]
	if steps > maxSteps {
		return x.errorf(v.line, "this is nested too deeply")
	}
	var choices [][]entry
	switch {
	case v.kind == yaml.SequenceNode:
		for _, item := range t.choices(key) {
			choices = append(choices, []entry{{key: key, value: item}})
		}
	case key == "function":
		for _, e := range v.entries {
			name := &value{line: e.line, kind: yaml.ScalarNode, text: e.key}
			choices = append(choices, []entry{{key: key, value: name}, {key: "precision", value: e.value}})
		}
	default:
		choices = [][]entry{slices.Concat([]entry{{key: key, value: new(value)}}, v.entries)}
	}
	if len(choices) == 0 {
		return x.errorf(v.line, "%s is empty, so that its test has no case", key)
	}
	for _, choice := range choices {
		if err := x.expand(t.with(choice...), steps+1); err != nil {
			return err
		}
	}
	return nil
}

// nextGroup finds a value that is neither a scalar nor a list of them.
func (t test) nextGroup() (next string, found bool) {
	isNested := func(v *value) bool { return v.kind != yaml.ScalarNode }
	for _, key := range groupsFirst {
		if v := t[key]; v != nil && isNested(v) {
			return key, true
		}
	}
	for key, v := range t {
		if (v.kind == yaml.MappingNode || slices.ContainsFunc(v.items, isNested)) && (!found || key < next) {
			next, found = key, true
		}
	}
	return next, found
}

// choices returns a list's items.
// The sizes of a grouped product are the members of one case, so the first stands for all.
func (t test) choices(key string) []*value {
	items := t[key].list()
	isSize := slices.Contains([]string{"matrix_size", "M", "N", "K"}, key)
	if groups := t["grouped_gemm"]; isSize && groups != nil && groups.plain != "0" {
		return items[:min(len(items), 1)]
	}
	return items
}

// An axis is an argument with several values.
type axis struct {
	key    string
	values []scalar
}

type scalar struct {
	line int
	text string
}

// textKeys take their values as written, even those that look like numbers.
var textKeys = []string{"name", "category", "gpu_arch", "known_bug_platforms", "function"}

func (v *value) scalar(key string) scalar {
	if slices.Contains(textKeys, key) {
		return scalar{v.line, v.text}
	}
	return scalar{v.line, v.plain}
}

// cross adds a case for each combination of the values in a test's lists and ranges.
func (x *expander) cross(t test) error {
	x.current = Case{Name: "matmul", Category: "nightly", Arguments: trial.Defaults()}
	x.current.Data = trial.Integers
	x.current.Checks.Unit = true
	var axes []axis
	for _, key := range slices.Sorted(maps.Keys(t)) {
		if x.setters[key] == nil {
			if err := x.unknown(key, t[key]); err != nil {
				return err
			}
			continue
		}
		a := axis{key: key}
		for _, item := range t.choices(key) {
			r, isRange := rangeIn(item.text)
			for i := range int(r.count()) {
				a.values = append(a.values, scalar{item.line, strconv.Itoa(r.first + i*r.step)})
			}
			if !isRange {
				a.values = append(a.values, item.scalar(key))
			}
		}
		switch len(a.values) {
		case 0:
			return x.errorf(t[key].line, "%s is empty, so that its test has no case", key)
		case 1:
			if err := x.set(key, a.values[0]); err != nil {
				return err
			}
		default:
			axes = append(axes, a)
		}
	}
	return x.combine(axes)
}

func (x *expander) combine(axes []axis) error {
	if len(axes) == 0 {
		return x.emit()
	}
	for _, v := range axes[0].values {
		if err := cmp.Or(x.set(axes[0].key, v), x.combine(axes[1:])); err != nil {
			return err
		}
	}
	return nil
}

func (x *expander) set(key string, v scalar) error {
	if err := x.setters[key](v.text); err != nil {
		return x.errorf(v.line, "%s: %v", key, err)
	}
	return nil
}

// unknown deals with a key that is none of ours.
// hipBLASLt drops those that it does not declare, and its own files have some.
func (x *expander) unknown(key string, v *value) error {
	usual := x.defaults[key]
	isUsual := usual == v || usual != nil && v.kind == yaml.ScalarNode && usual.plain == v.plain
	switch {
	case x.declared[key]:
		if !isUsual {
			x.current.Unknown = key
		}
		return nil
	case x.harmless[entry{key: key, value: v}]:
		return nil
	}
	if meant := x.meantBy(key); meant != "" {
		return x.errorf(v.line, "there is no argument %q: write %s", key, meant)
	}
	if len(x.declared) == 0 {
		return x.errorf(v.line, "there is no argument %q: docs/suite.md lists them", key)
	}
	x.harmless[entry{key: key, value: v}] = true
	warning := fmt.Sprintf("%s: %q has no effect, since it is not among the Arguments", x.where(v.line), key)
	if !isUsual && !slices.Contains(x.Warnings, warning) {
		x.Warnings = append(x.Warnings, warning)
	}
	return nil
}

// meantBy returns the argument that a key misspells or shortens, if any.
func (x *expander) meantBy(key string) (meant string) {
	key = strings.ToLower(key)
	nearest := min(2, (len(key)-1)/2) + 1
	for _, known := range slices.Sorted(maps.Keys(x.setters)) {
		lower := strings.ToLower(known)
		if distance := levenshtein.ComputeDistance(key, lower); distance < nearest {
			meant, nearest = known, distance
		} else if meant == "" && strings.HasPrefix(lower, key+"_") {
			meant = known
		}
	}
	return meant
}

func (x *expander) emit() error {
	x.made++
	if x.made > MaxCases {
		return fmt.Errorf("%s: it expands to more than %d cases: shorten its lists or ranges", x.origins[0].file, MaxCases)
	}
	pending := x.current
	defer func() { x.current = pending }()
	x.current.Complete()
	c := x.current
	for _, bug := range x.bugs {
		x.current = c
		switch matches, err := x.matches(bug); {
		case err != nil:
			return err
		case matches && x.current.BuggyOn == "":
			c.Category = KnownBug
		case matches:
			c.BuggyOn = strings.TrimSpace(c.BuggyOn + " " + x.current.BuggyOn)
		}
	}
	x.keep(c)
	return nil
}

// matches reports whether giving the current case a bug's arguments changes nothing.
// It leaves the bug's platforms there.
func (x *expander) matches(bug *value) (bool, error) {
	before := x.current
	platforms := ""
	for _, e := range bug.entries {
		switch {
		case e.key == "known_bug_platforms":
			for _, item := range e.list() {
				platforms = strings.TrimSpace(platforms + " " + item.text)
			}
		case e.key == "category":
		case e.key == "function":
			if fits, _ := path.Match(e.text, before.Function); !fits { // a bad pattern fits nothing
				return false, nil
			}
		case x.setters[e.key] == nil:
			return false, x.unknown(e.key, e.value)
		case e.kind != yaml.ScalarNode && len(e.items) != 1:
			return false, x.errorf(e.line, "%s must have one value in a known bug", e.key)
		default:
			err := x.set(e.key, e.list()[0].scalar(e.key))
			if e.key == "precision" { // a case may have named its types one by one
				x.current.A.Type = x.current.Precision
				x.current.Precision = before.Precision
			}
			if err != nil || x.current != before {
				return false, err
			}
		}
	}
	x.current.BuggyOn = platforms
	return true, nil
}
