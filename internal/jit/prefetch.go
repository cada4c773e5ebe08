package jit

import (
	"slices"
	"unsafe"

	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/jit/x86"
)

// A GPU hides the latency of memory behind other waves, and the host's own
// prefetcher loses track of rows that lie far apart. So each site remembers
// where it was some runs ago, and asks for what lies as far again ahead.

// A trail holds the low dwords of a site's last addresses. The waves of a
// workgroup take turns, so its length is a multiple of their usual numbers.
type trail [64]uint32

const (
	cacheLine = 64
	// maxPrefetches is about as many misses as a core can have in flight.
	maxPrefetches = 24
)

// noteLines adds what one access of a group touches, unless that is unknown or is the same for all lanes.
func (b *builder) noteLines(g *group, r *request) {
	if r.Space != ir.Global || b.opOf(g.offsets) != ir.OpTable {
		return
	}
	table := b.tables[b.nodes[g.offsets].imm].Value()
	for _, offset := range table[:b.lanes] {
		line := (int(offset) + r.displacement) &^ (cacheLine - 1)
		if n := len(g.lines); n <= maxPrefetches && (n == 0 || g.lines[n-1] != line) && !slices.Contains(g.lines, line) {
			g.lines = append(g.lines, line)
		}
	}
}

func (b *builder) prefetch(g *group) {
	if 0 < len(g.lines) && len(g.lines) <= maxPrefetches {
		b.prefetches = append(b.prefetches, prefetch{g.site, g.lines})
		b.scalar(opPrefetch, ir.Void, uint64(len(b.prefetches)-1), g.base)
	}
}

// A prefetch is for the lines at some offsets from a base.
type prefetch struct {
	site  siteID
	lines []int
}

func (e *emitter) emitPrefetch(n *node) {
	p, base := e.prefetches[n.imm], e.register(n.args[0])
	turn, ahead := scratchRegister.Sized(4), secondScratch
	runs := x86.At(frameRegister, p.site.offset()+int(unsafe.Offsetof(site{}.runs))).Sized(4)
	oldest := x86.At(frameRegister, trailsOffset+int(p.site)*int(unsafe.Sizeof(trail{}))).Indexed(scratchRegister, 2).Sized(4)
	e.Emit(x86.MOV, turn, runs)
	e.Emit(x86.ADD, turn, x86.Imm(1))
	e.Emit(x86.AND, turn, x86.Imm(int64(len(trail{})-1)))
	e.Emit(x86.MOV, runs, turn)
	e.Emit(x86.MOV, ahead.Sized(4), base.Sized(4))
	e.Emit(x86.SUB, ahead.Sized(4), oldest)
	e.Emit(x86.MOV, oldest, base.Sized(4))
	e.Emit(x86.MOVSXD, ahead, ahead.Sized(4))
	for _, line := range p.lines {
		e.Emit(x86.PREFETCHT1, x86.At(base, line).Indexed(ahead, 0).Sized(4))
	}
}
