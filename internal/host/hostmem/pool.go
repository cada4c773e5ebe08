package hostmem

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	largeBuffer = 1 << 30 // from this size up, a buffer is freed as soon as one test case does without it
	idleCases   = 100     // for how many test cases a smaller buffer may stay idle
	heavyBuffer = 8 << 20 // from this size up, an idle buffer is kept without its pages
)

// A Pool keeps the host buffers of one test case for the next ones. They lie outside
// the Go heap, so that freeing one returns it to the system. It is for one goroutine.
type Pool struct {
	Budget Budget

	idle  []buffer // by size
	cases int      // that have ended
}

type buffer struct {
	mapping  []byte
	returned int // the number of the test case that returned it
}

// ShortageError means that [Pool.Take] failed.
type ShortageError struct {
	Bytes uint64
	limit error // if one is the reason
}

func (e *ShortageError) Error() string {
	message := fmt.Sprintf("could not allocate %s of pinned host memory", GiB(e.Bytes))
	if e.limit != nil {
		message += ": " + e.limit.Error()
	}
	return message
}

// Capacity returns that of a new buffer of n bytes. The slack lets a somewhat larger request reuse it.
func Capacity(n int) int {
	if roomy := n + n/5; roomy < largeBuffer {
		return roomy
	}
	return n
}

// Take returns n bytes of any contents, for [Pool.Return].
func (p *Pool) Take(n int) ([]byte, error) {
	if n == 0 {
		return nil, nil
	}
	if i := p.firstOfAtLeast(n); i < len(p.idle) && len(p.idle[i].mapping) < 2*n {
		mapping := p.idle[i].mapping
		p.idle = slices.Delete(p.idle, i, i+1)
		shedFrom(mapping, n)
		return mapping[:n], nil
	}
	if n >= largeBuffer {
		p.free(p.isLargeLeftover)
	}
	// The new buffer serves most requests that the next smaller one would.
	if i := p.firstOfAtLeast(n) - 1; i >= 0 && p.idle[i].returned < p.cases {
		outgrown := &p.idle[i].mapping[0]
		p.free(func(b buffer) bool { return &b.mapping[0] == outgrown })
	}
	mapping := p.allocate(Capacity(n))
	if mapping == nil {
		p.Empty()
		mapping = p.allocate(n)
	}
	if mapping == nil {
		return nil, &ShortageError{Bytes: uint64(n), limit: CheckMapping(uint64(n))}
	}
	return mapping[:n], nil
}

func (p *Pool) allocate(size int) []byte {
	if !p.Budget.Allows(uint64(size)) || CheckMapping(uint64(size)) != nil {
		return nil
	}
	mapping, _ := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON) // nil if it fails
	return mapping
}

// Return makes a buffer idle. It may be nil.
func (p *Pool) Return(taken []byte) {
	if taken != nil {
		p.idle = slices.Insert(p.idle, p.firstOfAtLeast(cap(taken)), buffer{taken[:cap(taken)], p.cases})
	}
}

// Settle says that the present case has taken all that it needs. What earlier
// ones left then makes way, before this one touches its own.
func (p *Pool) Settle() {
	p.free(p.isLargeLeftover)
	for _, b := range p.idle {
		if b.returned < p.cases {
			shedFrom(b.mapping, 0)
		}
	}
}

// EndCase frees the buffers that have been idle for too long. A client without cases never loses any.
func (p *Pool) EndCase() {
	p.free(func(b buffer) bool { return p.isLargeLeftover(b) || p.cases-b.returned >= idleCases })
	p.cases++
}

// Empty frees all idle buffers.
func (p *Pool) Empty() { p.free(func(buffer) bool { return true }) }

// Idle returns the capacities of the idle buffers, the least first.
func (p *Pool) Idle() (capacities []int) {
	for _, b := range p.idle {
		capacities = append(capacities, len(b.mapping))
	}
	return capacities
}

func (p *Pool) isLargeLeftover(b buffer) bool {
	return len(b.mapping) >= largeBuffer && b.returned < p.cases
}

func (p *Pool) firstOfAtLeast(n int) int {
	i, _ := slices.BinarySearchFunc(p.idle, n, func(b buffer, n int) int { return cmp.Compare(len(b.mapping), n) })
	return i
}

func (p *Pool) free(unwanted func(buffer) bool) {
	p.idle = slices.DeleteFunc(p.idle, func(b buffer) bool {
		if !unwanted(b) {
			return false
		}
		err := unix.Munmap(b.mapping)
		return err == nil
	})
}

// shedFrom gives the pages at the end of a mapping back to the system, if they are many.
func shedFrom(mapping []byte, start int) {
	page := os.Getpagesize()
	start = (start + page - 1) / page * page
	if len(mapping)-start >= heavyBuffer {
		_ = unix.Madvise(mapping[start:], unix.MADV_DONTNEED) // they are then only kept
	}
}
