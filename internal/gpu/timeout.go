package gpu

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/vm"
)

// TimeoutError says that a dispatch ran past [Config.Timeout], and where its
// waves stood. The first line of its message stands alone as a summary.
type TimeoutError struct {
	Kernel           string // demangled
	Limit            time.Duration
	Finished, Groups uint64
	Sites            []WaveSite // the most crowded first, up to maxSites
	Elsewhere        int        // waves
}

// A WaveSite is the waves that were about to run one instruction.
type WaveSite struct {
	Waves                 int
	AtBarrier             bool
	Instruction, Location string
	Workgroup             [3]uint32 // of the first of them
	Wave                  int
}

const maxSites = 8

func (e *TimeoutError) Unwrap() error { return ErrTimeout }

func (e *TimeoutError) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "kernel %s passed the time limit of %v, with %d of its %d workgroups finished",
		e.Kernel, e.Limit, e.Finished, e.Groups)
	for _, s := range e.Sites {
		who, doing := "1 wave", "at"
		if s.Waves > 1 {
			who = fmt.Sprint(s.Waves, " waves")
		}
		if s.AtBarrier {
			doing = "at the barrier before"
		}
		fmt.Fprintf(&b, "\n  %s %s %s", who, doing, s.Instruction)
		fmt.Fprintf(&b, "\n    location:  %s", s.Location)
		fmt.Fprintf(&b, "\n    the first: workgroup %s, wave %d", tuple(s.Workgroup), s.Wave)
	}
	if e.Elsewhere > 0 {
		fmt.Fprintf(&b, "\n  and %d elsewhere", e.Elsewhere)
	}
	return b.String()
}

// describeTimeout needs the dispatch to be done, which leaves every unfinished workgroup parked.
func (l *launch) describeTimeout() *TimeoutError {
	e := &TimeoutError{
		Kernel: codeobj.Demangle(l.kernel.Name), Limit: l.device.config.Timeout,
		Finished: l.schedule.finished(), Groups: l.grid.total,
	}
	var view vm.View // keeps the code mapped
	defer view.Close()
	mapped := view.Enter(l.snapshot)

	type place struct {
		pc        uint64
		atBarrier bool
	}
	index := map[place]int{}
	for _, g := range l.schedule.parked {
		for _, s := range g.slots[:g.live] {
			at := place{s.PC, s.atBarrier}
			if _, seen := index[at]; !seen {
				site := WaveSite{AtBarrier: s.atBarrier, Location: s.code.locate(s.PC), Workgroup: g.id, Wave: s.Index()}
				if mapped && !s.code.unloaded.Load() {
					site.Instruction = s.code.Disassemble(l.gpu, s.PC)
				}
				index[at] = len(e.Sites)
				e.Sites = append(e.Sites, site)
			}
			e.Sites[index[at]].Waves++
		}
	}
	slices.SortStableFunc(e.Sites, func(a, b WaveSite) int { return cmp.Compare(b.Waves, a.Waves) })
	shown := min(len(e.Sites), maxSites)
	for _, site := range e.Sites[shown:] {
		e.Elsewhere += site.Waves
	}
	e.Sites = e.Sites[:shown]
	return e
}
