package hsa

import (
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

func TestASoftQueueIsLeftToTheProgram(t *testing.T) {
	const agentDispatch abi.QueueFeature = 2
	f := start(t)
	region, doorbell, done := f.cpu.pools[0], f.signal(5), f.signal(1)
	create := func(region abi.Handle, size uint32, features abi.QueueFeature, doorbell abi.Handle) (abi.Handle, error) {
		return f.CreateSoftQueue(region, size, abi.QUEUE_TYPE_SINGLE, features, doorbell)
	}
	f.want(errorOf(create(region, 3, agentDispatch, doorbell.Handle())), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.want(errorOf(create(region, 2, 0, doorbell.Handle())), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.want(errorOf(create(region, 2, agentDispatch, 0)), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.want(errorOf(create(f.gpu.handle, 2, agentDispatch, doorbell.Handle())), abi.STATUS_ERROR_INVALID_REGION)

	q := testenv.Must(f.Queue(testenv.Must(create(region, 2, agentDispatch, doorbell.Handle()))))
	header := q.shared.HSAQueue
	if header.Size != 2 || header.Features != agentDispatch || header.DoorbellSignal != doorbell.Handle() {
		t.Errorf("its header is %+v", header)
	}
	if isWritten(q.slot(0)) || isWritten(q.slot(1)) {
		t.Error("its packets do not start as invalid")
	}
	*as[RawPacket](q.slot(q.WriteIndex().Add(1) - 1)) = raw(barrier(abi.PACKET_TYPE_BARRIER_AND), done)
	doorbell.Swap(0)
	f.wantPending(done)
	if f.Busy() {
		t.Error("an exit would wait for it")
	}
	f.want(q.SetPriority(abi.AMD_QUEUE_PRIORITY_HIGH), abi.STATUS_ERROR_INVALID_QUEUE)
	f.want(q.CUMask(32, make([]uint32, 1)), abi.STATUS_ERROR_INVALID_QUEUE)
	f.want(errorOf(q.Info(abi.AMD_QUEUE_INFO_AGENT)), abi.STATUS_ERROR_INVALID_QUEUE)
	f.want(q.Destroy(), abi.STATUS_SUCCESS)
	if !doorbell.Live() || f.root.Find(q.mapping.Addr) != nil {
		t.Error("destroying it must free its ring, and spare its doorbell")
	}
}

// The expected values are those of ROCr's own tests.
func TestCountedQueuesAreSharedEvenly(t *testing.T) {
	f := start(t, "GPU_MAX_HW_QUEUES=2")
	acquire := func(p abi.QueuePriority) abi.Handle {
		return testenv.Must(f.AcquireQueue(f.gpu.handle, abi.QUEUE_TYPE_MULTI, p, nil))
	}
	info := func(name abi.QueueInfo, handles ...abi.Handle) (values []int32) {
		for _, h := range handles {
			values = append(values, decode[int32](testenv.Must(f.Queue(h)).Info(name)))
		}
		return values
	}
	const low, high = abi.AMD_QUEUE_PRIORITY_LOW, abi.AMD_QUEUE_PRIORITY_HIGH
	a, b, c, other := acquire(low), acquire(low), acquire(low), acquire(high)
	ids, uses := info(queueInfoHardwareID, a, b, c, other), info(queueInfoUseCount, a, b, c, other, f.queue(nil).handle())
	if a == c || ids[0] != ids[2] || ids[0] == ids[1] || slices.Contains(ids[:3], ids[3]) {
		t.Errorf("the queues have the ids %v", ids)
	}
	if !slices.Equal(uses, []int32{2, 1, 2, 1, -1}) {
		t.Errorf("the queues have %v users", uses)
	}

	q, data := testenv.Must(f.Queue(c)), f.words(1)
	f.run(q, f.launch(f.kernels(), "add_index", 1, addressOf(data)))
	if header := f.root.Find(vm.Addr(c)); data[0] != 7 || *(*abi.Queue)(pointerTo(header.Bytes)) != q.shared.HSAQueue {
		t.Errorf("the kernel left %d, or the handle does not describe its queue", data[0])
	}
	f.want(q.SetPriority(high), abi.STATUS_ERROR_INVALID_QUEUE)
	f.want(q.SetCUMask(32, []uint32{1}), abi.STATUS_ERROR_INVALID_QUEUE)
	f.want(q.Destroy(), abi.STATUS_ERROR_INVALID_QUEUE)

	f.want(f.ReleaseQueue(a), abi.STATUS_SUCCESS)
	f.want(f.ReleaseQueue(a), abi.STATUS_ERROR)
	f.want(f.ReleaseQueue(c), abi.STATUS_SUCCESS)
	f.want(errorOf(q.Info(queueInfoUseCount)), abi.STATUS_ERROR_INVALID_ARGUMENT)
	if id := info(queueInfoHardwareID, acquire(low))[0]; id != ids[0] {
		t.Errorf("got queue %d, and %d has no users", id, ids[0])
	}
	f.want(errorOf(f.AcquireQueue(f.gpu.handle, abi.QUEUE_TYPE_SINGLE, low, nil)), abi.STATUS_ERROR_INVALID_QUEUE_CREATION)
	f.want(errorOf(f.AcquireQueue(f.gpu.handle, abi.QUEUE_TYPE_MULTI, 999, nil)), abi.STATUS_ERROR_INVALID_ARGUMENT)
}

func TestBadSettingsOfCountedQueuesAreNamed(t *testing.T) {
	for variable, value := range map[string]string{"GPU_MAX_HW_QUEUES": "0", "HSA_COUNTED_QUEUE_SIZE": "100"} {
		f := start(t, variable+"="+value)
		f.want(errorOf(f.AcquireQueue(f.gpu.handle, abi.QUEUE_TYPE_MULTI, 0, nil)), abi.STATUS_ERROR_INVALID_ARGUMENT)
		f.wantSaid(variable)
	}
}
