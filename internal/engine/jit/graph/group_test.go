package graph

import (
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/testenv"
)

// firstItem returns the global ID of each wave's first lane, given that of the workgroup's as its ID.
func firstItem(g *Graph) Ref {
	return g.Add(g.Scalar(OpGroupID, ir.B32, 0), g.Times(waveNumber(g), testLanes))
}

func TestThroughoutHoldsJustWhenEveryWavePasses(t *testing.T) {
	g := newGraph(Waves)
	item, limit := firstItem(g), g.Dword(1000) // the last wave is 64 ahead of the first
	for name, c := range map[string]struct {
		condition    Ref
		holds, fails []int32
	}{
		"below":       {g.Less(item, limit), []int32{0, 935}, []int32{936, 1000, -64, -1}},
		"signed":      {g.Compare(ir.OpLessS, item, limit), []int32{-1, 935, -1 << 31}, []int32{936, 1<<31 - 64}},
		"at least":    {g.AtMost(limit, item), []int32{1000, -65}, []int32{999, -64}},
		"widened":     {g.Less(g.Shl(g.Extend(item), 2), g.Qword(4000)), []int32{935}, []int32{936, -32}},
		"by its sign": {g.Compare(ir.OpLessS, g.Qword(-1000), g.SignExtend(item)), []int32{-1}, []int32{1<<31 - 64}},
	} {
		throughout := g.Throughout(c.condition)
		if throughout == 0 || !g.PerGroup(throughout) {
			t.Fatalf("%s: there is no condition of the workgroup", name)
		}
		for _, first := range slices.Concat(c.holds, c.fails) {
			var e Evaluator
			e.Start(g, 0, func(Ref) uint64 { return uint64(first) })
			if got := e.Scalar(throughout) != 0; got != slices.Contains(c.holds, first) {
				t.Errorf("%s: it is %v for a workgroup that starts at %d", name, got, first)
			}
		}
	}
}

// spreading returns a random term of the kind that [Graph.Throughout] takes apart.
func (e *expressions) spreading(t ir.Type, depth int) term {
	if depth == 0 {
		if e.random.IntN(2) == 0 {
			r := e.Scalar(OpLaunch, t, uint64(len(e.Nodes)))
			e.known[r] = e.alike(t)
			return term{r, e.known[r]}
		}
		first, step := e.number(t), oneOf(e.random, 1, 32, -1, -32, 1<<28)
		v := tabulate(func(w, _ int) uint64 { return (first + uint64(w*step)) & t.Ones() })
		return term{e.ByWave(t, func(w int) uint64 { return v[w][0] }), v}
	}
	switch choice := e.random.IntN(6); {
	case choice == 0:
		return e.apply(ir.OpShl, t, e.spreading(t, depth-1), e.constant(ir.B32, e.number(ir.B32)))
	case choice == 1:
		return e.apply(ir.OpMul, t, e.spreading(t, depth-1), e.constant(t, e.number(t)))
	case choice <= 3 && t == ir.B64:
		low := e.spreading(ir.B32, depth-1)
		sign := e.apply(ir.OpShrS, ir.B32, low, e.constant(ir.B32, 31))
		return e.apply(ir.OpPack, t, low, oneOf(e.random, sign, e.spreading(ir.B32, 0)))
	}
	return e.apply(ir.OpAdd, t, e.spreading(t, depth-1), e.spreading(t, depth-1))
}

func TestThroughoutNeverHoldsIfAWaveFails(t *testing.T) {
	seeds, held := testenv.Extent[uint64](5000, 500_000), uint64(0)
	for seed := range seeds {
		e := newExpressions(Waves, seed)
		width := oneOf(e.random, ir.B32, ir.B64)
		x, y := e.spreading(width, e.random.IntN(4)), e.spreading(width, e.random.IntN(2))
		condition := e.apply(oneOf(e.random, ir.OpLessU, ir.OpLessS), ir.B1, x, y)
		throughout := e.Throughout(condition.Ref)
		if throughout == 0 || e.evaluate(throughout)[0][0] == 0 {
			continue
		}
		held++
		for w := range testWaves {
			if condition.want[w][0] == 0 {
				use(e.Graph, condition.Ref)
				use(e.Graph, throughout)
				t.Fatalf("seed %d: wave %d fails on %#x and %#x\n%v", seed, w, x.want[w][0], y.want[w][0], e.Graph)
			}
		}
	}
	if held < seeds/10 {
		t.Errorf("only %d of %d conditions held for a workgroup", held, seeds)
	}
}

func TestAShortcutCoversTheGuardsThatAWorkgroupDecides(t *testing.T) {
	g := newGraph(Waves)
	offset := g.Extend(g.Times(waveNumber(g), 128))
	address, loaded := g.Add(g.Scalar(OpLaunch, ir.B64, 0), offset), input(g, ir.B64)
	locate(g, address, Site{To: 128})
	guard(g, g.IsZero(g.Scalar(OpGroupID, ir.B32, 0)))
	locate(g, address, Site{})
	locate(g, loaded, Site{To: 4})
	guard(g, g.IsZero(loaded))
	g.Continue(g.Jump())
	locate(g, address, Site{To: 4}) // alone, it is as cheap as a shortcut
	end(g)

	g.AddShortcuts()
	wantText(t, g, `
		b1:
			%1 b64 ~ launch s0
			%2 b1 ~ siteholds %1, 256 #0
			%3 b32 ~ group #0
			%4 b1 ~ eq %3, 0
			%5 b1 ~ and %2, %4
			%6 b64 ~ perwave [0 128 256]
			%7 b64 ~ sitehost %1 #0
			%8 b64 ~ add %6, %7
			if %5, the next 2 guards give %8, _
			%9 b64 ~ add %6, %1
			%10 b64 = locate %9 bytes 0 to 128 else x0
			guard %4 else x0
			%12 b64 = load [global+0]
			%13 b64 = locate %9 bytes 0 to 0 else x0
			%14 b64 = locate %12 bytes 0 to 4 else x0
			%15 b1 ~ eq %12, 0
			guard %15 else x0
			jump b2
		b2:
			%17 b64 = locate %9 bytes 0 to 4 else x0
			end`)
}
