package jit

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/backend"
	"github.com/wavetank/wavetank/internal/engine/jit/build"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/lower"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// A Stage is a translation as one pass has left it. It is valid only while [Options.Dump] runs.
type Stage struct {
	Key    trace.Key // at which the translation starts
	Region bool
	Pass   Pass
	Form   fmt.Stringer // a *graph.Graph, but before the first pass and after the last
}

// Pass names a step of the compiler.
type Pass uint8

// The passes, in order.
const (
	Lift Pass = iota
	Build
	Guards
	Shortcuts
	Prune
	Lower
	Place
	Emit
	Routine // makes the code for a kind of matrix product, when that is first met
)

func (p Pass) String() string {
	return [...]string{"lift", "build", "guards", "shortcuts", "prune", "lower", "place", "emit", "routine"}[p]
}

func (s Stage) String() string {
	kind := "block"
	if s.Region {
		kind = "region"
	}
	return fmt.Sprintf("%s at %v, after %v\n%v", kind, s.Key, s.Pass, s.Form)
}

// Validate reports how the stage's graph is broken, if it has one and that is.
func (s Stage) Validate() error {
	if g, ok := s.Form.(*graph.Graph); ok {
		return g.Validate()
	}
	return nil
}

// Effort measures translating.
type Effort struct {
	Time         time.Duration
	Instructions uint64 // one counts again for each translation that holds it
}

// compiler is one worker's storage for translating, which it uses again and again.
// Its callers hold the program's lock.
type compiler struct {
	tracer      trace.Tracer
	builder     build.Builder
	liveness    graph.Liveness
	lowerer     lower.Lowerer
	placer      graph.Placer
	waves, host graph.Graph
	emitter     backend.Emitter
	target      Target // of the emitter

	stage  Stage
	effort Effort
}

// block translates one, or returns nil.
func (c *compiler) block(p *Program, b *trace.Block) *translation {
	c.stage = Stage{Key: b.Key}
	c.show(p, Lift, listing(b.Instructions))
	c.builder.Block(&c.waves, &p.config, p.nextWord(), b)
	c.show(p, Build, &c.waves)
	c.effort.Instructions += uint64(len(b.Instructions))
	code := c.translate(p, &c.waves)
	if code == 0 {
		return nil
	}
	p.addWords(&c.waves, c.host.EndWord)
	return &translation{code: code, serial: p.layout.serial}
}

// region compiles a kernel, or returns nil.
func (c *compiler) region(p *Program, k *build.Kernel) *region {
	waves := new(graph.Graph)
	c.stage = Stage{Key: build.EntryKeys(&k.Launch.Layout)[0], Region: true}
	c.builder.Region(waves, &p.config, p.nextWord(), k)
	c.show(p, Build, waves)
	waves.DropRepeatedGuards(&c.placer.Order)
	c.show(p, Guards, waves)
	waves.AddShortcuts()
	c.show(p, Shortcuts, waves)
	code := c.translate(p, waves)
	if code == 0 {
		return nil
	}
	c.lowerer.Prologue(&c.host)
	prologue := c.emit(p, nil)
	if prologue == 0 {
		return nil
	}
	p.addWords(waves, c.host.EndWord)
	t := &translation{code: code, serial: p.layout.serial}
	return &region{translation: t, prologue: prologue, Result: c.lowerer.Result(), graph: waves}
}

// translate takes a graph of waves through the passes that blocks and regions share. It returns the address
// of the code, or 0.
func (c *compiler) translate(p *Program, waves *graph.Graph) uintptr {
	if len(waves.Nodes) > lower.MaxNodes {
		return 0
	}
	if c.target != p.target {
		c.target, c.emitter = p.target, p.target.NewEmitter()
	}
	c.liveness.Find(waves, waves.Kept())
	c.liveness.Prune(waves)
	c.show(p, Prune, waves)
	routines, fit := c.routinesFor(waves.Products, p)
	if !fit {
		return 0
	}
	c.lowerer.Lower(&c.host, waves, c.liveness.Live, routines, p.target.Target())
	return c.emit(p, routines)
}

// emit installs the code of the graph of host vectors, and returns its address, or 0. A host that refuses
// executable memory still gets right answers, and the statistics show why they are slow.
func (c *compiler) emit(p *Program, routines []backend.Code) uintptr {
	if err := p.installRoutines(c.emitter); err != nil {
		return 0
	}
	c.show(p, Lower, &c.host)
	c.placer.Place(&c.host)
	c.show(p, Place, &c.host)
	code, fits := c.emitter.Compile(&c.host, &c.placer.Order)
	if !fits {
		return 0
	}
	c.show(p, Emit, disassembly{c.emitter, code})
	installed, err := p.arena.install(code.Bytes)
	if err != nil {
		return 0
	}
	if p.options.Translated != nil {
		p.options.Translated(c.stage.Key.PC, installed[:code.Instructions])
		for _, r := range routines {
			if at := bytes.Index(installed, r.Bytes); at >= 0 {
				p.options.Translated(c.stage.Key.PC, installed[at:][:r.Instructions])
			}
		}
	}
	p.layout.belowBytes = max(p.layout.belowBytes, code.BelowFrame)
	return addressOf(installed)
}

func addressOf(bytes []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) }

func (p *Program) installRoutines(emitter backend.Emitter) error {
	if p.layout.suspend != 0 {
		return nil
	}
	code, leave := emitter.Routines()
	installed, err := p.arena.install(code.Bytes)
	if err != nil {
		return err
	}
	p.layout.suspend, p.layout.leave = addressOf(installed), addressOf(installed[leave:])
	return nil
}

func (p *Program) nextWord() frame.Word { return frame.Word(len(p.layout.exits)) }

// addWords makes room in the layout for a translation.
func (p *Program) addWords(g *graph.Graph, end frame.Word) {
	l := &p.layout
	l.serial++
	l.exits = append(l.exits, make([]*exit, end-p.nextWord())...)
	for _, e := range g.Exits {
		l.exits[e.Word] = &exit{Exit: e}
	}
	sites := slices.Clone(g.Sites)
	for i := range sites {
		l.exits[sites[i].Word] = &exit{site: &sites[i]}
	}
	p.counters = append(p.counters, g.Counters...)
}

func (c *compiler) show(p *Program, pass Pass, form fmt.Stringer) {
	if p.options.Dump != nil {
		c.stage.Pass, c.stage.Form = pass, form
		p.options.Dump(c.stage)
	}
}

type listing []*ir.Instruction

func (l listing) String() string {
	var text strings.Builder
	for _, in := range l {
		fmt.Fprintln(&text, in)
	}
	return text.String()
}

type disassembly struct {
	emitter backend.Emitter
	code    backend.Code
}

func (d disassembly) String() string {
	return d.emitter.Disassemble(d.code.Bytes[:d.code.Instructions])
}
