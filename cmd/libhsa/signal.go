package main

import "C"

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/signal"
)

// must finds an object for a call that cannot return an error, or ends the process.
func must[T any](what string, h handle, find func(*hsa.Runtime, abi.Handle) (T, error)) (object T) {
	r, err := library.Runtime()
	if err == nil {
		object, err = find(r, abi.Handle(h))
	}
	if err != nil {
		library.Misused(fmt.Errorf("cannot use the %s %#x: %w", what, h, err))
	}
	return object
}

func signalOf(h handle) *signal.Signal { return must("signal", h, (*hsa.Runtime).Signal) }

//export wavetank_hip5_signal_create
func wavetank_hip5_signal_create(value int64, result pointer) status {
	return do(func(r *hsa.Runtime) error { return r.CreateSignalForHIP5(value, (*abi.Handle)(result)) }, result)
}

//export wavetank_amd_signal_create
func wavetank_amd_signal_create(
	value int64, count uint32, consumers pointer, attributes uint64, result pointer,
) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		agents, err := handles(consumers, count)
		if err != nil {
			return 0, err
		}
		return r.CreateSignal(value, agents, abi.SignalAttributes(attributes))
	})
}

//export wavetank_signal_destroy
func wavetank_signal_destroy(s handle) status {
	return do(func(r *hsa.Runtime) error { return r.DestroySignal(abi.Handle(s)) })
}

//export wavetank_signal_load
func wavetank_signal_load(s handle) int64 { return signalOf(s).Load() }

//export wavetank_signal_store
func wavetank_signal_store(s handle, value int64) { storeSignal(s, value) }

//export wavetank_signal_exchange
func wavetank_signal_exchange(s handle, value int64) int64 { return signalOf(s).Swap(value) }

//export wavetank_signal_cas
func wavetank_signal_cas(s handle, expected, value int64) int64 {
	return signalOf(s).Update(func(old int64) int64 {
		if old == expected {
			return value
		}
		return old
	})
}

//export wavetank_signal_add
func wavetank_signal_add(s handle, n int64) { signalOf(s).Add(n) }

//export wavetank_signal_subtract
func wavetank_signal_subtract(s handle, n int64) { signalOf(s).Add(-n) }

//export wavetank_signal_and
func wavetank_signal_and(s handle, n int64) {
	signalOf(s).Update(func(old int64) int64 { return old & n })
}

//export wavetank_signal_or
func wavetank_signal_or(s handle, n int64) {
	signalOf(s).Update(func(old int64) int64 { return old | n })
}

//export wavetank_signal_xor
func wavetank_signal_xor(s handle, n int64) {
	signalOf(s).Update(func(old int64) int64 { return old ^ n })
}

//export wavetank_signal_wait
func wavetank_signal_wait(s handle, compare uint32, value int64, timeout uint64, hint uint32) int64 {
	return must("signal", s, func(r *hsa.Runtime, h abi.Handle) (signal.Condition, error) {
		return r.Condition(h, abi.Comparison(compare), value)
	}).Wait(hsa.Timeout(timeout))
}

//export wavetank_amd_signal_wait_any
func wavetank_amd_signal_wait_any(
	count uint32, signals, compares, values pointer, timeout uint64, hint uint32, result *int64,
) uint32 {
	return must("signals at", handle(uintptr(signals)), func(r *hsa.Runtime, _ abi.Handle) (uint32, error) {
		index, value, err := r.WaitAny(array[abi.Handle](signals, count),
			array[abi.Comparison](compares, count), array[int64](values, count), hsa.Timeout(timeout))
		if index >= 0 && result != nil {
			*result = value
		}
		return uint32(index), err
	})
}

//export wavetank_amd_signal_wait_all
func wavetank_amd_signal_wait_all(
	count uint32, signals, compares, values pointer, timeout uint64, hint uint32, results pointer,
) uint32 {
	satisfying := must("signals at", handle(uintptr(signals)), func(r *hsa.Runtime, _ abi.Handle) ([]int64, error) {
		return r.WaitAll(array[abi.Handle](signals, count),
			array[abi.Comparison](compares, count), array[int64](values, count), hsa.Timeout(timeout))
	})
	if satisfying == nil {
		return math.MaxUint32
	}
	copy(array[int64](results, count), satisfying)
	return 0
}

//export wavetank_signal_group_create
func wavetank_signal_group_create(
	count uint32, signals pointer, consumerCount uint32, consumers, result pointer,
) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.CreateGroup(array[abi.Handle](signals, count), array[abi.Handle](consumers, consumerCount))
	})
}

//export wavetank_signal_group_destroy
func wavetank_signal_group_destroy(group handle) status {
	return do(func(r *hsa.Runtime) error { return r.DestroyGroup(abi.Handle(group)) })
}

//export wavetank_signal_group_wait_any
func wavetank_signal_group_wait_any(
	group handle, compares, values pointer, hint uint32, which *handle, result *int64,
) status {
	return do(func(r *hsa.Runtime) error {
		signals, err := r.Group(abi.Handle(group))
		if err != nil {
			return err
		}
		n := uint64(len(signals))
		index, value, err := r.WaitAny(signals, array[abi.Comparison](compares, n), array[int64](values, n), signal.Forever)
		if index >= 0 {
			*which, *result = handle(signals[index]), value
		}
		return err
	}, pointer(which), pointer(result))
}

//export wavetank_amd_signal_value_pointer
func wavetank_amd_signal_value_pointer(h handle, result pointer) status {
	return get(result, func(r *hsa.Runtime) (*atomic.Int64, error) {
		s, err := r.Signal(abi.Handle(h))
		if err != nil {
			return nil, err
		}
		return s.Expose(), nil
	})
}

//export wavetank_amd_signal_get_event_id
func wavetank_amd_signal_get_event_id(h handle, result pointer) status {
	return get(result, func(r *hsa.Runtime) (uint32, error) {
		s, err := r.Signal(abi.Handle(h))
		if err != nil {
			return 0, err
		}
		return s.EventID(), nil
	})
}

//export wavetank_amd_signal_async_handler
func wavetank_amd_signal_async_handler(s handle, compare uint32, value int64, handler pointer, data address) status {
	return do(func(r *hsa.Runtime) error {
		c, err := r.Condition(abi.Handle(s), abi.Comparison(compare), value)
		if err == nil {
			c.Notify(func(value int64) bool { return uint8(call(handler, uint64(value), data)) != 0 })
		}
		return err
	}, handler)
}

//export wavetank_amd_async_function
func wavetank_amd_async_function(function pointer, data address) status {
	return do(func(r *hsa.Runtime) error {
		r.Go(func() { call(function, data) })
		return nil
	}, function)
}

//export wavetank_amd_profiling_get_dispatch_time
func wavetank_amd_profiling_get_dispatch_time(agent, s handle, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Interval, error) {
		return r.DispatchTime(abi.Handle(agent), abi.Handle(s))
	})
}

//export wavetank_amd_profiling_get_async_copy_time
func wavetank_amd_profiling_get_async_copy_time(s handle, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Interval, error) { return r.CopyTime(abi.Handle(s)) })
}

// Copies and packets are always timed, so there is nothing to switch.
//
//export wavetank_amd_profiling_async_copy_enable
func wavetank_amd_profiling_async_copy_enable(enable uint8) status {
	return do(func(*hsa.Runtime) error { return nil })
}

//export wavetank_amd_profiling_set_profiler_enabled
func wavetank_amd_profiling_set_profiler_enabled(queue handle, enable int32) status {
	return onQueue(queue, func(*hsa.Queue) error { return nil })
}
