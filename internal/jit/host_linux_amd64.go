package jit

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/jit/x86"
	"github.com/wavetank/wavetank/internal/wave"
)

const canGenerate = true

// enter runs generated code until it reaches a link that it cannot follow.
//
//go:noescape
func enter(code uintptr, slots unsafe.Pointer, w *wave.Wave, vectors *wave.VectorFile) *link

// arena holds generated code. Each chunk is mapped twice, so that no address
// is both writable and executable.
type arena struct {
	chunks []chunk
	used   int // bytes of the last chunk
}

type chunk struct{ writable, executable []byte }

// chunkBytes costs nothing until it is written.
const chunkBytes = 4 << 20

// install returns a copy of image that can run.
func (a *arena) install(image []byte) ([]byte, error) {
	if len(a.chunks) == 0 || a.used+len(image) > len(a.chunks[len(a.chunks)-1].writable) {
		c, err := newChunk(max(chunkBytes, len(image)))
		if err != nil {
			return nil, fmt.Errorf("mapping memory for generated code: %w", err)
		}
		a.chunks, a.used = append(a.chunks, c), 0
	}
	c, at := a.chunks[len(a.chunks)-1], a.used
	a.used += (copy(c.writable[at:], image) + x86.Alignment - 1) &^ (x86.Alignment - 1)
	return c.executable[at:][:len(image)], nil
}

func newChunk(size int) (c chunk, err error) {
	file, err := unix.MemfdCreate("wavetank-jit", unix.MFD_CLOEXEC)
	if err != nil {
		return c, err
	}
	defer unix.Close(file) //nolint:errcheck // The mappings keep the file, and nothing is buffered.
	if err = unix.Ftruncate(file, int64(size)); err != nil {
		return c, err
	}
	if c.writable, err = unix.Mmap(file, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err != nil {
		return c, err
	}
	if c.executable, err = unix.Mmap(file, 0, size, unix.PROT_READ|unix.PROT_EXEC, unix.MAP_SHARED); err != nil {
		_ = unix.Munmap(c.writable)
	}
	return c, err
}

func (a *arena) close() {
	for _, c := range a.chunks {
		// Unmapping a whole mapping cannot fail.
		_, _ = unix.Munmap(c.writable), unix.Munmap(c.executable)
	}
	a.chunks = nil
}
