// Package hostmem tells how much of the host's memory is at hand, and pools buffers within that.
//
// An unknown amount differs from none, and limits nothing. Mappings that a [Ledger] grants count even
// before they are touched. The limits of `ulimit -v` and `ulimit -d` count as well.
package hostmem

import (
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
)

// unlimited stands for a bound that does not exist, or cannot be read.
const unlimited = math.MaxUint64

// Unused returns the bytes that this process can still touch without swapping
// or being killed: the least of the kernel's MemAvailable and the headroom of
// each cgroup that holds the process. It is known only on Linux.
func Unused() (bytes uint64, known bool) { return host{os.DirFS("/")}.available() }

// Available is like [Unused], for memory that has yet to be mapped, and so must be [Mappable] too.
func Available() (bytes uint64, known bool) {
	bytes, known = Unused()
	return min(bytes, Mappable()), known
}

// ForGo is like [Available], for Go's heap, which may also use the [Reserve].
func ForGo() (bytes uint64, known bool) {
	bytes, known = Unused()
	left, _ := least(usage.left)
	return min(bytes, left), known
}

// Resident returns the bytes that this process has in memory, and the most that it has had. They are 0 but on Linux.
func Resident() (now, peak uint64) {
	status := host{os.DirFS("/")}.table("/proc/self/status")
	return status["VmRSS:"] << 10, status["VmHWM:"] << 10
}

// host is a Linux file tree.
type host struct{ root fs.FS }

func (h host) available() (bytes uint64, known bool) {
	bytes = unlimited
	if kib, ok := h.table("/proc/meminfo")["MemAvailable:"]; ok {
		bytes = kib << 10
	}
	for _, hierarchy := range hierarchies {
		for _, dir := range h.cgroups(hierarchy) {
			bytes = min(bytes, h.headroom(hierarchy, dir))
		}
	}
	if bytes == unlimited {
		return 0, false
	}
	return bytes, true
}

// read returns a file's text, which is empty if the file is missing.
func (h host) read(name string) string {
	data, _ := fs.ReadFile(h.root, strings.TrimPrefix(path.Clean(name), "/"))
	return string(data)
}

// number reads a file that holds one.
func (h host) number(name string) (n uint64, ok bool) {
	n, err := strconv.ParseUint(strings.TrimSpace(h.read(name)), 10, 64)
	return n, err == nil
}

// table reads a file whose lines each start with a key and a number.
func (h host) table(name string) map[string]uint64 {
	table := map[string]uint64{}
	for line := range strings.Lines(h.read(name)) {
		if fields := strings.Fields(line); len(fields) >= 2 {
			if n, err := strconv.ParseUint(fields[1], 10, 64); err == nil {
				table[fields[0]] = n
			}
		}
	}
	return table
}
