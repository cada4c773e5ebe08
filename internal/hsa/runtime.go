package hsa

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/amdgpu/usage"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/signal"
	"github.com/wavetank/wavetank/internal/vm"
)

// spinTime is how long a wait spins before it sleeps.
const spinTime = 50 * time.Microsecond

// Runtime is a CPU and some GPUs that share one address space. It is safe for concurrent use.
type Runtime struct {
	config   Config
	tools    Tools    // the config's
	reporter Reporter // likewise

	ctx     context.Context // ends with the runtime
	cancel  context.CancelFunc
	copies  sync.WaitGroup // those in the background
	copying atomic.Int64   // how many of them have yet to end

	spaces  vm.Registry
	root    *vm.Root
	space   atomic.Pointer[space]
	device  *gpu.Device
	signals *signal.Set
	memory  *memory
	virtual virtualMemory
	svm     sharedVirtualMemory
	events  eventHandlers

	descriptors descriptors // of images and samplers

	cpuUsage, gpuUsage *usage.Table

	cpu  *agent
	gpus []*agent // the visible ones

	exactISA, genericISA abi.Handle // the second may be none

	hostcall      hostcallDoorbell
	sharedMapping sync.Once // warns of blocks that cannot be checked

	counted     countedQueues
	intercepts  atomic.Bool // there has been an intercept queue
	onToolEvent atomic.Pointer[func(abi.ToolEvent)]

	queueSlots  budget
	lastQueueID atomic.Uint64
	dispatches  atomic.Uint64 // counted only for --inject

	agents      table[*agent]
	pools       table[*pool]
	isas        table[*isa]
	caches      table[attributes[abi.CacheInfo]]
	wavefronts  table[attributes[abi.WavefrontInfo]]
	groups      table[[]abi.Handle]
	queues      table[*Queue]
	intercepted table[*Queue] // by doorbell
	readers     table[reader]
	codeObjects table[*codeObject]
	executables table[*executable]
	symbols     table[*symbol]

	sharedSignals table[*shared]
	hasImported   atomic.Bool // it has opened something that was shared
}

// New starts a runtime. It fails if the host cannot run the engine.
func New(config Config) (*Runtime, error) {
	r := &Runtime{config: config, tools: config.Tools, reporter: config.Reporter, root: vm.NewRoot()}
	r.root.Quarantine = config.Tools.Quarantine
	r.caches.missing = abi.STATUS_ERROR_INVALID_CACHE
	r.wavefronts.missing = abi.STATUS_ERROR_INVALID_WAVEFRONT
	r.queueSlots.size = maxQueues
	r.agents.missing = abi.STATUS_ERROR_INVALID_AGENT
	r.pools.missing = abi.STATUS_ERROR_INVALID_MEMORY_POOL
	r.isas.missing = abi.STATUS_ERROR_INVALID_ISA
	r.groups.missing = abi.STATUS_ERROR_INVALID_SIGNAL_GROUP
	r.queues.missing = abi.STATUS_ERROR_INVALID_QUEUE
	r.readers.missing = abi.STATUS_ERROR_INVALID_CODE_OBJECT_READER
	r.codeObjects.missing = abi.STATUS_ERROR_INVALID_CODE_OBJECT
	r.executables.missing = abi.STATUS_ERROR_INVALID_EXECUTABLE
	r.symbols.missing = abi.STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL

	device := config.Device
	device.GPU = config.System.GPU
	device.CUs = config.System.CUs
	device.Spaces = &r.spaces
	err := r.openUsage()
	if err != nil {
		return nil, fmt.Errorf("cannot count the GPUs' memory: %w", err)
	}
	r.device, err = gpu.New(device)
	if err != nil {
		r.closeUsage()
		return nil, err
	}

	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.space.Store(&space{r.spaces.Register(r.root), r.root})
	r.signals = signal.NewSet(r.root, spinTime)
	r.memory = newMemory()
	r.virtual.reservations = map[*vm.Mapping]*reservation{}
	r.virtual.physicals = map[abi.Handle]*physical{}
	if err := r.addAgents(); err != nil {
		r.Close()
		return nil, fmt.Errorf("cannot count the GPUs' memory: %w", err)
	}
	r.startSVM()
	return r, nil
}

// System returns the machine that the runtime emulates.
func (r *Runtime) System() topology.System { return r.config.System }

// Device returns what runs the kernels of all its GPUs.
func (r *Runtime) Device() *gpu.Device { return r.device }

// Busy reports whether a queue has packets to run, or a fault to report.
func (r *Runtime) Busy() bool {
	for _, q := range r.queues.all() {
		if q.busy() {
			return true
		}
	}
	return false
}

// BeginShutDown raises HSA's event for that, and returns once none of the program's callbacks runs, or ever will.
// Those may use the runtime until then. [Runtime.Close] follows.
func (r *Runtime) BeginShutDown() {
	r.events.raise(abi.Event{EventType: abi.AMD_SYSTEM_SHUTDOWN_EVENT})
	r.signals.Handlers.Close()
	for _, q := range r.queues.all() {
		q.callbacks.Close()
	}
}

// Close abandons all work in flight, and frees everything.
func (r *Runtime) Close() {
	r.cancel()
	_ = r.CloseSpace() // it may be closed already
	for _, q := range r.queues.all() {
		q.Inactivate()
	}
	r.copies.Wait()
	r.signals.Close()
	r.device.Close()
	r.root.Close()
	r.virtual.close()
	for _, a := range r.gpus {
		a.scratch.close()
	}
	r.closeShared()
	r.closeUsage()
}
