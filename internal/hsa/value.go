package hsa

import (
	"fmt"
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// ErrUnknownAttribute is the answer to a query for an attribute that the runtime has never heard of.
var ErrUnknownAttribute = fmt.Errorf("unknown attribute: %w", abi.STATUS_ERROR_INVALID_ARGUMENT)

// Value is an attribute, as the bytes that its C type has in memory. Callers
// have room for no more than that.
type Value []byte

// valueOf returns the bytes of v, which holds no pointer.
func valueOf[T any](v T) Value { return unsafe.Slice((*byte)(unsafe.Pointer(&v)), unsafe.Sizeof(v)) }

func u16(n int) Value    { return valueOf(uint16(n)) }
func u32(n int) Value    { return valueOf(uint32(n)) }
func u64(n uint64) Value { return valueOf(n) }

// chars returns text as a char[64] that ends in at least one NUL.
func chars(text string) Value {
	v := make(Value, 64)
	copy(v[:len(v)-1], text)
	return v
}

// attributes are those of one object.
type attributes[Name comparable] map[Name]Value

func (a attributes[Name]) get(name Name) (Value, error) {
	if v, ok := a[name]; ok {
		return v, nil
	}
	return nil, ErrUnknownAttribute
}
