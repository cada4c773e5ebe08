// Package loaded lists the code that the calling process has mapped from files. It asks nothing of the dynamic
// loader, whose lock a thread that waits for the caller may hold.
package loaded

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A Segment is an executable piece of a file, at the addresses from Start up to End.
type Segment struct {
	Start, End uint64
	Offset     uint64 // in the file
	Path       string
}

// A mapping is any piece of a file.
type mapping struct {
	Segment
	permissions string // such as r-xp
}

// deleted ends the path of a file that no longer has one.
const deleted = " (deleted)"

func mappings() []mapping {
	maps, _ := os.ReadFile("/proc/self/maps")
	return parse(string(maps))
}

// Segments returns them in the order of their addresses. Without /proc it knows of none.
func Segments() []Segment { return executable(mappings()) }

// Files returns the path of each file that has a segment.
func Files() []string { return pathsOf(Segments()) }

// Source finds the place in a file that holds the same bytes as some memory, which is mapped from there read-only.
func Source(addr, size uint64) (path string, offset uint64, found bool) {
	return source(mappings(), addr, size)
}

// PathOf returns the path of an open file, if it still has one.
func PathOf(fd int) (path string, found bool) {
	path, err := os.Readlink(fmt.Sprint("/proc/self/fd/", fd))
	return path, err == nil && !strings.HasSuffix(path, deleted)
}

func parse(maps string) (all []mapping) {
	for line := range strings.Lines(maps) {
		// Only the last field, the path, has a slash.
		before, path, isFile := strings.Cut(strings.TrimSuffix(line, "\n"), "/")
		fields := strings.Fields(before)
		if !isFile || len(fields) < 3 {
			continue
		}
		start, end, _ := strings.Cut(fields[0], "-")
		all = append(all, mapping{Segment{hex(start), hex(end), hex(fields[2]), "/" + path}, fields[1]})
	}
	return all
}

func hex(digits string) uint64 {
	n, _ := strconv.ParseUint(digits, 16, 64) // the kernel wrote them
	return n
}

func executable(all []mapping) (segments []Segment) {
	for _, m := range all {
		if strings.Contains(m.permissions, "x") {
			segments = append(segments, m.Segment)
		}
	}
	return segments
}

func source(all []mapping, addr, size uint64) (path string, offset uint64, found bool) {
	for _, m := range all {
		holds := m.Start <= addr && addr < m.End && size <= m.End-addr
		if holds && !strings.Contains(m.permissions, "w") && !strings.HasSuffix(m.Path, deleted) {
			return m.Path, m.Offset + addr - m.Start, true
		}
	}
	return "", 0, false
}

func pathsOf(segments []Segment) (paths []string) {
	for _, s := range segments {
		if !slices.Contains(paths, s.Path) {
			paths = append(paths, s.Path)
		}
	}
	return paths
}
