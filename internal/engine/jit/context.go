package jit

import (
	"sync/atomic"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/backend"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// context is what one machine keeps for one program: above all, the frame. Since no other machine sees that,
// code links to other code and counts its runs without any lock.
type context struct {
	program *Program
	layout  layout   // that the frame has room for
	words   []uint64 // the frame, from its base on. It moves only under Program.mu
	below   int      // bytes that it has before its base

	stamp  vm.Stamp     // of the view that the sites were filled from
	filled []frame.Word // the sites that are not empty
	loaded *binding     // whose parameters the frame has last been given
	watching
}

// contextFor returns the machine's context for a program, with no site that the view does not allow.
func (m *Machine) contextFor(p *Program, view *vm.View) *context {
	if m.context == nil || m.context.program != p {
		p.mu.Lock()
		if p.contexts[m] == nil {
			p.contexts[m] = &context{program: p}
			p.contexts[m].grow()
		}
		m.context = p.contexts[m]
		p.mu.Unlock()
	}
	c := m.context
	if stamp := view.Stamp(); stamp != c.stamp {
		c.emptySites()
		c.stamp = stamp
	}
	return c
}

func (c *context) emptySites() {
	for _, w := range c.filled {
		c.site(w).Limit = 0
	}
	c.filled = c.filled[:0]
}

// admit makes sure that the frame has room for a translation.
func (c *context) admit(t *translation) {
	if t.serial > c.layout.serial {
		c.program.mu.Lock()
		defer c.program.mu.Unlock()
		c.grow()
	}
}

// grow catches up with the program's layout. The caller holds its lock.
func (c *context) grow() {
	c.layout = c.program.layout
	if len(c.layout.exits) > len(c.words) || c.layout.belowBytes > c.below {
		const alignedWords = backend.Alignment / 8
		before := c.bytes()
		c.below = max(c.below, 2*c.layout.belowBytes)
		storage := make([]uint64, c.below/8+alignedWords+max(len(c.words), 2*len(c.layout.exits)))[c.below/8:]
		storage = storage[-uintptr(unsafe.Pointer(&storage[0]))%backend.Alignment/8:]
		copy(storage, c.words)
		c.words = storage[:len(storage):len(storage)]
		c.program.bytes.Add(c.bytes() - before)
	}
	h := c.header()
	h.Suspend, h.Origin = c.layout.suspend, c.program.config.Origin
	for rom := range ir.ROM(ir.NumROMs()) {
		h.ROMs[rom] = uintptr(unsafe.Pointer(&rom.Rows()[0]))
	}
}

func (c *context) bytes() int64 { return int64(c.below + 8*len(c.words)) }

func (c *context) header() *frame.Header { return (*frame.Header)(unsafe.Pointer(&c.words[0])) }

func (c *context) site(w frame.Word) *frame.Site { return (*frame.Site)(unsafe.Pointer(&c.words[w])) }

// count returns the value of a counter, which the machine may be changing. The caller holds the program's lock.
func (c *context) count(w frame.Word) uint64 {
	if int(w) >= len(c.words) {
		return 0
	}
	return atomic.LoadUint64(&c.words[w])
}

// describe tells the code where a wave's memories are.
func (c *context) describe(w *wave.Wave, view *vm.View) {
	h := c.header()
	h.Exact = view.Exact()
	h.LDS, h.LDSBytes = addressOf(w.LDS), uintptr(len(w.LDS))
	h.Scratch = addressOf(w.Scratch)
	h.ScratchBytes = uintptr(uint32(min(len(w.Scratch), frame.MaxRange)) / uint32(c.program.config.Lanes))
	h.Polls = wave.PollLimit
}

// fill caches the range in which a site has missed. It reports false if no one range holds the accesses.
func (c *context) fill(s *graph.Site, view *vm.View) bool {
	h := c.header()
	around, ok := frame.SiteAround(view, h.MissAddress+uint64(s.From), s.Write)
	site := around.Narrowed(s.From, s.To)
	if !ok || !site.Passes(h.MissAddress, h.MissSpan) {
		return false
	}
	if c.site(s.Word).Limit == 0 {
		c.filled = append(c.filled, s.Word)
	}
	watched := c.watch(s.Word, h.MissAddress)
	if watched {
		site = site.Only(h.MissAddress, h.MissSpan)
	}
	site.Ahead = c.site(s.Word).Ahead
	*c.site(s.Word) = site
	return true
}
