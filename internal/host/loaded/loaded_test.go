package loaded

import (
	"slices"
	"testing"
)

func TestExecutableFiles(t *testing.T) {
	const maps = `5000-6000 r--p 00000000 fe:01 12   /opt/my app/a
6000-7000 r-xp 00001000 fe:01 12   /opt/my app/a
7000-8000 r-xp 00005000 fe:01 12   /opt/my app/a
8000-9000 r--p 00000000 fe:01 13   /data/exp /weights
9000-a000 r-xp 00000000 00:00 0    [vdso]
a000-b000 r-xp 00000000 fe:01 14   /lib/libc.so.6
`
	segments := executable(parse(maps))
	if got, want := pathsOf(segments), []string{"/opt/my app/a", "/lib/libc.so.6"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := segments[len(segments)-1], (Segment{0xa000, 0xb000, 0, "/lib/libc.so.6"}); got != want {
		t.Errorf("the last segment is %+v, want %+v", got, want)
	}
}

func TestSource(t *testing.T) {
	all := parse(`5000-7000 r--p 00003000 fe:01 12   /opt/a
7000-8000 rw-p 00005000 fe:01 12   /opt/a
8000-9000 r--p 00000000 fe:01 13   /opt/b (deleted)
`)
	if path, offset, found := source(all, 0x6010, 0xff0); path != "/opt/a" || offset != 0x4010 || !found {
		t.Errorf("got %q, %#x, %v", path, offset, found)
	}
	for name, addr := range map[string]uint64{"across two": 0x6ff8, "writable": 0x7000, "deleted": 0x8000, "none": 0} {
		if path, _, found := source(all, addr, 16); found {
			t.Errorf("%s: got %q", name, path)
		}
	}
}
