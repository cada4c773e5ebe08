package main

/*
#include <stdint.h>

static inline uintptr_t *callers(void *get) { return ((uintptr_t *(*)(void))get)(); }
*/
import "C"

import (
	"strings"
	"unsafe"

	"github.com/wavetank/wavetank/internal/format/lines"
)

var self lines.Process

// stacks takes the front's function that gives the calling thread's return addresses, and a 0 after them.
// Only the front can find those, since C's unwinder cannot pass Go's frames.
func stacks(get pointer) func() lines.Stack {
	return func() lines.Stack {
		var addresses []uint64
		p := C.callers(get)
		for *p != 0 {
			addresses = append(addresses, uint64(*p))
			p = (*C.uintptr_t)(unsafe.Add(pointer(p), unsafe.Sizeof(*p)))
		}
		return func() ([]lines.Frame, bool) { return programsPart(addresses) }
	}
}

// programsPart leaves out the frames below the program's call of HIP or HSA, and those that start a thread.
func programsPart(addresses []uint64) (frames []lines.Frame, asked bool) {
	asked = true
	for _, address := range addresses {
		more, file := self.Caller(address)
		switch {
		case strings.HasPrefix(file, "libamdhip64"):
			frames, asked = nil, false
		case strings.HasPrefix(file, "libhsa-runtime64") || strings.HasPrefix(file, "libc.so"):
		default:
			frames = append(frames, more...)
			if frames[len(frames)-1].Function == "main" {
				return frames, asked
			}
		}
	}
	return frames, asked
}
