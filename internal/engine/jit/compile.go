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

// compiler is one worker's storage for translating, which it uses again and again. It needs no lock.
type compiler struct {
	source      recentSource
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

func (c *compiler) timeSince(start time.Time) { c.effort.Time += time.Since(start) }

// inFrame finds words of the frame for an artifact. How many it needs is known only once it has been made,
// so it is made again if the guess was too low.
func (*compiler) inFrame(p *Program, guess int, compile func(first frame.Word) *artifact) *artifact {
	for {
		first := p.reserve(guess)
		a, limit := compile(first), first+frame.Word(guess)
		if a != nil && a.EndWord <= limit {
			p.unreserve(a.EndWord, limit)
			return a
		}
		p.unreserve(first, limit)
		if a == nil {
			return nil
		}
		guess = int(a.EndWord - first)
	}
}

// block translates one, or returns nil.
func (c *compiler) block(p *Program, b *trace.Block) *artifact {
	c.stage = Stage{Key: b.Key}
	c.show(p, Lift, listing(b.Instructions))
	c.effort.Instructions += uint64(len(b.Instructions))
	return c.inFrame(p, build.MostWords(b), func(first frame.Word) *artifact {
		c.builder.Block(&c.waves, &p.config, c.sourceOf(p), first, b)
		c.show(p, Build, &c.waves)
		a := c.translate(p)
		if a != nil {
			a.Exits = slices.Clone(c.waves.Exits)
		}
		return a
	})
}

// region compiles a kernel of some size, or returns nil.
func (c *compiler) region(p *Program, k *build.Kernel, instructions int) *artifact {
	const leastWords, wordsPerInstruction = 1024, 2
	c.stage = Stage{Key: build.EntryKeys(&k.Launch.Layout)[0], Region: true}
	c.effort.Instructions += uint64(instructions)
	return c.inFrame(p, leastWords+wordsPerInstruction*instructions, func(first frame.Word) *artifact {
		c.builder.Region(&c.waves, &p.config, c.sourceOf(p), first, k)
		c.show(p, Build, &c.waves)
		c.waves.DropRepeatedGuards(&c.placer.Order)
		c.show(p, Guards, &c.waves)
		c.waves.AddShortcuts()
		c.show(p, Shortcuts, &c.waves)
		a := c.translate(p)
		if a == nil {
			return nil
		}
		return c.withPrologue(p, a)
	})
}

// withPrologue completes the artifact of a region, or returns nil.
func (c *compiler) withPrologue(p *Program, a *artifact) *artifact {
	c.lowerer.Prologue(&c.host)
	prologue, fits := c.emit(p, a)
	if !fits {
		return nil
	}
	a.Region = &regionArtifact{Prologue: prologue, Result: c.lowerer.Result()}
	a.Region.Residue = c.waves.Residue(a.Region.References())
	return a
}

// translate takes the graph of waves through the passes that blocks and regions share, or returns nil.
func (c *compiler) translate(p *Program) *artifact {
	if len(c.waves.Nodes) > lower.MaxNodes {
		return nil
	}
	if c.target != p.target {
		c.target, c.emitter = p.target, p.target.NewEmitter()
	}
	c.liveness.Find(&c.waves, c.waves.Kept())
	c.liveness.Prune(&c.waves)
	c.show(p, Prune, &c.waves)
	routines, fits := c.routinesFor(c.waves.Products, p)
	if !fits {
		return nil
	}
	c.lowerer.Lower(&c.host, &c.waves, c.liveness.Live, routines, p.target.Target())
	a := &artifact{PC: c.stage.Key.PC, Sites: slices.Clone(c.waves.Sites), Counters: slices.Clone(c.waves.Counters)}
	a.Multiplies = len(routines) > 0
	_, fits = c.emit(p, a)
	if !fits {
		return nil
	}
	for _, r := range routines {
		if at := bytes.Index(a.Code, r.Bytes); at >= 0 {
			a.Pieces = append(a.Pieces, piece{at, at + r.Instructions})
		}
	}
	return a
}

// emit adds the code of the graph of host vectors to an artifact, and returns its offset there.
func (c *compiler) emit(p *Program, a *artifact) (offset int, fits bool) {
	c.show(p, Lower, &c.host)
	c.placer.Place(&c.host)
	c.show(p, Place, &c.host)
	code, fits := c.emitter.Compile(&c.host, &c.placer.Order)
	if !fits {
		return 0, false
	}
	c.show(p, Emit, disassembly{c.emitter, code})
	offset = len(a.Code)
	a.Code = appendAligned(a.Code, code.Bytes)
	a.Pieces = append(a.Pieces, piece{offset, offset + code.Instructions})
	a.EndWord, a.BelowFrame = c.host.EndWord, max(a.BelowFrame, code.BelowFrame)
	return offset, true
}

// appendAligned appends some code, and zeros up to where more can follow.
func appendAligned(image, code []byte) []byte {
	return slices.Concat(image, code, make([]byte, backend.Aligned(len(code))-len(code)))
}

func addressOf(bytes []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) }

// sourceOf returns the instructions of a program.
func (c *compiler) sourceOf(p *Program) ir.Source {
	if c.source.program != p {
		c.source = recentSource{program: p}
	}
	return &c.source
}

// recentSource remembers the instructions that it fetched last, which the
// look-ahead, the block and its later versions all ask for.
type recentSource struct {
	program *Program
	recent  [2048]struct {
		mode ir.Mode
		*ir.Instruction
	}
}

func (s *recentSource) Lanes() int { return s.program.config.Lanes }

func (s *recentSource) Fetch(pc uint64, mode ir.Mode) (*ir.Instruction, error) {
	r := &s.recent[pc/4%uint64(len(s.recent))]
	if r.Instruction != nil && r.PC == pc && r.mode == mode {
		return r.Instruction, nil
	}
	in, err := s.program.source.Fetch(pc, mode)
	r.mode, r.Instruction = mode, in
	return in, err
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
