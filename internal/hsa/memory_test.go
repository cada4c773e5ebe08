package hsa

import (
	"bytes"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

func TestDevicePoolsShareTheDevicesMemory(t *testing.T) {
	f := start(t, "WAVETANK_MEMORY=8M")
	available := func() uint64 { return decode[uint64](f.AgentInfo(f.gpu.handle, abi.AMD_AGENT_INFO_MEMORY_AVAIL)) }
	coarse, fine, group := f.gpu.pools[0], f.gpu.pools[1], f.gpu.pools[3]
	most := testenv.Must(f.Allocate(coarse, 6<<20-1))
	if got := available(); got != 2<<20 {
		t.Errorf("%d bytes are available, want 2 MiB", got)
	}
	f.want(errorOf(f.Allocate(fine, 2<<20+1)), abi.STATUS_ERROR_OUT_OF_RESOURCES)
	f.want(errorOf(f.Allocate(f.cpu.pools[0], 16<<20)), abi.STATUS_SUCCESS)
	f.want(errorOf(f.Allocate(coarse, math.MaxUint64)), abi.STATUS_ERROR_INVALID_ALLOCATION)
	f.want(errorOf(f.Allocate(coarse, 0)), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.want(errorOf(f.Allocate(group, 4)), abi.STATUS_ERROR_INVALID_ALLOCATION)
	f.want(errorOf(f.Allocate(f.gpu.handle, 4)), abi.STATUS_ERROR_INVALID_MEMORY_POOL)
	f.want(errorOf(f.AllocateInRegion(f.gpu.handle, 4)), abi.STATUS_ERROR_INVALID_REGION)

	f.want(f.Free(most+4), abi.STATUS_ERROR_INVALID_ALLOCATION)
	f.want(f.Free(most), abi.STATUS_SUCCESS)
	f.want(f.Free(most), abi.STATUS_ERROR_INVALID_ALLOCATION)
	f.want(errorOf(f.Allocate(fine, 8<<20)), abi.STATUS_SUCCESS)
}

func TestLockedMemoryHasTwoAddressesUntilItsLastUnlock(t *testing.T) {
	f := start(t)
	e, q, host := f.kernels(), f.queue(nil), f.hostMemory(1 << 16)[100:]
	short := testenv.Must(f.Lock(pointerTo(host), 4, nil))
	long := testenv.Must(f.Lock(pointerTo(host), 20000, nil))
	f.want(f.Unlock(addressOf(host)), abi.STATUS_SUCCESS)
	for _, addr := range []vm.Addr{short, long, addressOf(host), long + 19996} {
		f.run(q, f.launch(e, "add_index", 1, addr))
	}
	if host[0] != 21 || host[19996] != 7 || long == addressOf(host) {
		t.Errorf("%v, locked at %v, holds %d and %d", addressOf(host), long, host[0], host[19996])
	}
	want := abi.PointerInfo{
		Type: abi.EXT_POINTER_TYPE_LOCKED, Registered: true,
		AgentBaseAddress: uint64(long), HostBaseAddress: uint64(addressOf(host)), SizeInBytes: 20000,
		AgentOwner: f.cpu.handle, GlobalFlags: abi.AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED,
	}
	for _, addr := range []vm.Addr{long + 50, addressOf(host[50:])} {
		if got, _ := f.PointerInfo(addr); got != want {
			t.Errorf("%v is %+v, want %+v", addr, got, want)
		}
	}

	f.want(f.Unlock(addressOf(host)), abi.STATUS_SUCCESS)
	f.want(f.Unlock(addressOf(host)), abi.STATUS_ERROR_INVALID_ARGUMENT)
	for _, addr := range []vm.Addr{short, long, addressOf(host)} {
		if got, _ := f.PointerInfo(addr); got.Type != abi.EXT_POINTER_TYPE_UNKNOWN {
			t.Errorf("%v is still %+v", addr, got)
		}
	}
}

func TestBadHostMemoryIsAnErrorAndNoCrash(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("missing tool: Linux")
	}
	f := start(t)
	host, device := f.hostMemory(1<<16), f.words(4)
	f.want(errorOf(f.Lock(unsafe.Add(nil, 4096), 4, nil)), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.want(f.Copy(pointerTo(device), unsafe.Add(nil, 4096), 4), abi.STATUS_ERROR_INVALID_ARGUMENT)

	f.want(unix.Mprotect(host, unix.PROT_READ), abi.STATUS_SUCCESS)
	f.want(f.Copy(pointerTo(host), pointerTo(device), 16), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.wantSaid("cannot reach the host's memory")

	alias := testenv.Must(f.Lock(pointerTo(host), 16, nil))
	f.want(f.Copy(pointerTo(device), pointerTo(host), 16), abi.STATUS_SUCCESS)
	submit(f.queue(nil), f.launch(f.kernels(), "add_index", 1, alias), nil)
	f.wantAbort()
}

func TestCopyWaitsForAllItsDependenciesAndNoOtherCopy(t *testing.T) {
	f := start(t)
	data := f.words(3)
	at := func(i int) Place { return Place{Base: pointerTo(data[i:]), Agent: f.gpu.handle} }
	a, b, done, other := f.signal(1), f.signal(1), f.signal(1), f.signal(1)
	f.want(f.CopyAsync(at(1), at(0), Linear(4), []abi.Handle{a.Handle(), b.Handle()}, done.Handle()), abi.STATUS_SUCCESS)
	f.want(f.CopyAsync(at(2), at(0), Linear(4), nil, other.Handle()), abi.STATUS_SUCCESS)
	f.await(other)
	b.Swap(0)
	f.wantPending(done)
	data[0] = 42
	a.Swap(0)
	f.await(done)
	if want := []int32{42, 42, 0}; !slices.Equal(data, want) {
		t.Errorf("got %v, want %v", data, want)
	}
}

func TestCopiesOfEverySize(t *testing.T) {
	f := start(t, "WAVETANK_THREADS=3")
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{0, 1, inlineBytes + 1, 2*shareBytes + 5, 7*shareBytes - 1} {
		src, dst, done := f.hostMemory(size+1), f.hostMemory(size+1), f.signal(1)
		_, _ = random.Read(src[:size])
		src[size] = 1
		from, to := Place{Base: pointerTo(src), Agent: f.cpu.handle}, Place{Base: pointerTo(dst), Agent: f.cpu.handle}
		f.want(f.CopyAsync(to, from, Linear(uint64(size)), nil, done.Handle()), abi.STATUS_SUCCESS)
		f.await(done)
		if !bytes.Equal(dst[:size], src[:size]) || dst[size] != 0 {
			t.Errorf("a copy of %d bytes went wrong", size)
		}
	}
}

func TestRectangularCopy(t *testing.T) {
	f := start(t)
	src, dst, done := f.words(27), f.words(16), f.signal(1)
	for i := range src {
		src[i] = int32(100*(i/9) + 10*(i/3%3) + i%3) // its z, y and x
	}
	from := Place{Base: pointerTo(src), Offset: abi.Dim3{X: 4, Y: 1, Z: 1}, Pitch: 12, Slice: 36, Agent: f.gpu.handle}
	to := Place{Base: pointerTo(dst), Offset: abi.Dim3{X: 8}, Pitch: 16, Slice: 32, Agent: f.gpu.handle}
	f.want(f.CopyAsync(to, from, Extent{Bytes: 8, Rows: 2, Slices: 2}, nil, done.Handle()), abi.STATUS_SUCCESS)
	f.await(done)
	if want := []int32{0, 0, 111, 112, 0, 0, 121, 122, 0, 0, 211, 212, 0, 0, 221, 222}; !slices.Equal(dst, want) {
		t.Errorf("got %v, want %v", dst, want)
	}
	from.Pitch = 1 << 63
	rows := Extent{Bytes: 8, Rows: 3, Slices: 1}
	f.want(f.CopyAsync(to, from, rows, nil, done.Handle()), abi.STATUS_ERROR_INVALID_ARGUMENT)
}

func TestCopyStaysInsideLiveAllocations(t *testing.T) {
	f := start(t)
	small, large := f.words(1024), f.words(2048)
	f.want(f.Copy(pointerTo(small), pointerTo(large), 4097), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.wantSaid("4096-byte device allocation")
	f.want(f.Fill(pointerTo(small), 1, 1025), abi.STATUS_ERROR_INVALID_ALLOCATION)
	f.want(f.Fill(pointerTo(small[1:]), 0x01020304, 2), abi.STATUS_SUCCESS)
	if want := []int32{0, 0x01020304, 0x01020304, 0}; !slices.Equal(small[:4], want) {
		t.Errorf("got %x, want %x", small[:4], want)
	}

	gate, done := f.signal(1), f.signal(1)
	to, from := Place{Base: pointerTo(large), Agent: f.gpu.handle}, Place{Base: pointerTo(small), Agent: f.gpu.handle}
	f.want(f.CopyAsync(to, from, Linear(4), []abi.Handle{gate.Handle()}, done.Handle()), abi.STATUS_SUCCESS)
	f.want(f.Free(addressOf(small)), abi.STATUS_SUCCESS)
	gate.Swap(0)
	f.wantAbort()
	f.wantSaid("freed 4096-byte device allocation")
	f.wantPending(done)
}

func TestACopyThatStartsPastAnAllocationFails(t *testing.T) {
	f := start(t)
	past := unsafe.Add(pointerTo(f.words(1)), vm.PageSize)
	if f.Copy(past, pointerTo(f.hostMemory(4)), 4) == nil {
		t.Error("it succeeded")
	}
}

// A compiler may widen a load into the padding, so that must be of a piece with the rest.
func TestReadOnlyMemoryIsLentWithItsPadding(t *testing.T) {
	f := start(t)
	page := f.hostMemory(vm.PageSize)
	f.want(unix.Mprotect(page, unix.PROT_READ), abi.STATUS_SUCCESS)
	lent := testenv.Must(f.Lock(pointerTo(page), 12, nil))
	if access := f.root.AccessAt(lent + 15); access != (vm.Access{Read: vm.EveryAgent}) {
		t.Errorf("the padding has the access %+v", access)
	}
}

func TestUnlockingAPoolsMemoryLeavesItAsItIs(t *testing.T) {
	f := start(t)
	for _, pool := range f.cpu.pools {
		addr := testenv.Must(f.Allocate(pool, 100))
		f.want(f.Unlock(addr), abi.STATUS_SUCCESS)
		f.want(f.Free(addr), abi.STATUS_SUCCESS)
	}
}
