package hostmem

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Bits of a page's word in /proc/self/pagemap.
const (
	present   = 1 << 63
	exclusive = 1 << 56
)

// A pageCounter counts the pages of mappings that already take up the host's memory.
type pageCounter struct {
	pagemap  *os.File // nil if it cannot be read
	resident [4096]byte
	words    [4096]uint64
}

func newPageCounter() *pageCounter {
	pagemap, _ := os.Open("/proc/self/pagemap")
	return &pageCounter{pagemap: pagemap}
}

func (c *pageCounter) close() { _ = c.pagemap.Close() }

// backed returns how many bytes of a mapping have memory of their own. It leaves out a page that a write would still
// have to copy, such as the zeros that a read has mapped.
func (c *pageCounter) backed(start *byte, size int) (bytes int) {
	page := os.Getpagesize()
	for at := 0; at < size; at += len(c.resident) * page {
		first, pages := uintptr(unsafe.Pointer(start))+uintptr(at), min((size-at+page-1)/page, len(c.resident))
		_, _, errno := unix.Syscall(unix.SYS_MINCORE, first, uintptr(pages*page), uintptr(unsafe.Pointer(&c.resident)))
		if errno != 0 {
			break
		}
		wordBytes := unsafe.Slice((*byte)(unsafe.Pointer(&c.words)), 8*pages)
		if _, err := c.pagemap.ReadAt(wordBytes, 8*int64(first)/int64(page)); err != nil {
			clear(c.words[:])
		}
		for i, flags := range c.resident[:pages] {
			if flags&1 != 0 && c.words[i]&(present|exclusive) != present {
				bytes += page
			}
		}
	}
	return bytes
}
