package hsa

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/hsa/signal"
	"github.com/wavetank/wavetank/internal/testenv"
)

func (f *fixture) interceptQueue(onError func(abi.Handle, abi.Status), onMarker MarkerHandler) *Queue {
	h := testenv.Must(f.CreateInterceptQueue(f.gpu.handle, minQueueSize, abi.QUEUE_TYPE_MULTI, onError, onMarker))
	return testenv.Must(f.Queue(h))
}

func raw[P AnyPacket](packet P, completion *signal.Signal) RawPacket {
	p := *(*RawPacket)(unsafe.Pointer(&packet))
	if completion != nil {
		p[len(p)-1] = uint64(completion.Handle())
	}
	return p
}

// ring submits a packet as a producer does through the C library. The queue must have room.
func ring(q *Queue, p RawPacket) {
	*as[RawPacket](q.slot(q.WriteIndex().Add(1) - 1)) = p
	q.Ring()
}

func TestInterceptorsRewritePacketsNewestFirst(t *testing.T) {
	f := start(t)
	var markers, indices []uint64
	q := f.interceptQueue(nil, func(_ *RawPacket, _ abi.Handle, next uint64) { markers = append(markers, next) })
	marker := RawPacket{uint64(markerFormat) << 16}
	f.want(q.AddInterceptor(func(packets []RawPacket, index uint64, write func([]RawPacket)) {
		indices = append(indices, index)
		write([]RawPacket{marker})
		write(packets)
	}), abi.STATUS_SUCCESS)
	// This one drops the first packet, and runs the second three times.
	f.want(q.AddInterceptor(func(packets []RawPacket, index uint64, write func([]RawPacket)) {
		if index == 1 {
			write(packets)
			write(slices.Repeat(packets, 2))
		}
	}), abi.STATUS_SUCCESS)

	data, done := f.words(1), f.signal(3)
	packet := raw(f.launch(f.kernels(), "add_index", 1, addressOf(data)), done)
	ring(q, packet)
	ring(q, packet)
	if !slices.Equal(indices, []uint64{1, 1}) || !slices.Equal(markers, []uint64{0, 1}) || q.ReadIndex().Load() != 2 {
		t.Errorf("when Ring returned: indices %v, markers %v, read index %d", indices, markers, q.ReadIndex().Load())
	}
	f.await(done)
	if data[0] != 3*7 {
		t.Errorf("three launches that add 7 left %d", data[0])
	}
	f.want(f.queue(nil).AddInterceptor(nil), abi.STATUS_ERROR_INVALID_QUEUE)
}

func TestAFullInterceptQueueHoldsBackOnlyItsReadIndex(t *testing.T) {
	const copies = 8
	f := start(t)
	q, seen := f.interceptQueue(nil, nil), 0
	f.want(q.AddInterceptor(func(packets []RawPacket, _ uint64, write func([]RawPacket)) {
		seen++
		write(slices.Repeat(packets, copies))
	}), abi.STATUS_SUCCESS)
	gate, done := f.signal(1), f.signal(0)
	sent := 0
	for q.WriteIndex().Load()-q.ReadIndex().Load() < minQueueSize && sent < 1000 {
		done.Add(copies)
		ring(q, raw(barrier(abi.PACKET_TYPE_BARRIER_AND, gate), done))
		sent++
	}
	if want := minQueueSize/copies - 1 + minQueueSize; sent != want || seen != sent || !f.Busy() {
		t.Errorf("sent %d packets, want %d, and the interceptor saw %d", sent, want, seen)
	}
	gate.Swap(0)
	f.await(done)
	if q.ReadIndex().Load() != uint64(sent) || f.Busy() {
		t.Errorf("after %d packets the read index is %d", sent, q.ReadIndex().Load())
	}
}

func TestAnInterceptQueueHearsAPlainStoreToItsDoorbell(t *testing.T) {
	f := start(t)
	q, out := f.interceptQueue(nil, nil), f.words(3)
	f.want(q.AddInterceptor(func(packets []RawPacket, _ uint64, write func([]RawPacket)) {
		p := *(*abi.DispatchPacket)(unsafe.Pointer(&packets[0]))
		p.GridSizeX++
		write([]RawPacket{raw(p, nil)})
	}), abi.STATUS_SUCCESS)
	packet := f.launch(f.kernels(), "describe", 37, addressOf(out))
	for range 3 * minQueueSize {
		f.run(q, packet)
	}
	if out[0] != 38 {
		t.Errorf("the kernel's packet has a grid of %d, and the interceptor wrote 38", out[0])
	}
	doorbell := q.doorbell.Handle()
	if f.InterceptQueueOf(doorbell) != q {
		t.Error("the doorbell does not lead to its queue")
	}
	f.want(q.Destroy(), abi.STATUS_SUCCESS)
	if f.InterceptQueueOf(doorbell) != nil {
		t.Error("the doorbell outlives its queue")
	}
}

func TestAnInterceptQueueReportsFaultsUnderItsOwnHandle(t *testing.T) {
	f := start(t)
	failed := make(chan abi.Handle, 1)
	q := f.interceptQueue(func(h abi.Handle, _ abi.Status) { failed <- h }, nil)
	ring(q, raw(f.launch(f.kernels(), "trap", 1), nil))
	if h := hsatest.Receive(t, failed); h != q.handle() {
		t.Errorf("the callback heard of queue %#x, want %#x", h, q.handle())
	}
}

func TestToolsHearOfScratch(t *testing.T) {
	for limit, flags := range map[string]abi.ScratchFlags{"": 0, "1": abi.AMD_EVENT_SCRATCH_ALLOC_FLAG_USE_ONCE} {
		f := start(t, "WAVETANK_CUS=4", "HSA_SCRATCH_SINGLE_LIMIT="+limit)
		var got []abi.ToolEvent
		f.OnToolEvent(func(e abi.ToolEvent) { got = append(got, e) })
		q, e := f.queue(nil), f.kernels()
		f.run(q, f.launch(e, "nothing", 1))
		packet := f.launch(e, "use_scratch", 128, addressOf(f.words(128)))
		packet.PrivateSegmentSize = 2048
		f.run(q, packet)
		f.want(q.Destroy(), abi.STATUS_SUCCESS)
		if len(got) != 4 || got[1].Size < 128*2048 {
			t.Fatalf("got %+v", got)
		}
		h := q.handle()
		want := []abi.ToolEvent{
			{Kind: abi.AMD_TOOL_EVENT_SCRATCH_ALLOC_START, Queue: h, DispatchID: 1},
			{Kind: abi.AMD_TOOL_EVENT_SCRATCH_ALLOC_END, Queue: h, DispatchID: 1, Flags: flags, Size: got[1].Size, NumSlots: 2},
			{Kind: abi.AMD_TOOL_EVENT_SCRATCH_FREE_START, Queue: h, Flags: flags},
			{Kind: abi.AMD_TOOL_EVENT_SCRATCH_FREE_END, Queue: h, Flags: flags},
		}
		if !slices.Equal(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}
