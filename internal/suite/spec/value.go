package spec

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits for one value.
const (
	maxNesting = 32
	maxKeys    = 512
)

// A value is YAML with its aliases and merges resolved. Values are shared, as anchors are.
type value struct {
	line int
	kind yaml.Kind // 0 for null

	text    string
	items   []*value
	entries []entry

	count float64 // bounds the cases that it expands to
}

type entry struct {
	key string
	*value
}

// converter remembers each node's value, so that aliases cannot multiply the work.
type converter struct {
	*source
	done map[*yaml.Node]*value
}

func (s *source) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s: %s", s.where(line), fmt.Sprintf(format, args...))
}

func (c converter) convert(node *yaml.Node, depth int) (*value, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if v := c.done[node]; v != nil {
		return v, nil
	} else if depth > maxNesting {
		return nil, c.errorf(node.Line, "this contains itself, or is nested more than %d deep", maxNesting)
	}
	v := &value{line: node.Line, kind: node.Kind, text: strings.TrimSpace(node.Value), count: 1}
	for _, child := range node.Content {
		item, err := c.convert(child, depth+1)
		if err != nil {
			return nil, err
		}
		v.items = append(v.items, item)
	}
	switch {
	case node.Tag == "!!null":
		v.kind, v.text = 0, ""
	case node.Kind == yaml.MappingNode:
		if err := c.pair(v); err != nil {
			return nil, err
		}
	case node.Kind == yaml.SequenceNode:
		v.count = 0
		for _, item := range v.items {
			v.count += item.count
		}
		v.count = max(v.count, 1)
	default:
		if r, ok := rangeIn(v.text); ok {
			v.count = max(r.count(), 1)
		}
	}
	c.done[node] = v
	return v, nil
}

// pair turns a mapping's items into entries. A key may come again, and the last one counts.
func (c converter) pair(v *value) error {
	var merged, own []entry
	for pair := range slices.Chunk(v.items, 2) {
		switch key := pair[0].text; {
		case key == "name" && slices.ContainsFunc(own, func(e entry) bool { return e.key == key }):
			return c.errorf(pair[0].line, "this is the second name of one test: start the next with a dash")
		case key != "<<":
			own = append(own, entry{key, pair[1]})
		default:
			for _, from := range slices.Backward(pair[1].list()) {
				merged = append(merged, from.entries[:min(len(from.entries), maxKeys+1-len(merged))]...)
			}
		}
		if len(merged)+len(own) > maxKeys {
			return c.errorf(v.line, "this mapping has more than %d keys", maxKeys)
		}
	}
	v.items, v.entries = nil, slices.Concat(merged, own)
	for i, e := range v.entries {
		if !slices.ContainsFunc(v.entries[i+1:], func(later entry) bool { return later.key == e.key }) {
			v.count *= e.count
		}
	}
	return nil
}

// list takes anything but a sequence for a list of one, or of none if it is null.
func (v *value) list() []*value {
	if v.kind == yaml.SequenceNode || v.kind == 0 {
		return v.items
	}
	return []*value{v}
}

// An intRange is written A..B or A..B..step, and includes B.
type intRange struct{ first, last, step int }

var rangePattern = regexp.MustCompile(`^(-?\d{1,15})\s*\.\.\s*(-?\d{1,15})(?:\s*\.\.\s*(\d{1,15}))?$`)

func rangeIn(text string) (r intRange, ok bool) {
	if !strings.Contains(text, "..") {
		return r, false
	}
	match := rangePattern.FindStringSubmatch(text)
	if match == nil {
		return r, false
	}
	r.step = 1
	for i, n := range []*int{&r.first, &r.last, &r.step} {
		if parsed, err := strconv.Atoi(match[i+1]); err == nil {
			*n = parsed
		}
	}
	return r, true
}

func (r intRange) count() float64 {
	if r.step == 0 || r.last < r.first {
		return 0
	}
	return float64((r.last-r.first)/r.step + 1)
}
