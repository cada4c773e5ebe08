//go:build linux

package hsa

import (
	"cmp"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

// newRun returns the variable that makes processes share their GPUs.
func newRun(tb testing.TB) string {
	return topology.FilesVariable + "=" + filepath.Join(tb.TempDir(), "guessed")
}

func (f *fixture) wordsAt(addr vm.Addr, n int) []int32 {
	m := f.root.Find(addr)
	return unsafe.Slice((*int32)(unsafe.Pointer(&m.Bytes[addr-m.Addr])), n)
}

func (f *fixture) export(words []int32) abi.IPCHandle {
	return testenv.Must(f.ExportMemory(addressOf(words), uint64(4*len(words))))
}

func TestAttachedMemoryIsTheExportersAndOutlastsIt(t *testing.T) {
	run := newRun(t)
	exporter, importer := start(t, run, "WAVETANK_GPUS=2"), start(t, run, "WAVETANK_GPUS=2", "ROCR_VISIBLE_DEVICES=1,0")
	for _, n := range []int{64, 9<<20 + 1} { // the second takes two steps to move
		words := exporter.words(n)
		words[1], words[n-1] = 100, 200
		h := exporter.export(words)
		if exporter.export(words) != h {
			t.Error("a second export gave another handle")
		}
		at := testenv.Must(importer.AttachMemory(h, uint64(4*n), []abi.Handle{importer.gpu.handle}))
		importer.run(importer.queue(nil), importer.launch(importer.kernels(), "add_index", 64, at))
		if got := importer.wordsAt(at, n); words[1] != 108 || !slices.Equal(got, words) || n > 64 && got[n-1] != 200 {
			t.Errorf("the exporter has %v and the importer %v", words[:2], got[:2])
		}
		info, users := importer.PointerInfo(at + 8)
		if info.Type != abi.EXT_POINTER_TYPE_IPC || info.SizeInBytes != uint64(4*n) ||
			info.AgentOwner != importer.gpus[1].handle || !slices.Equal(users, []abi.Handle{importer.gpu.handle}) {
			t.Errorf("got %+v for %v", info, users)
		}

		exporter.want(exporter.DetachMemory(addressOf(words)), abi.STATUS_ERROR_INVALID_ARGUMENT)
		exporter.want(exporter.Free(addressOf(words)), abi.STATUS_SUCCESS)
		if reused := exporter.words(n); reused[1] != 0 || importer.wordsAt(at, n)[1] != 108 {
			t.Error("freeing touched the importer's memory, or left some behind")
		} else {
			exporter.want(exporter.Free(addressOf(reused)), abi.STATUS_SUCCESS)
		}
		importer.want(errorOf(importer.AttachMemory(h, uint64(4*n), nil)), abi.STATUS_ERROR_INVALID_ARGUMENT)
		importer.want(importer.Free(at), abi.STATUS_ERROR_INVALID_ALLOCATION)
		importer.want(importer.DetachMemory(at), abi.STATUS_SUCCESS)
		importer.want(importer.DetachMemory(at), abi.STATUS_ERROR_INVALID_ARGUMENT)
	}
	if now := importer.gpus[1].memory.Available(); now != importer.gpus[1].memory.Size {
		t.Errorf("only %d bytes are free at the end", now)
	}
}

func TestOnlyWholeAllocationsAreExported(t *testing.T) {
	f := start(t)
	words := f.words(2048)
	for _, c := range [][2]uint64{{0, 4096}, {4096, 4096}, {0, 8193}} {
		f.want(errorOf(f.ExportMemory(addressOf(words)+vm.Addr(c[0]), c[1])), abi.STATUS_ERROR_INVALID_ARGUMENT)
	}
	f.want(errorOf(f.AttachMemory(f.export(words), 8193, nil)), abi.STATUS_ERROR_INVALID_ARGUMENT)
}

func TestUntouchedMemoryStaysSoWhenShared(t *testing.T) {
	f := start(t)
	words := f.words(16 << 20)
	words[5<<20] = 1
	fd, _, err := f.ExportDMABuf(addressOf(words), 4, 0)
	f.want(err, abi.STATUS_SUCCESS)
	var file unix.Stat_t
	testenv.Check(t, unix.Fstat(int(fd), &file))
	if file.Blocks*512 > 2<<20 || file.Mode&0o777 != 0o600 || unix.Ftruncate(int(fd), 0) == nil {
		t.Errorf("the file has %d blocks and mode %o, or can shrink", file.Blocks, file.Mode)
	}
	f.want(f.CloseDMABuf(fd), abi.STATUS_SUCCESS)
}

func TestHandlesOfOtherGPUsOrKindsAreRefused(t *testing.T) {
	f, stranger := start(t, newRun(t)), start(t, newRun(t))
	h := f.export(f.words(1024))
	stranger.want(errorOf(stranger.AttachMemory(h, 4096, nil)), abi.STATUS_ERROR_INVALID_ARGUMENT)
	stranger.wantSaid("it belongs to other GPUs")
	f.want(errorOf(f.AttachSignal(h)), abi.STATUS_ERROR_INVALID_ARGUMENT)
	ofSignal := testenv.Must(f.ExportSignal(testenv.Must(f.CreateSignal(0, nil, abi.AMD_SIGNAL_IPC))))
	f.want(errorOf(f.AttachMemory(ofSignal, 4096, nil)), abi.STATUS_ERROR_INVALID_ARGUMENT)
}

// The changes are relative to a true handle, so that the fuzzer gets near it. No other process is ever named.
func FuzzIPCHandle(z *testing.F) {
	f := start(z)
	f.export(f.words(4))
	h := f.export(f.words(4))
	for i := 4; i <= len(h.Handle); i++ {
		for bit := range 4 {
			z.Add(append(make([]byte, i), 1<<bit))
		}
	}
	z.Fuzz(func(t *testing.T, flips []byte) {
		forged := h
		for i, flip := range flips[:min(len(flips), len(h.Handle))] {
			forged.Handle[i] ^= flip
		}
		pid := int32(binary.LittleEndian.Uint32(forged.Handle[:]))
		if int(pid) != os.Getpid() {
			binary.LittleEndian.PutUint32(forged.Handle[:], uint32(pid)|1<<30) // past the most that Linux gives
		}
		at, err := f.AttachMemory(forged, 16, nil)
		if forged == h {
			err = cmp.Or(err, f.DetachMemory(at), error(abi.STATUS_ERROR_INVALID_ARGUMENT))
		}
		if forged == h != (at != 0) || abi.StatusOf(err) != abi.STATUS_ERROR_INVALID_ARGUMENT {
			t.Errorf("%x gave %v and %v", forged, at, err)
		}
		if _, err := f.AttachSignal(forged); abi.StatusOf(err) != abi.STATUS_ERROR_INVALID_ARGUMENT {
			t.Errorf("%x as a signal gave %v", forged, err)
		}
	})
}

func TestASignalIsSharedWithItsWaiters(t *testing.T) {
	run := newRun(t)
	a, b := start(t, run), start(t, run)
	a.want(errorOf(a.ExportSignal(a.signal(1).Handle())), abi.STATUS_ERROR_INVALID_ARGUMENT)
	for range 300 { // more than stay mapped once they are destroyed
		a.want(a.DestroySignal(testenv.Must(a.CreateSignal(0, nil, abi.AMD_SIGNAL_IPC))), abi.STATUS_SUCCESS)
	}
	created := testenv.Must(a.Signal(testenv.Must(a.CreateSignal(1, nil, abi.AMD_SIGNAL_IPC))))
	h := testenv.Must(a.ExportSignal(created.Handle()))
	attached := testenv.Must(b.Signal(testenv.Must(b.AttachSignal(h))))

	after := b.signal(1)
	submit(b.queue(nil), barrier(abi.PACKET_TYPE_BARRIER_AND, attached), after)
	b.wantPending(after)
	submit(a.queue(nil), a.launch(a.kernels(), "nothing", 1), created)
	b.await(after)

	a.want(a.DestroySignal(created.Handle()), abi.STATUS_SUCCESS)
	b.want(errorOf(b.AttachSignal(h)), abi.STATUS_ERROR_INVALID_ARGUMENT)
	attached.Add(5)
	if attached.Load() != 5 {
		t.Error("the signal did not outlast its maker's")
	}
}

func TestDMABuf(t *testing.T) {
	f := start(t)
	words := f.words(3000)
	words[2000] = 42
	export := func(addr vm.Addr, size uint64) error {
		_, _, err := f.ExportDMABuf(addr, size, 0)
		return err
	}
	f.want(export(addressOf(words), 20000), abi.STATUS_ERROR_INVALID_ALLOCATION)
	f.want(export(addressOf(f.hostMemory(4)), 4), abi.STATUS_ERROR_INVALID_ALLOCATION)
	f.want(export(testenv.Must(f.Allocate(f.cpu.pools[0], 4)), 4), abi.STATUS_ERROR_INVALID_AGENT)

	fd, offset, err := f.ExportDMABuf(addressOf(words[2000:]), 8, 0)
	f.want(err, abi.STATUS_SUCCESS)
	f.want(f.Free(addressOf(words)), abi.STATUS_SUCCESS)
	at, size, err := f.MapDMABuf(fd, []abi.Handle{f.gpu.handle})
	f.want(err, abi.STATUS_SUCCESS)
	f.want(f.CloseDMABuf(fd), abi.STATUS_SUCCESS)
	if size != 12000 || offset != 8000 || f.wordsAt(at+8000, 1)[0] != 42 {
		t.Errorf("got %d bytes, and offset %d", size, offset)
	}
	f.want(f.UnmapDMABuf(at), abi.STATUS_SUCCESS)
	f.want(f.CloseDMABuf(-1), abi.STATUS_ERROR_RESOURCE_FREE)

	plain := testenv.Must(os.Create(filepath.Join(t.TempDir(), "plain")))
	f.want(errorOf(f.ImportPhysical(int32(plain.Fd()))), abi.STATUS_ERROR_INCOMPATIBLE_ARGUMENTS)
	testenv.Check(t, plain.Close())
}

func TestExportedPhysicalMemoryStaysOneAtAllItsAddresses(t *testing.T) {
	const size = 2 * vm.PageSize
	run := newRun(t)
	a, b := start(t, run), start(t, run)
	attach := func(f *fixture, h abi.Handle, size uint64) []int32 {
		at := testenv.Must(f.ReserveAddresses(size, 0, 0, 0))
		f.want(f.Map(at, size, 0, h), abi.STATUS_SUCCESS)
		return f.wordsAt(at, int(size/4))
	}
	h := testenv.Must(a.CreatePhysical(a.gpu.pools[1], size, abi.MEMORY_TYPE_PINNED))
	whole, half := attach(a, h, size), attach(a, h, size/2)
	whole[2000] = 1

	fd := testenv.Must(a.ExportPhysical(h))
	imported := testenv.Must(b.ImportPhysical(fd))
	a.want(a.CloseDMABuf(fd), abi.STATUS_SUCCESS)
	theirs, later := attach(b, imported, size), attach(a, h, size)
	theirs[3] = 2
	if theirs[2000] != 1 || whole[3] != 2 || half[3] != 2 || later[3] != 2 {
		t.Errorf("got %d, %d, %d and %d", theirs[2000], whole[3], half[3], later[3])
	}
	pool, kind, err := b.PhysicalInfo(imported)
	if pool != b.gpu.pools[1] || kind != abi.MEMORY_TYPE_PINNED || err != nil {
		t.Errorf("got %v, %v and %v", pool, kind, err)
	}
	if used := b.gpu.memory.Size - b.gpu.memory.Available(); used != size {
		t.Errorf("%d bytes are used", used)
	}
}
