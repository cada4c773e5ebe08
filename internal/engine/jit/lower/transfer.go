package lower

import (
	"math"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// A transfer is a way for an access to move its data.
type transfer uint8

const (
	byLane    transfer = iota // in general registers, in a phase of its own
	byWindows                 // with whole vectors and picks
	byPieces                  // with one vector instruction for each lane, or for each 16 bytes
	byOffsets                 // with one host operation, for a dword at a constant offset in each lane
	byGather
	byResizing // with bytes or words that lie side by side
	byRows     // with short rows and shuffles of bytes
)

// quadBytes is the most that a host moves at once, if it is aligned.
const quadBytes = 16

// A transferPlan is a transfer, with what it needs.
type transferPlan struct {
	transfer
	windows *windows
	rows    *rows
}

// planKey is all that a plan follows from.
type planKey struct {
	kind                         ir.AccessKind
	size                         int
	indivisible, full, patterned bool
	pattern                      trace.Pattern
}

// planFor picks the fastest that suits an access. The pattern is that of its lanes, if it is known.
func (l *Lowerer) planFor(a *graph.Access, p *trace.Pattern, full bool) transferPlan {
	key := planKey{kind: a.Kind, size: int(a.Size), indivisible: a.Indivisible, full: full, patterned: p != nil}
	if p != nil {
		key.pattern = *p
	}
	chosen, ok := l.plans[key]
	if ok {
		return chosen
	}
	if p != nil {
		p = new(*p) // the plan outlasts the caller's
	}
	switch packed := full && p != nil && *p == l.linearPattern(key.size); {
	case a.Kind == ir.Load && a.Indivisible && full: // each lane's word is one piece
		chosen.transfer = byPieces
	case a.Kind.Atomic(), a.Kind == ir.Load && a.Indivisible:
	case key.size < 4 && packed:
		chosen.transfer = byResizing
	case a.Kind == ir.Load:
		chosen = l.planLoad(a, p, full)
	case key.size >= 4:
		chosen = l.planStore(a, p, full)
	}
	l.plans[key] = chosen
	return chosen
}

func (l *Lowerer) windowsFor(a *graph.Access, p *trace.Pattern, full bool) *windows {
	if p == nil || a.Size < 4 || !full && !l.isDisjoint(p, int(a.Size)) {
		return nil
	}
	return l.cover(p, a.Dwords())
}

func (l *Lowerer) planLoad(a *graph.Access, p *trace.Pattern, full bool) transferPlan {
	best, cost := transferPlan{transfer: byGather}, math.MaxInt
	switch {
	case a.Size < 4:
		best.transfer = byLane
	case full && a.Size == 4 && p != nil:
		best.transfer, cost = byOffsets, l.piecesCost(1)
	case full && (a.Size > 4 || !l.target.Broadcasts):
		best.transfer, cost = byPieces, l.piecesCost(a.Dwords())
	}
	if w := l.windowsFor(a, p, full); w != nil && w.cost(l.target) <= cost {
		best, cost = transferPlan{transfer: byWindows, windows: w}, w.cost(l.target)
	}
	if full && p != nil {
		if r := l.rowsFor(p, int(a.Size)); r != nil && r.cost() < cost {
			best = transferPlan{transfer: byRows, rows: r}
		}
	}
	return best
}

func (l *Lowerer) planStore(a *graph.Access, p *trace.Pattern, full bool) transferPlan {
	switch w := l.windowsFor(a, p, full); {
	case full && l.fillsQuads(p, int(a.Size)) && (w == nil || !l.target.Masks && !w.contiguous):
		return transferPlan{transfer: byPieces}
	case full && a.Size == 8 && p != nil && (w == nil || !l.target.Masks):
		return transferPlan{transfer: byPieces}
	case a.Indivisible && !full && !l.target.Masks: // a masked store may then go by the dword
	case w != nil && (!full || w.isDense(l.Lanes) || l.target.Masks):
		return transferPlan{transfer: byWindows, windows: w}
	}
	return transferPlan{transfer: byLane}
}
