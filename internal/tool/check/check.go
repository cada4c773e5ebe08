// Package check finds bugs in kernels as they run. It works on the IR, and knows no mnemonics.
//
// Bounds cost nothing: the engine is given an exact view, and its faults become findings. The other checks
// follow each wave through the blocks of package probe, on one thread. See docs/checking.md for their rules.
//
// A checked kernel computes what it would unchecked, but that an access which is reported as out of
// bounds goes on. Each place is reported once, with a count. Checker.mu guards all but a count, and
// Config.Found is called without it.
package check

import (
	"fmt"
	"sync"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/format/lines"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/tool/finding"
	"github.com/wavetank/wavetank/internal/tool/probe"
	"github.com/wavetank/wavetank/internal/vm"
)

// MaxFindings is the limit for one process. Those past it are dropped.
const MaxFindings = 1000

// Config says what to look for.
type Config struct {
	Kinds        finding.Kinds
	Strict       bool            // report the doubtful too
	Kernels      finding.Pattern // if set, only these are reported
	Suppressions finding.Suppressions
	Zeroed       bool   // new device memory counts as written
	Found        func() // hears that there are new findings, and now and then that counts have risen
}

// A Checker is a [gpu.Tool].
type Checker struct {
	config                                     Config
	bounds, races, uninitialized, missingWaits bool

	mu       sync.Mutex
	findings []*finding.Finding
	known    map[string]*finding.Finding // by identity; nil if it is not to be reported
	news     bool
	faulty   int // how many dispatches have had a finding

	live  map[*vm.Mapping]*allocation
	freed []*allocation // the oldest first

	// clock counts memory instructions. It orders those of all dispatches, so no state has to be reset for a new wave.
	clock  uint64
	idle   []*group
	unused *history     // of global memory
	spare  probe.Runner // for whoever holds mu
}

// New returns a checker that has found nothing.
func New(config Config) *Checker {
	has := config.Kinds.Has
	return &Checker{
		config: config, known: map[string]*finding.Finding{}, live: map[*vm.Mapping]*allocation{},
		bounds: has(finding.OutOfBounds), races: has(finding.Race), uninitialized: has(finding.Uninitialized), missingWaits: has(finding.MissingWait),
	}
}

// UsesProbes reports whether the checker follows every instruction. Its device must then have one thread.
func (c *Checker) UsesProbes() bool { return c.races || c.uninitialized || c.missingWaits }

// Instrument is part of [gpu.Tool].
func (c *Checker) Instrument(plain ir.Source) ir.Source {
	if !c.UsesProbes() {
		return plain
	}
	return probe.NewProgram(plain, probe.Options{Changes: c.races, Settled: c.uninitialized}, c.planFor)
}

// Begin is part of [gpu.Tool].
func (c *Checker) Begin(l gpu.Launch) gpu.Watch {
	d := &dispatch{Checker: c, Launch: l, kernel: codeobj.Demangle(l.Kernel.Name)}
	d.wanted = c.config.Kernels.Regexp == nil || c.config.Kernels.MatchString(d.kernel)
	if !c.UsesProbes() {
		return boundsWatch{d}
	}
	return newFollower(d)
}

// Findings returns those so far, in the order in which they were found.
func (c *Checker) Findings() (all []finding.Finding) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range c.findings {
		all = append(all, *f)
	}
	return all
}

// unlock lets go of mu, and then passes on any news.
func (c *Checker) unlock() {
	news := c.news
	c.news = false
	if c.mu.Unlock(); news && c.config.Found != nil {
		c.config.Found()
	}
}

// admit returns the finding that counts for f, or nil if none does.
func (c *Checker) admit(f *finding.Finding) *finding.Finding {
	identity := f.Identity()
	earlier, seen := c.known[identity]
	if seen || len(c.findings) == MaxFindings {
		return earlier
	}
	hidden := c.config.Suppressions.Hide(f)
	if hidden {
		f = nil
	} else {
		c.findings, c.news = append(c.findings, f), true
	}
	c.known[identity] = f
	return f
}

// A dispatch is what all checks know of one.
type dispatch struct {
	*Checker
	gpu.Launch
	kernel  string
	wanted  bool
	counted bool
	wild    int                           // accesses in the present stint
	cases   map[occasion]*finding.Finding // spares describing one again
}

// An occasion is the instructions of a finding.
type occasion struct {
	kind      finding.Kind
	doubtful  bool
	pc, other uint64
}

// report counts a finding, and has it described if it is new. The caller holds mu.
func (d *dispatch) report(o occasion, describe func(*finding.Finding)) {
	if !d.wanted || o.doubtful && !d.config.Strict {
		return
	}
	f, seen := d.cases[o]
	if !seen {
		if f = (&finding.Finding{Kind: o.kind, Doubtful: o.doubtful, Kernel: d.kernel}); d.cases == nil {
			d.cases = map[occasion]*finding.Finding{}
		}
		if describe(f); d.config.Kinds.Has(f.Kind) {
			f = d.admit(f)
		} else {
			f = nil
		}
		d.cases[o] = f
	}
	if f != nil {
		f.Count, d.counted = f.Count+1, true
	}
}

// End passes on the counts, but not after each of very many dispatches.
func (d *dispatch) End() {
	const eagerly = 256
	if d.counted {
		d.mu.Lock()
		defer d.unlock()
		d.faulty++
		d.news = d.news || d.faulty < eagerly || d.faulty%eagerly == 0
	}
}

// An actor is a lane of a wave.
type actor struct {
	group      uint64
	seat, lane int
}

func (d *dispatch) siteOf(code *gpu.Code, pc uint64, action string, who actor) finding.Site {
	offset := pc - uint64(code.Base)
	return finding.Site{
		Action: action, Instruction: code.Disassemble(d.GPU, pc), Frames: append([]lines.Frame{}, code.Lines.At(offset)...),
		Symbol:    code.Symbol(pc),
		Workgroup: d.GroupID(who.group), Wave: who.seat, Lane: who.lane,
	}
}

func actionOf(a *ir.Access) string {
	verb := "atomic update"
	switch a.Kind {
	case ir.Load:
		verb = "read"
	case ir.Store:
		verb = "write"
	}
	return fmt.Sprintf("%d-byte %s", a.Size, verb)
}

// placeOf names an address, and gives a finding its allocation if it has one.
func (d *dispatch) placeOf(f *finding.Finding, space ir.Space, address uint64) string {
	switch space {
	case ir.Local:
		return fmt.Sprintf("offset %d of the workgroup's %d bytes of LDS", int32(address), d.LDSBytes)
	case ir.Private:
		return fmt.Sprintf("offset %d of the lane's scratch", int32(address))
	}
	near := d.Root.Nearest(vm.Addr(address))
	f.Allocation = d.describe(near)
	return fmt.Sprintf("%v, which is %v", near.Addr, near)
}
