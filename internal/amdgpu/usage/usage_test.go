//go:build linux

package usage

import (
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/host/nofork"
	"github.com/wavetank/wavetank/internal/testenv"
)

// A process is a table of its own on the one file, with an account for 100 bytes on node 1.
func process(path string) (*Table, *Account) {
	table := testenv.Must(Open(path))
	return table, testenv.Must(table.Account(1, 100))
}

// kill leaves the table's entries as they are.
func kill(t *Table) {
	hostmem.Unmap(t.mapping)
	_ = nofork.Close(t.file)
}

func wantAvailable(t *testing.T, a *Account, want uint64) {
	t.Helper()
	if got := a.Available(); got != want {
		t.Errorf("%d bytes are available, want %d", got, want)
	}
}

func TestProcessesShareOneBudget(t *testing.T) {
	path := filepath.Join(t.TempDir(), "usage")
	first, a := process(path)
	second, b := process(path)
	defer second.Close()
	if !a.Take(70) || b.Take(31) || !b.Take(10) {
		t.Error("70 and 10 bytes must fit, and 70 and 31 must not")
	}
	a.Give(5)
	wantAvailable(t, b, 25)
	wantAvailable(t, testenv.Must(second.Account(2, 100)), 100)

	kill(first)
	if !b.Take(90) {
		t.Error("a process that was killed keeps its memory")
	}
}

func TestSharedMemoryCountsOnceUntilItsLastHolderLetsGo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "usage")
	first, a := process(path)
	second, b := process(path)
	defer second.Close()
	a.Take(50)
	testenv.Must(a.Share(ID{7}, 30))
	once, again := testenv.Must(second.Join(1, ID{7}, 30)), testenv.Must(second.Join(1, ID{7}, 30))
	wantAvailable(t, b, 50)
	kill(first)
	wantAvailable(t, b, 70)
	once.Release()
	wantAvailable(t, b, 70)
	again.Release()
	wantAvailable(t, b, 100)
	testenv.Must(second.Join(1, ID{7}, 30)) // as with a descriptor that was on its way
	wantAvailable(t, b, 70)
}

func TestRacingProcessesGetExactlyWhatThereIs(t *testing.T) {
	path := filepath.Join(t.TempDir(), "usage")
	var taken atomic.Int64
	var group sync.WaitGroup
	for range 40 {
		table, a := process(path)
		defer table.Close()
		group.Go(func() {
			for a.Take(1) {
				taken.Add(1)
			}
		})
	}
	group.Wait()
	if taken.Load() != 100 {
		t.Errorf("they took %d bytes of 100", taken.Load())
	}
}

func TestTheTableHasALimit(t *testing.T) {
	table, _ := process("")
	defer table.Close()
	for range maxEntries - 1 {
		testenv.Must(table.Account(1, 100))
	}
	if _, err := table.Join(1, ID{1}, 1); !errors.Is(err, ErrFull) {
		t.Errorf("got %v", err)
	}
}
