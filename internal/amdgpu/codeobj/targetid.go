package codeobj

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// TargetID names a processor and the settings that code needs of it, as in
// "gfx90a:sramecc+:xnack-".
type TargetID string

// Suits reports whether code for t runs on the emulated g. Code that does not
// name a feature runs with either setting.
func (t TargetID) Suits(g *target.GPU) bool {
	needed, given := strings.Split(string(t), ":"), strings.Split(g.ID(), ":")
	lacking := func(feature string) bool { return !slices.Contains(given[1:], feature) }
	return (needed[0] == g.Name || needed[0] == g.Generic && g.Generic != "") && !slices.ContainsFunc(needed[1:], lacking)
}

// Processor returns the name without the settings.
func (t TargetID) Processor() string {
	name, _, _ := strings.Cut(string(t), ":")
	return name
}

// EntriesFor returns the code objects that a GPU runs. Generic ones count only if there are no others.
func (f *File) EntriesFor(g *target.GPU) []Entry {
	suitable := slices.DeleteFunc(slices.Clone(f.Entries), func(e Entry) bool { return !e.Target.Suits(g) })
	generic := func(e Entry) bool { return e.Target.Processor() != g.Name }
	if own := slices.DeleteFunc(slices.Clone(suitable), generic); len(own) > 0 {
		return own
	}
	return suitable
}

// targetOf reads a code object's target from its e_flags.
func targetOf(h elf.Header64) TargetID {
	id := processorName(uint8(h.Flags))
	if versionOf(h) < oldestVersion {
		return TargetID(id) // the features were then encoded in another way
	}
	const off, on = 2, 3 // the other settings are "unsupported" and "any"
	for _, feature := range []struct {
		name  string
		shift int
	}{{"sramecc", 10}, {"xnack", 8}} {
		switch h.Flags >> feature.shift & 3 {
		case off:
			id += ":" + feature.name + "-"
		case on:
			id += ":" + feature.name + "+"
		}
	}
	return TargetID(id)
}

func processorName(machine uint8) string {
	if name, ok := processors[machine]; ok {
		return name
	}
	return fmt.Sprintf("AMD GPU type %#x", machine)
}

// processors names the values of EF_AMDGPU_MACH, so that code for a GPU that is
// not emulated can be refused by name.
var processors = map[uint8]string{
	0x20: "gfx600", 0x21: "gfx601", 0x3a: "gfx602",
	0x22: "gfx700", 0x23: "gfx701", 0x24: "gfx702", 0x25: "gfx703", 0x26: "gfx704", 0x3b: "gfx705",
	0x28: "gfx801", 0x29: "gfx802", 0x2a: "gfx803", 0x3c: "gfx805", 0x2b: "gfx810",
	0x2c: "gfx900", 0x2d: "gfx902", 0x2e: "gfx904", 0x2f: "gfx906", 0x30: "gfx908", 0x31: "gfx909",
	0x3f: "gfx90a", 0x32: "gfx90c", 0x40: "gfx940", 0x4b: "gfx941", 0x4c: "gfx942", 0x4f: "gfx950",
	0x33: "gfx1010", 0x34: "gfx1011", 0x35: "gfx1012", 0x42: "gfx1013",
	0x36: "gfx1030", 0x37: "gfx1031", 0x38: "gfx1032", 0x39: "gfx1033",
	0x3e: "gfx1034", 0x3d: "gfx1035", 0x45: "gfx1036",
	0x41: "gfx1100", 0x46: "gfx1101", 0x47: "gfx1102", 0x44: "gfx1103",
	0x43: "gfx1150", 0x4a: "gfx1151", 0x55: "gfx1152", 0x58: "gfx1153",
	0x48: "gfx1200", 0x4e: "gfx1201", 0x49: "gfx1250", 0x5a: "gfx1251",
	0x51: "gfx9-generic", 0x5f: "gfx9-4-generic", 0x52: "gfx10-1-generic", 0x53: "gfx10-3-generic",
	0x54: "gfx11-generic", 0x59: "gfx12-generic",
}

// checkTargets returns nil if one of the targets suits g, or any emulated GPU
// when g is nil. Otherwise its error says what holder, a file's name, does
// hold, and what to do about it.
func checkTargets(holder string, targets []TargetID, g *target.GPU) error {
	wanted := candidates(g)
	if len(Suited(wanted, targets)) > 0 {
		return nil
	}
	held := "no GPU code"
	if len(targets) > 0 {
		held = "code for " + join(targets, ", ") + ", but none for "
		if g == nil {
			held += "a GPU that Wavetank emulates"
		} else {
			held += g.Name
		}
	}
	var remedies []string
	if others := Suited(target.Devices(), targets); len(others) > 0 {
		other := others[0]
		if g != nil && g.Name == other.Name { // so they differ in this
			other = other.WithXNACK(target.XNACKOff)
		}
		remedies = append(remedies, "choose --gpu "+other.Spelling())
	}
	remedies = append(remedies, "build it with --offload-arch="+wanted[0].Name)
	if g == nil {
		remedies = append(remedies, "for "+join(target.All()[1:], ", "))
	}
	for _, w := range wanted {
		if slices.ContainsFunc(targets, func(t TargetID) bool { return t.Processor() == w.Name }) {
			held += " (the device is " + w.ID() + ")"
			break
		}
	}
	return fmt.Errorf("%s holds %s: %s", holder, held, strings.Join(remedies, ", or "))
}

// candidates returns the GPUs that may be chosen, given the user's wish or nil.
func candidates(wish *target.GPU) []*target.GPU {
	if wish == nil {
		return target.Devices()
	}
	return []*target.GPU{wish}
}

// Suited returns those of the GPUs that one of the targets suits.
func Suited(gpus []*target.GPU, targets []TargetID) []*target.GPU {
	return slices.DeleteFunc(slices.Clone(gpus), func(g *target.GPU) bool {
		return !slices.ContainsFunc(targets, func(t TargetID) bool { return t.Suits(g) })
	})
}

func join[T any](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, separator)
}
