package main

/*
#include <stdint.h>

void wavetank_write_packets(void *packets, unsigned long long count);

// The function that takes an interceptor's packets is given nothing else. So each thread keeps the cgo.Handle of
// the place that they are to go, or 0 outside an interceptor.
static inline uintptr_t *current_writer(void) {
	static __thread uintptr_t writer;
	return &writer;
}
*/
import "C"

import (
	"errors"
	"runtime/cgo"
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/signal"
)

//export wavetank_amd_queue_intercept_create
func wavetank_amd_queue_intercept_create(
	agent handle, size, kind uint32, callback pointer, data address, privateHint, groupHint uint32, result pointer,
) status {
	onError := errorHandler(callback, data)
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.CreateInterceptQueue(abi.Handle(agent), size, abi.QueueType(kind), onError, callMarker)
	})
}

// callMarker takes an amd_aql_intercept_marker_t, whose second word is a function.
func callMarker(marker *hsa.RawPacket, queue abi.Handle, next uint64) {
	function := *(*pointer)(pointer(&marker[1]))
	if function == nil {
		library.Misused(errors.New("an intercept queue's marker packet has no callback"))
	}
	call(function, uint64(uintptr(pointer(marker))), uint64(queue), next)
}

//export wavetank_amd_queue_intercept_register
func wavetank_amd_queue_intercept_register(queue handle, handler pointer, data address) status {
	// The queue keeps this goroutine on its thread.
	intercept := func(packets []hsa.RawPacket, index uint64, write func([]hsa.RawPacket)) {
		writer, current := cgo.NewHandle(write), C.current_writer()
		defer writer.Delete()
		outer := *current
		*current = C.uintptr_t(writer)
		first := uintptr(pointer(unsafe.SliceData(packets)))
		call(handler, uint64(first), uint64(len(packets)), index, data, uint64(uintptr(C.wavetank_write_packets)))
		*current = outer
	}
	return onQueue(queue, func(q *hsa.Queue) error {
		if handler == nil {
			return errArgument
		}
		return q.AddInterceptor(intercept)
	})
}

//export wavetank_write_packets
func wavetank_write_packets(packets pointer, count uint64) {
	writer := cgo.Handle(*C.current_writer())
	if writer == 0 {
		library.Misused(errors.New("an intercept queue's writer was called outside its handler, or on another thread"))
	}
	write := writer.Value().(func([]hsa.RawPacket))
	write(array[hsa.RawPacket](packets, count))
}

// storeSignal stores a value, which for an intercept queue's doorbell is to run its interceptors. If one of them
// rings a doorbell, the plain store leaves that queue to another thread.
func storeSignal(s handle, value int64) {
	var q *hsa.Queue
	target := must("signal", s, func(r *hsa.Runtime, h abi.Handle) (*signal.Signal, error) {
		q = r.InterceptQueueOf(h)
		return r.Signal(h)
	})
	if q != nil && *C.current_writer() == 0 {
		q.Ring()
		return
	}
	target.Swap(value)
}

// ROCr tells of the queues that it makes for its own copies. Ours need none.
//
//export wavetank_amd_runtime_queue_create_register
func wavetank_amd_runtime_queue_create_register(callback pointer, data address) status {
	return do(func(*hsa.Runtime) error { return nil })
}
