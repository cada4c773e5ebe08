package wavetank

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/amdgpu/kernarg"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/signal"
	"github.com/wavetank/wavetank/internal/run/process"
	"github.com/wavetank/wavetank/internal/vm"
)

// queue is an AQL queue with what one launch at a time needs. A launch that fails uses it up.
type queue struct {
	*hsa.Queue
	device  *Device
	handle  abi.Handle
	done    *signal.Signal
	args    []byte
	printf  []byte      // follows them
	calls   *callServer // made for the first kernel that may call the host
	stopped atomic.Bool

	// These describe the present launch.
	mu       sync.Mutex
	ended    <-chan struct{}
	fail     context.CancelCauseFunc
	admitted func()
	space    *space
}

// queuePool keeps the idle queues.
type queuePool struct {
	mu   sync.Mutex
	idle []*queue
}

const (
	maxIdleQueues = 16
	printfBytes   = 1 << 20
)

func (d *Device) takeQueue() (*queue, error) {
	p := &d.queues
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := len(p.idle) - 1; n >= 0 {
		q := p.idle[n]
		p.idle = p.idle[:n]
		return q, nil
	}
	q := &queue{device: d}
	if err := q.open(); err != nil {
		q.close()
		return nil, fmt.Errorf("%w: no room for another launch at once: %w", ErrOutOfMemory, err)
	}
	return q, nil
}

func (d *Device) giveQueue(q *queue, sound bool) {
	p := &d.queues
	p.mu.Lock()
	kept := sound && len(p.idle) < maxIdleQueues
	if kept {
		p.idle = append(p.idle, q)
	}
	p.mu.Unlock()
	if !kept {
		q.close()
	}
}

func (q *queue) open() (err error) {
	r := q.device.runtime
	q.args, err = q.device.hostBytes(kernarg.MaxBytes + printfBytes)
	if err != nil {
		return err
	}
	q.printf = q.args[kernarg.MaxBytes:]
	q.done, err = newSignal(r)
	if err != nil {
		return err
	}
	q.handle, err = r.CreateQueue(q.device.gpu, 1, abi.QUEUE_TYPE_SINGLE, nil)
	if err != nil {
		return err
	}
	q.Queue, err = r.Queue(q.handle)
	if err != nil {
		return err
	}
	q.Serve(hsa.Client{Reached: q.reached, Failed: func(err error) { q.stop(publicError(err)) }})
	return nil
}

// reached hears of each stage of the present launch.
func (q *queue) reached(s gpu.Stage) {
	if s == gpu.Running {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.admitted()
	}
}

func (d *Device) hostBytes(size int) ([]byte, error) {
	addr, err := d.runtime.Allocate(d.hostPool, uint64(size))
	return d.runtime.Bytes(addr), err
}

func newSignal(r *process.Runtime) (*signal.Signal, error) {
	h, err := r.CreateSignal(0, nil, 0)
	if err != nil {
		return nil, err
	}
	return r.Signal(h)
}

// close frees what was made. None of it can fail, since nothing else has its handles.
func (q *queue) close() {
	if q.Queue != nil {
		_ = q.Destroy()
	}
	if q.done != nil {
		_ = q.done.Destroy()
	}
	q.calls.close()
	_ = q.device.runtime.Free(vm.AddrOf(q.args))
}

// stop ends the present launch with an error.
func (q *queue) stop(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.fail(err)
	q.stopped.Store(true)
}

// run calls admitted once the kernel is bound to the address space.
func (q *queue) run(ctx context.Context, l launch, admitted func()) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer context.AfterFunc(q.device.ctx, func() { fail(errDeviceClosed) })()
	q.mu.Lock()
	q.ended = ctx.Done()
	q.fail = fail
	q.admitted = admitted
	q.space = l.module.space
	q.mu.Unlock()

	l.Queue = vm.Addr(q.handle)
	l.Printf = vm.AddrOf(q.printf)
	l.Hostcall = q.hostcallBuffer
	l.Heap = l.module.space.heap
	binary.LittleEndian.PutUint64(q.printf, (printfBytes-8)<<32) // the bytes used, and the room
	lds, err := kernarg.Fill(q.args, &l.code, l.args, l.Launch)
	if err != nil {
		return fmt.Errorf("cannot launch %s: %w", l.name, err)
	}
	q.done.Swap(1)
	hsa.Submit(q.Queue, q.WriteIndex().Add(1)-1, abi.DispatchPacket{
		Header: uint16(abi.PACKET_TYPE_KERNEL_DISPATCH), Setup: l.Dimensions(),
		WorkgroupSizeX: uint16(l.Block[0]), WorkgroupSizeY: uint16(l.Block[1]), WorkgroupSizeZ: uint16(l.Block[2]),
		GridSizeX: l.Grid[0] * l.Block[0], GridSizeY: l.Grid[1] * l.Block[1], GridSizeZ: l.Grid[2] * l.Block[2],
		PrivateSegmentSize: l.code.Descriptor.PrivateSize(), GroupSegmentSize: uint32(min(lds, math.MaxUint32)),
		KernelObject: l.descriptor, KernargAddress: uint64(vm.AddrOf(q.args)), CompletionSignal: q.done.Handle(),
	})
	completed := q.Await(ctx.Done(), q.done)
	// A stop comes first, since the kernel may have gone on without what it asked for.
	if !completed || q.stopped.Load() {
		q.Inactivate()
		return context.Cause(ctx)
	}
	if binary.LittleEndian.Uint32(q.printf) != 0 {
		return fmt.Errorf("what %s printed is lost: its printf writes to a buffer, as OpenCL's does, "+
			"and only HIP's usual printf is served", l.name)
	}
	return nil
}
