// Package loaded lists the code that the calling process has mapped from files. It asks nothing of the dynamic
// loader, whose lock a thread that waits for the caller may hold.
package loaded

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// A Segment is an executable piece of a file, at the addresses from Start up to End.
type Segment struct {
	Start, End uint64
	Offset     uint64 // in the file
	Path       string
}

// Segments returns them in the order of their addresses. Without /proc it knows of none.
func Segments() []Segment {
	maps, _ := os.ReadFile("/proc/self/maps")
	return parse(string(maps))
}

// Files returns the path of each file that has a segment.
func Files() []string { return pathsOf(Segments()) }

func parse(maps string) (segments []Segment) {
	for line := range strings.Lines(maps) {
		// Only the last field, the path, has a slash; only the permissions have an x.
		fields, path, isFile := strings.Cut(strings.TrimSuffix(line, "\n"), "/")
		if !isFile || !strings.Contains(fields, "x") {
			continue
		}
		s := Segment{Path: "/" + path}
		var permissions string
		if _, err := fmt.Sscanf(fields, "%x-%x %s %x", &s.Start, &s.End, &permissions, &s.Offset); err == nil {
			segments = append(segments, s)
		}
	}
	return segments
}

func pathsOf(segments []Segment) (paths []string) {
	for _, s := range segments {
		if !slices.Contains(paths, s.Path) {
			paths = append(paths, s.Path)
		}
	}
	return paths
}
