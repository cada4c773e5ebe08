package wavetank

import (
	"fmt"
	"math"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/wavetank/wavetank/internal/amdgpu/kernarg"
	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/vm"
)

// Buffer is an array in device memory. Its elements may be numbers, or arrays
// and structures of numbers. As an [Arg] it is a pointer to its first element.
type Buffer[T any] struct {
	*allocation
	bytes  []byte
	offset int // of those; Go does not keep the address of an empty slice
}

// allocation is what a buffer shares with its slices.
type allocation struct {
	device *Device
	space  *space
	addr   vm.Addr // 0 if it is empty
	freed  atomic.Bool
}

var errFreed = fmt.Errorf("the buffer is %w: it has been freed", ErrClosed)

// sizeFor returns the bytes of n elements, if T can lie in a GPU's memory.
func sizeFor[T any](n int) (uint64, error) {
	t := reflect.TypeFor[T]()
	switch {
	case !isPlain(t) || t.Size() == 0:
		return 0, fmt.Errorf("a kernel cannot use the type %v: it must hold numbers, and nothing else", t)
	case n < 0:
		return 0, fmt.Errorf("a buffer cannot have %d elements", n)
	case uint64(n) > math.MaxInt64/2/uint64(t.Size()):
		return 0, fmt.Errorf("%w: cannot allocate %d elements of type %v", ErrOutOfMemory, n, t)
	}
	return uint64(n) * uint64(t.Size()), nil
}

func isPlain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isPlain(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !isPlain(field.Type) {
				return false
			}
		}
		return true
	}
	return reflect.Bool <= t.Kind() && t.Kind() <= reflect.Complex128
}

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*sizeOf[T]())
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

// Alloc returns a buffer of n zeros. It takes the host's memory only as it is touched.
func Alloc[T any](d *Device, n int) (*Buffer[T], error) {
	size, err := sizeFor[T](n)
	if err != nil {
		return nil, err
	}
	b := &Buffer[T]{allocation: &allocation{device: d}}
	err = d.use(nil, func() (err error) {
		b.space = d.space
		if size > 0 {
			b.addr, err = d.allocate(d.devicePool, size)
			b.bytes = d.runtime.Bytes(b.addr)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return b, nil
}

// Upload returns a buffer that holds a copy of data.
func Upload[T any](d *Device, data []T) (*Buffer[T], error) {
	b, err := Alloc[T](d, len(data))
	if err != nil {
		return nil, err
	}
	return b, b.Write(data)
}

// Len returns the number of elements.
func (b *Buffer[T]) Len() int { return len(b.bytes) / sizeOf[T]() }

// Size returns the number of bytes.
func (b *Buffer[T]) Size() int { return len(b.bytes) }

// Addr returns the device address of the first element, for a structure that points to it.
func (b *Buffer[T]) Addr() uint64 { return uint64(b.addr) + uint64(b.offset) }

// Slice returns the elements from start up to end, in the same memory.
// Like Go's slices, it panics if they are out of range.
func (b *Buffer[T]) Slice(start, end int) *Buffer[T] {
	from, to := start*sizeOf[T](), end*sizeOf[T]()
	return &Buffer[T]{b.allocation, b.bytes[from:to:len(b.bytes)], b.offset + from}
}

// Write copies data over the whole buffer. It does not wait for any stream.
func (b *Buffer[T]) Write(data []T) error { return b.copy(b.bytes, bytesOf(data), len(data)) }

// ReadInto copies the whole buffer into data. It does not wait for any stream.
func (b *Buffer[T]) ReadInto(data []T) error { return b.copy(bytesOf(data), b.bytes, len(data)) }

// Read is like [Buffer.ReadInto], for a new slice.
func (b *Buffer[T]) Read() ([]T, error) {
	if err := hostmem.CheckMapping(uint64(b.Size())); err != nil { // Go's heap would end the process
		return nil, fmt.Errorf("%w: cannot read %d bytes: %w", ErrOutOfMemory, b.Size(), err)
	}
	data := make([]T, b.Len())
	if err := b.ReadInto(data); err != nil {
		return nil, err
	}
	return data, nil
}

func (b *Buffer[T]) copy(to, from []byte, n int) error {
	if n != b.Len() {
		return fmt.Errorf("the slice has %d elements, and the buffer %d: use Slice for a part", n, b.Len())
	}
	return b.device.use(b.space, func() error {
		if b.freed.Load() {
			return errFreed
		}
		dst, src := unsafe.Pointer(unsafe.SliceData(to)), unsafe.Pointer(unsafe.SliceData(from))
		return b.device.runtime.Copy(dst, src, uint64(len(to)))
	})
}

// Free frees the memory, with all slices of it. A kernel that still uses it faults. Freeing again does nothing.
func (b *Buffer[T]) Free() {
	_ = b.device.use(b.space, func() error { // otherwise it has gone with its address space
		wasFreed := b.freed.Swap(true)
		if wasFreed {
			return nil
		}
		return b.device.runtime.Free(b.addr)
	})
}

func (b *Buffer[T]) encode(d *Device) (kernarg.Arg, error) {
	switch {
	case b == nil:
		return Pointer(0).encode(d)
	case b.freed.Load():
		return kernarg.Arg{}, errFreed
	}
	if err := d.check(b.space); err != nil {
		return kernarg.Arg{}, err
	}
	return pointerTo[T](b.Addr()), nil
}
