package hsa

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/signal"
	"github.com/wavetank/wavetank/internal/vm"
)

// What a client in Go needs beyond HSA's calls.

// Bytes returns the allocation that starts at an address, or nil. It is the caller's until it is freed.
func (r *Runtime) Bytes(addr vm.Addr) []byte {
	r.memory.mu.Lock()
	defer r.memory.mu.Unlock()
	if a, ok := r.memory.allocated[addr]; ok {
		return a.Bytes
	}
	return nil
}

// Write copies data to a device address.
func (r *Runtime) Write(addr vm.Addr, data []byte) error {
	m := r.space.Load().root.Find(addr)
	if m == nil {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return r.Copy(unsafe.Add(unsafe.Pointer(&m.Bytes[0]), addr-m.Addr), unsafe.Pointer(&data[0]), uint64(len(data)))
}

// Await waits until a packet's completion signal is 0, or cancel is closed. It reports which.
func (q *Queue) Await(cancel <-chan struct{}, completion *signal.Signal) (zero bool) {
	defer q.happensBefore.Load()
	return q.runtime.signals.WaitAll(cancel, signal.Condition{Signal: completion})
}

// Client hears more of a queue than a C program can.
type Client struct {
	// Reached hears of the stages of each dispatch.
	Reached func(gpu.Stage)
	// Failed is given the error that stops the queue. Nothing else then reports it.
	Failed func(error)
}

// Serve gives the queue a client, before its first packet.
func (q *Queue) Serve(c Client) { q.client = c }

// stages returns a hook that calls both the client's and another. Either may be nil.
func (c Client) stages(other func(gpu.Stage)) func(gpu.Stage) {
	switch {
	case c.Reached == nil:
		return other
	case other == nil:
		return c.Reached
	}
	return func(s gpu.Stage) {
		other(s)
		c.Reached(s)
	}
}

// AnyPacket is a kind of packet that a queue runs.
type AnyPacket interface {
	abi.DispatchPacket | abi.BarrierPacket | abi.BarrierValuePacket
}

// Submit writes a packet with the number that the write index gave, and rings the doorbell. The queue must have room.
func Submit[P AnyPacket](q *Queue, index uint64, packet P) {
	slot, words := &q.ring[index%uint64(len(q.ring))], (*[16]uint32)(unsafe.Pointer(&packet))
	copy(as[[16]uint32](slot)[1:], words[1:])
	q.happensBefore.Add(1)
	slot.Header.Store(words[0])
	q.doorbell.Swap(int64(index))
}
