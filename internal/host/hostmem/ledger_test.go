//go:build linux

package hostmem

import (
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestLedgerCountsEachPageOnce(t *testing.T) {
	const mib = 1 << 20
	mapping := func(size int) []byte {
		b, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
		testenv.Check(t, err)
		t.Cleanup(func() { _ = unix.Munmap(b) })
		return b
	}
	atHand := uint64(1024 * mib) // of which 160 are the margin
	l := NewLedger(func() (uint64, bool) { return atHand, true })
	want := func(when string, room uint64) {
		t.Helper()
		if got := l.Room(); got != room*mib {
			t.Errorf("%s there is room for %d MiB, want %d", when, got/mib, room)
		}
	}
	want("at first", 864)

	first := mapping(600 * mib)
	if !l.Grant(first) || l.Grant(mapping(600*mib)) {
		t.Fatal("of two mappings, exactly the first fits")
	}
	want("with an untouched mapping", 264)
	for i := 0; i < 16*mib; i += 4096 {
		first[i] = 1
	}
	atHand -= 16 * mib
	want("once some of it is touched", 264)
	if slices.Max(first[16*mib:64*mib]) != 0 {
		t.Fatal("the mapping is not empty")
	}
	want("once more of it has been read", 264)

	atHand -= 300 * mib
	want("after the program took memory of its own", 0)
	if l.Grant(mapping(100 * mib)) {
		t.Error("that memory was granted again")
	}
	l.Return(first)
	atHand += 16 * mib
	want("after a return", 564)

	for page := range slices.Chunk(mapping(mib), os.Getpagesize()) {
		l.Grant(page[:1])
	}
	want("with one byte of each page of a mebibyte", 563)
}
