package jit

import (
	"cmp"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/engine/jit/backend"
	"github.com/wavetank/wavetank/internal/host/hostmem"
)

const canInstall = true

// arena holds generated code. Each chunk is mapped twice, so that no address
// is both writable and executable.
type arena struct {
	chunks []chunk
	used   int // bytes of the last chunk
}

type chunk struct{ writable, executable []byte }

// leastChunkBytes costs nothing until it is written. Each further chunk is twice as large, up to a limit.
const leastChunkBytes, maxDoublings = 256 << 10, 6

// install returns a copy of image that can run.
func (a *arena) install(image []byte) ([]byte, error) {
	if len(a.chunks) == 0 || a.used+len(image) > len(a.chunks[len(a.chunks)-1].writable) {
		size := max(leastChunkBytes<<min(len(a.chunks), maxDoublings), len(image))
		c, err := newChunk(size)
		if err != nil {
			c, err = newChunkOfFile(size)
		}
		if err != nil {
			return nil, fmt.Errorf("mapping memory for generated code: %w", err)
		}
		a.chunks, a.used = append(a.chunks, c), 0
	}
	c, at := a.chunks[len(a.chunks)-1], a.used
	a.used += backend.Aligned(copy(c.writable[at:], image))
	return c.executable[at:][:len(image)], nil
}

// newChunk uses no file, since perf would then look in that for names instead of in its map.
func newChunk(size int) (chunk, error) {
	const readWrite = unix.PROT_READ | unix.PROT_WRITE
	writable, err := hostmem.Map(0, size, readWrite, unix.MAP_SHARED|unix.MAP_ANONYMOUS, -1)
	if err != nil {
		return chunk{}, err
	}
	c := chunk{writable: writable}
	// Asked to move no bytes, mremap maps the same pages again.
	executable, err := unix.MremapPtr(unsafe.Pointer(&writable[0]), 0, nil, uintptr(size), unix.MREMAP_MAYMOVE)
	if err == nil {
		c.executable = unsafe.Slice((*byte)(executable), size)
		err = unix.Mprotect(c.executable, unix.PROT_READ|unix.PROT_EXEC)
	}
	if err != nil {
		c.release()
	}
	return c, err
}

// newChunkOfFile serves where memory cannot be mapped again, as under Valgrind.
func newChunkOfFile(size int) (c chunk, err error) {
	file, err := unix.MemfdCreate("wavetank", unix.MFD_CLOEXEC)
	if err != nil {
		return c, err
	}
	defer unix.Close(file) //nolint:errcheck // the mappings keep it
	err = unix.Ftruncate(file, int64(size))
	for mapping, access := range map[*[]byte]int{&c.writable: unix.PROT_WRITE, &c.executable: unix.PROT_EXEC} {
		var failure error
		*mapping, failure = hostmem.Map(0, size, unix.PROT_READ|access, unix.MAP_SHARED, file)
		err = cmp.Or(err, failure)
	}
	if err != nil {
		c.release()
	}
	return c, err
}

func (c chunk) release() {
	hostmem.Unmap(c.writable)
	hostmem.Unmap(c.executable)
}

func (a *arena) close() {
	for _, c := range a.chunks {
		c.release()
	}
	a.chunks = nil
}
