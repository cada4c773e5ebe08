package main

import "C"

import (
	"errors"
	"syscall"

	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// doAfter is like do, for a call that takes a list of signals to wait for.
func doAfter(dependencies pointer, count uint32, f func(*hsa.Runtime, []abi.Handle) error, required ...pointer) status {
	return do(func(r *hsa.Runtime) error {
		after, err := handles(dependencies, count)
		if err != nil {
			return err
		}
		return f(r, after)
	}, required...)
}

//export wavetank_memory_copy
func wavetank_memory_copy(dst, src pointer, size uint64) status {
	return do(func(r *hsa.Runtime) error { return r.Copy(dst, src, size) }, dst, src)
}

//export wavetank_amd_memory_fill
func wavetank_amd_memory_fill(p pointer, word uint32, count uint64) status {
	return do(func(r *hsa.Runtime) error { return r.Fill(p, word, count) }, p)
}

//export wavetank_amd_memory_async_copy
func wavetank_amd_memory_async_copy(
	dst pointer, dstAgent handle, src pointer, srcAgent handle, size uint64,
	count uint32, dependencies pointer, completion handle,
) status {
	return doAfter(dependencies, count, func(r *hsa.Runtime, after []abi.Handle) error {
		to, from := hsa.Place{Base: dst, Agent: abi.Handle(dstAgent)}, hsa.Place{Base: src, Agent: abi.Handle(srcAgent)}
		return r.CopyAsync(to, from, hsa.Linear(size), after, abi.Handle(completion))
	}, dst, src)
}

//export wavetank_amd_memory_async_copy_on_engine
func wavetank_amd_memory_async_copy_on_engine(
	dst pointer, dstAgent handle, src pointer, srcAgent handle, size uint64,
	count uint32, dependencies pointer, completion handle,
	engine uint32, force uint8,
) status {
	s := do(func(*hsa.Runtime) error { return hsa.CheckEngine(engine) })
	if s != statusOf(nil) {
		return s
	}
	return wavetank_amd_memory_async_copy(dst, dstAgent, src, srcAgent, size, count, dependencies, completion)
}

//export wavetank_amd_memory_async_copy_rect
func wavetank_amd_memory_async_copy_rect(
	dst, dstOffset, src, srcOffset, size pointer, agent handle,
	direction, count uint32, dependencies pointer, completion handle,
) status {
	place := func(pitched, offset pointer) hsa.Place {
		p := (*abi.PitchedPtr)(pitched)
		return hsa.Place{
			Base: p.Base, Pitch: p.Pitch, Slice: p.Slice,
			Offset: *(*abi.Dim3)(offset), Agent: abi.Handle(agent),
		}
	}
	return doAfter(dependencies, count, func(r *hsa.Runtime, after []abi.Handle) error {
		n := (*abi.Dim3)(size)
		extent := hsa.Extent{Bytes: uint64(n.X), Rows: uint64(n.Y), Slices: uint64(n.Z)}
		return r.CopyAsync(place(dst, dstOffset), place(src, srcOffset), extent, after, abi.Handle(completion))
	}, dst, dstOffset, src, srcOffset, size)
}

//export wavetank_amd_memory_copy_engine_status
func wavetank_amd_memory_copy_engine_status(dst, src handle, result pointer) status {
	return get(result, func(r *hsa.Runtime) (uint32, error) { return r.CopyEngines(abi.Handle(dst), abi.Handle(src)) })
}

//export wavetank_amd_memory_get_preferred_copy_engine
func wavetank_amd_memory_get_preferred_copy_engine(dst, src handle, result pointer) status {
	return get(result, func(r *hsa.Runtime) (uint32, error) {
		return r.PreferredCopyEngines(abi.Handle(dst), abi.Handle(src))
	})
}

//export wavetank_amd_memory_async_batch_copy
func wavetank_amd_memory_async_batch_copy(ops pointer, opCount, count uint32, dependencies pointer) status {
	return doAfter(dependencies, count, func(r *hsa.Runtime, after []abi.Handle) error {
		return r.CopyBatch(array[hsa.CopyOp](ops, opCount), after)
	})
}

//export wavetank_amd_ais_file_read
func wavetank_amd_ais_file_read(fd int32, p pointer, size uint64, offset int64, moved *uint64, errno *int32) status {
	return moveFileRange((*hsa.Runtime).ReadFile, p, hsa.FileRange{FD: fd, Offset: offset, Size: size}, moved, errno)
}

//export wavetank_amd_ais_file_write
func wavetank_amd_ais_file_write(fd int32, p pointer, size uint64, offset int64, moved *uint64, errno *int32) status {
	return moveFileRange((*hsa.Runtime).WriteFile, p, hsa.FileRange{FD: fd, Offset: offset, Size: size}, moved, errno)
}

type fileMover func(*hsa.Runtime, pointer, hsa.FileRange) (uint64, error)

// moveFileRange stores the results that are wanted. As in the kernel, an errno is negative.
func moveFileRange(move fileMover, p pointer, f hsa.FileRange, moved *uint64, errno *int32) status {
	return do(func(r *hsa.Runtime) error {
		n, err := move(r, p, f)
		if moved != nil {
			*moved = n
		}
		if errno != nil {
			cause, _ := errors.AsType[syscall.Errno](err)
			*errno = -int32(cause)
		}
		return err
	}, p)
}
