package gpu

import (
	"container/list"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/vm"
)

// A device keeps the programs that it has run last, within these limits. The others are translated again, or
// read from the disk.
const (
	maxProgramBytes = 512 << 20
	maxPrograms     = 4096 // each has a few mappings of memory, of which a process gets only so many
)

// program is what the engine makes of one kernel, and of the functions in its code object that it calls.
type program struct {
	programKey
	source ir.Source // what it runs

	loading sync.Once
	engine.Program
	stored *storedProgram // nil if it is not kept on disk

	foreground atomic.Bool // no idle thread may translate for it

	// The rest is guarded by programTable.mu.
	users        int
	idle         *list.Element // if it has none
	bytes        int64         // when it last had none
	tallied      map[ir.Label]uint64
	talliedWhile *list.Element // idle as this, and so unchanged for as long as it still is
}

type programKey struct {
	code  *Code
	gpu   *target.GPU
	entry uint64 // of the kernel, or 0 for functions that the kernels of other code objects call
}

// programTable holds the programs of a device.
type programTable struct {
	mu    sync.Mutex
	all   map[programKey]*program
	idle  list.List // of *program, the last used first
	bytes int64
}

// acquire returns a program, which stays until it is released or its code is unloaded.
// The caller has entered a view, and has since found the code to be loaded.
func (d *Device) acquire(key programKey) *program {
	t := &d.programs
	t.mu.Lock()
	p := t.all[key]
	if p == nil {
		p = &program{programKey: key, source: key.code.sourceFor(key.gpu)}
		t.all[key] = p
	}
	if p.idle != nil {
		t.idle.Remove(p.idle)
	}
	p.idle = nil
	p.users++
	t.mu.Unlock()
	p.loading.Do(func() { d.load(p) })
	return p
}

func (d *Device) load(p *program) {
	config := &d.config
	options := engine.Options{
		Counts: config.Observer != nil, Eager: config.Eager, Origin: p.entry, Translated: p.code.translated,
		Background: func(view *vm.View, job func(engine.Machine)) bool { return d.translateIdly(p, view, job) },
	}
	if config.Dump != nil {
		options.Dump, options.Background = p.code.dump, nil
	}
	source := p.source
	stored := d.storedFormOf(p)
	if stored != nil {
		source = stored
	}
	loaded := d.engine.Load(source, options)
	if stored != nil {
		stored.restore(loaded)
	}
	d.programs.mu.Lock()
	defer d.programs.mu.Unlock()
	p.Program, p.stored = loaded, stored
}

// release ends a use of a program, and drops those that are then over the limits.
func (d *Device) release(p *program) {
	t := &d.programs
	t.mu.Lock()
	p.users--
	if p.users == 0 && t.all[p.programKey] == p && p.Program != nil {
		p.idle = t.idle.PushFront(p)
		bytes := p.Bytes()
		t.bytes, p.bytes = t.bytes+bytes-p.bytes, bytes
	}
	var dropped []*program
	for (t.bytes > d.maxProgramBytes || len(t.all) > maxPrograms) && t.idle.Len() > 0 {
		dropped = append(dropped, d.remove(t.idle.Back().Value.(*program)))
	}
	t.mu.Unlock()
	d.discard(dropped)
}

// remove takes a program out of the table, whose lock the caller holds.
func (d *Device) remove(p *program) *program {
	t := &d.programs
	if p.idle != nil {
		t.idle.Remove(p.idle)
	}
	delete(t.all, p.programKey)
	t.bytes -= p.bytes
	d.tally(p)
	return p
}

// dropPrograms discards those of a code object, which nothing runs any more.
func (d *Device) dropPrograms(c *Code) {
	t := &d.programs
	t.mu.Lock()
	var dropped []*program
	for key, p := range t.all {
		if key.code == c && p.Program != nil {
			dropped = append(dropped, d.remove(p))
		}
	}
	t.mu.Unlock()
	d.discard(dropped)
}

func (d *Device) discard(programs []*program) {
	d.save(programs)
	for _, p := range programs {
		p.Close()
	}
}

// Tally brings [Observer.Executed] up to date.
func (d *Device) Tally() {
	d.programs.mu.Lock()
	defer d.programs.mu.Unlock()
	for _, p := range d.programs.all {
		d.tally(p)
	}
}

// tally does that for one program. The caller holds the table's lock.
func (d *Device) tally(p *program) {
	o := d.config.Observer
	if o == nil || p.Program == nil || p.idle != nil && p.idle == p.talliedWhile {
		return
	}
	executed := p.Executed()
	for kind, times := range executed {
		o.Executed(kind, times-p.tallied[kind])
	}
	p.tallied, p.talliedWhile = executed, p.idle
}

// translateIdly runs a job on a thread that has nothing else to do, if there is one.
func (d *Device) translateIdly(p *program, view *vm.View, job func(engine.Machine)) (accepted bool) {
	if p.foreground.Load() {
		return false
	}
	w := d.workers.takeIdle()
	if w == nil {
		return false
	}
	w.view.ActFor(vm.NoAgent)
	entered := w.view.Enter(view.Snapshot()) // which keeps the code mapped, even after the dispatch
	if !entered || p.code.unloaded.Load() {
		d.workers.give(w)
		return false
	}
	d.acquire(p.programKey)
	d.users.Go(func() {
		defer d.release(p)
		defer d.workers.give(w)
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		defer func() {
			if cause := recover(); cause != nil { // a runner will meet it again, and report it
				p.foreground.Store(true)
				w.machine = d.engine.NewMachine()
			}
		}()
		job(w.machine)
	})
	return true
}

// programOf returns what a wave of the dispatch runs in a code object.
// The caller has entered a view, and has since found the code to be loaded.
func (r *runner) programOf(c *Code) *program {
	if r.program == nil || r.program.code != c {
		r.program = r.launch.programOf(c)
	}
	return r.program
}

func (l *launch) programOf(c *Code) *program {
	l.acquiring.Lock()
	defer l.acquiring.Unlock()
	for _, p := range l.programs {
		if p.code == c {
			return p
		}
	}
	key := programKey{code: c, gpu: l.gpu}
	if c == l.code {
		key.entry = l.setup.layout.PC
	}
	l.programs = append(l.programs, l.device.acquire(key))
	return l.programs[len(l.programs)-1]
}
