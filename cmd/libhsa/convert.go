package main

/*
#include <stdint.h>

// As in the front library, every argument travels as a word, and a function
// ignores those that it does not take.
static uintptr_t call(void *function, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e) {
	return ((uintptr_t (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t))function)(a, b, c, d, e);
}
*/
import "C"

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/run/process"
)

// Cgo exports no type of another package, so signatures use these.
type (
	status  = uint32
	handle  = uint64
	address = uint64 // a pointer that the core never follows by itself
	pointer = unsafe.Pointer
)

var errArgument error = abi.STATUS_ERROR_INVALID_ARGUMENT

func statusOf(err error) status { return status(abi.StatusOf(err)) }

// do runs a call that needs the runtime, and needs some pointers not to be null.
func do(f func(*hsa.Runtime) error, required ...pointer) status {
	r, err := library.Runtime()
	if err != nil {
		return statusOf(err)
	}
	for _, p := range required {
		if p == nil {
			return statusOf(errArgument)
		}
	}
	return statusOf(f(r))
}

// get is like do, for a call that stores a result.
func get[T any](result pointer, f func(*hsa.Runtime) (T, error), required ...pointer) status {
	return do(func(r *hsa.Runtime) error {
		if result == nil {
			return errArgument
		}
		v, err := f(r)
		if err == nil {
			*(*T)(result) = v
		}
		return err
	}, required...)
}

// info is like get, for an attribute.
func info(call string, attribute uint32, result pointer, f func(*hsa.Runtime) (hsa.Value, error)) status {
	return do(func(r *hsa.Runtime) error {
		v, err := f(r)
		library.Asked(process.Query{Call: call, Attribute: attribute}, err)
		copy(array[byte](result, uint64(len(v))), v)
		return err
	}, result)
}

// iterate calls callback(before..., item, data) for each item, until one call does not succeed.
func iterate(callback pointer, data address, list func(*hsa.Runtime) ([]abi.Handle, error), before ...uint64) status {
	return do(func(r *hsa.Runtime) error {
		items, err := list(r)
		for _, item := range items {
			s := abi.Status(call(callback, append(before, uint64(item), data)...))
			if s != abi.STATUS_SUCCESS {
				return s
			}
		}
		return err
	}, callback)
}

// call calls a C function. Only as many bits of the result as its type has mean anything.
func call(function pointer, args ...uint64) uint64 {
	var a [5]C.uintptr_t
	for i, arg := range args {
		a[i] = C.uintptr_t(arg)
	}
	return uint64(C.call(function, a[0], a[1], a[2], a[3], a[4]))
}

// array views a C array. A null one is empty.
func array[T any, N uint32 | uint64](p pointer, n N) []T {
	if p == nil {
		return nil
	}
	return unsafe.Slice((*T)(p), n)
}

// handles views a list of handles, which may be null only if it is empty.
func handles(p pointer, n uint32) ([]abi.Handle, error) {
	if p == nil && n > 0 {
		return nil, errArgument
	}
	return array[abi.Handle](p, n), nil
}

func text(p pointer) string { return C.GoString((*C.char)(p)) }
