package spec

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// sections are the keys of a document, by how they may be mistyped.
var sections = map[string]string{"test": "Tests", "default": "Defaults", "known bug": "Known bugs"}

// gather takes in a document's sections, and returns its tests. Includes bring a section several times,
// and then all of them count.
func (x *expander) gather(top *value) (tests []*value, err error) {
	if top.kind != yaml.MappingNode && top.kind != 0 {
		return nil, x.errorf(top.line, "this is in no section: put a list of tests under the key Tests")
	}
	for _, e := range top.entries {
		if e.key == "Arguments" {
			x.declare(e.list())
		}
	}
	for i, e := range top.entries {
		switch e.key {
		case "Tests":
			tests = append(tests, e.list()...)
			err = x.checkSection(e, top.entries[:i])
		case "Known bugs":
			x.bugs = append(x.bugs, e.list()...)
			err = x.checkSection(e, top.entries[:i])
		case "Defaults":
			x.defaults = x.defaults.with(e.entries...)
			err = x.checkSection(e, top.entries[:i])
		case "Arguments", "Definitions", "Datatypes", "Functions", "Dictionary lists to expand", "Lists to not expand":
		default:
			err = x.checkOtherSection(e)
		}
		if err != nil {
			return nil, err
		}
	}
	return tests, nil
}

func (x *expander) declare(declarations []*value) {
	for _, declaration := range declarations {
		for _, argument := range declaration.entries {
			x.declared[argument.key] = true
		}
	}
}

func (x *expander) checkSection(e entry, earlier []entry) error {
	here := x.origin(e.keyLine)
	for _, other := range earlier {
		there := x.origin(other.keyLine)
		if other.key == e.key && there.file == here.file && there.line != here.line {
			return x.errorf(e.keyLine, "%s is repeated from line %d: make the two one section", e.key, there.line)
		}
	}
	switch {
	case e.kind == 0 && len(x.declared) == 0: // hipBLASLt's own files have empty sections
		return x.errorf(e.keyLine, "%s has no value: indent what belongs to it, or remove it", e.key)
	case e.key == "Defaults" && e.kind != yaml.MappingNode && e.kind != 0:
		return x.errorf(e.line, "Defaults must be a mapping, such as {category: smoke}")
	}
	return nil
}

// checkOtherSection lets any key hold anchors, but none hold arguments that would be dropped.
func (x *expander) checkOtherSection(e entry) error {
	isArgument := func(e entry) bool { return x.setters[e.key] != nil || slices.Contains(groupsFirst, e.key) }
	isDropped := func(v *value) bool { return slices.ContainsFunc(v.entries, isArgument) }
	meant := sections[strings.Trim(strings.ToLower(strings.ReplaceAll(e.key, "_", " ")), "s")]
	switch {
	case meant != "":
		return x.errorf(e.keyLine, "there is no section %q: write %s", e.key, meant)
	case e.anchors:
		return nil
	case isArgument(e):
		return x.errorf(e.keyLine, "%s is in no test: indent it", e.key)
	case slices.ContainsFunc(e.list(), isDropped):
		return x.errorf(e.keyLine, "there is no section %q: write Tests, Defaults or Known bugs", e.key)
	}
	return nil
}
