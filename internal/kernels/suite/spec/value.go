package spec

import (
	"fmt"
	"slices"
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

	text    string // as it is written
	plain   string // the same, with a number in decimal
	items   []*value
	entries []entry

	anchors bool    // it has an anchor, or holds one
	count   float64 // bounds the cases that it expands to
}

type entry struct {
	key     string
	keyLine int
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
	v.anchors = node.Anchor != ""
	for _, child := range node.Content {
		item, err := c.convert(child, depth+1)
		if err != nil {
			return nil, err
		}
		v.items = append(v.items, item)
		v.anchors = v.anchors || item.anchors && child.Kind != yaml.AliasNode
	}
	switch {
	case node.Tag == "!!null":
		v.kind, v.text = 0, ""
	case node.Kind == yaml.MappingNode:
		if err := c.pair(v, node, depth == 0); err != nil {
			return nil, err
		}
	case node.Kind == yaml.SequenceNode:
		v.count = 0
		for _, item := range v.items {
			if item.kind == 0 {
				return nil, c.errorf(item.line, "this item of a list has no value: give it one, or remove it")
			}
			v.count += item.count
		}
		v.count = max(v.count, 1)
	default:
		v.plain = plainNumber(node)
		if r, ok := rangeIn(v.text); ok {
			v.count = max(r.count(), 1)
		}
	}
	c.done[node] = v
	return v, nil
}

// pair turns a mapping's items into entries, of which its own override those that it merges.
// The keys of a whole document have rules of their own.
func (c converter) pair(v *value, node *yaml.Node, isDocument bool) error {
	var merged, own []entry
	for i := 0; i < len(v.items); i += 2 {
		e := entry{v.items[i].text, node.Content[i].Line, v.items[i+1]}
		own = append(own, e)
		if e.key == mergeKey {
			for _, from := range slices.Backward(e.list()) {
				if from.kind != yaml.MappingNode {
					return c.errorf(e.keyLine, "only mappings can be merged, as in <<: *anchor")
				}
				merged = append(merged, from.entries[:min(len(from.entries), maxKeys+1-len(merged))]...)
			}
		}
		if len(merged)+len(own) > maxKeys {
			return c.errorf(v.line, "this mapping has more than %d keys", maxKeys)
		}
	}
	if !isDocument {
		if err := c.checkKeys(own); err != nil {
			return err
		}
	}
	own = slices.DeleteFunc(own, func(e entry) bool { return e.key == mergeKey })
	v.items = nil
	v.entries = slices.Concat(merged, own)
	for i, e := range v.entries {
		if !slices.ContainsFunc(v.entries[i+1:], func(later entry) bool { return later.key == e.key }) {
			v.count *= e.count
		}
	}
	return nil
}

const mergeKey = "<<"

// checkKeys refuses a key that is repeated or has no value, since either would lose what was meant.
func (c converter) checkKeys(entries []entry) error {
	find := func(key string) int { return slices.IndexFunc(entries, func(e entry) bool { return e.key == key }) }
	for i, e := range entries {
		if first := find(e.key); first < i {
			return c.errorf(e.keyLine, "%s is repeated from line %d: list several values as [1, 2], "+
				"or start the next test with a dash", e.key, c.origin(entries[first].keyLine).line)
		}
		// hipBLASLt's own files have this key as a mere heading.
		isHeading := e.key == "matrix_size" && min(find("M"), find("N"), find("K")) > i
		if e.kind == 0 && !isHeading {
			return c.errorf(e.keyLine, "%s has no value: write one after a colon and a space, or remove the key", e.key)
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
