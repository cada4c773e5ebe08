package gpu

import (
	"context"
	"fmt"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
)

// admit validates a dispatch, and works out all that its waves have in common.
// None has started, so if its snapshot is revoked meanwhile, it takes another.
func (d *Device) admit(ctx context.Context, dispatch *Dispatch) (*launch, error) {
	dispatch.reach(Queued)
	for {
		snapshot, err := d.config.Spaces.Snapshot(dispatch.Space)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrRevoked, err)
		}
		l := &launch{
			ctx: ctx, device: d, space: dispatch.Space, agent: dispatch.Agent, snapshot: snapshot,
			interrupt: dispatch.Interrupt, heartbeat: dispatch.Heartbeat, hasPeers: dispatch.HasPeers,
		}
		dispatch.reach(Setup)
		err = l.prepare(dispatch)
		revoked := snapshot.Revoked()
		if err == nil && !revoked {
			l.admitted = time.Now()
			return l, nil
		}
		snapshot.Release()
		if !revoked {
			return nil, err
		}
	}
}

func (l *launch) prepare(dispatch *Dispatch) error {
	l.code = l.device.codeAt(l.snapshot.Root(), dispatch.Kernel)
	if l.code != nil {
		l.kernel = l.code.Object.KernelAt(uint64(dispatch.Kernel - l.code.Base))
	}
	if l.kernel == nil {
		return fmt.Errorf("%w: no loaded kernel has its descriptor at %v", ErrKernel, dispatch.Kernel)
	}
	if err := l.layOut(dispatch); err != nil {
		return fmt.Errorf("cannot launch %s: %w", codeobj.Demangle(l.kernel.Name), err)
	}
	return nil
}

// layOut fits the dispatch to the GPU: its grid, how many workgroups are resident, and their first state.
func (l *launch) layOut(dispatch *Dispatch) error {
	config, descriptor := &l.device.config, &l.kernel.Descriptor
	l.gpu = config.GPU.WithLanes(descriptor.Lanes())
	if l.gpu == nil {
		return fmt.Errorf("%w: its descriptor asks for waves of %d lanes, which %v cannot start",
			ErrKernel, descriptor.Lanes(), config.GPU)
	}
	var err error
	l.grid, err = newGrid(l.gpu, dispatch)
	if err != nil {
		return err
	}
	l.needs, err = measure(l.gpu, descriptor, dispatch)
	if err != nil {
		return err
	}
	capacity := max(config.CUs/l.gpu.GroupCUs, 1) * l.needs.groupsAtOnce(l.gpu)
	l.schedule = schedule{total: l.grid.total, capacity: capacity}
	if n := l.needs; n.scratch > 0 && l.grid.total > 0 {
		l.scratch, err = dispatch.Scratch(l.ctx, ScratchNeed{n.scratch, n.waves, l.grid.total})
		if err != nil {
			return err
		}
		l.schedule.limitTo(len(l.scratch) / (n.scratch * n.waves))
	}
	l.runners = 1
	l.done = make(chan struct{})
	return l.setup.build(l, dispatch)
}

func divideUp(n, unit uint64) uint64 { return (n + unit - 1) / unit }
