package hsa

import (
	"strings"
	"sync"
	"testing"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/hsa/signal"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

func TestProducersShareAQueueThatWrapsAround(t *testing.T) {
	const producers, each, items = 4, 100, 70
	f := start(t)
	q, data, done := f.queue(nil), f.words(items+1), f.signal(producers*each)
	packet := f.launch(f.kernels(), "add_index", items, addressOf(data))
	var group sync.WaitGroup
	for range producers {
		group.Go(func() {
			for range each {
				submit(q, packet, done)
			}
		})
	}
	group.Wait()
	f.await(done)
	for i, got := range data[:items] {
		if want := int32(producers * each * (i + 7)); got != want {
			t.Fatalf("item %d holds %d, want %d", i, got, want)
		}
	}
	if data[items] != 0 || q.ReadIndex().Load() != producers*each {
		t.Errorf("the word past the grid holds %d, and the read index is %d", data[items], q.ReadIndex().Load())
	}
}

func TestKernelSeesItsPacketAndQueue(t *testing.T) {
	f := start(t)
	out := f.words(3)
	f.run(f.queue(nil), f.launch(f.kernels(), "describe", 37, addressOf(out)))
	if out[0] != 37 || out[1] != out[2] || out[2] == 0 {
		t.Errorf("the kernel saw a grid of %d, and LDS at %#x by its queue but at %#x by the hardware",
			out[0], out[1], out[2])
	}
}

func TestBarriersHoldOnlyTheirOwnQueue(t *testing.T) {
	f := start(t)
	a, b := f.signal(1), f.signal(1)
	both, either, behind := f.signal(1), f.signal(1), f.signal(1)
	first := f.queue(nil)
	submit(first, barrier(abi.PACKET_TYPE_BARRIER_AND, a, b), both)
	submit(first, barrier(abi.PACKET_TYPE_BARRIER_AND), behind)
	submit(f.queue(nil), barrier(abi.PACKET_TYPE_BARRIER_OR, a, b), either)
	f.wantPending(either)

	submit(f.queue(nil), barrier(abi.PACKET_TYPE_BARRIER_AND), b)
	f.await(either)
	f.wantPending(both)
	f.wantPending(behind)

	a.Swap(0)
	f.await(behind)
	f.await(both)
}

func TestPacketOutlivesItsDependency(t *testing.T) {
	f := start(t)
	q, gate, gone, done := f.queue(nil), f.signal(1), f.signal(0), f.signal(1)
	submit(q, barrier(abi.PACKET_TYPE_BARRIER_AND, gate), nil)
	submit(q, barrier(abi.PACKET_TYPE_BARRIER_AND, gone), done)
	f.want(f.DestroySignal(gone.Handle()), abi.STATUS_SUCCESS)
	f.signal(1)
	gate.Swap(0)
	f.await(done)
}

func TestBarrierValue(t *testing.T) {
	f := start(t)
	q, s, done := f.queue(nil), f.signal(0x1ff), f.signal(2)
	packet := abi.BarrierValuePacket{Header: abi.VendorHeader{AmdFormat: abi.AMD_PACKET_TYPE_BARRIER_VALUE}}
	submit(q, packet, done) // HIP sends these without a signal
	packet.Signal, packet.Cond, packet.Value, packet.Mask = s.Handle(), abi.SIGNAL_CONDITION_LT, 5, 0xff
	submit(q, packet, done)
	f.wantPending(done)
	s.Swap(0x104)
	f.await(done)
}

func TestTimesLieBetweenSubmissionAndCompletion(t *testing.T) {
	f := start(t)
	now := func() uint64 { return decode[uint64](f.SystemInfo(abi.SYSTEM_INFO_TIMESTAMP)) }
	gate, done, before := f.signal(1), f.signal(1), now()
	submit(f.queue(nil), barrier(abi.PACKET_TYPE_BARRIER_AND, gate), done)
	f.wantPending(done)
	opened := now()
	gate.Swap(0)
	f.await(done)
	ran := testenv.Must(f.DispatchTime(f.gpu.handle, done.Handle()))
	if after := now(); ran.Start < before || ran.End < max(ran.Start, opened) || after < ran.End {
		t.Errorf("ran in %v; submitted at %d, let go at %d, seen at %d", ran, before, opened, after)
	}
}

// spinning starts a kernel that runs until reply is set, and waits until it does run.
func (f *fixture) spinning(q *Queue) (reply, done *signal.Signal) {
	f.tb.Helper()
	value := func(s *signal.Signal) vm.Addr { return vm.Addr(s.Handle()) + 8 }
	started, reply, done := f.signal(0), f.signal(0), f.signal(1)
	heard := make(chan int64, 1)
	signal.Condition{Signal: started, Value: 1}.Notify(func(v int64) bool {
		heard <- v
		return false
	})
	submit(q, f.launch(f.kernels(), "handshake", 1, value(started), value(reply)), done)
	hsatest.Receive(f.tb, heard)
	return reply, done
}

func TestHostAndRunningKernelSignalEachOther(t *testing.T) {
	f := start(t, "WAVETANK_THREADS=1")
	reply, done := f.spinning(f.queue(nil))
	f.run(f.queue(nil), f.launch(f.kernels(), "nothing", 1))
	f.wantPending(done)
	reply.Swap(1)
	f.await(done)
}

func TestEndlessWorkIsAbandonedQuietly(t *testing.T) {
	f := start(t)
	destroyed := f.queue(nil)
	_, done := f.spinning(destroyed)
	f.want(destroyed.Destroy(), abi.STATUS_SUCCESS)
	f.want(errorOf(f.Queue(destroyed.handle())), abi.STATUS_ERROR_INVALID_QUEUE)
	f.wantPending(done)

	f.spinning(f.queue(nil))
	submit(f.queue(nil), barrier(abi.PACKET_TYPE_BARRIER_AND, f.signal(1)), nil)
	place := Place{Base: pointerTo(f.words(1)), Agent: f.gpu.handle}
	never := []abi.Handle{f.signal(1).Handle()}
	f.want(f.CopyAsync(place, place, Linear(4), never, f.signal(1).Handle()), abi.STATUS_SUCCESS)
	f.want(f.library.ShutDown(), abi.STATUS_SUCCESS)
	if said := f.host.Said(); said != "" {
		t.Errorf("said %q", said)
	}
}

func TestQueueCreationIsChecked(t *testing.T) {
	f := start(t)
	create := func(agent abi.Handle, size uint32, kind abi.QueueType) error {
		return errorOf(f.CreateQueue(agent, size, kind, nil))
	}
	f.want(create(0, 64, abi.QUEUE_TYPE_MULTI), abi.STATUS_ERROR_INVALID_AGENT)
	f.want(create(f.cpu.handle, 64, abi.QUEUE_TYPE_MULTI), abi.STATUS_ERROR_INVALID_QUEUE_CREATION)
	f.want(create(f.gpu.handle, 64, 3), abi.STATUS_ERROR_INVALID_ARGUMENT)
	for _, size := range []uint32{0, 96, 2 * maxQueueSize} {
		f.want(create(f.gpu.handle, size, abi.QUEUE_TYPE_MULTI), abi.STATUS_ERROR_INVALID_ARGUMENT)
	}
	var last *Queue
	for range decode[uint32](f.AgentInfo(f.gpu.handle, abi.AGENT_INFO_QUEUES_MAX)) {
		last = f.queue(nil)
	}
	f.want(create(f.gpu.handle, 1, abi.QUEUE_TYPE_SINGLE), abi.STATUS_ERROR_OUT_OF_RESOURCES)
	f.want(last.Destroy(), abi.STATUS_SUCCESS)
	f.want(create(f.gpu.handle, 1, abi.QUEUE_TYPE_SINGLE), abi.STATUS_SUCCESS)
}

// The statuses are those of ROCr's queue error handler.
func TestErrorIsOnRecordBeforeTheCallbackHearsOfIt(t *testing.T) {
	type packet = abi.DispatchPacket
	const (
		incompatible = abi.STATUS_ERROR_INCOMPATIBLE_ARGUMENTS
		argument     = abi.STATUS_ERROR_INVALID_ARGUMENT
		allocation   = abi.STATUS_ERROR_INVALID_ALLOCATION
		code         = abi.STATUS_ERROR_INVALID_CODE_OBJECT
		resources    = abi.STATUS_ERROR_OUT_OF_RESOURCES
		registers    = abi.STATUS_ERROR_OUT_OF_REGISTERS
		format       = abi.STATUS_ERROR_INVALID_PACKET_FORMAT
	)
	for name, c := range map[string]struct {
		kernel string
		spoil  func(*packet)
		status abi.Status
		text   string
	}{
		"trap":         {"trap", func(*packet) {}, abi.STATUS_ERROR_EXCEPTION, "trap"},
		"instruction":  {"illegal", func(*packet) {}, abi.STATUS_ERROR_ILLEGAL_INSTRUCTION, "illegal"},
		"dimensions":   {"nothing", func(p *packet) { p.Setup = 0 }, incompatible, "dimensions"},
		"workgroup":    {"nothing", func(p *packet) { p.WorkgroupSizeX = 2000 }, argument, "workgroup"},
		"group memory": {"nothing", func(p *packet) { p.GroupSegmentSize = 1 << 20 }, allocation, "group memory"},
		"kernel":       {"nothing", func(p *packet) { p.KernelObject = 0 }, code, "kernel object"},
		"scratch":      {"nothing", func(p *packet) { p.PrivateSegmentSize = 1 << 20 }, resources, "allows 131056"},
		"registers":    {"use_registers", func(p *packet) { p.WorkgroupSizeX = 1024 }, registers, "vector registers"},
		"completion":   {"nothing", func(p *packet) { p.CompletionSignal = 64 }, format, "signal 0x40"},
		"type":         {"nothing", func(p *packet) { p.Header = 4 }, format, "type 4"},
		"vendor":       {"nothing", func(p *packet) { p.Header = 0 }, format, "format 1"},
		"dependency":   {"nothing", func(p *packet) { p.Header = 3 }, format, "barrier's signals"},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			var failures []record.Failure
			heard := make(chan abi.Status)
			q := f.queue(func(queue abi.Handle, status abi.Status) {
				failures = f.saved().Failures
				heard <- status
				heard <- abi.StatusOf(testenv.Must(f.Queue(queue)).Destroy())
			})
			bad, behind := f.launch(f.kernels(), c.kernel, 1), f.signal(1)
			c.spoil(&bad)
			submit(q, bad, nil)
			submit(q, barrier(abi.PACKET_TYPE_BARRIER_AND), behind)
			f.want(hsatest.Receive(t, heard), c.status)
			f.want(hsatest.Receive(t, heard), abi.STATUS_SUCCESS)
			f.wantSaid(c.text)
			if len(failures) != 1 || failures[0].Kind != record.Fault || !strings.Contains(failures[0].Message, c.text) {
				t.Errorf("on record: %v", failures)
			}
			if behind.Load() != 1 {
				t.Error("the queue went on")
			}
		})
	}
}

func TestFaultThatNoCallbackHearsOfAborts(t *testing.T) {
	f := start(t)
	e, freed := f.kernels(), addressOf(f.words(64))
	f.want(f.Free(freed), abi.STATUS_SUCCESS)
	done := f.signal(1)
	q := f.queue(func(abi.Handle, abi.Status) { t.Error("a memory fault reached the callback") })
	submit(q, f.launch(e, "add_index", 1, freed), done)
	f.wantAbort()
	f.wantSaid("freed 256-byte device allocation")
	submit(f.queue(nil), f.launch(e, "trap", 1), done)
	f.wantAbort()
	f.wantPending(done)
}

func BenchmarkLaunchAndWait(b *testing.B) {
	f := start(b)
	q, packet, done := f.queue(nil), f.launch(f.kernels(), "nothing", 1), f.signal(0)
	for b.Loop() {
		done.Swap(1)
		submit(q, packet, done)
		signal.Condition{Signal: done}.Wait(signal.Forever)
	}
}
