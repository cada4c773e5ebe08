package main

import "C"

import (
	"github.com/wavetank/wavetank/internal/host/hostcpu"
	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

func queueOf(h handle) *hsa.Queue { return must("queue", h, (*hsa.Runtime).Queue) }

func onQueue(h handle, f func(*hsa.Queue) error) status {
	return do(func(r *hsa.Runtime) error {
		q, err := r.Queue(abi.Handle(h))
		if err != nil {
			return err
		}
		return f(q)
	})
}

// onGivenQueue is like onQueue for the calls of HSA's core, to which a null queue is a bad argument.
func onGivenQueue(h handle, f func(*hsa.Queue) error) status {
	if h == 0 {
		return do(func(*hsa.Runtime) error { return errArgument })
	}
	return onQueue(h, f)
}

//export wavetank_queue_create
func wavetank_queue_create(
	agent handle, size, kind uint32, callback pointer, data address, privateHint, groupHint uint32, result pointer,
) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.CreateQueue(abi.Handle(agent), size, abi.QueueType(kind), errorHandler(callback, data))
	})
}

// errorHandler returns nil for a null callback.
func errorHandler(callback pointer, data address) func(abi.Handle, abi.Status) {
	if callback == nil {
		return nil
	}
	return func(queue abi.Handle, s abi.Status) { call(callback, uint64(s), uint64(queue), data) }
}

//export wavetank_soft_queue_create
func wavetank_soft_queue_create(region handle, size, kind, features uint32, doorbell handle, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.CreateSoftQueue(abi.Handle(region), size, abi.QueueType(kind), abi.QueueFeature(features),
			abi.Handle(doorbell))
	})
}

//export wavetank_amd_counted_queue_acquire
func wavetank_amd_counted_queue_acquire(
	agent handle, kind, priority uint32, callback pointer, data address, flags uint64, result pointer,
) status {
	onError := errorHandler(callback, data)
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.AcquireQueue(abi.Handle(agent), abi.QueueType(kind), abi.QueuePriority(priority), onError)
	})
}

//export wavetank_amd_counted_queue_release
func wavetank_amd_counted_queue_release(queue pointer) status {
	return do(func(r *hsa.Runtime) error { return r.ReleaseQueue(abi.Handle(uintptr(queue))) }, queue)
}

//export wavetank_queue_destroy
func wavetank_queue_destroy(queue handle) status { return onGivenQueue(queue, (*hsa.Queue).Destroy) }

//export wavetank_queue_inactivate
func wavetank_queue_inactivate(queue handle) status {
	return onGivenQueue(queue, func(q *hsa.Queue) error {
		q.Inactivate()
		return nil
	})
}

//export wavetank_queue_load_read_index
func wavetank_queue_load_read_index(queue handle) uint64 { return queueOf(queue).ReadIndex().Load() }

//export wavetank_queue_store_read_index
func wavetank_queue_store_read_index(queue handle, index uint64) {
	queueOf(queue).ReadIndex().Store(index)
}

//export wavetank_queue_load_write_index
func wavetank_queue_load_write_index(queue handle) uint64 { return queueOf(queue).WriteIndex().Load() }

//export wavetank_queue_store_write_index
func wavetank_queue_store_write_index(queue handle, index uint64) {
	queueOf(queue).WriteIndex().Store(index)
}

//export wavetank_queue_add_write_index
func wavetank_queue_add_write_index(queue handle, n uint64) uint64 {
	return queueOf(queue).WriteIndex().Add(n) - n
}

var contention hostcpu.Yielder

//export wavetank_queue_cas_write_index
func wavetank_queue_cas_write_index(queue handle, expected, value uint64) uint64 {
	index := queueOf(queue).WriteIndex()
	for {
		old := index.Load()
		if old != expected {
			contention.Yield() // the caller will try again, and may be waiting for a thread that has no CPU
			return old
		}
		swapped := index.CompareAndSwap(old, value)
		if swapped {
			return old
		}
	}
}

//export wavetank_amd_queue_cu_set_mask
func wavetank_amd_queue_cu_set_mask(queue handle, size uint32, mask pointer) status {
	return onQueue(queue, func(q *hsa.Queue) error { return q.SetCUMask(size, array[uint32](mask, size/32)) })
}

//export wavetank_amd_queue_cu_get_mask
func wavetank_amd_queue_cu_get_mask(queue handle, size uint32, mask pointer) status {
	return onQueue(queue, func(q *hsa.Queue) error { return q.CUMask(size, array[uint32](mask, size/32)) })
}

//export wavetank_amd_queue_get_info
func wavetank_amd_queue_get_info(queue handle, name uint32, result pointer) status {
	return info("hsa_amd_queue_get_info", name, result, func(r *hsa.Runtime) (hsa.Value, error) {
		q, err := r.Queue(abi.Handle(queue))
		if err != nil {
			return nil, err
		}
		return q.Info(abi.QueueInfo(name))
	})
}

//export wavetank_amd_queue_set_priority
func wavetank_amd_queue_set_priority(queue handle, priority uint32) status {
	return onQueue(queue, func(q *hsa.Queue) error { return q.SetPriority(abi.QueuePriority(priority)) })
}
