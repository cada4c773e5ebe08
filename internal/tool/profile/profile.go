// Package profile counts what kernels do, by instruction, and writes that as a summary, for pprof and for Perfetto.
//
// It counts, and models no time: only the spans use the host's clock. It follows blocks of package
// probe, so its device has one thread.
package profile

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/tool/probe"
)

// MaxSpans is the limit for the trace of one process.
const MaxSpans = 200_000

// A Profiler is a [gpu.Tool] for a device with one thread.
type Profiler struct {
	mu      sync.Mutex
	runner  probe.Runner
	kernels map[string]*kernel // by mangled name
	spans   []Span
	open    map[*Span]bool
	dropped int
}

// New returns one that has counted nothing.
func New() *Profiler {
	return &Profiler{kernels: map[string]*kernel{}, open: map[*Span]bool{}}
}

type kernel struct {
	*Profiler
	gpu *target.GPU
	KernelProfile
	counts map[*probe.Block]*count
}

// A count is of one block in one kernel, since kernels may share functions.
type count struct {
	owner       *kernel
	runs, lanes uint64
	sites       []site
}

// lastCount annotates a block with the count that it used last, which spares a look-up while the kernel stays the same.
type lastCount struct{ *count }

// Instrument is part of [gpu.Tool].
func (p *Profiler) Instrument(plain ir.Source) ir.Source {
	return probe.NewProgram(plain, probe.Options{}, func(*probe.Block) lastCount { return lastCount{} })
}

// Begin is part of [gpu.Tool].
func (p *Profiler) Begin(l gpu.Launch) gpu.Watch {
	p.mu.Lock()
	defer p.mu.Unlock()
	k, occupancy := p.kernels[l.Kernel.Name], occupancyOf(l)
	if k == nil {
		k = &kernel{Profiler: p, gpu: l.GPU, counts: map[*probe.Block]*count{}}
		k.Name = codeobj.Demangle(l.Kernel.Name)
		k.Occupancy = occupancy
		p.kernels[l.Kernel.Name] = k
	}
	k.Dispatches++
	if occupancy.Waves < k.Occupancy.Waves {
		k.Occupancy = occupancy
	}
	shape := fmt.Sprintf("%v workgroups of %v", l.Groups, l.Workgroup)
	return watch{k, p.startLocked(queueTrack(l.QueueID), k.Name, shape)}
}

type watch struct {
	*kernel
	end func()
}

func (w watch) End() { w.end() }

func (w watch) Run(s *gpu.TimeSlice) wave.Stop {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.runner.TimeSlice = s
	program := s.Source().(*probe.Program[lastCount])
	return program.Run(&w.runner, func(block *probe.Annotated[lastCount]) bool {
		active := s.Pair(wave.Exec) & (1<<w.gpu.Lanes - 1)
		completed := program.Execute(&w.runner, &block.Block)
		if !completed {
			return false
		}
		if block.Annotation.count == nil || block.Annotation.owner != w.kernel {
			block.Annotation.count = w.countOf(&block.Block)
		}
		c := block.Annotation.count
		c.runs++
		c.lanes += uint64(bits.OnesCount64(active))
		for i := range c.sites {
			c.sites[i].count(w.gpu, s.Wave)
		}
		return true
	})
}

func (k *kernel) countOf(s *probe.Block) *count {
	if k.counts[s] == nil {
		c := &count{owner: k}
		for _, step := range s.Steps {
			for _, probed := range step.Sites {
				c.sites = append(c.sites, site{Site: probed})
			}
		}
		k.counts[s] = c
	}
	return k.counts[s]
}

func queueTrack(id uint64) string { return fmt.Sprint("queue ", id) }

// BeginBarrier begins the span of a queue's wait at a barrier packet, and returns the function that ends it.
func (p *Profiler) BeginBarrier(queueID uint64) (end func()) {
	return p.start(queueTrack(queueID), "barrier", "")
}

// BeginCopy begins the span of a copy, and returns the function that ends it.
func (p *Profiler) BeginCopy(from, to string, bytes uint64) (end func()) {
	return p.start("copies", from+" to "+to, fmt.Sprint(bytes, " bytes"))
}

func (p *Profiler) start(track, name, detail string) (end func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.startLocked(track, name, detail)
}

func (p *Profiler) startLocked(track, name, detail string) (end func()) {
	open := &Span{Track: track, Name: name, Detail: detail, Start: time.Now()}
	p.open[open] = true
	return func() {
		span := untilNow(*open)
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.open, open)
		if len(p.spans) < MaxSpans {
			p.spans = append(p.spans, span)
		} else {
			p.dropped++
		}
	}
}

func untilNow(span Span) Span {
	span.Length = time.Since(span.Start)
	return span
}

// Profile returns the counts so far. Spans that have not ended reach to the present.
func (p *Profiler) Profile() Profile {
	p.mu.Lock()
	defer p.mu.Unlock()
	result := Profile{Spans: slices.Clone(p.spans), Dropped: p.dropped}
	for open := range p.open {
		result.Spans = append(result.Spans, untilNow(*open))
	}
	for _, name := range slices.Sorted(maps.Keys(p.kernels)) {
		k := p.kernels[name].KernelProfile
		k.Samples = p.kernels[name].samples()
		result.Kernels = append(result.Kernels, k)
	}
	return result
}

func (k *kernel) samples() (samples []Sample) {
	type place struct {
		code *gpu.Code
		pc   uint64
	}
	places := map[place]int{} // blocks overlap where a branch leads into one
	tallyOf := func(step *probe.Step) *Tally {
		at := place{step.Code, step.PC}
		if _, known := places[at]; !known {
			offset := at.pc - uint64(at.code.Base)
			function, _ := at.code.Object.FunctionAt(offset)
			places[at] = len(samples)
			samples = append(samples, Sample{
				Mnemonic: step.Label.Name, Function: codeobj.Demangle(function.Name),
				Offset: offset, Frames: at.code.Lines.At(offset),
			})
		}
		return &samples[places[at]].Tally
	}
	for block, c := range k.counts {
		for _, step := range block.Steps {
			t := tallyOf(step)
			t[Instructions] += c.runs
			if !strings.HasPrefix(step.Label.Name, scalarPrefix) {
				t.Add(&Tally{ActiveLanes: c.lanes, IdleLanes: c.runs*uint64(k.gpu.Lanes) - c.lanes})
			}
		}
		for _, s := range c.sites {
			tallyOf(s.Step).Add(&s.total)
		}
	}
	slices.SortFunc(samples, func(a, b Sample) int { return cmp.Compare(a.Offset, b.Offset) })
	return samples
}

// occupancyOf counts whole workgroups.
func occupancyOf(l gpu.Launch) Occupancy {
	g := l.GPU
	whole := func(waves int) int { return g.GroupCUs * waves / l.GroupWaves * l.GroupWaves / g.GroupCUs }
	o := Occupancy{Most: g.WavesPerCU, VGPRs: l.VGPRs, SGPRs: int(l.Kernel.Metadata().SGPRs), LDS: l.LDSBytes}
	o.Waves = whole(o.Most)
	if o.Waves < o.Most {
		o.Limit = "the size of a workgroup"
	}
	for _, by := range []struct {
		limit string
		waves int
	}{{"VGPRs", l.WavesByVGPRs}, {"LDS", l.WavesByLDS}, {"SGPRs", g.SGPRs / max(o.SGPRs, 1) * g.SIMDsPerCU}} {
		if waves := whole(by.waves); waves < o.Waves {
			o.Waves, o.Limit = waves, by.limit
		}
	}
	return o
}
