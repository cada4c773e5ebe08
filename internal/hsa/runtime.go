package hsa

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/signal"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/tool/perfmap"
	"github.com/wavetank/wavetank/internal/vm"
)

// spinTime is how long a wait spins before it sleeps.
const spinTime = 50 * time.Microsecond

// leastRoom holds the queues, signals, code and buffers of a small program. HIP would take a failure
// to get those for a lack of devices.
const leastRoom = 128 << 20

// Runtime is a CPU and some GPUs that share one address space. It is safe for concurrent use.
type Runtime struct {
	journal  *journal
	host     Host
	settings settings.Settings
	tools    tools

	ctx     context.Context // ends with the runtime
	cancel  context.CancelFunc
	copies  sync.WaitGroup // those in the background
	copying atomic.Int64   // how many of them have yet to end

	spaces  vm.Registry
	root    *vm.Root
	space   atomic.Pointer[space]
	device  *gpu.Device
	perfMap *os.File // may be nil
	signals *signal.Set
	memory  *memory
	virtual virtualMemory
	events  eventHandlers

	cpu  *agent
	gpus []*agent // the visible ones

	exactISA, genericISA abi.Handle // the second may be none

	hostcall      hostcallDoorbell
	sharedMapping sync.Once // warns of blocks that cannot be checked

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
	readers     table[[]byte]
	executables table[*executable]
	symbols     table[*symbol]
}

func newRuntime(l *Library, given settings.Settings, imageHandles bool) (*Runtime, error) {
	s := given.WithDefaults()
	scratch, err := planScratch(s, l.host.getenv)
	if err != nil {
		return nil, err
	}
	if err := hostmem.CheckMapping(leastRoom); err != nil {
		return nil, fmt.Errorf("cannot start the GPU: %w", err)
	}
	r := &Runtime{journal: l.journal, host: l.host, root: vm.NewRoot()}
	if r.tools, err = l.journal.toolsFor(s, l.host); err != nil {
		return nil, err
	}
	r.caches.missing = abi.STATUS_ERROR_INVALID_CACHE
	r.wavefronts.missing = abi.STATUS_ERROR_INVALID_WAVEFRONT
	r.queueSlots.size = maxQueues
	r.agents.missing = abi.STATUS_ERROR_INVALID_AGENT
	r.pools.missing = abi.STATUS_ERROR_INVALID_MEMORY_POOL
	r.isas.missing = abi.STATUS_ERROR_INVALID_ISA
	r.groups.missing = abi.STATUS_ERROR_INVALID_SIGNAL_GROUP
	r.queues.missing = abi.STATUS_ERROR_INVALID_QUEUE
	r.readers.missing = abi.STATUS_ERROR_INVALID_CODE_OBJECT_READER
	r.executables.missing = abi.STATUS_ERROR_INVALID_EXECUTABLE
	r.symbols.missing = abi.STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL

	config := gpu.Config{
		GPU: s.GPU, CUs: s.CUs, Threads: s.Threads, Engine: s.Engine, MFMA: s.MFMA,
		Spaces: &r.spaces, Observer: &l.journal.work, Timeout: s.Timeout, Progress: l.host.Progress, Shuffle: uint64(s.Shuffle),
	}
	r.tools.attach(&config, r.root)
	if s.PerfMap {
		if r.perfMap, err = perfmap.Open(); err != nil {
			return nil, fmt.Errorf("--perf-map: %w", err)
		}
		config.Translated = perfmap.Namer(r.perfMap)
	}
	if r.device, err = gpu.New(config); err != nil {
		return nil, err
	}
	s.Engine = r.device.Engine()
	r.settings = s
	r.journal.started(s, r.device)

	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.space.Store(&space{r.spaces.Register(r.root), r.root})
	r.signals = signal.NewSet(r.root, spinTime)
	r.memory = newMemory()
	r.virtual.reservations, r.virtual.physicals = map[*vm.Mapping]*reservation{}, map[abi.Handle]*physical{}
	r.addAgents(agentPlan{system: s.System(l.cpus), imageHandles: imageHandles, overcommits: given.Memory != 0, scratch: scratch})
	return r, nil
}

// busy reports whether a queue has packets to run, or a fault to report.
func (r *Runtime) busy() bool {
	for _, q := range r.queues.all() {
		if !q.ended.Load() && q.ReadIndex().Load() < q.WriteIndex().Load() {
			return true
		}
	}
	return false
}

// silence returns once none of the program's callbacks runs, or ever will.
func (r *Runtime) silence() {
	r.signals.Handlers.Close()
	for _, q := range r.queues.all() {
		q.callbacks.Close()
	}
}

// close abandons all work in flight, and frees everything.
func (r *Runtime) close() {
	r.cancel()
	_ = r.CloseSpace() // it may be closed already
	for _, q := range r.queues.all() {
		q.Inactivate()
	}
	r.copies.Wait()
	r.signals.Close()
	r.device.Close()
	_ = r.perfMap.Close() // nothing is buffered
	r.root.Close()
	r.virtual.close()
	for _, a := range r.gpus {
		a.scratch.close()
	}
}
