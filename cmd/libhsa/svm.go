package main

import "C"

import (
	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

//export wavetank_amd_svm_attributes_set
func wavetank_amd_svm_attributes_set(p pointer, size uint64, pairs pointer, count uint64) status {
	return do(func(r *hsa.Runtime) error { return r.SetSVMAttributes(p, size, array[abi.SVMPair](pairs, count)) })
}

//export wavetank_amd_svm_attributes_get
func wavetank_amd_svm_attributes_get(p pointer, size uint64, pairs pointer, count uint64) status {
	return do(func(r *hsa.Runtime) error { return r.SVMAttributes(p, size, array[abi.SVMPair](pairs, count)) })
}

//export wavetank_amd_svm_prefetch_async
func wavetank_amd_svm_prefetch_async(
	p pointer, size uint64, agent handle, count uint32, dependencies pointer, completion handle,
) status {
	return doAfter(dependencies, count, func(r *hsa.Runtime, after []abi.Handle) error {
		return r.Prefetch(p, size, abi.Handle(agent), after, abi.Handle(completion))
	})
}

//export wavetank_amd_svm_discard_batch_async
func wavetank_amd_svm_discard_batch_async(
	starts, sizes pointer, ranges, count uint32, dependencies pointer, completion handle,
) status {
	return doAfter(dependencies, count, func(r *hsa.Runtime, after []abi.Handle) error {
		return r.Discard(array[pointer](starts, ranges), array[uint64](sizes, ranges), after, abi.Handle(completion))
	})
}
