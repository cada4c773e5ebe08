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

	runningOffset = syncOffset - packetBytes // before those is the packet that an intercept queue is running
)

// Queue is an AQL queue. Unless it is a soft queue, a goroutine of its own runs its packets,
// each to its end before the next, so every packet acts as if it had the barrier bit.
type Queue struct {
	runtime     *Runtime
	agent       *agent // nil for a soft queue, as is the doorbell
	cooperative bool
	mapping     *vm.Mapping
	shared      *abi.AMDQueue
	ring        []abi.Packet
	doorbell    *signal.Signal
	onError     func(queue abi.Handle, status abi.Status) // may be nil
	callbacks   *callback.Gate

	interception *interception // only an intercept queue has this
	sharing      *sharing      // and only a counted queue this

	client     Client                   // set before the first packet
	scratch    *scratch.Block           // the goroutine's; may be nil
	dispatchID uint64                   // the goroutine's; the number of its latest dispatch
	cuMask     atomic.Pointer[[]uint32] // nil for all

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
	q, err := r.newGPUQueue(agent, size, kind, onError)
	if err != nil {
		return 0, err
	}
	return q.start(q.runRing), nil
}

func isQueueSize(size uint32) bool { return bits.OnesCount32(size) == 1 && size <= maxQueueSize }

func queueBytes(size uint32) uint64 { return ringOffset + uint64(size)*packetBytes }

// newGPUQueue returns a queue that has yet to start.
func (r *Runtime) newGPUQueue(
	agent abi.Handle, size uint32, kind abi.QueueType, onError func(abi.Handle, abi.Status),
) (*Queue, error) {
	a, err := r.agents.get(agent)
	switch {
	case err != nil:
		return nil, err
	case a == r.cpu:
		return nil, abi.STATUS_ERROR_INVALID_QUEUE_CREATION
	case !isQueueSize(size) || kind > abi.QUEUE_TYPE_COOPERATIVE:
		return nil, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	hasSlot := r.queueSlots.take(1)
	if !hasSlot {
		return nil, abi.STATUS_ERROR_OUT_OF_RESOURCES
	}
	q, err := r.allocateQueue(max(size, minQueueSize), kind)
	if err != nil {
		r.queueSlots.give(1)
		return nil, r.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, err)
	}
	q.agent = a
	q.onError = onError
	a.scratch.reserve()
	r.reporter.GPUUsed()
	return q, nil
}

func (r *Runtime) allocateQueue(size uint32, kind abi.QueueType) (*Queue, error) {
	doorbell, err := r.signals.New(0)
	if err != nil {
		return nil, err
	}
	m, err := r.root.Allocate(queueBytes(size), vm.Runtime)
	if err != nil {
		return nil, errors.Join(err, doorbell.Destroy())
	}
	q := r.newQueue(m, abi.Queue{
		Type: kind, Features: abi.QUEUE_FEATURE_KERNEL_DISPATCH, Size: size, DoorbellSignal: doorbell.Handle(),
	})
	q.doorbell = doorbell
	return q, nil
}

// newQueue lays an empty queue out in m. It fills in the header's id and address.
func (r *Runtime) newQueue(m *vm.Mapping, header abi.Queue) *Queue {
	q := &Queue{
		runtime: r, cooperative: header.Type == abi.QUEUE_TYPE_COOPERATIVE, mapping: m,
		callbacks: callback.NewGate(), stopped: make(chan struct{}),
		shared: (*abi.AMDQueue)(unsafe.Pointer(&m.Bytes[0])),
		ring:   unsafe.Slice((*abi.Packet)(unsafe.Pointer(&m.Bytes[ringOffset])), header.Size),
	}
	q.ctx, q.cancel = context.WithCancel(r.ctx)
	header.ID = r.lastQueueID.Add(1)
	header.BaseAddress = uint64(m.Addr + ringOffset)
	*q.shared = abi.AMDQueue{
		HSAQueue:                     header,
		GroupSegmentApertureBaseHi:   uint32(target.SharedAperture >> 32),
		PrivateSegmentApertureBaseHi: uint32(target.PrivateAperture >> 32),
		MaxCUID:                      uint32(r.config.System.CUs - 1),
		MaxWaveID:                    uint32(r.config.System.GPU.WavesPerCU - 1),
		QueueProperties:              abi.AMD_QUEUE_PROPERTIES_IS_PTR64,
	}
	for i := range q.ring {
		q.ring[i].Header.Store(uint32(abi.PACKET_TYPE_INVALID))
	}
	return q
}

// start makes the queue known, and has its goroutine call runPackets, which returns why the queue has stopped.
func (q *Queue) start(runPackets func() error) abi.Handle {
	q.runtime.queues.put(q.handle(), q)
	go q.serve(runPackets)
	return q.handle()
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
	if q.interception != nil {
		q.interception.gate.Close()
	}
	<-q.stopped
}

// busy reports whether the queue has packets to run, or a fault to report.
func (q *Queue) busy() bool {
	if q.ended.Load() {
		return false
	}
	return q.ReadIndex().Load() < q.WriteIndex().Load() || q.interception != nil && len(q.interception.first()) > 0
}

// Destroy inactivates the queue and frees it, once its callback no longer runs.
func (q *Queue) Destroy() error {
	if q.sharing != nil {
		return abi.STATUS_ERROR_INVALID_QUEUE
	}
	q.callbacks.Close()
	if _, err := q.runtime.queues.remove(q.handle()); err != nil {
		return err
	}
	q.Inactivate()
	if q.isSoft() {
		return q.runtime.Free(q.mapping.Addr)
	}
	_, _ = q.runtime.intercepted.remove(q.doorbell.Handle()) // most queues are not there
	q.runtime.queueSlots.give(1)
	return errors.Join(q.doorbell.Destroy(), q.runtime.root.Free(q.mapping))
}

// isAdjustable reports whether the queue has a priority and compute units that are the caller's to set.
func (q *Queue) isAdjustable() bool { return !q.isSoft() && q.sharing == nil }

// SetPriority checks a priority. All queues progress alike.
func (q *Queue) SetPriority(p abi.QueuePriority) error {
	if !q.isAdjustable() {
		return abi.STATUS_ERROR_INVALID_QUEUE
	}
	if p > abi.AMD_QUEUE_PRIORITY_HIGH {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return nil
}

// SetCUMask records a mask of compute units, which has size bits. Workgroups run
// on host threads, so it changes nothing else.
func (q *Queue) SetCUMask(size uint32, mask []uint32) error {
	if !q.isAdjustable() {
		return abi.STATUS_ERROR_INVALID_QUEUE
	}
	if size != 32*uint32(len(mask)) {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	q.cuMask.Store(new(slices.Clone(mask)))
	return nil
}

// CUMask fills in the first size bits of the mask of compute units.
func (q *Queue) CUMask(size uint32, mask []uint32) error {
	if q.isSoft() {
		return abi.STATUS_ERROR_INVALID_QUEUE
	}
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
	switch {
	case q.isSoft():
		return nil, abi.STATUS_ERROR_INVALID_QUEUE
	case name == queueInfoUseCount:
		return q.useCount()
	}
	return attributes[abi.QueueInfo]{
		abi.AMD_QUEUE_INFO_AGENT: valueOf(q.agent.handle), abi.AMD_QUEUE_INFO_DOORBELL_ID: valueOf(q.doorbell.Handle()),
		queueInfoHardwareID: valueOf(uint32(q.shared.HSAQueue.ID)),
	}.get(name)
}

func (q *Queue) serve(runPackets func() error) {
	defer q.ended.Store(true)
	err := runPackets()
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

// slot returns the place in the ring of the packet with some number.
func (q *Queue) slot(index uint64) *abi.Packet { return &q.ring[index&uint64(len(q.ring)-1)] }

func isWritten(p *abi.Packet) bool { return abi.PacketType(p.Header.Load()) != abi.PACKET_TYPE_INVALID }

// runRing returns why the queue has stopped.
func (q *Queue) runRing() error {
	for index := uint64(0); ; index++ {
		p := q.slot(index)
		// The header is enough to go by, but only the doorbell wakes us.
		ready := q.doorbell.Await(q.ctx.Done(), func() bool { return isWritten(p) })
		if !ready || q.ctx.Err() != nil {
			return context.Canceled
		}
		err := q.complete(p, index, func() {
			p.Header.Store(uint32(abi.PACKET_TYPE_INVALID))
			q.ReadIndex().Store(index + 1)
		})
		if err != nil {
			return err
		}
	}
}

// complete runs a packet, has retire take it off the queue, and then tells its signal.
func (q *Queue) complete(p *abi.Packet, index uint64, retire func()) error {
	q.happensBefore.Load()
	completion, ran, err := q.run(p, index)
	if err != nil {
		return err
	}
	q.happensBefore.Add(1)
	retire()
	if completion != nil {
		completion.Complete(ran)
	}
	return nil
}
