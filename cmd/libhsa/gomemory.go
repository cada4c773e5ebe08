package main

/*
#cgo LDFLAGS: -Wl,--wrap=mmap -Wl,--wrap=munmap
#include "gomemory.h"
*/
import "C"

import (
	"sync"

	"github.com/wavetank/wavetank/internal/host/interval"
)

// goMemory is all that Go's runtime has mapped, and this library's own image.
var goMemory struct {
	sync.Mutex
	interval.Map[bool]
}

// goMemoryAt reports whether an address is among that, with the widest span around it of which the same holds.
func goMemoryAt(address uint64) (same interval.Span, isGo bool) {
	goMemory.Lock()
	defer goMemory.Unlock()
	for {
		c := C.next_change()
		if c.end == 0 {
			return goMemory.At(address)
		}
		goMemory.Set(interval.Span{Start: uint64(c.start), End: uint64(c.end)}, bool(c.mapped))
	}
}
