package vm

import (
	"math/bits"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/host/hostmem"
)

const (
	guardBytes  = 32 << 10 // the least gap after a mapping
	slotAlign   = 64 << 10 // a multiple of every host's page
	largestSlot = hugePage // anything larger gets a host mapping of its own
	chunkBytes  = 32 << 20
)

// heap hands out host address space. Small slots are carved from chunks and
// guard gaps exist only in the device's view, since Linux allows a process
// about 65,000 mappings and a program may hold more allocations than that.
type heap struct {
	prot   int              // host protection of all slots
	chunks [][]byte         // kept until close
	rest   []byte           // what is left of the newest chunk
	idle   map[int][][]byte // small slots by size, which is a power of two
}

// take returns a slot of zeros that holds size bytes and a guard gap.
func (h *heap) take(size uint64) ([]byte, error) {
	size = roundUp(size+guardBytes, slotAlign)
	if size > largestSlot {
		return mmapHuge(int(size), h.prot)
	}
	n := 1 << bits.Len64(size-1)
	if idle := h.idle[n]; len(idle) > 0 {
		h.idle[n] = idle[:len(idle)-1]
		return idle[len(idle)-1], nil
	}
	if len(h.rest) < n {
		chunk, err := mmapSmall(chunkBytes, h.prot)
		if err != nil {
			return nil, err
		}
		h.chunks, h.rest = append(h.chunks, chunk), chunk
	}
	slot := h.rest[:n:n]
	h.rest = h.rest[n:]
	return slot, nil
}

// discard returns a slot's memory to the host, but keeps its addresses.
func (h *heap) discard(slot []byte) {
	if h.prot != unix.PROT_NONE && dropPages(slot) != nil {
		clear(slot) // the program has locked its memory
	}
}

// give takes back a slot that was discarded.
func (h *heap) give(slot []byte) {
	if len(slot) > largestSlot {
		hostmem.Unmap(slot)
		return
	}
	if h.idle == nil {
		h.idle = map[int][][]byte{}
	}
	h.idle[len(slot)] = append(h.idle[len(slot)], slot)
}

// close unmaps the chunks. Every slot must have been given back.
func (h *heap) close() {
	for _, chunk := range h.chunks {
		hostmem.Unmap(chunk)
	}
	*h = heap{prot: h.prot}
}
