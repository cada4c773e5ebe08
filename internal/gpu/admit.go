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
	for dispatch.reach(Queued); ; {
		snapshot, err := d.config.Spaces.Snapshot(dispatch.Space)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrRevoked, err)
		}
		l := &launch{ctx: ctx, device: d, space: dispatch.Space, agent: dispatch.Agent, snapshot: snapshot, interrupt: dispatch.Interrupt, pulse: dispatch.Pulse}
		dispatch.reach(Setup)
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

func divideUp(n, unit uint64) uint64 { return (n + unit - 1) / unit }
