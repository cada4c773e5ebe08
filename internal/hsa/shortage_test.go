package hsa

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/testenv"
)

// sumInScratch runs a kernel that needs 1 KiB of scratch for each work-item, and returns the queue's status.
func (f *fixture) sumInScratch(items int) abi.Status {
	f.tb.Helper()
	ended, sums, done := make(chan abi.Status, 1), f.words(items), f.signal(1)
	f.whenZero(done, func() { ended <- abi.STATUS_SUCCESS })
	q := f.queue(func(_ abi.Handle, s abi.Status) { ended <- s })
	submit(q, f.launch(f.kernels(), "use_scratch", uint32(items), addressOf(sums)), done)
	status := hsatest.Receive(f.tb, ended)
	for i, sum := range sums {
		if status == abi.STATUS_SUCCESS && sum != int32(2*i+255) {
			f.tb.Fatalf("sum %d is %d", i, sum)
		}
	}
	return status
}

func TestScratchSettings(t *testing.T) {
	const ok, short = abi.STATUS_SUCCESS, abi.STATUS_ERROR_OUT_OF_RESOURCES
	for _, c := range []struct {
		variables string
		want      abi.Status
		warns     bool
	}{
		{"", ok, false},
		{"WAVETANK_SCRATCH_POOL=0", short, true},
		{"WAVETANK_SCRATCH_POOL=0 HSA_ENABLE_QUEUE_FAULT_MESSAGE=0", short, false},
		{"WAVETANK_SCRATCH_POOL=0 HSA_SCRATCH_SINGLE_LIMIT=0", short, false},
		{"WAVETANK_SCRATCH_POOL=128K", ok, true}, // one workgroup at a time
		{"WAVETANK_SCRATCH_POOL=128K HSA_NO_SCRATCH_RECLAIM=1", short, true},
		{"WAVETANK_SCRATCH_POOL=128K HSA_NO_SCRATCH_THREAD_LIMITER=1", short, true},
		{"WAVETANK_CUS=1 HSA_SCRATCH_MEM=4 HSA_NO_SCRATCH_RECLAIM=1", short, true}, // 1 MiB, where 32 waves need over 2
		{"WAVETANK_CUS=1 HSA_SCRATCH_MEM=16 HSA_NO_SCRATCH_RECLAIM=1", ok, true},
		{"WAVETANK_MEMORY=1M", ok, false},
	} {
		t.Run(c.variables, func(t *testing.T) {
			f := start(t, append([]string{"WAVETANK_MEMORY=8G"}, strings.Fields(c.variables)...)...)
			word := f.words(1)
			f.run(f.queue(nil), f.launch(f.kernels(), "add_index", 1, addressOf(word)))
			got := f.sumInScratch(64 * 20)
			warned := strings.Count(f.host.Said(), "no scratch memory is reserved") == 1
			if got != c.want || word[0] != 7 || warned != c.warns {
				t.Errorf("got %v and %d, and it said %q", got, word[0], f.host.Said())
			}
		})
	}
}

func (f *fixture) available() uint64 {
	return decode[uint64](f.AgentInfo(f.gpu.handle, abi.AMD_AGENT_INFO_MEMORY_AVAIL))
}

func TestIdleScratchGivesWayToAllocations(t *testing.T) {
	f := start(t, "WAVETANK_MEMORY=64M")
	f.want(f.sumInScratch(64*500), abi.STATUS_SUCCESS)
	free := f.available()
	f.want(errorOf(f.Allocate(f.gpu.pools[0], free)), abi.STATUS_SUCCESS)
	if free < 63<<20 {
		t.Errorf("only %d bytes were free", free)
	}
}

// HIP 5.2 counts the free memory itself, and knows of no reservation.
func TestReservedScratchGivesWayLast(t *testing.T) {
	const all, reserved = 64 << 20, 4 << 20
	f := start(t, "WAVETANK_MEMORY=64M", "HSA_SCRATCH_SINGLE_LIMIT=4194304")
	f.queue(nil)
	first := testenv.Must(f.Allocate(f.gpu.pools[0], 2*reserved))
	f.want(errorOf(f.Allocate(f.gpu.pools[0], all)), abi.STATUS_ERROR_OUT_OF_RESOURCES)
	f.want(f.Free(first), abi.STATUS_SUCCESS)
	if f.available() != all-reserved {
		t.Errorf("%d bytes are free", f.available())
	}
	f.want(errorOf(f.Allocate(f.gpu.pools[0], all)), abi.STATUS_SUCCESS)
}

func TestScratchTakesNoMoreThanTheHostHasAtHand(t *testing.T) {
	f := newProcess(t, "HSA_SCRATCH_SINGLE_LIMIT=0", "HSA_NO_SCRATCH_THREAD_LIMITER=1")
	f.host.AtHand.Store(100 << 20)
	f.init()
	large := f.sumInScratch(64 * 1500)
	small := f.sumInScratch(64 * 150)
	if large != abi.STATUS_ERROR_OUT_OF_RESOURCES || small != abi.STATUS_SUCCESS {
		t.Errorf("of 100 MiB of scratch and 10, only the second fits\n%s", f.host.Said())
	}
}

func TestCooperativeLaunchKeepsItsOccupancy(t *testing.T) {
	f, ended := start(t, "WAVETANK_SCRATCH_POOL=128K"), make(chan abi.Status)
	onError := func(_ abi.Handle, s abi.Status) { ended <- s }
	q := testenv.Must(f.CreateQueue(f.gpu.handle, 1, abi.QUEUE_TYPE_COOPERATIVE, onError))
	submit(testenv.Must(f.Queue(q)), f.launch(f.kernels(), "use_scratch", 64*20, addressOf(f.words(64*20))), nil)
	f.want(hsatest.Receive(t, ended), abi.STATUS_ERROR_OUT_OF_RESOURCES)
}

func TestGrantsNoMoreThanTheHostHasAtHand(t *testing.T) {
	const mib = 1 << 20
	for _, variables := range []string{"", "WAVETANK_MEMORY=1G"} {
		f := newProcess(t, variables)
		f.host.AtHand.Store(400 * mib) // of which 140.5 are kept back
		f.init()
		pinned := testenv.Must(f.Allocate(f.cpu.pools[0], 200*mib))
		f.want(errorOf(f.Allocate(f.cpu.pools[0], 200*mib)), abi.STATUS_ERROR_OUT_OF_RESOURCES)
		free, status := uint64(59.5*mib), abi.STATUS_ERROR_OUT_OF_RESOURCES
		if variables != "" { // a size that the user chose is the user's own risk
			free, status = 1024*mib, abi.STATUS_SUCCESS
		}
		if f.available() != free {
			t.Errorf("%q: %d bytes are free, want %d", variables, f.available(), free)
		}
		f.want(errorOf(f.Allocate(f.gpu.pools[0], 200*mib)), status)
		f.want(errorOf(f.CreatePhysical(f.gpu.pools[0], 200*mib, 0)), status)
		f.want(f.Free(pinned), abi.STATUS_SUCCESS)
		f.want(errorOf(f.Allocate(f.gpu.pools[0], 200*mib)), abi.STATUS_SUCCESS)
	}
}
