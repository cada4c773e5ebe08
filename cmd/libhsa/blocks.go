package main

import "C"

import (
	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/vm"
)

// ifRunning is like [do], for a call that cannot fail.
func ifRunning(f func(*hsa.Runtime)) {
	r, err := library.Runtime()
	if err == nil {
		f(r)
	}
}

//export wavetank_claim
func wavetank_claim(memory address) {
	ifRunning(func(r *hsa.Runtime) { r.Claim(vm.Addr(memory)) })
}

//export wavetank_block_size
func wavetank_block_size(memory address) (size uint64) {
	ifRunning(func(r *hsa.Runtime) { size = r.BlockSize(vm.Addr(memory)) })
	return size
}

//export wavetank_block_allocated
func wavetank_block_allocated(memory address, size uint64) {
	ifRunning(func(r *hsa.Runtime) { r.BlockAllocated(vm.Addr(memory), size) })
}

//export wavetank_block_freed
func wavetank_block_freed(memory address) (pooled bool) {
	ifRunning(func(r *hsa.Runtime) { pooled = r.BlockFreed(vm.Addr(memory)) })
	return pooled
}

//export wavetank_block_expired
func wavetank_block_expired(memory address) {
	ifRunning(func(r *hsa.Runtime) { r.BlockExpired(vm.Addr(memory)) })
}
