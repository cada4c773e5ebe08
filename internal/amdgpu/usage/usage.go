// Package usage counts what the processes of one machine use of its GPUs: memory, and running kernels.
//
// The counts are entries in a file that each process maps. A process locks the entries that it holds, and an entry
// that nobody has locked is void. So a process gives back all that it has, even if it is killed.
package usage

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/host/nofork"
)

// maxEntries bounds the accounts and the shared allocations of all processes.
const maxEntries = 1 << 14

// The lock of an entry covers the byte whose offset is its index, and that of the table the byte after those.
const tableLock = maxEntries

// ErrFull says that the table has no room for another entry.
var ErrFull = fmt.Errorf("the processes of this run have %d GPUs and shared allocations open, "+
	"which is the limit", maxEntries)

// An ID names an allocation that processes share.
type ID [16]byte

// entry is one process's use of a node, or one shared allocation. cmd/libhsa/front/driver/usage.c reads these too.
type entry struct {
	bytes   atomic.Uint64 // raised only under the table's lock
	kernels atomic.Int32
	node    uint32
	pid     uint64 // of its maker; 0 if the entry is vacant
	id      ID     // zero for an account
}

const entryBytes = int64(unsafe.Sizeof(entry{}))

// Table is one process's view of the entries. It is safe for concurrent use.
type Table struct {
	file    *os.File // nil if no other process has the table
	mapping []byte

	// The rest is guarded by the table's lock, which is mu and a lock on the file.
	mu      sync.Mutex
	entries []entry     // as many as the file has
	holds   map[int]int // by index
}

// Open opens the table at a path, or makes it. With no path, the table is the caller's alone.
func Open(path string) (*Table, error) {
	if path == "" {
		return &Table{entries: make([]entry, 0, maxEntries), holds: map[int]int{}}, nil
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	const size = maxEntries * int(entryBytes)
	mapping, err := hostmem.Map(0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED, int(file.Fd()))
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	nofork.KeepFile(file)
	nofork.KeepMemory(mapping) // which holds the open file too
	entries := unsafe.Slice((*entry)(unsafe.Pointer(&mapping[0])), maxEntries)
	return &Table{file: file, mapping: mapping, entries: entries[:0], holds: map[int]int{}}, nil
}

// Close gives back all that was taken through t.
func (t *Table) Close() {
	t.lock()
	for i := range t.holds {
		t.vacate(i)
	}
	t.unlock()
	if t.file != nil {
		hostmem.Unmap(t.mapping)
		_ = nofork.Close(t.file) // all is written through the mapping
	}
}

func (t *Table) lock() {
	t.mu.Lock()
	if t.file == nil {
		return
	}
	_ = lockByte(t.file, tableLock, unix.F_WRLCK) // without locks, no entry can be added
	size, _ := t.file.Seek(0, unix.SEEK_END)      // a plain file can do that
	t.entries = t.entries[:min(size/entryBytes, maxEntries)]
}

func (t *Table) unlock() {
	if t.file != nil {
		_ = lockByte(t.file, tableLock, unix.F_UNLCK)
	}
	t.mu.Unlock()
}

// add fills a vacant entry, and holds it.
func (t *Table) add(node topology.Node, id ID, bytes uint64) (index int, err error) {
	index = t.find(func(e *entry) bool { return e.pid == 0 })
	if index < 0 {
		t.reap()
		index = t.find(func(e *entry) bool { return e.pid == 0 })
	}
	if index < 0 {
		index, err = t.grow()
	}
	if err == nil {
		err = t.hold(index)
	}
	if err != nil {
		return 0, err
	}
	t.entries[index] = entry{node: uint32(node), pid: uint64(os.Getpid()), id: id}
	t.entries[index].bytes.Store(bytes)
	return index, nil
}

func (t *Table) find(wanted func(*entry) bool) int {
	for i := range t.entries {
		if wanted(&t.entries[i]) {
			return i
		}
	}
	return -1
}

// grow adds vacant entries, and returns the index of the first.
func (t *Table) grow() (int, error) {
	n := len(t.entries)
	more := min(max(n, 16), maxEntries-n)
	if more == 0 {
		return 0, ErrFull
	}
	if t.file != nil { // a store to a hole would crash on a full disk
		if _, err := t.file.WriteAt(slices.Repeat([]byte{0}, more*int(entryBytes)), int64(n)*entryBytes); err != nil {
			return 0, err
		}
	}
	t.entries = t.entries[:n+more]
	return n, nil
}

func (t *Table) hold(index int) error {
	if t.file != nil {
		if err := lockByte(t.file, index, unix.F_RDLCK); err != nil {
			return err
		}
	}
	t.holds[index]++
	return nil
}

// vacate ends all of this table's holds on an entry.
func (t *Table) vacate(index int) {
	delete(t.holds, index)
	if t.file != nil {
		_ = lockByte(t.file, index, unix.F_UNLCK) // the entry would only count for longer
	}
	t.reapEntry(index)
}

// reap clears the entries of processes that have ended.
func (t *Table) reap() {
	for i := range t.entries {
		t.reapEntry(i)
	}
}

func (t *Table) reapEntry(i int) {
	if t.entries[i].pid != 0 && t.holds[i] == 0 && (t.file == nil || !isHeldElsewhere(t.file, i)) {
		t.entries[i] = entry{}
	}
}

func (t *Table) used(node topology.Node) (bytes uint64) {
	for i := range t.entries {
		if e := &t.entries[i]; e.node == uint32(node) {
			bytes += e.bytes.Load()
		}
	}
	return bytes
}
