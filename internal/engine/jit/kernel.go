package jit

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/wavetank/wavetank/internal/engine/jit/build"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// A kernel is compiled once it has run block by block for about as long as compiling takes. It is compiled
// again if much of it still runs that way, because waves take side exits or its assumptions do not hold.
// These figures count instructions.
const (
	leastHeat          = 200_000
	heatPerInstruction = 3000 // of the kernel
	shortBlock         = 48   // a region saves most between blocks, so longer ones need more heat
	exitHeat           = 1500 // what a side exit costs
	tolerableShare     = 16   // one part in this many may run block by block

	maxRegionInstructions = 20_000
	maxCompilations       = 8
	maxSpeculations       = 3 // regions that take a kernel's strides to be constant
)

// kernel is what a program knows of the dispatches that have one layout.
type kernel struct {
	regions atomic.Pointer[[]*region] // replaced, never modified
	// Since it was last looked at: the instructions that have run block by block, and those in regions.
	cold, hot atomic.Int64
	due       atomic.Int64 // how cold it must be for the next look

	compilations int // guarded by Program.mu
}

// dispatch is what a machine knows of the one that it works on.
type dispatch struct {
	program *Program
	launch  *wave.Launch
	stamp   vm.Stamp
	kernel  *kernel

	regions   *[]*region // from which the binding was chosen
	binding   *binding   // nil if none of them suits
	cold, hot int64      // of which the kernel has yet to hear
}

// bindingFor returns the region for a batch that has yet to start, if there is one or the time for one has come.
func (m *Machine) bindingFor(p *Program, b *wave.Batch, view *vm.View) *binding {
	d := &m.dispatch
	if d.launch != b.Launch || d.program != p || d.stamp != view.Stamp() {
		d.report()
		*d = dispatch{program: p, launch: b.Launch, stamp: view.Stamp(), kernel: p.kernelFor(b.Launch.Layout)}
	}
	const reportEvery = 1 << 14 // so that workers seldom write to the same cache line
	if d.cold+d.hot >= reportEvery || p.options.Eager {
		d.report()
	}
	if d.kernel.cold.Load() >= d.kernel.due.Load() && b.First == 0 {
		m.reconsider(build.NewDispatch(b.Launch, len(b.Waves[0].LDS), view))
	}
	if regions := d.kernel.regions.Load(); regions != d.regions {
		d.regions = regions
		d.binding = bind(p, *regions, build.NewDispatch(b.Launch, len(b.Waves[0].LDS), view), d.stamp)
	}
	return d.binding
}

func (d *dispatch) report() {
	if d.kernel != nil {
		d.kernel.cold.Add(d.cold)
		d.kernel.hot.Add(d.hot)
	}
	d.cold, d.hot = 0, 0
}

func (p *Program) kernelFor(layout wave.Layout) *kernel {
	p.mu.Lock()
	defer p.mu.Unlock()
	k := p.kernels[layout]
	if k == nil {
		k = new(kernel)
		k.due.Store(p.heatFor(extent{}, 0))
		p.kernels[layout] = k
	}
	return k
}

// heatFor returns how cold a kernel of some size must have run to be compiled.
func (p *Program) heatFor(size extent, compilations int) int64 {
	if p.options.Eager {
		return 1 << (2 * compilations)
	}
	blockLength := max(shortBlock, size.longestBlock)
	return int64(max(leastHeat, size.instructions*heatPerInstruction*blockLength/shortBlock)) << compilations
}

// reconsider decides whether to compile the kernel of the present dispatch.
func (m *Machine) reconsider(present *build.Dispatch) {
	p, k := m.dispatch.program, m.dispatch.kernel
	idle := p.mu.TryLock()
	if !idle { // another worker may be compiling, and this one can go on block by block meanwhile
		return
	}
	defer p.mu.Unlock()
	size := p.sizeOf(present.Launch)
	k.due.Store(p.heatFor(size, k.compilations))
	if k.cold.Load() < k.due.Load() {
		return
	}
	cold, hot := k.cold.Swap(0), k.hot.Swap(0)
	if cold*tolerableShare < hot {
		return
	}

	old, others := k.regionFor(p, present)
	exits := p.learnFromExits(old)
	upToDate := old != nil && old.revision == p.revision
	switch {
	case !upToDate && k.compilations < maxCompilations && size.instructions <= maxRegionInstructions:
		m.compiler.effort.Instructions += uint64(size.instructions)
		m.compile(present, others)
	case exits*exitHeat > hot: // the old region does more harm than good
		k.regions.Store(&others)
		k.compilations = maxCompilations
	}
}

// regionFor returns the region that suits a dispatch, if there is one, and the kernel's others.
func (k *kernel) regionFor(p *Program, d *build.Dispatch) (suited *region, others []*region) {
	if known := k.regions.Load(); known != nil {
		others = slices.Clone(*known)
	}
	if b := bind(p, others, d, vm.Stamp{}); b != nil {
		suited = b.region
	}
	return suited, slices.DeleteFunc(others, func(r *region) bool { return r == suited })
}

// compile gives the kernel a region for the present dispatch, besides some others. The caller holds the program's lock.
func (m *Machine) compile(present *build.Dispatch, others []*region) {
	defer m.compiler.timeSince(time.Now())
	p, k := m.dispatch.program, m.dispatch.kernel
	k.compilations++
	speculates := len(others) < maxSpeculations
	r := m.compiler.region(p, &build.Kernel{Profile: profile{p}, Dispatch: present, Speculates: speculates})
	if r == nil {
		k.compilations = maxCompilations
		return
	}
	r.revision = p.revision
	k.regions.Store(new(append(others, r)))
}

// extent is the size of a region.
type extent struct{ instructions, longestBlock int }

// sizeOf returns that of the region for a launch.
func (p *Program) sizeOf(l *wave.Launch) (size extent) {
	pending, seen := build.EntryKeys(&l.Layout), map[trace.Key]bool{}
	for len(pending) > 0 {
		key := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if b := p.blocks[key]; b != nil && !seen[key] {
			seen[key] = true
			size.instructions += b.history.Length()
			size.longestBlock = max(size.longestBlock, b.history.Length())
			pending = append(pending, b.successors...)
		}
	}
	return size
}

// learnFromExits makes the blocks of a region cautious whose speculations have often failed. It returns how
// many side exits have been taken since it was last called.
func (p *Program) learnFromExits(r *region) (total int64) {
	if r == nil {
		return 0
	}
	taken := make([]int64, len(r.graph.Exits))
	for i, e := range r.graph.Exits {
		taken[i] = p.layout.exits[e.Word].taken.Swap(0)
		total += taken[i]
	}
	for i, e := range r.graph.Exits {
		if b := p.findBlock(e.From); e.Reason == graph.Misspeculated && taken[i]*tolerableShare > total && !b.cautious {
			b.cautious = true
			p.revision++
		}
	}
	return total
}

// profile is a program as a [build.Profile], for a caller that holds its lock.
type profile struct{ *Program }

func (p profile) Block(key trace.Key) *trace.Block {
	return p.findBlock(key).history.Common(p.source, key)
}

func (p profile) Successors(key trace.Key) []trace.Key { return p.findBlock(key).successors }
func (p profile) Cautious(key trace.Key) bool          { return p.findBlock(key).cautious }
