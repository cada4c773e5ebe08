package hsa

import (
	"maps"

	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/vm"
)

// space is the address space that dispatches are admitted to. At first it is
// the runtime's own root. A replacement is an overlay on that, which takes device
// memory and code, so that queues, signals and host memory outlast it.
//
// The methods here may be called while kernels run, but not during each other,
// nor during a call that allocates, loads or frees.
type space struct {
	handle vm.Handle
	root   *vm.Root
}

// InvalidateSpace revokes the snapshots of all dispatches in flight. It may be called at any time.
func (r *Runtime) InvalidateSpace() error { return r.spaces.Invalidate(r.space.Load().handle) }

// ReplaceSpace starts an empty address space. The old one is freed once its dispatches have ended.
func (r *Runtime) ReplaceSpace() {
	next := &space{r.space.Load().handle, r.root.NewOverlay()}
	if err := r.spaces.Replace(next.handle, next.root); err != nil {
		next.handle = r.spaces.Register(next.root) // it was closed
	}
	r.enterSpace(next)
}

// CloseSpace revokes and frees the address space. Until it is replaced, every dispatch and copy fails.
func (r *Runtime) CloseSpace() error {
	err := r.spaces.Unregister(r.space.Load().handle)
	r.enterSpace(&space{root: r.root})
	return err
}

// ResetSpace revokes all access that was ever given, and starts an empty address space.
func (r *Runtime) ResetSpace() {
	r.spaces.Reset()
	r.ReplaceSpace()
}

func (r *Runtime) enterSpace(next *space) {
	old := r.space.Swap(next).root
	if old != r.root {
		old.Retire(func() { r.freeOverlay(old) })
	}
}

func (r *Runtime) freeOverlay(root *vm.Root) {
	for h, e := range r.executables.all() {
		if e.root == root {
			_ = r.DestroyExecutable(h) // nothing else does, once its space is gone
		}
	}
	r.memory.mu.Lock()
	maps.DeleteFunc(r.memory.allocated, func(_ vm.Addr, a allocation) bool {
		if a.root == root {
			a.refund()
			r.tools.freed(a.Mapping)
		}
		return a.root == root
	})
	r.memory.mu.Unlock()
	root.Close()
}

// injection counts a dispatch. If --inject names it, the hook invalidates the address space at that stage.
func (r *Runtime) injection() (hook func(gpu.Stage)) {
	wanted := r.config.Inject
	if wanted.Dispatch == 0 {
		return nil
	}
	number := r.dispatches.Add(1)
	if number != wanted.Dispatch {
		return nil
	}
	return func(reached gpu.Stage) {
		if wanted.Dispatch != 0 && reached == wanted.Stage {
			wanted.Dispatch = 0     // a dispatch that starts over passes its stages again
			_ = r.InvalidateSpace() // it fails only once there is nothing left to revoke
		}
	}
}
