package vm

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/host/nofork"
)

// Memory starts out private, which takes no descriptor and can have huge pages. It moves into a file, at the same
// addresses, when another process is to have it too.

// moveBytes is how much memory exists twice during a move.
const moveBytes = 32 << 20

// MoveToFile makes an empty file the memory of an allocation, with the same contents. All views pause meanwhile.
func (r *Root) MoveToFile(m *Mapping, file *os.File) error {
	m.inFile.Store(true)
	return r.moveToFile(file, m.pages())
}

// MovePhysicalToFile does the same for p, given the reserved addresses at which it is attached.
func (r *Root) MovePhysicalToFile(p Physical, attachments [][]byte, file *os.File) error {
	return r.moveToFile(file, p.Bytes, attachments...)
}

// moveToFile takes other addresses at which the start of the memory appears.
func (r *Root) moveToFile(file *os.File, memory []byte, aliases ...[]byte) error {
	resume := r.pause()
	defer resume()
	for start := 0; start < len(memory); start += moveBytes {
		end := min(start+moveBytes, len(memory))
		if err := writeSparse(file, memory[start:end], int64(start)); err != nil {
			return fmt.Errorf("%w: sharing %d bytes: %w", ErrNoMemory, len(memory), err)
		}
		dropSharedPages(memory[start:end])
		for _, place := range append(aliases, memory) {
			if err := mapFile(place[min(start, len(place)):min(end, len(place))], file, int64(start)); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeSparse leaves out pages of zeros, so that memory which was never touched still costs nothing.
func writeSparse(file *os.File, memory []byte, offset int64) error {
	var zeros [PageSize]byte
	start, end := 0, 0 // of the pages that are yet to be written
	for page := range slices.Chunk(memory, PageSize) {
		if !bytes.Equal(page, zeros[:]) {
			end += PageSize
			continue
		}
		if _, err := file.WriteAt(memory[start:end], offset+int64(start)); err != nil {
			return err
		}
		start, end = end+PageSize, end+PageSize
	}
	_, err := file.WriteAt(memory[start:end], offset+int64(start))
	return err
}

// MapFile is like [Root.AllocateFor], with the memory of a file.
func (r *Root) MapFile(agents Agents, file *os.File, size uint64, kind Kind) (*Mapping, error) {
	m, err := r.AllocateFor(NoAgent, size, kind)
	if err != nil {
		return nil, err
	}
	m.inFile.Store(true)
	if err := mapFile(m.pages(), file, 0); err != nil {
		_ = r.Free(m) // it is mapped
		return nil, err
	}
	return m, r.Share(m, agents)
}

// PhysicalOf returns the memory of a file.
func PhysicalOf(file *os.File, size uint64) (Physical, error) {
	b, err := mmap(int(size), unix.PROT_NONE)
	if err != nil {
		return Physical{}, fmt.Errorf("%w: mapping %d bytes: %w", ErrNoMemory, size, err)
	}
	if err := mapFile(b, file, 0); err != nil {
		hostmem.Unmap(b)
		return Physical{}, err
	}
	return Physical{b}, nil
}

// pages returns the memory of an allocation, to the end of its last page.
func (m *Mapping) pages() []byte {
	return unsafe.Slice(&m.Bytes[0], roundUp(uint64(len(m.Bytes)), uint64(os.Getpagesize())))
}

func mapFile(at []byte, file *os.File, offset int64) error {
	if len(at) == 0 {
		return nil
	}
	const flags = unix.MAP_SHARED | unix.MAP_FIXED
	_, err := unix.MmapPtr(int(file.Fd()), offset, unsafe.Pointer(&at[0]), uintptr(len(at)), readWrite, flags)
	if err != nil {
		return fmt.Errorf("%w: mapping %d shared bytes: %w", ErrNoMemory, len(at), err)
	}
	nofork.KeepMemory(at)
	return nil
}
