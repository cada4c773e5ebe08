package hsa

import (
	"context"
	"slices"
	"sync"
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/callback"
)

// RawPacket is a packet of any kind, as plain words.
type RawPacket [packetBytes / 8]uint64

// An Interceptor is given the packets that stand for the program's packet with some index. It passes those that are
// to run to write, which it may call any number of times before it returns.
type Interceptor func(packets []RawPacket, index uint64, write func([]RawPacket))

// A MarkerHandler is given each marker that leaves the last interceptor, and the number of the packet after it.
// Markers are not run.
type MarkerHandler func(marker *RawPacket, queue abi.Handle, next uint64)

const (
	markerFormat abi.VendorFormat = 0xfe // AMD_AQL_FORMAT_INTERCEPT_MARKER

	// silent is the value of an intercept queue's doorbell, unless someone has stored to it without calling Ring.
	silent = -1
)

// interception is what an intercept queue has beyond another. The thread that rings the doorbell takes the packets
// from the ring, and passes them through the interceptors into a backlog, which the queue's goroutine runs.
//
// Tools tell by the thread which call of HIP a packet belongs to. So Ring never leaves a packet for later, and never
// waits for room: when the backlog is full, it is the read index that holds the program back.
type interception struct {
	onMarker MarkerHandler
	gate     *callback.Gate // lets one thread at a time take packets
	written  uint64         // the packets that have joined the backlog; guarded by gate
	wake     chan struct{}  // holds a token once the backlog has grown

	mu           sync.Mutex
	interceptors []Interceptor // the last is the first to see a packet
	backlog      []RawPacket   // its first packet is running
	taken        uint64        // the program's packets that have been through the interceptors
}

// CreateInterceptQueue is like [Runtime.CreateQueue], for a queue whose packets a tool may rewrite.
func (r *Runtime) CreateInterceptQueue(
	agent abi.Handle, size uint32, kind abi.QueueType, onError func(abi.Handle, abi.Status), onMarker MarkerHandler,
) (abi.Handle, error) {
	const leastSize = 3 // as in ROCr
	if size < leastSize {
		return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	q, err := r.newGPUQueue(agent, size, kind, onError)
	if err != nil {
		return 0, err
	}
	q.interception = &interception{onMarker: onMarker, gate: callback.NewGate(), wake: make(chan struct{}, 1)}
	q.doorbell.Swap(silent)
	r.intercepted.put(q.doorbell.Handle(), q)
	r.intercepts.Store(true)
	go q.watchDoorbell()
	return q.start(q.runBacklog), nil
}

// AddInterceptor puts one in front of those that an intercept queue has.
func (q *Queue) AddInterceptor(f Interceptor) error {
	i := q.interception
	if i == nil {
		return abi.STATUS_ERROR_INVALID_QUEUE
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.interceptors = append(i.interceptors, f)
	return nil
}

// InterceptQueueOf returns the intercept queue that has a signal for its doorbell, or nil.
func (r *Runtime) InterceptQueueOf(doorbell abi.Handle) *Queue {
	if !r.intercepts.Load() {
		return nil
	}
	q, _ := r.intercepted.get(doorbell)
	return q
}

// Ring takes the place of a store to an intercept queue's doorbell, and runs the interceptors on the caller's thread.
// An interceptor must not call it. After a plain store, they run on another thread.
func (q *Queue) Ring() { q.interception.gate.Run(q.takePackets) }

func (q *Queue) watchDoorbell() {
	rung := func() bool { return q.doorbell.Load() != silent }
	for q.ctx.Err() == nil {
		ready := q.doorbell.Await(q.ctx.Done(), rung)
		if !ready {
			return
		}
		q.interception.gate.Run(func() {
			q.doorbell.Swap(silent)
			q.takePackets()
		})
	}
}

func (q *Queue) takePackets() {
	i := q.interception
	for q.ctx.Err() == nil {
		i.mu.Lock()
		index, interceptors := i.taken, i.interceptors
		i.mu.Unlock()
		p := q.slot(index)
		if !isWritten(p) {
			return
		}
		q.happensBefore.Load()
		q.intercept(interceptors, unsafe.Slice(as[RawPacket](p), 1), index)
		p.Header.Store(uint32(abi.PACKET_TYPE_INVALID))
		q.editBacklog(func() { i.taken++ })
	}
}

func (q *Queue) intercept(interceptors []Interceptor, packets []RawPacket, index uint64) {
	if len(interceptors) == 0 {
		q.enqueue(packets)
		return
	}
	last := len(interceptors) - 1
	interceptors[last](packets, index, func(written []RawPacket) { q.intercept(interceptors[:last], written, index) })
}

func (q *Queue) enqueue(packets []RawPacket) {
	i := q.interception
	for n := range packets {
		p := &packets[n]
		if isMarker(p) {
			i.onMarker(p, q.handle(), i.written)
			continue
		}
		i.written++
		q.editBacklog(func() { i.backlog = append(i.backlog, *p) })
		select {
		case i.wake <- struct{}{}:
		default:
		}
	}
}

func isMarker(p *RawPacket) bool {
	h := (*abi.VendorHeader)(unsafe.Pointer(p))
	return abi.PacketType(h.Header) == abi.PACKET_TYPE_VENDOR_SPECIFIC && h.AmdFormat == markerFormat
}

// editBacklog calls edit under the lock, and then gives the program its slots back if the backlog has room.
func (q *Queue) editBacklog(edit func()) {
	i := q.interception
	i.mu.Lock()
	defer i.mu.Unlock()
	edit()
	if len(i.backlog) < len(q.ring) {
		q.ReadIndex().Store(i.taken)
	}
}

// first returns the backlog's first packet, or nothing.
func (i *interception) first() []RawPacket {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.backlog[:min(len(i.backlog), 1)])
}

// runBacklog returns why the queue has stopped.
func (q *Queue) runBacklog() error {
	i := q.interception
	running := (*abi.Packet)(unsafe.Pointer(&q.mapping.Bytes[runningOffset])) // where its kernel can read it
	for index := uint64(0); ; index++ {
		first := i.first()
		for len(first) == 0 && q.ctx.Err() == nil {
			select {
			case <-i.wake:
			case <-q.ctx.Done():
			}
			first = i.first()
		}
		if q.ctx.Err() != nil {
			return context.Canceled
		}
		*as[RawPacket](running) = first[0]
		err := q.complete(running, index, func() { q.editBacklog(func() { i.backlog = i.backlog[1:] }) })
		if err != nil {
			return err
		}
	}
}
