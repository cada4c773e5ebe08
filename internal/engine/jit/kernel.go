package jit

import (
	"slices"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/engine/ir"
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
	leastHeat           = 200_000
	heatPerInstruction  = 3000 // of the kernel
	shortBlock          = 48   // a region saves most between blocks, so longer ones need more heat
	productInstructions = 800  // a kernel with matrix products needs that heat again for each so many instructions
	exitHeat            = 1500 // what a side exit costs
	heatPerVector       = 50   // and each vector register that it must work out
	tolerableShare      = 16   // one part in this many may run block by block

	maxRegionInstructions = 20_000
	maxCompilations       = 12
	maxSpeculations       = 6 // regions that take a kernel's strides and flags to be constant
)

// kernel is what a program knows of the dispatches that have one layout.
type kernel struct {
	regions atomic.Pointer[[]*region] // replaced, never modified
	// Since it was last looked at: the instructions that have run block by block, and those in regions.
	cold, hot atomic.Int64
	due       atomic.Int64 // how cold it must be for the next look

	compiling    atomic.Bool // whoever sets it may read and change the rest
	compilations int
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
	if d.kernel.cold.Load() >= d.kernel.due.Load() && b.First == 0 && !d.kernel.compiling.Load() {
		m.reconsider(p.describe(b, view), view)
	}
	if regions := d.kernel.regions.Load(); regions != d.regions {
		d.regions = regions
		d.binding = bind(p, *regions, p.describe(b, view), d.stamp)
	}
	return d.binding
}

func (p *Program) describe(b *wave.Batch, view *vm.View) *build.Dispatch {
	return build.NewDispatch(b.Launch, p.config.Origin, len(b.Waves[0].LDS), view)
}

func (k *kernel) allRegions() []*region {
	if known := k.regions.Load(); known != nil {
		return slices.Clone(*known)
	}
	return nil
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
	return p.findKernel(layout)
}

// findKernel is kernelFor for a caller that holds mu.
func (p *Program) findKernel(layout wave.Layout) *kernel {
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
	if size.multiplies {
		blockLength += blockLength * size.instructions / productInstructions
	}
	return int64(max(leastHeat, size.instructions*heatPerInstruction*blockLength/shortBlock)) << (compilations * 2 / 3)
}

// reconsider compiles the kernel of the present dispatch, if that is due. Other workers go on block by block meanwhile.
func (m *Machine) reconsider(present *build.Dispatch, view *vm.View) {
	p, k := m.dispatch.program, m.dispatch.kernel
	busy := k.compiling.Swap(true)
	if busy {
		return
	}
	plan := p.planRegion(k, present)
	if plan == nil {
		k.compiling.Store(false)
		return
	}
	m.translateWith(func(c *compiler) {
		defer k.compiling.Store(false)
		plan.profile.source = c.sourceOf(p)
		toBuild := &build.Kernel{Profile: plan.profile, Dispatch: present, Speculates: plan.speculates()}
		p.addRegion(k, plan, c.region(p, toBuild, plan.instructions))
	}, view, true)
}

// A regionPlan is all that compiling a kernel needs of its program.
type regionPlan struct {
	profile profile
	extent
	revision int
	others   []*region // that the kernel keeps besides
}

// speculates disregards the regions of earlier runs, which may have had other problems.
func (plan *regionPlan) speculates() bool {
	own := slices.DeleteFunc(slices.Clone(plan.others), func(r *region) bool { return r.restored })
	return len(own) < maxSpeculations
}

// planRegion returns nil if the kernel is not to be compiled now.
func (p *Program) planRegion(k *kernel, present *build.Dispatch) *regionPlan {
	p.mu.Lock()
	defer p.mu.Unlock()
	blocks, size := p.reachedFrom(present.Launch)
	k.due.Store(p.heatFor(size, k.compilations))
	if k.cold.Load() < k.due.Load() {
		return nil
	}
	cold, hot := k.cold.Swap(0), k.hot.Swap(0)
	if cold*tolerableShare < hot {
		return nil
	}

	old, others := k.regionFor(p, present)
	exits := p.learnFromExits(old, hot*size.weight())
	upToDate := old != nil && old.revision == p.revision
	switch {
	case !upToDate && k.compilations < maxCompilations && size.instructions <= maxRegionInstructions:
		k.compilations++
		return &regionPlan{p.profileOf(blocks), size, p.revision, others}
	case exits > hot*size.weight(): // the old region does more harm than good
		k.regions.Store(&others)
		k.compilations = maxCompilations
	}
	return nil
}

// regionFor returns the region that suits a dispatch, if there is one, and the kernel's others.
func (k *kernel) regionFor(p *Program, d *build.Dispatch) (suited *region, others []*region) {
	others = k.allRegions()
	if b := bind(p, others, d, vm.Stamp{}); b != nil {
		suited = b.region
	}
	return suited, slices.DeleteFunc(others, func(r *region) bool { return r == suited })
}

func (p *Program) addRegion(k *kernel, plan *regionPlan, a *artifact) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.installRegion(a)
	if r == nil {
		k.compilations = maxCompilations
		return
	}
	r.revision, r.speculates = plan.revision, plan.speculates()
	k.regions.Store(new(append(plan.others, r)))
}

// extent is the size of a region.
type extent struct {
	instructions, longestBlock int
	multiplies                 bool
}

// weight is how much less than usual an instruction gains from the region, and so how much more readily it can leave.
func (e extent) weight() int64 { return int64(max(1, e.longestBlock/shortBlock)) }

// reachedFrom returns the blocks of the region for a launch, and its size.
func (p *Program) reachedFrom(l *wave.Launch) (blocks map[trace.Key]*block, size extent) {
	pending, blocks := build.EntryKeys(&l.Layout), map[trace.Key]*block{}
	for len(pending) > 0 {
		key := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if b := p.blocks[key]; b != nil && blocks[key] == nil {
			blocks[key] = b
			size.instructions += b.history.Length()
			size.longestBlock = max(size.longestBlock, b.history.Length())
			size.multiplies = size.multiplies || b.multiplies
			pending = append(pending, b.successors...)
		}
	}
	return blocks, size
}

// learnFromExits makes the blocks of a region cautious whose speculations have often failed, for the heat that the
// region has had. It returns the heat of the side exits that have been taken since it was last called.
func (p *Program) learnFromExits(r *region, hot int64) (total int64) {
	if r == nil {
		return 0
	}
	for _, e := range r.graph.Exits {
		taken := p.layout.exits[e.Word].taken.Swap(0)
		total += taken
		if b := p.findBlock(e.From); e.Reason == graph.Misspeculated && taken*tolerableShare > hot && !b.cautious {
			b.cautious = true
			p.revision++
		}
	}
	return total
}

// profile is a [build.Profile] of some blocks, as they were at one time.
type profile struct {
	blocks map[trace.Key]storedBlock
	runs   map[trace.Key]uint64
	source ir.Source
}

func (p *Program) profileOf(blocks map[trace.Key]*block) profile {
	now := profile{blocks: map[trace.Key]storedBlock{}, runs: map[trace.Key]uint64{}}
	for key, b := range blocks {
		now.blocks[key], now.runs[key] = b.stored(), p.count(b.counters...)
	}
	return now
}

func (p profile) Block(key trace.Key) *trace.Block {
	return new(p.blocks[key].History).Common(p.source, key)
}

func (p profile) Successors(key trace.Key) []trace.Key { return p.blocks[key].Successors }
func (p profile) Runs(key trace.Key) uint64            { return p.runs[key] }
func (p profile) Cautious(key trace.Key) bool          { return p.blocks[key].Cautious }
