package hsa

import (
	"fmt"
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// CopyOp is hsa_amd_memory_copy_op_t, which came after ROCr 7.2. With Entries, Dst and DstAgent point to lists, and
// so do Src and Size unless it is a broadcast.
type CopyOp struct {
	Version, Type, Entries, TrafficClass uint16
	Completion                           abi.Handle
	Src                                  unsafe.Pointer
	SrcAgent, DstAgent                   abi.Handle
	Dst                                  unsafe.Pointer
	Size, OtherSize                      uint64
	WaitAndSignal                        [8]uint64
}

// The version and the types of a [CopyOp] that are known.
const (
	copyOpVersion             = 1
	copyLinear, copyBroadcast = 0, 1
)

// CopyBatch is like [Runtime.CopyAsync] for each of several operations.
func (r *Runtime) CopyBatch(ops []CopyOp, dependencies []abi.Handle) error {
	if len(ops) == 0 {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	for _, op := range ops {
		if op.Version != copyOpVersion || op.Type > copyBroadcast || op.WaitAndSignal != [8]uint64{} {
			return r.refuse(abi.STATUS_ERROR_INVALID_ARGUMENT, fmt.Errorf("a batch holds a copy of version %d and type %d, "+
				"and Wavetank knows only linear copies and broadcasts of version 1, with no wait or signal in memory",
				op.Version, op.Type))
		}
		if op.Src == nil || op.Dst == nil || op.DstAgent == 0 || op.Entries > 0 && op.Size == 0 {
			return abi.STATUS_ERROR_INVALID_ARGUMENT
		}
	}
	for _, op := range ops {
		if err := r.copyAfter(dependencies, op.Completion, op.transfers()...); err != nil {
			return err
		}
	}
	return nil
}

func (op CopyOp) transfers() (all []transfer) {
	t := transfer{Place{Base: op.Dst, Agent: op.DstAgent}, Place{Base: op.Src, Agent: op.SrcAgent}, Linear(op.Size)}
	if op.Entries == 0 {
		return []transfer{t}
	}
	for i := range op.Entries {
		t.dst.Base = element[unsafe.Pointer](op.Dst, i)
		t.dst.Agent = element[abi.Handle](unsafe.Add(nil, op.DstAgent), i)
		if op.Type == copyLinear {
			t.src.Base = element[unsafe.Pointer](op.Src, i)
			t.size = Linear(element[uint64](unsafe.Add(nil, op.Size), i))
		}
		all = append(all, t)
	}
	return all
}

func element[T any](list unsafe.Pointer, i uint16) T { return unsafe.Slice((*T)(list), int(i)+1)[i] }
