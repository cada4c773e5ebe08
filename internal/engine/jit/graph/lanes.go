package graph

import "github.com/wavetank/wavetank/internal/engine/ir"

// EveryLane returns the bits of a full mask.
func (g *Graph) EveryLane() uint64 { return 1<<g.Lanes - 1 }

// Implies reports whether every bit of x is evidently set in y.
func (g *Graph) Implies(x, y Ref) bool {
	const depth = 4
	return g.implies(x, y, depth)
}

func (g *Graph) implies(x, y Ref, depth int) bool {
	switch {
	case x == y:
		return true
	case depth == 0:
		return false
	case g.Static(x) && g.Static(y):
		for wave := range max(g.Waves, 1) {
			if g.InWave(x, wave)&^g.InWave(y, wave) != 0 {
				return false
			}
		}
		return true
	case g.OpOf(x) == ir.OpAnd:
		return g.implies(g.Arg(x, 0), y, depth-1) || g.implies(g.Arg(x, 1), y, depth-1)
	case g.OpOf(x) == ir.OpLanes && g.OpOf(y) == ir.OpLanes,
		g.OpOf(x) == ir.OpPack && g.OpOf(y) == ir.OpPack && g.Is(g.Arg(x, 1), 0):
		return g.implies(g.Arg(x, 0), g.Arg(y, 0), depth)
	}
	return false
}

// Mask returns the lane mask whose bits are in a word. A mask that went through scalar registers in the
// current block comes back as it was, so that it can stay in vector registers.
func (g *Graph) Mask(word Ref) Ref {
	n := g.Nodes[word]
	switch all := g.EveryLane(); {
	case n.Op == ir.OpConst && (n.Imm&all == 0 || n.Imm&all == all):
		return Bool(n.Imm&all != 0)
	case n.Op == ir.OpConst:
		word = g.Const(ir.B64, n.Imm&all)
	case n.Op == OpPerWave && g.isAllOrNone(word):
		return g.ByWave(ir.B1, func(wave int) uint64 { return g.InWave(word, wave) })
	case n.Op == ir.OpSelect && g.Is(n.Args[0], all) && g.Is(n.Args[1], 0):
		return n.Args[2]
	case n.Op == ir.OpPack && g.Lanes <= 32 && g.OpOf(n.Args[0]) == ir.OpSelect:
		return g.Mask(n.Args[0])
	case g.facts[word].ballotIn != g.current:
	case n.Op == ir.OpBallot:
		return n.Args[0]
	case n.Op == ir.OpLow || n.Op == ir.OpPack:
		return g.Mask(n.Args[0])
	default:
		r, ok := g.masks[word]
		if !ok {
			r = g.Binary(n.Op, g.Mask(n.Args[0]), g.Mask(n.Args[1]))
			g.masks[word] = r
		}
		return r
	}
	return g.Intern(&Node{Op: ir.OpLanes, Type: ir.B1, Varying: true, Args: [4]Ref{g.Resize(word, ir.B64)}})
}

func (g *Graph) isAllOrNone(static Ref) bool {
	for wave := range g.Waves {
		if lanes := g.InWave(static, wave) & g.EveryLane(); lanes != 0 && lanes != g.EveryLane() {
			return false
		}
	}
	return true
}

// PossibleLanes returns those whose bits a word may have.
func (g *Graph) PossibleLanes(word Ref) uint64 {
	const depth = 6
	return g.possibleLanes(word, depth)
}

func (g *Graph) possibleLanes(word Ref, depth int) uint64 {
	n := &g.Nodes[word]
	of := func(i int) uint64 { return g.possibleLanes(n.Args[i], depth-1) }
	switch {
	case n.Op == ir.OpConst:
		return n.Imm
	case n.Op == OpPerWave:
		var lanes uint64
		for wave := range g.Waves {
			lanes |= g.InWave(word, wave)
		}
		return lanes
	case depth == 0:
	case n.Op == ir.OpAnd:
		return of(0) & of(1)
	case n.Op == ir.OpOr || n.Op == ir.OpXor || n.Op == ir.OpSelect:
		return of(0) | of(1)
	case n.Op == ir.OpLow || n.Op == ir.OpHigh || n.Op == ir.OpPack:
		return n.Fold(of(0), of(1), 0)
	}
	return n.Type.Ones()
}

// KnownMask returns the bits of a mask, if they are constant.
func (g *Graph) KnownMask(mask Ref) (uint64, bool) {
	if g.OpOf(mask) == ir.OpLanes {
		return g.Known(g.Nodes[mask].Args[0])
	}
	c, ok := g.Known(mask)
	return -c & g.EveryLane(), ok
}

// Ballot returns the bits of a lane mask.
func (g *Graph) Ballot(mask Ref) Ref {
	all := g.Const(ir.B64, g.EveryLane())
	switch {
	case !g.Varies(mask):
		return g.OrZero(mask, all)
	case g.OpOf(mask) == ir.OpLanes:
		return g.And(g.Nodes[mask].Args[0], all)
	}
	bits := g.Local(Node{Op: ir.OpBallot, Type: ir.B64, Args: [4]Ref{mask}})
	if g.Level == Waves && g.Lanes == 32 {
		return g.Extend(g.Low(bits)) // the form in which it comes back from a register
	}
	return bits
}

// ReadLane returns x as it is in the uniform lane, which is taken modulo their number.
func (g *Graph) ReadLane(x, lane Ref) Ref { return g.readLane(x, lane, 0) }

func (g *Graph) readLane(x, lane Ref, imm uint64) Ref {
	if !g.Varies(x) {
		return x
	}
	n := g.Nodes[x]
	lane = g.And(lane, g.Dword(g.Lanes-1))
	i, constant := g.Known(lane)
	switch {
	case n.Op == ir.OpTable && constant:
		return g.Dword(int(g.tables[n.Imm][i]))
	case n.Op == OpAffine:
		return g.Add(n.Args[0], g.Resize(g.ReadLane(g.Table(TableID(n.Imm)), lane), n.Type))
	case n.Op == OpSplat:
		return n.Args[0]
	case g.Level == HostVectors:
		return g.Scalar(ir.OpReadLane, ir.B32, 0, x, lane)
	case n.Type == ir.B64:
		return g.Pack(g.readLane(g.Low(x), lane, imm), g.readLane(g.High(x), lane, imm))
	}
	return g.Local(Node{Op: ir.OpReadLane, Type: ir.B32, Imm: imm, Args: [4]Ref{x, lane}})
}

// IsWithin reports whether a mask evidently has no lane outside the bits of a word.
func (g *Graph) IsWithin(mask, word Ref) bool {
	const depth = 4
	var within func(mask Ref, depth int) bool
	within = func(mask Ref, depth int) bool {
		switch n := &g.Nodes[mask]; {
		case n.Op == ir.OpLanes:
			return g.Implies(n.Args[0], word)
		case n.Op == ir.OpAnd && depth > 0:
			return within(n.Args[0], depth-1) || within(n.Args[1], depth-1)
		}
		return false
	}
	return within(mask, depth)
}

// AnyIfInactive is the Imm of an [ir.OpReadLane] whose result does not matter unless the lane is active.
const AnyIfInactive = 1

// ReadActiveLane is like [Graph.ReadLane], for such a use.
func (g *Graph) ReadActiveLane(x, lane Ref) Ref { return g.readLane(x, lane, AnyIfInactive) }

// Shuffle gives each lane x as it is in the lane that it names, modulo their number.
func (g *Graph) Shuffle(x, from Ref) Ref {
	if !g.Varies(x) || !g.Varies(from) {
		return g.ReadLane(x, from)
	}
	return g.Vector(ir.OpShuffle, ir.B32, ir.B32, 0, x, from)
}
