package child

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// adoptOrphans makes this process the parent of each descendant that loses its own.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) } // Linux has had it since 3.4

// descendants lists the live processes below one, but for some and those below them.
func descendants(ancestor int, but []Process) (found []Process) {
	all, _ := procfs.AllProcs() // without /proc, none can be named
	children := map[int][]Process{}
	for _, proc := range all {
		stat, err := proc.Stat()
		p := Process{stat.PID, stat.Comm}
		skipped := slices.ContainsFunc(but, func(other Process) bool { return other.PID == p.PID })
		if err == nil && stat.State != "Z" && !skipped {
			children[stat.PPID] = append(children[stat.PPID], p)
		}
	}
	found = children[ancestor]
	for i := 0; i < len(found) && i < len(all); i++ { // ids that are reused during the listing could form a cycle
		found = append(found, children[found[i].PID]...)
	}
	return found
}

// HasLoaded reports whether the process has mapped a file whose name starts with some text.
func (p Process) HasLoaded(prefix string) bool {
	proc, err := procfs.NewProc(p.PID)
	if err != nil {
		return false
	}
	maps, _ := proc.ProcMaps() // it may have ended, or be another user's
	return slices.ContainsFunc(maps, func(m *procfs.ProcMap) bool {
		return strings.HasPrefix(filepath.Base(m.Pathname), prefix)
	})
}
