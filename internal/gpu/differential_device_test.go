package gpu

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

// A fuzzLaunch is all that changes between the launches of a kernel.
type fuzzLaunch struct {
	fuzzArguments
	fuel int
}

// A pacedMachine runs waves with the fuel of a [fuzzLaunch]. Engines differ in just where they find that fuel has run
// out, and in what they take for polling. So it can also continue such a wave at once, before any other runs.
type pacedMachine struct {
	engine.Machine
	fuel       int
	keepsOrder bool
}

func (m *pacedMachine) Run(p engine.Program, w *wave.Wave, view *vm.View, _ int) wave.Stop {
	return m.resume(m.Machine.Run(p, w, view, m.fuel), p, w, view)
}

func (m *pacedMachine) RunBatch(p engine.Program, b *wave.Batch, view *vm.View, _ int) (wave.Stop, bool) {
	stop, accepted := m.Machine.RunBatch(p, b, view, m.fuel)
	if !accepted {
		return stop, false
	}
	return m.resume(stop, p, b.Waves[b.Progress.Last], view), true
}

func (m *pacedMachine) resume(stop wave.Stop, p engine.Program, w *wave.Wave, view *vm.View) wave.Stop {
	start := time.Now()
	for m.keepsOrder && (stop == wave.OutOfFuel || stop == wave.Polling) && time.Since(start) < hang {
		stop = m.Machine.Run(p, w, view, m.fuel)
	}
	return stop
}

// withoutParking keeps a slow host from changing the order of workgroups, until the test ends.
func withoutParking(t *testing.T) {
	long, short := longQuantum, shortQuantum
	t.Cleanup(func() { longQuantum, shortQuantum = long, short })
	longQuantum, shortQuantum = quantum{never, never}, quantum{never, never}
}

// A fuzzDevice runs launches on one engine. It is its own [Observer].
type fuzzDevice struct {
	*rig
	name     string
	machine  pacedMachine
	code     map[*codeobj.Object]*Code
	kernargs [2]words
	counts   Counts
	executed map[ir.Label]uint64
	regions  int // that it has compiled
}

// newFuzzDevices returns the devices to compare, with the interpreter first.
func newFuzzDevices(t *testing.T, gpu *target.GPU, memory *fuzzMemory) []*fuzzDevice {
	root := vm.NewRoot()
	t.Cleanup(root.Close)
	memory.lend(root)
	devices := []*fuzzDevice{newFuzzDevice(t, Config{GPU: gpu, Engine: engine.Interp}, true, root)}
	for _, kind := range engine.Available() {
		if kind == engine.Interp {
			continue
		}
		config := Config{GPU: gpu, Engine: kind, Eager: true}
		// Code that counts its instructions is other code than users usually run.
		devices = append(devices, newFuzzDevice(t, config, true, root))
		config.Cache = privateDir(t)
		devices = append(devices, newFuzzDevice(t, config, false, root))
	}
	return devices
}

// inspect makes a pass that breaks its graph fail the launch.
func (d *fuzzDevice) inspect(_ string, shown fmt.Stringer) {
	stage := shown.(jit.Stage)
	if err := stage.Validate(); err != nil {
		panic(fmt.Sprint(err, "\n", stage))
	}
	if stage.Region && stage.Pass == jit.Build {
		d.regions++
	}
}

func newFuzzDevice(t *testing.T, config Config, counts bool, root *vm.Root) *fuzzDevice {
	d := &fuzzDevice{name: config.Engine.String(), code: map[*codeobj.Object]*Code{}, executed: map[ir.Label]uint64{}}
	config.Threads = 1
	if config.Cache == "" {
		config.Dump = d.inspect
	}
	if counts {
		config.Observer = d
		d.name += ", counting"
	}
	d.rig = newRigOn(t, config, root)
	d.kernargs = [2]words{d.words(256), d.words(256)}

	w := d.device.workers.take()
	d.machine.Machine, w.machine = w.machine, &d.machine
	d.device.workers.give(w)
	return d
}

func (d *fuzzDevice) Dispatched(_ *codeobj.Kernel, work Counts) { d.counts.Add(work) }

func (d *fuzzDevice) Executed(kind ir.Label, times uint64) {
	if times > 0 {
		d.executed[kind] += times
	}
}

// A launchResult is what a launch has done, apart from its stores.
type launchResult struct {
	fault    *FaultError
	counts   Counts
	executed map[ir.Label]uint64
}

func (d *fuzzDevice) launch(k *fuzzKernel, l *fuzzLaunch) (launchResult, error) {
	a := &l.fuzzArguments
	code := d.code[k.object]
	if code != nil && d.device.config.Cache != "" && a.Key%3 == 0 { // its translations come back from the disk
		code.Unload()
		code = nil
	}
	if code == nil {
		code = testenv.Must(d.device.Load(d.root, k.object))
		testenv.Must(0, code.Link(nil))
		d.code[k.object] = code
	}
	kernarg := d.kernargs[a.Key%2] // so that new arguments come at the old address, and at another
	testenv.Must(binary.Encode(d.root.Find(kernarg.addr()).Bytes, binary.LittleEndian, a))
	dispatch := d.dispatch(code, kernarg, 0, 0)
	dispatch.Kernel = code.Base + vm.Addr(k.descriptor)
	dispatch.Grid, dispatch.Workgroup = a.Grid, [3]uint16{uint16(a.Size[0]), uint16(a.Size[1]), uint16(a.Size[2])}

	d.counts, d.executed = Counts{}, map[ir.Label]uint64{}
	d.machine.fuel, d.machine.keepsOrder = l.fuel, k.races
	err := d.try(dispatch)
	d.device.Tally()
	fault, faulted := errors.AsType[*FaultError](err)
	if faulted {
		err = nil
	}
	return launchResult{fault, d.counts, d.executed}, err
}

// faultText has all that must agree about a fault. The location stands for the PC, since each device has its own code.
func (r launchResult) faultText() string {
	if r.fault == nil {
		return "none"
	}
	f := r.fault
	return fmt.Sprintf("%+v in workgroup %d, wave %d, at %s: %s", f.Fault, f.Workgroup, f.Wave, f.Location, f.Instruction)
}

func (r launchResult) differences(want launchResult) (found []string) {
	if r.faultText() != want.faultText() {
		found = append(found, fmt.Sprintf("the fault is %s\nwant %s", r.faultText(), want.faultText()))
	}
	if r.counts.Dispatches == 0 {
		return found // the device does not count
	}
	if r.counts.WaveInstructions != want.counts.WaveInstructions {
		found = append(found, fmt.Sprintf("%d instructions ran, want %d",
			r.counts.WaveInstructions, want.counts.WaveInstructions))
	}
	kinds := maps.Clone(r.executed)
	maps.Copy(kinds, want.executed)
	for kind := range kinds {
		if r.executed[kind] != want.executed[kind] {
			return append(found, fmt.Sprintf("%s ran %d times, want %d", kind.Name, r.executed[kind], want.executed[kind]))
		}
	}
	return found
}
