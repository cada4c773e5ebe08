package hsa

import (
	"errors"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

// prober adds to words from the fixture's GPU, and returns the fault if there is one.
func (f *fixture) prober() func(addr vm.Addr, words uint32) abi.MemoryFault {
	ended, kernels := make(chan abi.MemoryFault, 1), f.kernels()
	f.OnEvent(func(abi.Event) bool { return false })
	f.OnEvent(func(e abi.Event) bool {
		ended <- e.MemoryFault
		return true
	})
	return func(addr vm.Addr, words uint32) abi.MemoryFault {
		done := f.signal(1)
		f.whenZero(done, func() { ended <- abi.MemoryFault{} })
		submit(f.queue(nil), f.launch(kernels, "add_index", words, addr), done)
		return hsatest.Receive(f.tb, ended)
	}
}

func (f *fixture) wantFault(got abi.MemoryFault, addr vm.Addr, reason abi.FaultReasons) {
	f.tb.Helper()
	want := abi.MemoryFault{}
	if reason != 0 {
		want = abi.MemoryFault{Agent: f.gpu.handle, VirtualAddress: uint64(addr), FaultReasonMask: reason}
	}
	if got != want || len(f.host.Aborted) > 0 {
		f.tb.Fatalf("got %+v, want %+v\n%s", got, want, f.host.Said())
	}
}

func TestUnhandledMemoryFaultAborts(t *testing.T) {
	f := start(t)
	f.OnEvent(func(abi.Event) bool { return false })
	submit(f.queue(nil), f.launch(f.kernels(), "add_index", 1, 8), nil)
	f.wantAbort()
}

func TestAPeerNeedsAccess(t *testing.T) {
	f := start(t, "WAVETANK_GPUS=3")
	theirs := f.words(1)
	addr := addressOf(theirs)
	f.wantFault(f.prober()(addr, 1), 0, 0) // which leaves the range in the worker's cache
	f.gpu = f.gpus[1]
	f.events.all = nil
	probe := f.prober()
	f.wantFault(probe(addr, 1), addr, abi.AMD_MEMORY_FAULT_PAGE_NOT_PRESENT)
	f.wantSaid("hipDeviceEnablePeerAccess")

	f.want(f.AllowAccess(addr, f.gpu.handle), abi.STATUS_SUCCESS)
	f.wantFault(probe(addr, 1), 0, 0)
	if _, agents := f.PointerInfo(addr); theirs[0] != 14 || !slices.Equal(agents, f.Agents()[1:3]) {
		t.Errorf("the word is %d, for agents %v", theirs[0], agents)
	}
	f.want(f.AllowAccess(addr, f.gpus[2].handle), abi.STATUS_SUCCESS)
	f.wantFault(probe(addr, 1), addr, abi.AMD_MEMORY_FAULT_PAGE_NOT_PRESENT)
}

func TestEachGPUHasItsOwnCopyOfAnExecutable(t *testing.T) {
	f := start(t, "WAVETANK_GPUS=2")
	e, addresses := f.newExecutable(), map[vm.Addr]bool{}
	for _, f.gpu = range f.gpus {
		f.want(f.load(e, kernelsFor(t, "gfx90a")), abi.STATUS_SUCCESS)
		s := testenv.Must(f.Symbol(e, "bias", f.gpu.handle))
		addr := decode[vm.Addr](f.SymbolInfo(s, abi.EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS))
		info, _ := f.PointerInfo(addr)
		listed := slices.Contains(testenv.Must(f.AgentSymbols(e, f.gpu.handle)), s)
		if addresses[addr] || info.AgentOwner != f.gpu.handle || !listed {
			t.Errorf("the variable at %v is not the GPU's own: %+v", addr, info)
		}
		addresses[addr] = true
	}
}

func TestVisibleDevices(t *testing.T) {
	for list, want := range map[string][]int{
		"": nil, "2": {2}, "3, 0,1": {3, 0, 1}, "1,9,2": {1}, "0,0,1": {0}, "-1": nil, "x,1": nil,
		"gpu-0000740f00000003,0": {2, 0}, "GPU-0000740f": nil,
	} {
		var got []int
		f := start(t, "WAVETANK_GPUS=4", "ROCR_VISIBLE_DEVICES="+list)
		for _, h := range f.Agents()[1:] {
			got = append(got, int(decode[uint32](f.AgentInfo(h, abi.AGENT_INFO_NODE)))-1)
		}
		if warns := want == nil && list != "" && list != "-1"; !slices.Equal(got, want) || warns != (f.host.Said() != "") {
			t.Errorf("%q shows GPUs %v, want %v; it said %q", list, got, want, f.host.Said())
		}
	}
}

func TestVirtualMemory(t *testing.T) {
	const ok, piece, absent = abi.STATUS_SUCCESS, 1 << 16, abi.AMD_MEMORY_FAULT_PAGE_NOT_PRESENT
	f := start(t, "WAVETANK_MEMORY=64M", "HSA_SCRATCH_SINGLE_LIMIT=0")
	base := testenv.Must(f.ReserveAddresses(3*piece, 0, 1<<24, 0))
	first := testenv.Must(f.CreatePhysical(f.gpu.pools[0], piece, 0))
	second := testenv.Must(f.CreatePhysical(f.gpu.pools[0], piece, 0))
	access := func(addr vm.Addr) abi.Permission { return testenv.Must(f.Access(addr, f.gpu.handle)) }
	allow := func(addr vm.Addr, size uint64, p abi.Permission) error {
		return f.SetAccess(addr, size, []abi.AccessDescription{{Permissions: p, AgentHandle: f.gpu.handle}})
	}
	probe := f.prober()
	for i, memory := range []abi.Handle{first, second, first} {
		f.want(f.Map(base+vm.Addr(i*piece), piece, 0, memory), ok)
	}
	f.want(f.ReleasePhysical(second), ok) // it lasts while it is mapped
	f.wantFault(probe(base, 1), base, absent)
	info, _ := f.PointerInfo(base)
	if info.Type != abi.EXT_POINTER_TYPE_HSA_VMEM || access(base) != abi.ACCESS_PERMISSION_NONE {
		t.Errorf("a new mapping is %+v, or gives access", info)
	}
	spare := testenv.Must(f.ReserveAddresses(piece, 0, 0, 0))
	f.want(errorOf(f.Access(spare, f.gpu.handle)), abi.STATUS_ERROR_INVALID_ALLOCATION)
	info, _ = f.PointerInfo(spare + 9)
	if info.Type != abi.EXT_POINTER_TYPE_RESERVED_ADDR || info.HostBaseAddress != uint64(spare) {
		t.Errorf("reserved addresses are %+v", info)
	}
	words, all := make([]int32, 3*piece/4), pointerTo(f.root.Find(base).Bytes)
	f.want(f.Copy(all, pointerTo(words), piece), ok) // the CPU needs no GPU's access
	info, _ = f.PointerInfo(base + piece + 5)
	if info.AgentBaseAddress != uint64(base+piece) || info.SizeInBytes != piece {
		t.Errorf("the second piece is %+v", info)
	}
	f.want(allow(base, 3*piece, abi.ACCESS_PERMISSION_RO), ok)
	f.wantFault(probe(base, 1), base, abi.AMD_MEMORY_FAULT_READ_ONLY)
	for i := range vm.Addr(3) {
		f.want(allow(base+i*piece, piece, abi.ACCESS_PERMISSION_RW), ok)
		to, from := Place{Base: pointerTo(words), Agent: f.cpu.handle}, Place{Base: all, Agent: f.gpu.handle}
		f.want(f.CopyAsync(to, from, Linear(3*piece), nil, f.signal(1).Handle()), ok)
	}
	f.wantFault(probe(base+2*piece-4, 2), 0, 0)

	// One copy spans all pieces, of which the first and the last are the same memory.
	f.want(f.Copy(pointerTo(words), all, 3*piece), ok)
	if base%(1<<24) != 0 || words[0] != 8 || words[2*piece/4-1] != 7 || access(base+5) != abi.ACCESS_PERMISSION_RW {
		t.Errorf("at %v there are %d and %d", base, words[0], words[2*piece/4-1])
	}

	f.want(f.Map(base, piece, 0, first), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.want(f.Unmap(base, piece/2), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.want(f.FreeAddresses(base, 3*piece), abi.STATUS_ERROR_RESOURCE_FREE)
	f.want(f.ReleasePhysical(second), abi.STATUS_ERROR_INVALID_ALLOCATION)
	f.want(f.ReleasePhysical(testenv.Must(f.RetainPhysical(base+piece))), ok)

	before := f.available()
	f.want(f.Unmap(base, 3*piece), ok)
	if freed := f.available() - before; freed != piece {
		t.Errorf("unmapping freed %d bytes", freed)
	}
	f.wantFault(probe(base, 1), base, absent)
	f.want(f.Copy(pointerTo(words), all, 4), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.want(f.Map(base+2*piece, 2*piece, 0, first), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.want(f.FreeAddresses(base, 3*piece), ok)
}

func TestCopyRefusesWhatIsGone(t *testing.T) {
	f := start(t)
	freed, kept, done := f.words(1), f.words(1), f.signal(1)
	f.want(errors.Join(f.Free(addressOf(freed)), done.Destroy()), abi.STATUS_SUCCESS)
	f.want(f.Copy(pointerTo(freed), pointerTo(kept), 4), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.wantSaid("0 bytes into the freed 4-byte device allocation")
	place := Place{Base: pointerTo(kept), Agent: f.gpu.handle}
	f.want(f.CopyAsync(place, place, Linear(4), nil, done.Handle()), abi.STATUS_ERROR_INVALID_SIGNAL)
	f.want(f.CopyAsync(place, place, Linear(4), nil, 0), abi.STATUS_ERROR_INVALID_ARGUMENT)
}
