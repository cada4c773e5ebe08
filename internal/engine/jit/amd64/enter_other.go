//go:build !amd64

package amd64

import "unsafe"

func enter(uintptr, unsafe.Pointer, unsafe.Pointer, unsafe.Pointer, int64) (exit uint32, left int64) {
	panic("amd64: this host cannot run the code")
}
