package wavetank

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"

	"github.com/wavetank/wavetank/internal/amdgpu/kernarg"
	"github.com/wavetank/wavetank/internal/format/npy"
)

// Arg is an argument of a kernel: a [*Buffer], a [*Pinned], a [Value], [Bytes], a [Pointer] or [Local].
// Where a parameter is known to be a number or to point to some, the type must
// agree but for its sign. Bytes stand for anything, and a uint16 for a half or a bfloat16.
type Arg interface {
	encode(*Device) (kernarg.Arg, error)
}

// Value passes a number, or an array or a structure of numbers. Its size must
// be the parameter's, so C's int needs an int32.
func Value[T any](x T) Arg {
	v := value{Arg: kernarg.Arg{Kind: kernarg.Value, Number: numberType[T]()}}
	_, v.err = sizeFor[T](1)
	if v.err == nil {
		v.Bytes = bytesOf([]T{x})
	}
	return v
}

// numberType returns the zero type if T is no number.
func numberType[T any]() (t npy.Type) {
	switch zero := reflect.ValueOf(new(T)).Elem(); {
	case zero.CanInt():
		t, _ = npy.TypeOf(npy.Signed, sizeOf[T]())
	case zero.CanUint():
		t, _ = npy.TypeOf(npy.Unsigned, sizeOf[T]())
	case zero.CanFloat():
		t, _ = npy.TypeOf(npy.Float, sizeOf[T]())
	}
	return t
}

func pointerTo[T any](addr uint64) kernarg.Arg {
	return kernarg.Arg{Kind: kernarg.Pointer, Number: numberType[T](), Bytes: binary.LittleEndian.AppendUint64(nil, addr)}
}

type value struct {
	kernarg.Arg
	err error
}

func (v value) encode(*Device) (kernarg.Arg, error) { return v.Arg, v.err }

// Bytes passes a value that is already laid out.
type Bytes []byte

func (b Bytes) encode(*Device) (kernarg.Arg, error) {
	if len(b) == 0 {
		return kernarg.Arg{}, fmt.Errorf("%w: it has no bytes", ErrArguments)
	}
	return kernarg.Arg{Kind: kernarg.Value, Bytes: b}, nil
}

// Pointer passes a device address as it is. Pointer(0) is the null pointer.
type Pointer uint64

func (p Pointer) encode(*Device) (kernarg.Arg, error) {
	return pointerTo[struct{}](uint64(p)), nil
}

// Local gives an OpenCL parameter in the local address space that many bytes of LDS.
type Local int

func (l Local) encode(*Device) (kernarg.Arg, error) {
	if l < 0 || l > math.MaxInt32 {
		return kernarg.Arg{}, fmt.Errorf("%w: %d bytes of local memory", ErrArguments, l)
	}
	return kernarg.Arg{Kind: kernarg.Local, Size: uint32(l)}, nil
}
