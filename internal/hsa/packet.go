package hsa

import (
	"context"
	"errors"
	"fmt"
	"unsafe"

	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/signal"
	"github.com/wavetank/wavetank/internal/vm"
)

// Reasons for which a packet is refused before it reaches the device.
var (
	errPacket     = errors.New("malformed packet")
	errDimensions = errors.New("invalid dimensions")
)

// as views a slot as the kind of packet that its header names.
func as[T any](p *abi.Packet) *T { return (*T)(unsafe.Pointer(p)) }

// run carries out the packet with the given number, all but its completion.
func (q *Queue) run(p *abi.Packet, index uint64) (completion *signal.Signal, ran abi.Interval, err error) {
	if p.CompletionSignal != 0 {
		completion, err = q.runtime.Signal(p.CompletionSignal)
		if err != nil {
			return nil, ran, fmt.Errorf("%w: its completion signal %#x does not exist", errPacket, p.CompletionSignal)
		}
	}
	kind := abi.PacketType(p.Header.Load())
	if tracer := q.runtime.tools.Tracer; tracer != nil && kind != abi.PACKET_TYPE_KERNEL_DISPATCH {
		end := tracer.BeginBarrier(q.shared.HSAQueue.ID)
		defer end()
	}
	ran.Start = timestamp()
	switch format := as[abi.VendorHeader](p).AmdFormat; {
	case kind == abi.PACKET_TYPE_KERNEL_DISPATCH:
		err = q.dispatch(as[abi.DispatchPacket](p), index)
	case kind == abi.PACKET_TYPE_BARRIER_AND || kind == abi.PACKET_TYPE_BARRIER_OR:
		err = q.barrier(as[abi.BarrierPacket](p), kind)
	case kind != abi.PACKET_TYPE_VENDOR_SPECIFIC:
		err = fmt.Errorf("%w: a GPU runs no packets of type %d", errPacket, kind)
	case format == abi.AMD_PACKET_TYPE_BARRIER_VALUE:
		err = q.barrierValue(as[abi.BarrierValuePacket](p))
	default:
		err = fmt.Errorf("%w: vendor packets of format %d are not supported", errPacket, format)
	}
	ran.End = timestamp()
	return completion, ran, err
}

func (q *Queue) dispatch(p *abi.DispatchPacket, index uint64) error {
	r := q.runtime
	q.dispatchID = index
	d := gpu.Dispatch{
		Space: r.space.Load().handle, Agent: q.agent.bit, HasPeers: r.hasImported.Load(),
		Kernel: vm.Addr(p.KernelObject), Kernarg: vm.Addr(p.KernargAddress),
		Grid:      [3]uint32{p.GridSizeX, p.GridSizeY, p.GridSizeZ},
		Workgroup: [3]uint16{p.WorkgroupSizeX, p.WorkgroupSizeY, p.WorkgroupSizeZ},
		GroupSize: p.GroupSegmentSize, PrivateSize: p.PrivateSegmentSize,
		Packet: vm.Addr(uintptr(unsafe.Pointer(p))), ID: index,
		Queue: q.mapping.Addr, QueueID: q.shared.HSAQueue.ID,
		Interrupt: q.interrupt, Heartbeat: r.signals.KernelRunning,
		Scratch: q.scratchFor, Reached: q.client.stages(r.injection()),
	}
	if q.cooperative {
		d.SyncWords = q.mapping.Addr + syncOffset
	}
	dimensions := int(p.Setup & 3)
	if dimensions == 0 {
		return fmt.Errorf("%w: a dispatch needs 1 to 3 of them, and this packet has 0", errDimensions)
	}
	for unused := dimensions; unused < len(d.Grid); unused++ {
		d.Grid[unused], d.Workgroup[unused] = 1, 1
	}
	defer r.signals.KernelEnded()
	q.agent.memory.AddKernels(1)
	err := r.device.Run(q.ctx, &d)
	q.agent.memory.AddKernels(-1)
	if q.scratch != nil && !q.agent.scratch.Keeps(q.scratch) {
		q.releaseScratch()
	}
	return err
}

// interrupt hears that a kernel has changed a signal, as it does to print or allocate.
func (q *Queue) interrupt(uint32) { q.runtime.signals.Interrupt() }

func (q *Queue) barrier(p *abi.BarrierPacket, kind abi.PacketType) error {
	conditions, err := q.runtime.untilZero(p.DepSignal[:])
	if err != nil {
		return fmt.Errorf("%w: one of the barrier's signals %#x does not exist", errPacket, p.DepSignal)
	}
	if kind == abi.PACKET_TYPE_BARRIER_OR {
		return q.waitAny(conditions...)
	}
	ready := q.runtime.signals.WaitAll(q.ctx.Done(), conditions...)
	if !ready {
		return context.Canceled
	}
	return nil
}

func (q *Queue) barrierValue(p *abi.BarrierValuePacket) error {
	if p.Signal == 0 {
		return nil
	}
	c, err := q.runtime.Condition(p.Signal, p.Cond, p.Value)
	if err != nil {
		return fmt.Errorf("%w: a barrier on signal %#x with condition %d: %w", errPacket, p.Signal, p.Cond, err)
	}
	c.Ignore = ^p.Mask
	return q.waitAny(c)
}

// waitAny does not wait for an empty list, where hardware would wait for ever.
func (q *Queue) waitAny(conditions ...signal.Condition) error {
	if len(conditions) == 0 {
		return nil
	}
	index, _ := q.runtime.signals.WaitAny(q.ctx.Done(), signal.Forever, conditions...)
	if index < 0 {
		return context.Canceled
	}
	return nil
}
