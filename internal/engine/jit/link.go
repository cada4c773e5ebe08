package jit

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// variant is what a unit's code takes for granted of the wave that enters it:
// its MODE, and whether EXEC is full.
type variant uint64

func variantOf(mode ir.Mode, full bool) variant {
	if full {
		return variant(mode)<<32 | 1
	}
	return variant(mode) << 32
}

func (v variant) mode() ir.Mode { return ir.Mode(v >> 32) }
func (v variant) full() bool    { return v&1 != 0 }

// link is somewhere that generated code can go. It jumps straight on if the
// link has code, and otherwise returns the link to the [Machine]. Linking thus
// changes data, and never code that another worker may be running.
type link struct {
	code        atomic.Uintptr
	interpreted atomic.Int32 // instructions to interpret here, for want of code

	// The rest never changes.
	kind    linkKind
	pc      uint64
	variant variant

	versions *versions // of a unitLink
	depth    int       // how many of them come before this one

	stop   wave.Stop // of a stopLink
	resume *link     // after a barrier; endLink if the wave has ended

	site            siteID // of a missLink
	retry, fallback *link
}

type linkKind uint8

const (
	unitLink linkKind = iota // run the instructions at pc
	stopLink                 // stop the wave, which will continue at pc
	jumpLink                 // find the link for the wave's PC
	missLink                 // cache another range at a site, and retry
)

const linkCodeOffset = int(unsafe.Offsetof(link{}.code))

// lookUpLink is where an indirect jump goes if its target is not a recent link.
var lookUpLink = link{kind: jumpLink, variant: ^variant(0)}

// endLink is where a wave that has ended would resume. Only its address matters.
var endLink link

// address is valid for as long as the program keeps l, since Go's heap does not move.
func (l *link) address() uint64 { return uint64(uintptr(unsafe.Pointer(l))) }

// maxChain is the most versions of a unit that a wave tries in turn.
const maxChain = 3

// versions is the history of one unit. The first versions each assume what
// one wave did. The last assumes what all have had in common, and is replaced
// whenever that turns out too much. It is guarded by Program.mu.
type versions struct {
	tried  []plan
	common plan
	last   *link
}

// choose returns the plan for a new version at some depth of the chain, given
// what a wave did that no earlier version could run. It reports false if no
// plan is left to try.
func (v *versions) choose(depth int, observed plan) (plan, bool) {
	if len(v.tried) == 0 {
		v.common = observed
	}
	v.common = v.common.meet(observed)
	candidates := []plan{observed, v.common, v.common.general()}
	if depth >= maxChain-1 {
		candidates = candidates[1:]
	}
	for _, p := range candidates {
		if !slices.ContainsFunc(v.tried, p.equal) {
			v.tried = append(v.tried, p)
			return p, true
		}
	}
	return plan{}, false
}
