package hsa

import (
	"context"
	"errors"
	"math/bits"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/callback"
	"github.com/wavetank/wavetank/internal/hsa/scratch"
	"github.com/wavetank/wavetank/internal/hsa/signal"
	"github.com/wavetank/wavetank/internal/vm"
)

// Limits on queues. Sizes are in packets.
const (
	maxQueues    = 1024
	minQueueSize = 64
	maxQueueSize = 1 << 17
)

const (
	packetBytes = uint64(unsafe.Sizeof(abi.Packet{}))
	ringOffset  = vm.PageSize                      // the ring follows a page that starts with the amd_queue_t
	syncOffset  = ringOffset - 8*wave.NumSyncWords // and ends with the words of grid-wide sync
)

// Queue is an AQL queue. A goroutine of its own runs its packets, each to its
// end before the next, so every packet acts as if it had the barrier bit.
type Queue struct {
	runtime     *Runtime
	agent       *agent
	cooperative bool
	mapping     *vm.Mapping
	shared      *abi.AMDQueue
	ring        []abi.Packet
	doorbell    *signal.Signal
	onError     func(queue abi.Handle, status abi.Status) // may be nil
	callbacks   *callback.Gate

	client  Client                   // set before the first packet
	scratch *scratch.Block           // the goroutine's; may be nil
	cuMask  atomic.Pointer[[]uint32] // nil for all

	// Go's race detector cannot see the order that packets and signals bring about. Updating and then loading
	// happensBefore shows it that order.
	happensBefore atomic.Uint32

	ctx     context.Context // ends when the queue is to stop
	cancel  context.CancelFunc
	stopped chan struct{} // closed once the goroutine no longer uses the queue
	ended   atomic.Bool   // the goroutine has also reported why
}

// CreateQueue starts a queue of at least size packets. Its handle is the
// address of its hsa_queue_t. onError hears of a packet that stops it.
func (r *Runtime) CreateQueue(
	agent abi.Handle, size uint32, kind abi.QueueType, onError func(abi.Handle, abi.Status),
) (abi.Handle, error) {
	a, err := r.agents.get(agent)
	switch {
	case err != nil:
		return 0, err
	case a == r.cpu:
		return 0, abi.STATUS_ERROR_INVALID_QUEUE_CREATION
	case bits.OnesCount32(size) != 1 || size > maxQueueSize || kind > abi.QUEUE_TYPE_COOPERATIVE:
		return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	hasSlot := r.queueSlots.take(1)
	if !hasSlot {
		return 0, abi.STATUS_ERROR_OUT_OF_RESOURCES
	}
	q, err := r.newQueue(max(size, minQueueSize), kind)
	if err != nil {
		r.queueSlots.give(1)
		return 0, r.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, err)
	}
	q.agent = a
	q.onError = onError
	a.scratch.reserve()
	r.reporter.GPUUsed()
	r.queues.put(q.handle(), q)
	go q.serve()
	return q.handle(), nil
}

func (r *Runtime) newQueue(size uint32, kind abi.QueueType) (*Queue, error) {
	doorbell, err := r.signals.New(0)
	if err != nil {
		return nil, err
	}
	m, err := r.root.Allocate(ringOffset+uint64(size)*packetBytes, vm.Runtime)
	if err != nil {
		return nil, errors.Join(err, doorbell.Destroy())
	}
	q := &Queue{
		runtime: r, cooperative: kind == abi.QUEUE_TYPE_COOPERATIVE, mapping: m, doorbell: doorbell,
		callbacks: callback.NewGate(), stopped: make(chan struct{}),
		shared: (*abi.AMDQueue)(unsafe.Pointer(&m.Bytes[0])),
		ring:   unsafe.Slice((*abi.Packet)(unsafe.Pointer(&m.Bytes[ringOffset])), size),
	}
	q.ctx, q.cancel = context.WithCancel(r.ctx)
	*q.shared = abi.AMDQueue{
		HSAQueue: abi.Queue{
			Type: kind, Features: abi.QUEUE_FEATURE_KERNEL_DISPATCH, ID: r.lastQueueID.Add(1),
			BaseAddress: uint64(m.Addr + ringOffset), Size: size, DoorbellSignal: doorbell.Handle(),
		},
		GroupSegmentApertureBaseHi:   uint32(target.SharedAperture >> 32),
		PrivateSegmentApertureBaseHi: uint32(target.PrivateAperture >> 32),
		MaxCUID:                      uint32(r.config.System.CUs - 1),
		MaxWaveID:                    uint32(r.config.System.GPU.WavesPerCU - 1),
		QueueProperties:              abi.AMD_QUEUE_PROPERTIES_IS_PTR64,
	}
	for i := range q.ring {
		q.ring[i].Header.Store(uint32(abi.PACKET_TYPE_INVALID))
	}
	return q, nil
}

// Queue finds a queue.
func (r *Runtime) Queue(h abi.Handle) (*Queue, error) {
	return r.queues.get(h)
}

func (q *Queue) handle() abi.Handle { return abi.Handle(q.mapping.Addr) }

// ReadIndex returns the number of the next packet to complete.
func (q *Queue) ReadIndex() *atomic.Uint64 { return &q.shared.ReadDispatchID }

// WriteIndex returns the number of the next packet to be written.
func (q *Queue) WriteIndex() *atomic.Uint64 { return &q.shared.WriteDispatchID }

// Inactivate abandons the packet that is running, and runs no other.
func (q *Queue) Inactivate() {
	q.cancel()
	<-q.stopped
}

// Destroy inactivates the queue and frees it, once its callback no longer runs.
func (q *Queue) Destroy() error {
	q.callbacks.Close()
	if _, err := q.runtime.queues.remove(q.handle()); err != nil {
		return err
	}
	q.Inactivate()
	q.runtime.queueSlots.give(1)
	return errors.Join(q.doorbell.Destroy(), q.runtime.root.Free(q.mapping))
}

// SetPriority checks a priority. All queues progress alike.
func (q *Queue) SetPriority(p abi.QueuePriority) error {
	if p > abi.AMD_QUEUE_PRIORITY_HIGH {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return nil
}

// SetCUMask records a mask of compute units, which has size bits. Workgroups run
// on host threads, so it changes nothing else.
func (q *Queue) SetCUMask(size uint32, mask []uint32) error {
	if size != 32*uint32(len(mask)) {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	q.cuMask.Store(new(slices.Clone(mask)))
	return nil
}

// CUMask fills in the first size bits of the mask of compute units.
func (q *Queue) CUMask(size uint32, mask []uint32) error {
	if size == 0 || size != 32*uint32(len(mask)) {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	set := q.cuMask.Load()
	for i := range mask {
		mask[i] = 1<<min(max(q.runtime.config.System.CUs-32*i, 0), 32) - 1
		if set != nil && len(*set) > i {
			mask[i] &= (*set)[i]
		} else if set != nil && len(*set) > 0 {
			mask[i] = 0
		}
	}
	return nil
}

// Info returns an attribute of the queue.
func (q *Queue) Info(name abi.QueueInfo) (Value, error) {
	return attributes[abi.QueueInfo]{
		abi.AMD_QUEUE_INFO_AGENT: valueOf(q.agent.handle), abi.AMD_QUEUE_INFO_DOORBELL_ID: valueOf(q.doorbell.Handle()),
	}.get(name)
}

func (q *Queue) serve() {
	defer q.ended.Store(true)
	err := q.runPackets()
	q.releaseScratch()
	abandoned := errors.Is(err, context.Canceled) || errors.Is(err, gpu.ErrRevoked) && q.runtime.ctx.Err() != nil
	// From here on the callback may destroy the queue, or end the runtime.
	close(q.stopped)
	switch {
	case abandoned:
	case q.client.Failed != nil:
		q.client.Failed(err)
	default:
		q.runtime.fault(q, err)
	}
}

// runPackets returns why the queue has stopped.
func (q *Queue) runPackets() error {
	for index := uint64(0); ; index++ {
		slot := index & uint64(len(q.ring)-1)
		p := &q.ring[slot]
		// The header is enough to go by, but only the doorbell wakes us.
		written := func() bool { return abi.PacketType(p.Header.Load()) != abi.PACKET_TYPE_INVALID }
		ready := q.doorbell.Await(q.ctx.Done(), written)
		if !ready || q.ctx.Err() != nil {
			return context.Canceled
		}
		q.happensBefore.Load()
		completion, ran, err := q.run(p, index)
		if err != nil {
			return err
		}
		q.happensBefore.Add(1)
		p.Header.Store(uint32(abi.PACKET_TYPE_INVALID))
		q.ReadIndex().Store(index + 1)
		if completion != nil {
			completion.Complete(ran)
		}
	}
}
