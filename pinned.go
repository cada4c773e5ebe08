package wavetank

import (
	"fmt"
	"unsafe"

	"github.com/wavetank/wavetank/internal/amdgpu/kernarg"
	"github.com/wavetank/wavetank/internal/vm"
)

// Pinned is an array in the host's memory that kernels use in place. As an [Arg] it is a pointer to its first element.
type Pinned[T any] struct {
	// Data is Go's memory, and stays good after Free. Use package sync/atomic on it while a kernel runs.
	Data []T

	device *Device
	start  unsafe.Pointer // nil if it is empty; it keeps the address from being used again
}

// AllocPinned returns n zeros of pinned memory.
func AllocPinned[T any](d *Device, n int) (*Pinned[T], error) {
	size, err := sizeFor[T](n)
	if err != nil {
		return nil, err
	}
	p := &Pinned[T]{device: d}
	err = d.use(nil, func() error {
		if size == 0 {
			return nil
		}
		// Go cannot recover from a failed allocation.
		if free := d.free(d.cpu); size > free {
			return fmt.Errorf("%w: cannot pin %d bytes, with %d free", ErrOutOfMemory, size, free)
		}
		// The padding keeps other Go objects out of what a kernel can reach, and aligns the data as HIP does.
		const align = 256
		room := make([]byte, size+2*align)
		start := unsafe.Pointer(&room[-vm.AddrOf(room)%align])
		if _, err := d.runtime.Lock(start, size, nil); err != nil {
			return fmt.Errorf("cannot pin %d bytes: %w", size, err)
		}
		p.Data = unsafe.Slice((*T)(start), n)
		p.start = start
		d.pinned.Store(start, nil)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Size returns the number of bytes.
func (p *Pinned[T]) Size() int { return len(p.Data) * sizeOf[T]() }

// Addr returns the device address of the first element.
func (p *Pinned[T]) Addr() uint64 { return uint64(uintptr(p.start)) }

// Free takes the memory from the device. A kernel that still uses it faults. Freeing again does nothing.
func (p *Pinned[T]) Free() {
	d := p.device
	d.mu.RLock()
	defer d.mu.RUnlock()
	if !d.closed {
		_ = d.unpin(p.start) // it fails only for memory that is not locked
	}
}

func (d *Device) unpin(start unsafe.Pointer) error {
	_, pinned := d.pinned.LoadAndDelete(start)
	if pinned {
		return d.runtime.Unlock(vm.Addr(uintptr(start)))
	}
	return nil
}

func (p *Pinned[T]) encode(d *Device) (kernarg.Arg, error) {
	if p == nil {
		return Pointer(0).encode(d)
	}
	if _, pinned := d.pinned.Load(p.start); !pinned && p.start != nil {
		return kernarg.Arg{}, fmt.Errorf("the pinned memory is %w: it has been freed, or is another device's", ErrClosed)
	}
	return pointerTo[T](p.Addr()), nil
}
