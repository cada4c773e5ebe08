package jit

import (
	"slices"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/x86"
)

// A GPU hides the latency of memory behind other waves, and the host's own
// prefetcher loses track of rows that lie far apart. So each site remembers
// where it was some runs ago, and asks for what lies as far again ahead.

// A trail holds the low dwords of a site's last addresses. Waves and loops take
// turns, so those rise evenly only when some whole number of rounds apart.
type trail struct {
	runs      uint32
	skew      uint32 // by how much its lag falls short of usualLag
	due       uint32 // the count of runs at which to fit that again
	addresses [trailLength]uint32
}

const (
	trailLength = 256
	// A lag is at least enough runs to cover a miss. Until it is fitted, it suits the usual numbers of waves.
	leastLag, usualLag, greatestLag = 8, 64, 160
)

// fit chooses the least lag at which the trail rises most evenly.
// Nearly even will not do, since each break spoils a whole lag of prefetches.
func (t *trail) fit() {
	const compared = trailLength - greatestLag - 1
	rise := func(ago, lag uint32) uint32 {
		return t.addresses[(t.runs-ago)%trailLength] - t.addresses[(t.runs-ago-lag)%trailLength]
	}
	best, most := uint32(usualLag), compared/2
	for lag := uint32(leastLag); lag <= greatestLag && most < compared; lag++ {
		even := 0
		for ago := range uint32(compared) {
			if rise(ago, lag) == rise(ago+1, lag) {
				even++
			}
		}
		if even > most {
			best, most = lag, even
		}
	}
	t.skew, t.due = usualLag-best, t.runs+min(4*t.runs, 1<<20)
}

// Tune spends some microseconds, at most, on fitting prefetches to what waves have done.
func (m *Machine) Tune() {
	const looks = 16
	for range min(looks, len(m.filled)) {
		m.tuned = (m.tuned + 1) % len(m.filled)
		if t := &m.frame.trails[m.filled[m.tuned]]; int32(t.runs-t.due) >= 4*trailLength {
			t.fit()
			return
		}
	}
}

const (
	cacheLine = 64
	// maxPrefetches is about as many misses as a core can have in flight.
	maxPrefetches = 24
)

// noteLines adds what one access of a group touches, unless that is unknown or is the same for all lanes.
func (b *builder) noteLines(g *group, r *request) {
	if r.Space != ir.Global || g.loaded || b.opOf(g.offsets) != ir.OpTable {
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
	field := func(offset uintptr) x86.Operand {
		return x86.At(frameRegister, trailsOffset+int(p.site)*int(unsafe.Sizeof(trail{}))+int(offset)).Sized(4)
	}
	runs := field(unsafe.Offsetof(trail{}.runs))
	address := field(unsafe.Offsetof(trail{}.addresses)).Indexed(scratchRegister, 2)
	wrap := func() { e.Emit(x86.MOVZXB, turn, turn.Sized(1)) } // at trailLength
	e.Emit(x86.MOV, turn, runs)
	e.Emit(x86.ADD, turn, x86.Imm(1))
	e.Emit(x86.MOV, runs, turn)
	wrap()
	e.Emit(x86.MOV, address, base.Sized(4))
	e.Emit(x86.ADD, turn, field(unsafe.Offsetof(trail{}.skew)))
	e.Emit(x86.SUB, turn, x86.Imm(usualLag))
	wrap()
	e.Emit(x86.MOV, ahead.Sized(4), base.Sized(4))
	e.Emit(x86.SUB, ahead.Sized(4), address)
	e.Emit(x86.MOVSXD, ahead, ahead.Sized(4))
	for _, line := range p.lines {
		e.Emit(x86.PREFETCHT1, x86.At(base, line).Indexed(ahead, 0).Sized(4))
	}
}
