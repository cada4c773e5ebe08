package hsa

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"runtime/debug"
	"slices"
	"sync"
	"unsafe"

	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/signal"
	"github.com/wavetank/wavetank/internal/vm"
)

const (
	// A copy of up to inlineBytes takes less time than handing it to another thread.
	inlineBytes = 256 << 10
	// A long copy is shared by up to maxCopyThreads, which get at least
	// shareBytes each. One alone cannot use all of the memory's bandwidth.
	shareBytes     = 2 << 20
	maxCopyThreads = 8
)

// Place is one end of a copy: rows of bytes, in slices of rows.
type Place struct {
	Base         unsafe.Pointer
	Offset       abi.Dim3
	Pitch, Slice uint64 // from one row to the next, and one slice
	Agent        abi.Handle
}

// Extent is the size of a copy.
type Extent struct{ Bytes, Rows, Slices uint64 }

// Linear returns the extent of a copy of one row.
func Linear(size uint64) Extent { return Extent{size, 1, 1} }

func (e Extent) empty() bool { return e.Bytes == 0 || e.Rows == 0 || e.Slices == 0 }

func (e Extent) total() uint64 { return e.Bytes * e.Rows * e.Slices }

// transfer is a copy that has been asked for.
type transfer struct {
	dst, src Place
	size     Extent
}

// Copy copies between any two places that the host or the device can reach.
func (r *Runtime) Copy(dst, src unsafe.Pointer, size uint64) error {
	t := transfer{Place{Base: dst, Agent: r.cpu.handle}, Place{Base: src, Agent: r.cpu.handle}, Linear(size)}
	if err := r.move(t); err != nil {
		return r.refuseCopy(err)
	}
	return nil
}

// refuseCopy fails a call. Under the checks that is a fault too, since HIP may copy by other means and say nothing.
func (r *Runtime) refuseCopy(reason error) error {
	if r.tools.Checker == nil {
		return r.refuse(abi.STATUS_ERROR_INVALID_ARGUMENT, reason)
	}
	r.reporter.Fault(reason)
	return refusal{reason, abi.STATUS_ERROR_INVALID_ARGUMENT}
}

// CopyAsync copies once every dependency has been 0, and then completes a signal.
func (r *Runtime) CopyAsync(dst, src Place, size Extent, dependencies []abi.Handle, completion abi.Handle) error {
	return r.copyAfter(dependencies, completion, transfer{dst, src, size})
}

// copyAfter is [Runtime.CopyAsync] for any number of transfers.
func (r *Runtime) copyAfter(dependencies []abi.Handle, completion abi.Handle, transfers ...transfer) error {
	total := uint64(0)
	for _, t := range transfers {
		if err := r.agents.check(t.dst.Agent, t.src.Agent); err != nil {
			return err
		}
		total += t.size.total()
	}
	done, err := r.liveSignal(completion)
	if err != nil {
		return err
	}
	pending, err := r.untilZero(dependencies)
	if err != nil {
		return err
	}
	for _, t := range transfers {
		if err := r.with(t, func(_, _ []byte) {}); err != nil {
			return r.refuseCopy(err)
		}
	}
	pending = slices.DeleteFunc(pending, signal.Condition.Holds)
	if len(pending) == 0 && total <= inlineBytes {
		r.complete(transfers, done)
		return nil
	}
	r.copying.Add(1)
	r.copies.Go(func() {
		defer r.copying.Add(-1)
		ready := r.signals.WaitAll(r.ctx.Done(), pending...)
		if ready {
			r.complete(transfers, done)
		}
	})
	return nil
}

// complete does transfers whose call has returned, so that a failure ends the process.
func (r *Runtime) complete(transfers []transfer, done *signal.Signal) {
	start := timestamp()
	for _, t := range transfers {
		err := r.moveShared(t)
		if err != nil && r.ctx.Err() == nil {
			r.reporter.Fault(err)
			r.config.Abort()
		}
		if err != nil {
			return
		}
	}
	done.Complete(abi.Interval{Start: start, End: timestamp()})
}

// CopyEngines returns the mask of engines that are free to copy between two agents.
// Copies wait only for their dependencies, so all are.
func (r *Runtime) CopyEngines(dst, src abi.Handle) (uint32, error) {
	return 1<<topology.CopyEngines - 1, r.agents.check(dst, src)
}

// PreferredCopyEngines returns an empty mask, since no engine is better than another.
func (r *Runtime) PreferredCopyEngines(dst, src abi.Handle) (uint32, error) {
	if dst == src {
		return 0, abi.STATUS_ERROR_INVALID_AGENT
	}
	return 0, r.agents.check(dst, src)
}

// CheckEngine fails unless a mask names one of the engines.
func CheckEngine(mask uint32) error {
	if bits.OnesCount32(mask) != 1 || mask >= 1<<topology.CopyEngines {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return nil
}

// Fill sets count words of memory that the device can reach.
func (r *Runtime) Fill(p unsafe.Pointer, word uint32, count uint64) error {
	if p == nil || uintptr(p)%4 != 0 || count > 1<<60 {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	place := Place{Base: p}
	err := r.with(transfer{place, place, Linear(4 * count)}, func(dst, _ []byte) {
		for chunk := range slices.Chunk(dst, 4) {
			binary.LittleEndian.PutUint32(chunk, word)
		}
		r.tools.copied(r.space.Load().root, dst, nil)
	})
	if err != nil {
		return r.refuse(abi.STATUS_ERROR_INVALID_ALLOCATION, err)
	}
	return nil
}

// moveShared is like move, but shares a long row among threads.
func (r *Runtime) moveShared(t transfer) error {
	total := t.size.Bytes
	threads := min(total/shareBytes, uint64(r.config.CopyThreads), maxCopyThreads)
	if threads < 2 || t.size != Linear(total) || r.tools.Tracer != nil {
		return r.move(t)
	}
	errs := make([]error, threads)
	var group sync.WaitGroup
	for i := range threads {
		start, end := total*i/threads, total*(i+1)/threads
		share := transfer{t.dst, t.src, Linear(end - start)}
		share.dst.Base, share.src.Base = unsafe.Add(t.dst.Base, start), unsafe.Add(t.src.Base, start)
		group.Go(func() { errs[i] = r.move(share) })
	}
	group.Wait()
	return cmp.Or(errs...)
}

func (r *Runtime) move(t transfer) error {
	if tracer := r.tools.Tracer; tracer != nil {
		end := tracer.BeginCopy(r.sideOf(t.src), r.sideOf(t.dst), t.size.total())
		defer end()
	}
	return r.with(t, func(dst, src []byte) {
		for z := range t.size.Slices {
			for y := range t.size.Rows {
				from := src[z*t.src.Slice+y*t.src.Pitch:][:t.size.Bytes]
				to := dst[z*t.dst.Slice+y*t.dst.Pitch:][:t.size.Bytes]
				copy(to, from)
				r.tools.copied(r.space.Load().root, to, from)
			}
		}
	})
}

func (r *Runtime) sideOf(p Place) string {
	m := r.space.Load().root.Find(vm.Addr(uintptr(p.Base)))
	if m == nil || m.Kind == vm.Pinned || m.Kind == vm.Registered || m.Kind == vm.Managed {
		return "host"
	}
	return "device"
}

// with calls use with the bytes that each end of t spans, unless there are
// none. They cannot be freed meanwhile.
func (r *Runtime) with(t transfer, use func(dst, src []byte)) (err error) {
	if t.size.empty() {
		return nil
	}
	var view vm.View
	snapshot, err := r.enter(&view)
	if err != nil {
		return err
	}
	defer snapshot.Release()
	defer view.Close()
	dst, writable, err := r.resolve(&view, t.dst, t.size)
	if err != nil {
		return fmt.Errorf("bad destination of a copy: %w", err)
	}
	if !writable {
		return fmt.Errorf("bad destination of a copy: %p is read-only", t.dst.Base)
	}
	src, _, err := r.resolve(&view, t.src, t.size)
	if err != nil {
		return fmt.Errorf("bad source of a copy: %w", err)
	}

	// The program can protect or unmap its own memory at any time.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch p := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = fmt.Errorf("a copy from %p to %p cannot reach the host's memory at %#x", t.src.Base, t.dst.Base, p.Addr())
		default:
			panic(p)
		}
	}()
	use(dst, src)
	return nil
}

// enter opens a view on a snapshot, which the caller releases.
// Nothing has been copied yet, so a revoked snapshot can be replaced.
func (r *Runtime) enter(view *vm.View) (*vm.Snapshot, error) {
	for {
		snapshot, err := r.spaces.Snapshot(r.space.Load().handle)
		if err != nil {
			return nil, err
		}
		entered := view.Enter(snapshot)
		if entered {
			return snapshot, nil
		}
		view.Close()
		snapshot.Release()
	}
}

// resolve returns the bytes from the first that a copy touches at p to the last.
func (r *Runtime) resolve(view *vm.View, p Place, size Extent) (bytes []byte, writable bool, err error) {
	skip, skipFits := p.distance(uint64(p.Offset.X), uint64(p.Offset.Y), uint64(p.Offset.Z))
	span, spanFits := p.distance(size.Bytes, size.Rows-1, size.Slices-1)
	if !skipFits || !spanFits {
		return nil, false, fmt.Errorf("the pitches %d and %d are too large", p.Pitch, p.Slice)
	}
	first := unsafe.Add(p.Base, skip)
	addr := vm.Addr(uintptr(first))
	if bytes, writable, ok := view.Span(addr, span); ok && !r.leavesBlock(addr, span) {
		return bytes, writable, nil
	}
	root := r.space.Load().root
	if p.Agent == r.cpu.handle && hostMayReach(root, addr, span) {
		if bytes, err := hostBytes(first, span); err == nil {
			return bytes, true, nil
		}
	}
	return nil, false, fmt.Errorf("the %d bytes at %v are not all in one allocation: they start %v",
		span, addr, root.Nearest(addr))
}

// hostMayReach reports whether an address may be ordinary memory of the program's: the device
// knows nothing of it or only part, or it is mapped for whom the program chose.
func hostMayReach(root *vm.Root, addr vm.Addr, size uint64) bool {
	m := root.Find(addr)
	if m == nil {
		near := root.Nearest(addr)
		return !near.Dangles() && !near.InGap()
	}
	if m.Kind == vm.Virtual || m.Kind == vm.Managed {
		return uint64(addr)+size <= pagesOfMapping(m).End
	}
	return m.Kind == vm.Registered && m.Addr == vm.AddrOf(m.Bytes)
}

// distance returns how many bytes from the start of p a position lies, if that is a number.
func (p Place) distance(x, y, z uint64) (bytes uint64, fits bool) {
	rowsOver, rows := bits.Mul64(y, p.Pitch)
	slicesOver, slices := bits.Mul64(z, p.Slice)
	const limit = 1 << 60
	return x + rows + slices, rowsOver|slicesOver == 0 && max(x, rows, slices) < limit
}
