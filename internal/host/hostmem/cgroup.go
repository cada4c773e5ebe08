package hostmem

import (
	"path"
	"slices"
	"strings"
)

// hierarchy holds the names that one version of cgroups uses. A host may have both.
type hierarchy struct {
	controller   string // in /proc/self/cgroup, and among the mount's options
	fileSystem   string
	usualMount   string
	limit, usage string    // files
	cached       [2]string // keys of memory.stat: file pages,
	unwritten    [2]string // and those of them that cannot be dropped yet
}

var hierarchies = []hierarchy{
	{
		fileSystem: "cgroup2", usualMount: "/sys/fs/cgroup",
		limit: "memory.max", usage: "memory.current",
		cached:    [2]string{"active_file", "inactive_file"},
		unwritten: [2]string{"file_dirty", "file_writeback"},
	},
	{
		controller: "memory", fileSystem: "cgroup", usualMount: "/sys/fs/cgroup/memory",
		limit: "memory.limit_in_bytes", usage: "memory.usage_in_bytes",
		cached:    [2]string{"total_active_file", "total_inactive_file"},
		unwritten: [2]string{"total_dirty", "total_writeback"},
	},
}

// headroom returns what a cgroup's members can still take. Clean file pages
// count as free, since the kernel drops them before it kills anything.
func (h host) headroom(v hierarchy, dir string) uint64 {
	// Version 2 spells no limit "max", and version 1 as nearly 1<<63.
	limit, ok := h.number(path.Join(dir, v.limit))
	if !ok || limit >= 1<<62 {
		return unlimited
	}
	usage, _ := h.number(path.Join(dir, v.usage))
	stat := h.table(path.Join(dir, "memory.stat"))
	clean := less(stat[v.cached[0]]+stat[v.cached[1]], stat[v.unwritten[0]]+stat[v.unwritten[1]])
	return less(limit, less(usage, clean))
}

// less returns a-b, or 0 if b is the greater.
func less(a, b uint64) uint64 { return a - min(a, b) }

// cgroups lists the folders of the process's cgroup, and of those above it that are mounted.
func (h host) cgroups(v hierarchy) []string {
	own, member := h.membership(v)
	if !member {
		return nil
	}
	dir, below := h.locate(v, own)
	dirs := []string{dir}
	for name := range strings.FieldsFuncSeq(below, func(r rune) bool { return r == '/' }) {
		dir = path.Join(dir, name)
		dirs = append(dirs, dir)
	}
	return dirs
}

// membership finds the process's cgroup, on a line such as "4:cpu,memory:/job".
func (h host) membership(v hierarchy) (cgroup string, member bool) {
	for line := range strings.SplitSeq(h.read("/proc/self/cgroup"), "\n") {
		fields := strings.SplitN(line, ":", 3)
		if len(fields) == 3 && slices.Contains(strings.Split(fields[1], ","), v.controller) {
			return strings.TrimSuffix(fields[2], " (deleted)"), true
		}
	}
	return "", false
}

// mountEscapes undoes the octal escapes in mountinfo's paths.
var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// locate returns where a hierarchy is mounted, and a cgroup's path below that.
// A container may see only part of the hierarchy; of a cgroup outside that part,
// the top of the mount is all that can be known.
func (h host) locate(v hierarchy, cgroup string) (top, below string) {
	for line := range strings.Lines(h.read("/proc/self/mountinfo")) {
		// "id parent device root point options... - type source options"
		before, after, _ := strings.Cut(line, " - ")
		mount, system := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(system) < 2 || system[0] != v.fileSystem {
			continue
		}
		if v.controller != "" && !slices.Contains(strings.Split(system[len(system)-1], ","), v.controller) {
			continue
		}
		top = mountEscapes.Replace(mount[4])
		if below, ok := within(mountEscapes.Replace(mount[3]), cgroup); ok {
			return top, below
		}
	}
	if top == "" {
		top = v.usualMount
		below, _ = within("/", cgroup)
	}
	return top, below
}

// within returns the part of a cgroup's path that lies below root.
func within(root, cgroup string) (below string, ok bool) {
	below, ok = strings.CutPrefix(cgroup+"/", strings.TrimSuffix(root, "/")+"/")
	if !ok || strings.HasPrefix(below, "../") {
		return "", false
	}
	return below, true
}
