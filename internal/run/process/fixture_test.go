package process

import (
	"encoding/binary"
	"testing"
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/hsa/signal"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
)

// fixture is a library in a pretended process, with a client that uses only HSA's calls.
type fixture struct {
	*hsa.Runtime
	t       *testing.T
	host    *hsatest.Host
	library *Library
	records string
	gpu     abi.Handle
}

// newProcess returns a fixture that is not initialised. Variables are written as NAME=value.
func newProcess(t *testing.T, variables ...string) *fixture {
	records := t.TempDir()
	h := hsatest.NewHost(append(variables, record.DirVariable+"="+records)...)
	library := NewLibrary(Host{
		LookupEnv: h.LookupEnv, MemoryAtHand: h.MemoryAtHand, Stderr: h, Abort: h.Abort, Exit: h.Exit,
	})
	t.Cleanup(func() {
		for library.ShutDown() == nil {
		}
		library.Exiting()
	})
	return &fixture{t: t, host: h, library: library, records: records}
}

func startProcess(t *testing.T, variables ...string) *fixture {
	t.Helper()
	f := newProcess(t, variables...)
	f.init()
	return f
}

func (f *fixture) init() {
	f.t.Helper()
	f.want(f.library.Init(), abi.STATUS_SUCCESS)
	f.Runtime = testenv.Must(f.library.Runtime())
	f.gpu = f.Agents()[1]
}

func (f *fixture) want(err error, status abi.Status) {
	f.t.Helper()
	if abi.StatusOf(err) != status {
		f.t.Fatalf("got %v, want %v\n%s", err, status, f.host.Said())
	}
}

func errorOf[T any](_ T, err error) error { return err }

// saved returns the record that the process has on disk.
func (f *fixture) saved() record.Record {
	f.t.Helper()
	records := testenv.Must(record.Collect(f.records))
	if len(records) != 1 {
		f.t.Fatalf("there are %d records", len(records))
	}
	return records[0]
}

func (f *fixture) signal(value int64) *signal.Signal {
	return testenv.Must(f.Signal(testenv.Must(f.CreateSignal(value, nil, 0))))
}

func (f *fixture) queue(onError func(abi.Handle, abi.Status)) *hsa.Queue {
	return testenv.Must(f.Queue(testenv.Must(f.CreateQueue(f.gpu, 1, abi.QUEUE_TYPE_MULTI, onError))))
}

// launch loads the test kernels, and returns a packet for a grid of items, in workgroups of up to 64.
func (f *fixture) launch(kernel string, items uint32) abi.DispatchPacket {
	f.t.Helper()
	object := hsatest.Kernels(f.t, f.System().GPU.Name)
	reader := testenv.Must(f.CreateReader(unsafe.Pointer(&object[0]), uint64(len(object))))
	zeros := testenv.Must(f.Allocate(testenv.Must(f.Pools(f.gpu))[0], 1024))
	e := testenv.Must(f.CreateExecutable(abi.PROFILE_BASE, 0, abi.EXECUTABLE_STATE_UNFROZEN))
	f.want(errorOf(f.Load(e, f.gpu, reader)), abi.STATUS_SUCCESS)
	f.want(f.Define(e, "outside", zeros), abi.STATUS_SUCCESS)
	f.want(f.Freeze(e), abi.STATUS_SUCCESS)

	symbol := testenv.Must(f.Symbol(e, kernel+".kd"))
	descriptor := testenv.Must(f.SymbolInfo(symbol, abi.EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT))
	return abi.DispatchPacket{
		Header: uint16(abi.PACKET_TYPE_KERNEL_DISPATCH), Setup: 1, WorkgroupSizeX: 64, GridSizeX: items,
		KernelObject: binary.NativeEndian.Uint64(descriptor), KernargAddress: uint64(zeros),
	}
}

func barrier(dependency *signal.Signal) abi.BarrierPacket {
	return abi.BarrierPacket{Header: uint16(abi.PACKET_TYPE_BARRIER_AND), DepSignal: [5]abi.Handle{dependency.Handle()}}
}

func submit[P hsa.AnyPacket](q *hsa.Queue, packet P) {
	hsa.Submit(q, q.WriteIndex().Add(1)-1, packet)
}

// run submits a packet and waits for it.
func (f *fixture) run(q *hsa.Queue, packet abi.DispatchPacket) {
	f.t.Helper()
	done := f.signal(1)
	packet.CompletionSignal = done.Handle()
	submit(q, packet)
	if (signal.Condition{Signal: done}).Wait(hsatest.Patience) != 0 {
		f.t.Fatalf("the kernel has not ended\n%s", f.host.Said())
	}
}
