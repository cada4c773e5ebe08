package check

import (
	"sync"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/engine/ir"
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

// A Checker is a [gpu.Tool] that runs the checks, and keeps what they find.
type Checker struct {
	config                                     Config
	bounds, races, uninitialized, missingWaits bool

	// mu guards all that follows, and the state of every dispatch. Config.Found is called without it.
	mu       sync.Mutex
	findings []*finding.Finding
	known    map[string]*finding.Finding // by identity; nil if it is not to be reported
	changed  bool                        // Config.Found is due
	faulty   int                         // how many dispatches have had a finding

	live  map[*vm.Mapping]*allocation
	freed []*allocation // the oldest first

	// clock counts memory instructions. It orders those of all dispatches,
	// so no state has to be reset for a new wave.
	clock uint64

	// These are kept from one dispatch to the next, to spare allocating them.
	idleGroups   []*group
	idleHistory  *history     // of global memory
	sharedRunner probe.Runner // for whoever holds mu
}

// New returns a checker that has found nothing.
func New(config Config) *Checker {
	has := config.Kinds.Has
	return &Checker{
		config:        config,
		bounds:        has(finding.OutOfBounds),
		races:         has(finding.Race),
		uninitialized: has(finding.Uninitialized),
		missingWaits:  has(finding.MissingWait),
		known:         map[string]*finding.Finding{},
		live:          map[*vm.Mapping]*allocation{},
	}
}

// UsesProbes reports whether the checker needs to see every instruction. Its device must then have one thread.
func (c *Checker) UsesProbes() bool { return c.races || c.uninitialized || c.missingWaits }

// Instrument is part of [gpu.Tool].
func (c *Checker) Instrument(plain ir.Source) ir.Source {
	if !c.UsesProbes() {
		return plain
	}
	return probe.NewProgram(plain, probe.Options{Changes: c.races, EndAtLoadUse: c.uninitialized}, c.analyze)
}

// Selects reports whether a kernel is among those whose findings are reported.
func (c *Checker) Selects(kernel *codeobj.Kernel) bool {
	return c.config.Kernels.Regexp == nil || c.config.Kernels.MatchString(codeobj.Demangle(kernel.Name))
}

// Begin is part of [gpu.Tool].
func (c *Checker) Begin(l gpu.Launch) gpu.Watch {
	d := &dispatch{Checker: c, Launch: l, kernel: codeobj.Demangle(l.Kernel.Name)}
	d.wanted = c.Selects(l.Kernel)
	if !c.UsesProbes() {
		return boundsWatch{d}
	}
	return newProbeWatch(d)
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

// unlockAndNotify lets go of mu, and then calls Config.Found if that is due.
func (c *Checker) unlockAndNotify() {
	changed := c.changed
	c.changed = false
	c.mu.Unlock()
	if changed && c.config.Found != nil {
		c.config.Found()
	}
}

// addFinding returns the finding that counts for f: f itself, or an earlier one at its place.
// It returns nil if f is suppressed, or past the limit.
func (c *Checker) addFinding(f *finding.Finding) *finding.Finding {
	identity := f.Identity()
	earlier, seen := c.known[identity]
	if seen || len(c.findings) == MaxFindings {
		return earlier
	}
	hidden := c.config.Suppressions.Hide(f)
	if hidden {
		f = nil
	} else {
		c.findings = append(c.findings, f)
		c.changed = true
	}
	c.known[identity] = f
	return f
}
