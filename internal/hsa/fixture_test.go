package hsa

import (
	"sync"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/hsa/signal"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

// Library is what the tests need of process.Library.
type Library interface {
	Init() error
	ShutDown() error
	Runtime() (*Runtime, error)
	Exiting()
}

// NewLibrary is set by process_test.go.
var NewLibrary func(*hsatest.Host) Library

// fixture is a library in a pretended process.
type fixture struct {
	*Runtime
	gpu     *agent // the first
	tb      testing.TB
	host    *hsatest.Host
	library Library
	records string
}

// newProcess returns a fixture that is not initialised. Variables are written as NAME=value.
func newProcess(tb testing.TB, variables ...string) *fixture {
	f := &fixture{tb: tb, records: tb.TempDir()}
	f.host = hsatest.NewHost(append(variables, record.DirVariable+"="+f.records)...)
	f.library = NewLibrary(f.host)
	tb.Cleanup(func() {
		for f.library.ShutDown() == nil {
		}
		f.library.Exiting()
	})
	return f
}

func start(tb testing.TB, variables ...string) *fixture {
	tb.Helper()
	f := newProcess(tb, variables...)
	f.init()
	return f
}

func (f *fixture) init() {
	f.tb.Helper()
	f.want(f.library.Init(), abi.STATUS_SUCCESS)
	f.Runtime = testenv.Must(f.library.Runtime())
	if len(f.gpus) > 0 {
		f.gpu = f.gpus[0]
	}
}

// saved returns the record that the process has on disk.
func (f *fixture) saved() record.Record {
	records := testenv.Must(record.Collect(f.records))
	if len(records) != 1 {
		f.tb.Errorf("there are %d records", len(records))
		return record.Record{}
	}
	return records[0]
}

func (f *fixture) want(err error, status abi.Status) {
	f.tb.Helper()
	if abi.StatusOf(err) != status {
		f.tb.Fatalf("got %v, want %v\n%s", err, status, f.host.Said())
	}
}

func (f *fixture) wantSaid(text string) {
	f.tb.Helper()
	f.host.WantSaid(f.tb, text)
}

func (f *fixture) wantAbort() {
	f.tb.Helper()
	hsatest.Receive(f.tb, f.host.Aborted)
}

// decode reads an attribute of type T.
func decode[T any](v Value, err error) T {
	var result T
	if uintptr(len(testenv.Must(v, err))) != unsafe.Sizeof(result) {
		panic("the attribute has another type")
	}
	return *(*T)(unsafe.Pointer(&v[0]))
}

// words returns n words of device memory.
func (f *fixture) words(n int) []int32 {
	m := f.root.Find(testenv.Must(f.Allocate(f.gpu.pools[0], uint64(4*n))))
	return unsafe.Slice((*int32)(unsafe.Pointer(&m.Bytes[0])), n)
}

// hostMemory returns memory of the program's own.
func (f *fixture) hostMemory(size int) []byte {
	b := testenv.Must(unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON))
	f.tb.Cleanup(func() { _ = unix.Munmap(b) })
	return b
}

func pointerTo[T any](s []T) unsafe.Pointer { return unsafe.Pointer(&s[0]) }
func addressOf[T any](s []T) vm.Addr        { return vm.Addr(uintptr(pointerTo(s))) }

func (f *fixture) signal(value int64) *signal.Signal {
	return testenv.Must(f.Signal(testenv.Must(f.CreateSignal(value, nil, 0))))
}

func (f *fixture) await(s *signal.Signal) {
	f.tb.Helper()
	if value := (signal.Condition{Signal: s}).Wait(hsatest.Patience); value != 0 {
		f.tb.Fatalf("a signal is stuck at %d\n%s", value, f.host.Said())
	}
}

// whenZero has a function called once the signal is 0.
func (f *fixture) whenZero(s *signal.Signal, then func()) {
	testenv.Must(f.Condition(s.Handle(), abi.SIGNAL_CONDITION_EQ, 0)).Notify(func(int64) bool {
		then()
		return false
	})
}

func (f *fixture) wantPending(s *signal.Signal) {
	f.tb.Helper()
	if (signal.Condition{Signal: s}).Wait(hsatest.Moment) == 0 {
		f.tb.Fatal("completed too early")
	}
}

var compiled sync.Map // from a GPU's name to the code object of the test kernels

func kernelsFor(tb testing.TB, gpu string) []byte {
	tb.Helper()
	object, ok := compiled.Load(gpu)
	if !ok {
		object, _ = compiled.LoadOrStore(gpu, hsatest.Kernels(tb, gpu))
	}
	return object.([]byte)
}

func (f *fixture) newExecutable() abi.Handle {
	const rounding = abi.DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT
	return testenv.Must(f.CreateExecutable(abi.PROFILE_BASE, rounding, abi.EXECUTABLE_STATE_UNFROZEN))
}

func (f *fixture) load(executable abi.Handle, object []byte) error {
	own := f.hostMemory(len(object))
	reader := testenv.Must(f.CreateReader(pointerTo(own), uint64(copy(own, object))))
	return errorOf(f.Load(executable, f.gpu.handle, reader))
}

// kernels returns a frozen executable of the test kernels, whose variable "outside" is 99.
func (f *fixture) kernels() abi.Handle {
	f.tb.Helper()
	e, outside := f.newExecutable(), f.words(1)
	outside[0] = 99
	f.want(f.load(e, kernelsFor(f.tb, f.config.System.GPU.Name)), abi.STATUS_SUCCESS)
	f.want(f.Define(e, "outside", addressOf(outside)), abi.STATUS_SUCCESS)
	f.want(f.Freeze(e), abi.STATUS_SUCCESS)
	return e
}

// launch returns a packet for a grid of items, in workgroups of up to 64.
func (f *fixture) launch(executable abi.Handle, kernel string, items uint32, args ...vm.Addr) abi.DispatchPacket {
	kernarg := f.words(256)
	copy(unsafe.Slice((*vm.Addr)(pointerTo(kernarg)), len(args)), args)
	symbol := testenv.Must(f.Symbol(executable, kernel+".kd"))
	return abi.DispatchPacket{
		Header: uint16(abi.PACKET_TYPE_KERNEL_DISPATCH), Setup: 1, WorkgroupSizeX: 64, GridSizeX: items,
		KernelObject:   decode[uint64](f.SymbolInfo(symbol, abi.EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT)),
		KernargAddress: uint64(addressOf(kernarg)),
	}
}

func (f *fixture) queue(onError func(abi.Handle, abi.Status)) *Queue {
	return testenv.Must(f.Queue(testenv.Must(f.CreateQueue(f.gpu.handle, minQueueSize, abi.QUEUE_TYPE_MULTI, onError))))
}

// submit enqueues a packet as a producer does. completion may be nil.
func submit[P AnyPacket](q *Queue, packet P, completion *signal.Signal) {
	index := q.WriteIndex().Add(1) - 1
	for index-q.ReadIndex().Load() >= uint64(len(q.ring)) {
		time.Sleep(time.Microsecond)
	}
	if completion != nil {
		(*abi.Packet)(unsafe.Pointer(&packet)).CompletionSignal = completion.Handle()
	}
	Submit(q, index, packet)
}

// run submits a packet and waits for it.
func (f *fixture) run(q *Queue, packet abi.DispatchPacket) {
	f.tb.Helper()
	done := f.signal(1)
	submit(q, packet, done)
	f.await(done)
}

func barrier(kind abi.PacketType, dependencies ...*signal.Signal) abi.BarrierPacket {
	p := abi.BarrierPacket{Header: uint16(kind)}
	for i, s := range dependencies {
		p.DepSignal[len(p.DepSignal)-1-i] = s.Handle()
	}
	return p
}
