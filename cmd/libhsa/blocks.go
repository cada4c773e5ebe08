package main

import "C"

import (
	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/vm"
)

// tell is like [do], for a call that cannot fail.
func tell(f func(*hsa.Runtime)) {
	if r, err := library.Runtime(); err == nil {
		f(r)
	}
}

//export wavetank_claim
func wavetank_claim(memory address) {
	tell(func(r *hsa.Runtime) { r.Claim(vm.Addr(memory)) })
}

//export wavetank_block_size
func wavetank_block_size(memory address) (size uint64) {
	tell(func(r *hsa.Runtime) { size = r.BlockSize(vm.Addr(memory)) })
	return size
}

//export wavetank_block_allocated
func wavetank_block_allocated(memory address, size uint64) {
	tell(func(r *hsa.Runtime) { r.BlockAllocated(vm.Addr(memory), size) })
}

//export wavetank_block_freed
func wavetank_block_freed(memory address) (pooled bool) {
	tell(func(r *hsa.Runtime) { pooled = r.BlockFreed(vm.Addr(memory)) })
	return pooled
}

//export wavetank_block_expired
func wavetank_block_expired(memory address) {
	tell(func(r *hsa.Runtime) { r.BlockExpired(vm.Addr(memory)) })
}
