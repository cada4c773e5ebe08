package gpu

import (
	"context"
	"fmt"
	"math/bits"
	"time"

	"github.com/wavetank/wavetank/internal/codeobj"
	"github.com/wavetank/wavetank/internal/settings"
	"github.com/wavetank/wavetank/internal/target"
)

const (
	scratchGranule = 1024    // for a wave
	maxScratch     = 8387584 // for a wave: the most that the hardware's size field holds

	// dynamicStack is the least stack that a lane gets if the compiler could not
	// bound its needs. It is what code objects before version 5 assume.
	dynamicStack = 16 << 10
)

// admit validates a dispatch, and works out all that its waves have in common.
// None has started, so if its snapshot is revoked meanwhile, it takes another.
func (d *Device) admit(ctx context.Context, dispatch *Dispatch) (*launch, error) {
	for dispatch.reach(settings.Queued); ; {
		snapshot, err := d.config.Spaces.Snapshot(dispatch.Space)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrRevoked, err)
		}
		l := &launch{ctx: ctx, device: d, space: dispatch.Space, agent: dispatch.Agent, snapshot: snapshot, interrupt: dispatch.Interrupt}
		dispatch.reach(settings.Setup)
		err = l.prepare(dispatch)
		revoked := snapshot.Revoked()
		if err == nil && !revoked {
			l.admitted = time.Now()
			return l, nil
		}
		if snapshot.Release(); !revoked {
			return nil, err
		}
	}
}

func (l *launch) prepare(dispatch *Dispatch) error {
	if l.code = l.device.codeAt(l.snapshot.Root(), dispatch.Kernel); l.code != nil {
		l.kernel = l.code.Object.KernelAt(uint64(dispatch.Kernel - l.code.Base))
	}
	if l.kernel == nil {
		return fmt.Errorf("%w: no loaded kernel has its descriptor at %v", ErrKernel, dispatch.Kernel)
	}
	if err := l.plan(dispatch); err != nil {
		return fmt.Errorf("cannot launch %s: %w", codeobj.Demangle(l.kernel.Name), err)
	}
	return nil
}

func (l *launch) plan(dispatch *Dispatch) error {
	config, descriptor := &l.device.config, &l.kernel.Descriptor
	if l.gpu = config.GPU.WithLanes(descriptor.Lanes()); l.gpu == nil {
		return fmt.Errorf("%w: its descriptor asks for waves of %d lanes, which %v cannot start", ErrKernel, descriptor.Lanes(), config.GPU)
	}
	var err error
	if l.grid, err = newGrid(l.gpu, dispatch); err != nil {
		return err
	}
	if l.needs, err = measure(l.gpu, descriptor, dispatch); err != nil {
		return err
	}
	l.schedule = schedule{total: l.grid.total, capacity: max(config.CUs/l.gpu.GroupCUs, 1) * l.needs.groupsAtOnce(l.gpu)}
	if n := l.needs; n.scratch > 0 && l.grid.total > 0 {
		if l.scratch, err = dispatch.Scratch(l.ctx, ScratchNeed{n.scratch, n.waves, l.grid.total}); err != nil {
			return err
		}
		l.schedule.limitTo(len(l.scratch) / (n.scratch * n.waves))
	}
	l.runners, l.done = 1, make(chan struct{})
	return l.setup.plan(l, dispatch)
}

// grid is the shape of a dispatch.
type grid struct {
	groups [3]uint32 // how many workgroups
	size   [3]uint32 // of a workgroup
	edge   [3]uint32 // of the last workgroup in each dimension
	total  uint64
}

func newGrid(gpu *target.GPU, dispatch *Dispatch) (grid, error) {
	if n := items(dispatch.Workgroup); n < 1 || n > uint64(gpu.MaxWorkgroup) {
		return grid{}, fmt.Errorf("%w: %s work-items, where %v allows from 1 to %d",
			ErrWorkgroup, product(dispatch.Workgroup), gpu, gpu.MaxWorkgroup)
	}
	g := grid{total: 1}
	for i, n := range dispatch.Grid {
		g.size[i] = uint32(dispatch.Workgroup[i])
		g.groups[i] = uint32(divideUp(uint64(n), uint64(g.size[i])))
		g.edge[i] = (n-1)%g.size[i] + 1
		var overflow uint64
		if overflow, g.total = bits.Mul64(g.total, uint64(g.groups[i])); overflow != 0 {
			return grid{}, fmt.Errorf("%w: %s work-items make 2^64 workgroups or more", ErrGrid, product(dispatch.Grid))
		}
	}
	return g, nil
}

// locate returns the id of the workgroup with a linear index.
func (g *grid) locate(index uint64) [3]uint32 {
	x, y := uint64(g.groups[0]), uint64(g.groups[1])
	return [3]uint32{uint32(index % x), uint32(index / x % y), uint32(index / x / y)}
}

// indexOf is the inverse of locate.
func (g *grid) indexOf(id *[3]uint32) uint64 {
	return (uint64(id[2])*uint64(g.groups[1])+uint64(id[1]))*uint64(g.groups[0]) + uint64(id[0])
}

// advance makes id that of the next workgroup.
func (g *grid) advance(id *[3]uint32) {
	for i := range id {
		if id[i]++; id[i] < g.groups[i] {
			return
		}
		id[i] = 0
	}
}

// needs is what one workgroup occupies.
type needs struct {
	waves   int
	vgprs   int // for each lane
	lds     int // bytes
	scratch int // bytes for each wave

	askedLDS, askedScratch int // before rounding
}

func measure(gpu *target.GPU, descriptor *codeobj.Descriptor, dispatch *Dispatch) (needs, error) {
	lds := uint64(max(dispatch.GroupSize, descriptor.GroupSize()))
	if lds > uint64(gpu.LDSBytes) {
		return needs{}, fmt.Errorf("%w: %d bytes for a workgroup, where %v has %d", ErrLDS, lds, gpu, gpu.LDSBytes)
	}
	lanes := uint64(gpu.Lanes)
	private, limit := uint64(max(dispatch.PrivateSize, descriptor.PrivateSize())), maxScratch/lanes
	if private > limit {
		return needs{}, fmt.Errorf("%w: %d bytes for a work-item, where %v allows %d", ErrScratch, private, gpu, limit)
	}
	if descriptor.DynamicStack() {
		private = max(private, min(uint64(descriptor.PrivateSize())+dynamicStack, limit))
	}
	n := needs{
		waves:   int(divideUp(items(dispatch.Workgroup), lanes)),
		vgprs:   descriptor.VGPRs(gpu.VGPRGranule),
		lds:     int(divideUp(lds, uint64(gpu.LDSGranule))) * gpu.LDSGranule,
		scratch: int(divideUp(private*lanes, scratchGranule) * scratchGranule),

		askedLDS: int(lds), askedScratch: int(divideUp(private, 4) * 4 * lanes),
	}
	if n.groupsAtOnce(gpu) == 0 {
		return needs{}, fmt.Errorf("%w: at %d vector registers there is room for %d work-items, and the workgroup has %d",
			ErrRegisters, n.vgprs, gpu.GroupCUs*n.wavesPerCU(gpu)*gpu.Lanes, items(dispatch.Workgroup))
	}
	return n, nil
}

func (n needs) wavesPerCU(gpu *target.GPU) int {
	return min(gpu.WavesPerCU, gpu.VGPRs/n.vgprs*gpu.SIMDsPerCU)
}

// groupsAtOnce returns how many such workgroups fit the compute units that one may spread over.
func (n needs) groupsAtOnce(gpu *target.GPU) int {
	return min(gpu.GroupCUs*n.wavesPerCU(gpu)/n.waves, gpu.GroupCUs*gpu.LDSBytes/max(n.lds, 1))
}

func divideUp(n, unit uint64) uint64 { return (n + unit - 1) / unit }

func items(size [3]uint16) uint64 { return uint64(size[0]) * uint64(size[1]) * uint64(size[2]) }

func product[T uint16 | uint32](size [3]T) string {
	return fmt.Sprintf("%d x %d x %d", size[0], size[1], size[2])
}
