//go:build linux

package hsa

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

func pair[V abi.Handle | abi.SVMModel | int](name abi.SVMAttribute, value V) abi.SVMPair {
	return abi.SVMPair{Attribute: name, Value: uint64(value)}
}

func (f *fixture) managed(size uint64) []byte {
	return f.root.Find(testenv.Must(f.ReserveAddresses(size, 0, 0, abi.AMD_VMEM_ADDRESS_NO_REGISTER))).Bytes
}

func (f *fixture) advise(memory []byte, pairs ...abi.SVMPair) error {
	return f.SetSVMAttributes(pointerTo(memory), uint64(len(memory)), pairs)
}

// canWrite reports whether a kernel of the first GPU can add to the first words of some memory.
func (f *fixture) canWrite(memory []byte) bool {
	outcome := make(chan bool, 1)
	f.OnEvent(func(e abi.Event) bool {
		if e.EventType == abi.AMD_GPU_MEMORY_FAULT_EVENT && len(outcome) == 0 {
			outcome <- false
		}
		return true
	})
	done, before := f.signal(1), memory[0]
	f.whenZero(done, func() { outcome <- memory[0] == before+7 })
	submit(f.queue(nil), f.launch(f.kernels(), "add_index", 64, addressOf(memory)), done)
	return hsatest.Receive(f.tb, outcome)
}

func TestAttributesDecideAccess(t *testing.T) {
	f := start(t)
	allow := pair(abi.AMD_SVM_ATTRIB_AGENT_ACCESSIBLE, f.gpu.handle)
	const size = 3 * vm.PageSize
	for name, memory := range map[string][]byte{"managed": f.managed(size), "own": f.hostMemory(size)} {
		middle := memory[vm.PageSize:][:vm.PageSize]
		for i, step := range []struct {
			advice abi.SVMPair
			want   bool
		}{
			{pair(abi.AMD_SVM_ATTRIB_READ_MOSTLY, 1), false},
			{allow, true},
			{pair(abi.AMD_SVM_ATTRIB_READ_ONLY, 1), false},
			{pair(abi.AMD_SVM_ATTRIB_READ_ONLY, 0), true},
			{pair(abi.AMD_SVM_ATTRIB_AGENT_NO_ACCESS, f.gpu.handle), false},
			{pair(abi.AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE, f.gpu.handle), true},
		} {
			f.want(f.advise(middle[100:200], step.advice), abi.STATUS_SUCCESS)
			if got := f.canWrite(middle); got != step.want {
				t.Errorf("%s memory after step %d: access is %v", name, i, got)
			}
		}
		if f.canWrite(memory) || f.canWrite(memory[2*vm.PageSize:]) {
			t.Errorf("the neighbours of the %s page have access too", name)
		}
	}
}

func TestAttributesReadBack(t *testing.T) {
	f := start(t)
	memory, gpu := f.managed(2*vm.PageSize), f.gpu.handle
	registered := func() bool {
		info, _ := f.PointerInfo(addressOf(memory))
		return info.Type == abi.EXT_POINTER_TYPE_RESERVED_ADDR && info.Registered
	}
	if registered() {
		t.Error("it is registered at once")
	}
	set := []abi.SVMPair{
		pair(abi.AMD_SVM_ATTRIB_GLOBAL_FLAG, abi.AMD_SVM_GLOBAL_FLAG_COARSE_GRAINED),
		pair(abi.AMD_SVM_ATTRIB_HIVE_LOCAL, 1),
		pair(abi.AMD_SVM_ATTRIB_MIGRATION_GRANULARITY, 18),
		pair(abi.AMD_SVM_ATTRIB_PREFERRED_LOCATION, gpu),
		pair(abi.AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE, gpu),
	}
	f.want(f.advise(memory[:1], set...), abi.STATUS_SUCCESS)
	for size, want := range map[uint64][]abi.SVMPair{
		vm.PageSize: set,
		vm.PageSize + 1: {
			pair(abi.AMD_SVM_ATTRIB_GLOBAL_FLAG, abi.AMD_SVM_GLOBAL_FLAG_INDETERMINATE),
			pair(abi.AMD_SVM_ATTRIB_HIVE_LOCAL, 0),
			pair(abi.AMD_SVM_ATTRIB_MIGRATION_GRANULARITY, 9),
			pair(abi.AMD_SVM_ATTRIB_PREFERRED_LOCATION, 0),
			pair(abi.AMD_SVM_ATTRIB_AGENT_NO_ACCESS, gpu),
		},
	} {
		got := []abi.SVMPair{4: pair(abi.AMD_SVM_ATTRIB_ACCESS_QUERY, gpu)}
		for i := range 4 {
			got[i].Attribute = set[i].Attribute
		}
		f.want(f.SVMAttributes(pointerTo(memory), size, got), abi.STATUS_SUCCESS)
		if !slices.Equal(got, want) || !registered() {
			t.Errorf("%d bytes have %v, want %v", size, got, want)
		}
	}

	f.want(f.advise(memory, set[1], set[1]), abi.STATUS_ERROR_INCOMPATIBLE_ARGUMENTS)
	deny := pair(abi.AMD_SVM_ATTRIB_AGENT_NO_ACCESS, gpu)
	f.want(f.advise(memory, set[4], deny), abi.STATUS_ERROR_INCOMPATIBLE_ARGUMENTS)
	f.want(f.advise(memory, pair(abi.AMD_SVM_ATTRIB_PREFETCH_LOCATION, gpu)), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.want(f.advise(memory, pair(abi.AMD_SVM_ATTRIB_AGENT_ACCESSIBLE, 0)), abi.STATUS_ERROR_INVALID_AGENT)
	f.want(f.SetSVMAttributes(nil, 1, set), abi.STATUS_ERROR)
}

func TestACopyStaysWithinManagedMemory(t *testing.T) {
	f := start(t)
	memory, from := f.managed(vm.PageSize), f.words(vm.PageSize)
	f.want(f.Copy(pointerTo(memory), pointerTo(from), vm.PageSize), abi.STATUS_SUCCESS)
	f.want(f.Copy(pointerTo(memory), pointerTo(from), vm.PageSize+1), abi.STATUS_ERROR_INVALID_ARGUMENT)
}

func TestPrefetchAndDiscardWaitForTheirDependencies(t *testing.T) {
	f := start(t)
	p, before, done := pointerTo(f.managed(1)), f.signal(1), f.signal(2)
	after := []abi.Handle{before.Handle()}
	f.want(f.Prefetch(p, 1, f.gpu.handle, after, done.Handle()), abi.STATUS_SUCCESS)
	f.want(f.Discard([]unsafe.Pointer{p}, []uint64{1}, after, done.Handle()), abi.STATUS_SUCCESS)
	f.wantPending(done)
	before.Swap(0)
	f.await(done)
}

func TestABatchOfCopies(t *testing.T) {
	f := start(t)
	from, to, done := f.words(4), f.words(8), f.signal(3)
	copy(from, []int32{1, 2, 3, 4})
	lists := unsafe.Slice((*uint64)(pointerTo(f.hostMemory(vm.PageSize))), 10)
	gpu, at := uint64(f.gpu.handle), func(words []int32) uint64 { return uint64(addressOf(words)) }
	copy(lists, []uint64{gpu, gpu, at(from[1:]), at(from[2:]), at(to[1:]), at(to[2:]), 4, 8, at(to[5:]), at(to[7:])})

	one := CopyOp{Version: 1, Completion: done.Handle(), Src: pointerTo(from), Dst: pointerTo(to), Size: 4}
	one.SrcAgent, one.DstAgent = f.gpu.handle, f.gpu.handle
	list := one
	list.Entries, list.DstAgent = 2, abi.Handle(addressOf(lists))
	broadcast := list
	list.Src, list.Dst, list.Size = pointerTo(lists[2:]), pointerTo(lists[4:]), uint64(addressOf(lists[6:]))
	broadcast.Type, broadcast.Dst = 1, pointerTo(lists[8:])
	f.want(f.CopyBatch([]CopyOp{one, list, broadcast}, nil), abi.STATUS_SUCCESS)
	f.await(done)
	if want := []int32{1, 2, 3, 4, 0, 1, 0, 1}; !slices.Equal(to, want) || unsafe.Sizeof(one) != 128 {
		t.Errorf("got %v, want %v", to, want)
	}
	one.Type = 2
	f.want(f.CopyBatch([]CopyOp{one}, nil), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.wantSaid("knows only linear copies and broadcasts")
}

func TestFilesMoveToAndFromDeviceMemory(t *testing.T) {
	f := start(t)
	file, words := testenv.Must(os.Create(filepath.Join(t.TempDir(), "data"))), f.words(4)
	fd := int32(file.Fd())
	copy(words, []int32{1, 2, 3, 4})
	written := testenv.Must(f.WriteFile(pointerTo(words[2:]), FileRange{fd, 4, 8}))
	read := testenv.Must(f.ReadFile(pointerTo(words), FileRange{fd, 0, 16}))
	if want := []int32{0, 3, 4, 4}; written != 8 || read != 12 || !slices.Equal(words, want) {
		t.Errorf("wrote %d bytes, and read %d: %v", written, read, words)
	}
	f.want(errorOf(f.ReadFile(pointerTo(words), FileRange{fd, 0, 1 << 20})), abi.STATUS_ERROR_INVALID_ALLOCATION)
	f.want(errorOf(f.ReadFile(pointerTo(words), FileRange{fd, -1, 4})), abi.STATUS_ERROR)
	f.want(errorOf(f.ReadFile(pointerTo(words), FileRange{1 << 30, 0, 4})), abi.STATUS_ERROR_INVALID_ARGUMENT)
	testenv.Check(t, file.Close())
}
