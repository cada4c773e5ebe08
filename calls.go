package wavetank

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/hostcall"
	"github.com/wavetank/wavetank/internal/hsa/signal"
	"github.com/wavetank/wavetank/internal/run/process"
	"github.com/wavetank/wavetank/internal/vm"
)

// callServer answers the kernels of one queue.
type callServer struct {
	runtime  *process.Runtime
	buffer   []byte
	doorbell *signal.Signal

	mu     sync.Mutex
	server *hostcall.Server // nil once it is closed
}

func (q *queue) hostcallBuffer() (vm.Addr, error) {
	if q.calls != nil {
		return vm.AddrOf(q.calls.buffer), nil
	}
	d, s := q.device, q.device.runtime.System()
	waves := 2 * s.CUs * s.GPU.WavesPerCU // batches can start some beyond the device's capacity
	doorbell, err := newSignal(d.runtime)
	if err != nil {
		return 0, err
	}
	buffer, err := d.hostBytes(hostcall.BufferSize(waves))
	if err != nil {
		return 0, errors.Join(fmt.Errorf("%w: no room for its requests to the host", ErrOutOfMemory), doorbell.Destroy())
	}
	q.calls = &callServer{runtime: d.runtime, buffer: buffer, doorbell: doorbell}
	q.calls.server = hostcall.NewServer(buffer, waves, uint64(doorbell.Handle()), hostcall.Services{
		Stdout: output{q, d.stdout}, Stderr: output{q, d.stderr}, Allocate: q.allocateForKernel, Free: q.freeForKernel,
	})
	calls := q.calls
	rung := signal.Condition{Signal: doorbell, Compare: abi.SIGNAL_CONDITION_NE}
	rung.Notify(func(int64) bool { return calls.serve(q.stop) })
	return vm.AddrOf(buffer), nil
}

// serve reports whether the server is still open.
func (c *callServer) serve(fail func(error)) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.server == nil {
		return false
	}
	c.doorbell.Swap(0)
	if err := c.server.Serve(); err != nil {
		fail(err)
	}
	return true
}

func (c *callServer) close() {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.server = nil
	c.doorbell.Swap(1) // so that its handler runs, and leaves
	_ = c.doorbell.Destroy()
	_ = c.runtime.Free(vm.AddrOf(c.buffer))
}

// output gives up on a writer that blocks, once the launch has been stopped.
type output struct {
	*queue
	w io.Writer
}

func (o output) Write(p []byte) (int, error) {
	o.mu.Lock()
	ended := o.ended
	o.mu.Unlock()
	written := make(chan error, 1)
	go func() {
		_, err := o.w.Write(p)
		written <- err
	}()
	select {
	case err := <-written:
		return len(p), err
	case <-ended:
		return 0, context.Canceled
	}
}

// inSpace calls f unless the present kernel's address space has been replaced.
func (q *queue) inSpace(f func(*space)) error {
	q.mu.Lock()
	s := q.space
	q.mu.Unlock()
	return q.device.use(s, func() error {
		f(s)
		return nil
	})
}

func (q *queue) allocateForKernel(size uint64) (addr vm.Addr) {
	err := q.inSpace(func(s *space) {
		addr, _ = q.device.runtime.Allocate(q.device.devicePool, size)
		if addr != 0 {
			s.slabs.Store(addr, nil)
		}
	})
	if err != nil {
		q.stop(fmt.Errorf("a kernel's malloc needs more memory: %w", err))
	}
	return addr
}

func (q *queue) freeForKernel(addr vm.Addr) {
	_ = q.inSpace(func(s *space) { // otherwise it goes with its address space
		_, own := s.slabs.LoadAndDelete(addr)
		if own {
			_ = q.device.runtime.Free(addr) // it was allocated above
		}
	})
}
