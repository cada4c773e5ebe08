package hostmem

import (
	"runtime"
	"testing"
	"testing/fstest"
)

const (
	meminfo = "MemTotal:  9000 kB\nMemFree:  10 kB\nMemAvailable:    1000 kB\n"
	mountV2 = "30 25 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
)

func TestAvailable(t *testing.T) {
	type files = map[string]string
	for name, test := range map[string]struct {
		files files
		want  uint64
	}{
		"no cgroup": {files{}, 1_024_000},
		"v2 counts clean file pages as free": {files{
			"proc/self/cgroup": "0::/job\n", "proc/self/mountinfo": mountV2,
			"sys/fs/cgroup/job/memory.max": "5000\n", "sys/fs/cgroup/job/memory.current": "4000\n",
			"sys/fs/cgroup/job/memory.stat": "anon 1\nactive_file 1000\ninactive_file 500\nfile_dirty 200\nfile_writeback 30\n",
		}, 5000 - (4000 - 1270)},
		"v2 with the limit above": {files{
			"proc/self/cgroup": "0::/a/b/c (deleted)\n", "proc/self/mountinfo": mountV2,
			"sys/fs/cgroup/a/memory.max": "700\n", "sys/fs/cgroup/a/memory.current": "100\n",
			"sys/fs/cgroup/a/b/memory.max":   "max\n",
			"sys/fs/cgroup/a/b/c/memory.max": "650\n", "sys/fs/cgroup/a/b/c/memory.current": "10\n",
		}, 600},
		"a limit past the host's memory": {files{
			"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "99999999\n",
		}, 1_024_000},
		"over the limit, with no mount entry": {files{
			"proc/self/cgroup":             "0::/job (deleted)\n",
			"sys/fs/cgroup/job/memory.max": "10\n", "sys/fs/cgroup/job/memory.current": "11\n",
		}, 0},
		"v1 in a container": {files{
			"proc/self/cgroup": "5:cpu:/other\n4:blkio,memory:/docker/x/job\n0::/\n",
			"proc/self/mountinfo": "1 0 0:1 /docker/x /cpu rw - cgroup cgroup rw,cpu\n" +
				"2 0 0:2 /docker/x /my\\040groups rw - cgroup cgroup rw,blkio,memory\n",
			"cpu/memory.limit_in_bytes":           "1\n",
			"my groups/memory.limit_in_bytes":     "9223372036854771712\n",
			"my groups/job/memory.limit_in_bytes": "900\n", "my groups/job/memory.usage_in_bytes": "500\n",
			"my groups/job/memory.stat": "active_file 400\ntotal_active_file 70\ntotal_inactive_file 50\n" +
				"total_dirty 15\ntotal_writeback 5\n",
		}, 500},
		"outside the mount's root": {files{
			"proc/self/cgroup": "0::/boxes\n", "proc/self/mountinfo": "1 0 0:1 /box /cg rw - cgroup2 none rw\n",
			"cg/memory.max": "300\n", "cg/es/memory.max": "1\n", "cg/boxes/memory.max": "1\n",
		}, 300},
		"outside the namespace": {files{
			"proc/self/cgroup": "0::/../x\n", "proc/self/mountinfo": mountV2,
			"sys/fs/cgroup/memory.max": "300\n", "sys/fs/x/memory.max": "1\n",
		}, 300},
	} {
		root := fstest.MapFS{"proc/meminfo": {Data: []byte(meminfo)}}
		for path, text := range test.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got, known := (host{root}).available(); got != test.want || !known {
			t.Errorf("%s: got %d, %v; want %d", name, got, known, test.want)
		}
	}
}

func TestAvailableIsKnownOnLinuxOnly(t *testing.T) {
	if got, known := (host{fstest.MapFS{}}).available(); known {
		t.Errorf("got %d without /proc", got)
	}
	if got, known := Available(); known != (runtime.GOOS == "linux") || known && got == 0 {
		t.Errorf("got %d, %v on this host", got, known)
	}
}
