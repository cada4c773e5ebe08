package finding

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Kind is one of the checks.
type Kind string

// The kinds.
const (
	OutOfBounds   Kind = "out-of-bounds"
	UseAfterFree  Kind = "use-after-free"
	Race          Kind = "race"
	Uninitialized Kind = "uninitialized"
	MissingWait   Kind = "missing-wait"
	Leak          Kind = "leak"
)

var kinds = []Kind{OutOfBounds, UseAfterFree, Race, Uninitialized, MissingWait, Leak}

var summaries = map[Kind]string{
	OutOfBounds:   "An access outside an allocation, the LDS or the scratch",
	UseAfterFree:  "An access to memory that has been freed",
	Race:          "Conflicting accesses by different waves, with nothing to order them",
	Uninitialized: "A use of memory that was never written",
	MissingWait:   "A use of what a memory instruction has yet to deliver",
	Leak:          "Device memory that is never freed",
}

// Kinds is a set of them.
type Kinds uint8

// SetOf returns the set of some kinds.
func SetOf(members ...Kind) (set Kinds) {
	for _, k := range members {
		set |= 1 << slices.Index(kinds, k)
	}
	return set
}

// All is what "all" stands for. Leaks are found on request only.
var All = SetOf(OutOfBounds, UseAfterFree, Race, Uninitialized, MissingWait)

// Has reports whether the set has one of some kinds.
func (s Kinds) Has(members ...Kind) bool { return s&SetOf(members...) != 0 }

func (s Kinds) String() string {
	var names []string
	for _, k := range kinds {
		if s.Has(k) {
			names = append(names, string(k))
		}
	}
	return strings.Join(names, ",")
}

var spellings = strings.NewReplacer(
	"_", "-",
	"uninitialised", string(Uninitialized),
	"leaks", string(Leak),
	"races", string(Race),
)

// ParseKinds reads a list of kinds, in which "all" may stand.
func ParseKinds(text string) (set Kinds, err error) {
	separates := func(r rune) bool { return r == ',' || unicode.IsSpace(r) }
	names := strings.FieldsFunc(spellings.Replace(strings.ToLower(text)), separates)
	for _, name := range names {
		switch {
		case name == "all":
			set |= All
		case slices.Contains(kinds, Kind(name)):
			set |= SetOf(Kind(name))
		default:
			return 0, fmt.Errorf("%.40q is no kind of check: choose from all,%v", name, SetOf(kinds...))
		}
	}
	if set == 0 {
		return 0, fmt.Errorf("name some of all,%v", SetOf(kinds...))
	}
	return set, nil
}
