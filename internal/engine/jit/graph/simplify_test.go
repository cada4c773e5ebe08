package graph

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/testenv"
)

const testWaves, testLanes = 3, 32

// values are those of an expression, by wave and lane.
type values [testWaves][testLanes]uint64

func tabulate(f func(w, lane int) uint64) *values {
	var v values
	for w := range v {
		for lane := range v[w] {
			v[w][lane] = f(w, lane)
		}
	}
	return &v
}

func bit(x bool) uint64 {
	if x {
		return 1
	}
	return 0
}

// meaning is what an operation gives for operands of type t. It shares no code with [Node.Fold].
func meaning(op ir.Op, t ir.Type, x, y, z uint64) uint64 {
	width := uint64(t.Bits())
	signed := func(x uint64) int64 { return int64(x<<(64-width)) >> (64 - width) }
	switch op {
	case ir.OpAdd:
		return x + y
	case ir.OpSub:
		return x - y
	case ir.OpMul:
		return x * y
	case ir.OpMulHighU:
		return x * y >> 32
	case ir.OpMulHighS:
		return uint64(signed(x) * signed(y) >> 32)
	case ir.OpAnd:
		return x & y
	case ir.OpOr:
		return x | y
	case ir.OpXor:
		return x ^ y
	case ir.OpShl:
		return x << (y % width)
	case ir.OpShrU:
		return x >> (y % width)
	case ir.OpShrS:
		return uint64(signed(x) >> (y % width))
	case ir.OpMinU:
		return min(x, y)
	case ir.OpMinS:
		return uint64(min(signed(x), signed(y)))
	case ir.OpMaxU:
		return max(x, y)
	case ir.OpMaxS:
		return uint64(max(signed(x), signed(y)))
	case ir.OpEqual:
		return bit(x == y)
	case ir.OpLessU:
		return bit(x < y)
	case ir.OpLessS:
		return bit(signed(x) < signed(y))
	case ir.OpSelect:
		return [...]uint64{y, x}[z]
	case ir.OpOnesCount:
		return uint64(bits.OnesCount64(x))
	case ir.OpLeadingZeros:
		return width - uint64(bits.Len64(x))
	case ir.OpTrailingZeros:
		return min(width, uint64(bits.TrailingZeros64(x)))
	case ir.OpPack:
		return y<<32 | x
	case ir.OpLow, OpSplat:
		return x
	case ir.OpHigh:
		return x >> 32
	case OpSignExtend:
		return uint64(signed(x))
	case OpCarry:
		return bit(x+y > math.MaxUint32)
	}
	panic("no meaning for " + nameOf(op))
}

// A term is what the graph has made of an expression, and the values that the expression has as it was written.
type term struct {
	Ref
	want *values
}

// expressions builds random ones from few leaves, so that they often have parts in common.
type expressions struct {
	*Graph
	random *rand.Rand
	terms  map[ir.Type][]term
	known  map[Ref]*values // of the leaves, and of the nodes that have been evaluated
	scalar [4]*values      // registers
}

func newExpressions(level Level, seed uint64) *expressions {
	e := &expressions{
		Graph: newGraph(level), random: rand.New(rand.NewPCG(seed, 0)),
		terms: map[ir.Type][]term{}, known: map[Ref]*values{0: {}},
	}
	for _, t := range []ir.Type{ir.B1, ir.B32, ir.B64} {
		e.leaf(e.NewPhi(t, false), e.byWave(t))
		e.leaf(e.NewPhi(t, true), tabulate(func(int, int) uint64 { return e.number(t) }))
	}
	if level == Waves {
		e.addLeavesOfWaves()
	}
	return e
}

func (e *expressions) addLeavesOfWaves() {
	e.leaf(e.Scalar(OpGroupID, ir.B32, 0), e.alike(ir.B32))
	e.leaf(e.Scalar(OpLaunch, ir.B32, 0), e.alike(ir.B32))
	e.leaf(e.Scalar(OpLaunch, ir.B64, 2), e.alike(ir.B64))
	for r := range e.scalar {
		e.scalar[r] = e.byWave(ir.B32)
		e.add(e.Scalar(ir.OpScalar, ir.B32, uint64(r)), e.scalar[r])
	}
	for _, t := range []ir.Type{ir.B32, ir.B64} {
		v := e.byWave(t)
		e.add(e.ByWave(t, func(w int) uint64 { return v[w][0] }), v)
		base, stride := e.operand(t), uint32(e.number(ir.B32))
		if !e.Varies(base.Ref) {
			table := e.Tabulate(func(lane int) uint32 { return stride * uint32(lane) })
			sum := func(w, lane int) uint64 { return (base.want[w][0] + uint64(stride*uint32(lane))) & t.Ones() }
			e.add(e.Affine(base.Ref, table), tabulate(sum))
		}
	}
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// number favours those at which operations wrap or rules apply.
func (e *expressions) number(t ir.Type) uint64 {
	edge := oneOf[uint64](e.random, 0, 0, 0, 2, 32, 64, 1<<31, 1<<32, 1<<63, 1<<e.random.IntN(64), e.random.Uint64())
	return (edge + oneOf[uint64](e.random, 0, 0, 1, math.MaxUint64)) & t.Ones()
}

func (e *expressions) alike(t ir.Type) *values {
	x := e.number(t)
	return tabulate(func(int, int) uint64 { return x })
}

func (e *expressions) byWave(t ir.Type) *values {
	x := [testWaves]uint64{e.number(t), e.number(t), e.number(t)}
	return tabulate(func(w, _ int) uint64 { return x[w] })
}

func (e *expressions) add(r Ref, want *values) term {
	t := e.TypeOf(r)
	e.terms[t] = append(e.terms[t], term{r, want})
	return term{r, want}
}

func (e *expressions) leaf(r Ref, v *values) { e.known[r] = e.add(r, v).want }

func (e *expressions) constant(t ir.Type, x uint64) term {
	return term{e.Const(t, x), tabulate(func(int, int) uint64 { return x & t.Ones() })}
}

func (e *expressions) operand(t ir.Type) term {
	all := e.terms[t]
	switch e.random.IntN(4) {
	case 0:
		return e.constant(t, e.number(t))
	case 1:
		return oneOf(e.random, all...)
	}
	return oneOf(e.random, all[max(0, len(all)-3):]...)
}

func (e *expressions) apply(op ir.Op, t ir.Type, operands ...term) term {
	none := term{0, e.known[0]}
	operands = append(operands, none, none)
	x, y, z := operands[0], operands[1], operands[2]
	var negated uint64
	if Compares(op) {
		negated = e.number(ir.B1)
	}
	want := tabulate(func(w, lane int) uint64 {
		return meaning(op, e.TypeOf(x.Ref), x.want[w][lane], y.want[w][lane], z.want[w][lane])&t.Ones() ^ negated
	})
	r := e.Apply(op, t, negated, x.Ref, y.Ref, z.Ref)
	if e.TypeOf(r) != t {
		panic(fmt.Sprintf("a %s gave a %v, want a %v", nameOf(op), e.TypeOf(r), t))
	}
	return e.add(r, want)
}

// grow adds an operation, or a few that compilers use together.
func (e *expressions) grow() {
	t, anyType := oneOf(e.random, ir.B32, ir.B64), oneOf(e.random, ir.B1, ir.B32, ir.B64)
	switch e.random.IntN(14) {
	case 0, 1, 2, 3:
		e.apply(oneOf(e.random, ir.OpAdd, ir.OpAdd, ir.OpSub, ir.OpMul), t, e.operand(t), e.operand(t))
	case 4, 5:
		e.apply(oneOf(e.random, ir.OpAnd, ir.OpOr, ir.OpXor), anyType, e.operand(anyType), e.operand(anyType))
	case 6, 7:
		e.apply(oneOf(e.random, ir.OpShl, ir.OpShrU, ir.OpShrS), t, e.operand(t), e.operand(ir.B32))
	case 8:
		e.apply(oneOf(e.random, ir.OpEqual, ir.OpLessU, ir.OpLessS), ir.B1, e.operand(t), e.operand(t))
	case 9:
		e.apply(ir.OpSelect, anyType, e.operand(anyType), e.operand(anyType), e.operand(ir.B1))
	case 10:
		e.growHalves()
	case 11:
		e.growCarry()
	case 12:
		e.growMask()
	default:
		e.apply(oneOf(e.random, ir.OpMinU, ir.OpMinS, ir.OpMaxU, ir.OpMaxS), t, e.operand(t), e.operand(t))
		e.apply(oneOf(e.random, ir.OpMulHighU, ir.OpMulHighS), ir.B32, e.operand(ir.B32), e.operand(ir.B32))
		e.apply(oneOf(e.random, ir.OpOnesCount, ir.OpLeadingZeros, ir.OpTrailingZeros), ir.B32, e.operand(t))
	}
}

func (e *expressions) growHalves() {
	word, x, zero := e.operand(ir.B64), e.operand(ir.B32), e.constant(ir.B32, 0)
	low, high := e.apply(ir.OpLow, ir.B32, word), e.apply(ir.OpHigh, ir.B32, word)
	sign := e.apply(ir.OpShrS, ir.B32, x, e.constant(ir.B32, oneOf[uint64](e.random, 31, 31, 30)))
	halves := [][]term{{low, high}, {x, high}, {x, sign}, {x, zero}, {zero, x}, {x, e.operand(ir.B32)}}
	pair := oneOf(e.random, halves...)
	if e.Level == Waves || !e.Varies(pair[0].Ref) && !e.Varies(pair[1].Ref) { // the host packs no vectors
		e.apply(ir.OpPack, ir.B64, pair...)
	}
}

func (e *expressions) growCarry() {
	if e.Level == HostVectors {
		return
	}
	carry := e.apply(OpCarry, ir.B1, e.operand(ir.B32), e.operand(ir.B32))
	masked := e.apply(ir.OpAnd, ir.B1, carry, e.operand(ir.B1))
	above := e.apply(ir.OpAdd, ir.B32, e.operand(ir.B32), e.operand(ir.B32))
	one := e.apply(ir.OpSelect, ir.B32, e.constant(ir.B32, 1), e.constant(ir.B32, 0), oneOf(e.random, carry, masked))
	e.apply(ir.OpAdd, ir.B32, above, one)
}

func ballotOf(mask *values) *values {
	var words [testWaves]uint64
	for w := range mask {
		for lane, set := range mask[w] {
			words[w] |= set << lane
		}
	}
	return tabulate(func(w, _ int) uint64 { return words[w] })
}

func lanesOf(word *values) *values {
	return tabulate(func(w, lane int) uint64 { return word[w][0] >> lane & 1 })
}

func (e *expressions) growMask() {
	mask := e.operand(ir.B1)
	e.add(e.Ballot(mask.Ref), ballotOf(mask.want))
	if word := e.operand(ir.B64); !e.Varies(word.Ref) {
		e.add(e.Mask(word.Ref), lanesOf(word.want))
	}
}

// evaluate returns the values of a node as it stands in the graph.
func (e *expressions) evaluate(r Ref) *values {
	if e.known[r] == nil {
		e.known[r] = e.compute(r)
	}
	return e.known[r]
}

func (e *expressions) compute(r Ref) *values {
	n := e.Nodes[r]
	x, y, z := e.evaluate(n.Args[0]), e.evaluate(n.Args[1]), e.evaluate(n.Args[2])
	switch n.Op {
	case ir.OpBallot:
		return ballotOf(x)
	case ir.OpLanes:
		return lanesOf(x)
	}
	return tabulate(func(w, lane int) uint64 {
		switch {
		case e.Static(r):
			return e.InWave(r, w)
		case n.Op == ir.OpScalar && n.Type == ir.B64:
			return e.scalar[n.Imm+1][w][0]<<32 | e.scalar[n.Imm][w][0]
		case n.Op == ir.OpScalar:
			return e.scalar[n.Imm][w][0]
		case n.Op == OpAffine:
			return (x[w][lane] + uint64(e.Entries(TableID(n.Imm))[lane])) & n.Type.Ones()
		}
		return meaning(n.Op, n.Operand, x[w][lane], y[w][lane], z[w][lane])&n.Type.Ones() ^ n.Imm
	})
}

// check compares each term with its expression, and then validates the graph with all terms in use.
func (e *expressions) check() error {
	for _, t := range []ir.Type{ir.B1, ir.B32, ir.B64} {
		for _, x := range e.terms[t] {
			use(e.Graph, x.Ref)
			if got := e.evaluate(x.Ref); *got != *x.want {
				return fmt.Errorf("the last value that is stored is\n%#x, want\n%#x", *got, *x.want)
			}
		}
	}
	e.Finish(EndWave, 0, 0)
	return e.Validate()
}

// eachExpressions visits some seeded random sets of them.
func eachExpressions(t *testing.T, level Level, visit func(*expressions) error) {
	for seed := range testenv.Extent[uint64](1500, 100_000) {
		e := newExpressions(level, seed)
		for range 40 {
			e.grow()
		}
		if err := visit(e); err != nil {
			t.Fatalf("seed %d: %v\n%v", seed, err, e.Graph)
		}
	}
}

func TestSimplifyingKeepsValues(t *testing.T) {
	t.Run("waves", func(t *testing.T) { eachExpressions(t, Waves, (*expressions).check) })
	t.Run("host vectors", func(t *testing.T) { eachExpressions(t, HostVectors, (*expressions).check) })
}

func TestEvaluatorAgreesWithPlainGo(t *testing.T) {
	var evaluator Evaluator
	eachExpressions(t, Waves, func(e *expressions) error {
		for w := range testWaves {
			evaluator.Start(e.Graph, w, func(leaf Ref) uint64 { return e.evaluate(leaf)[w][0] })
			for _, terms := range e.terms {
				for _, x := range terms {
					if err := e.checkEvaluator(&evaluator, x, w); err != nil {
						return err
					}
				}
			}
		}
		return nil
	})
}

func (e *expressions) checkEvaluator(evaluator *Evaluator, x term, w int) error {
	switch {
	case !e.Varies(x.Ref):
		if got := evaluator.Scalar(x.Ref); got != x.want[w][0] {
			return fmt.Errorf("node %d is %#x in wave %d, want %#x", x.Ref, got, w, x.want[w][0])
		}
	case e.OpOf(x.Ref) == OpAffine:
		var register wave.Register
		evaluator.Vector(x.Ref, &register)
		for lane, want := range x.want[w] {
			if register[lane] != uint32(want) {
				return fmt.Errorf("node %d is %#x in wave %d, want %#x", x.Ref, register, w, x.want[w])
			}
		}
	}
	return nil
}

func TestSimplifyingFindsTheCheaperForm(t *testing.T) {
	g := newGraph(Waves)
	x, y, c := g.NewPhi(ir.B32, false), g.NewPhi(ir.B32, false), g.NewPhi(ir.B1, false)
	p, q, mask := g.NewPhi(ir.B64, false), g.NewPhi(ir.B64, false), g.NewPhi(ir.B1, true)
	group := g.Scalar(OpGroupID, ir.B32, 0)
	float := func(x float32) Ref { return g.Const(ir.B32, uint64(math.Float32bits(x))) }
	carry := g.OneIf(g.Compare(OpCarry, g.Low(p), g.Low(q)))
	wideSum := g.Pack(g.Add(g.Low(p), g.Low(q)), g.Add(g.Add(g.High(p), g.High(q)), carry))
	for name, pair := range map[string][2]Ref{
		"constants fold":                {g.Times(g.Dword(6), 7), g.Dword(42)},
		"floats fold":                   {g.Binary(ir.OpFAdd, float(1), float(2)), float(3)},
		"constants meet":                {g.Plus(g.Add(g.Plus(x, 3), y), 4), g.Plus(g.Add(x, y), 7)},
		"a workgroup's terms meet":      {g.Add(g.Add(x, group), group), g.Add(x, g.Add(group, group))},
		"a difference cancels":          {g.Sub(g.Plus(x, 12), g.Plus(x, 4)), g.Dword(8)},
		"a product becomes a shift":     {g.Times(x, 8), g.Shl(x, 3)},
		"an offset leaves a product":    {g.Times(g.Plus(x, 2), 12), g.Plus(g.Times(x, 12), 24)},
		"a mask after a shift is idle":  {g.And(g.Shr(x, 24), g.Dword(255)), g.Shr(x, 24)},
		"a condition leaves its number": {g.IsZero(g.OneIf(c)), g.Not(c)},
		"a mask leaves its word":        {g.Mask(g.Ballot(mask)), mask},
		"halves join":                   {g.Pack(g.Low(p), g.High(p)), p},
		"a carry joins a sum":           {wideSum, g.Add(p, q)},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s: got %+v, want %+v", name, g.Nodes[pair[0]], g.Nodes[pair[1]])
		}
	}
}

// A hash of a kernel's arguments uses each sum more than once, so its terms must not be multiplied out.
func TestSharedSumsStaySmall(t *testing.T) {
	const rounds, nodesPerRound = 32, 20
	steps := map[string]func(g *Graph, older, newer Ref) Ref{
		"doubling":  func(g *Graph, _, x Ref) Ref { return g.Add(x, x) },
		"Fibonacci": (*Graph).Add,
		"times 33":  func(g *Graph, older, x Ref) Ref { return g.Add(g.Add(g.Shl(x, 5), x), older) },
		"products":  func(g *Graph, older, x Ref) Ref { return g.Plus(g.Add(g.Times(x, 3), g.Times(older, 5)), 1) },
	}
	for name, step := range steps {
		for _, op := range []ir.Op{OpLaunch, OpGroupID, ir.OpScalar} {
			g := newGraph(Waves)
			older, newer := g.Scalar(op, ir.B32, 0), g.Add(g.Scalar(op, ir.B32, 1), g.Scalar(OpLaunch, ir.B32, 2))
			for round := 0; round < rounds && len(g.Nodes) <= rounds*nodesPerRound; round++ {
				older, newer = newer, step(g, older, newer)
			}
			if len(g.Nodes) > rounds*nodesPerRound {
				t.Errorf("%s of a %s has made %d nodes within %d rounds", name, nameOf(op), len(g.Nodes), rounds)
			}
		}
	}
}

func TestPicksComposeAndVanish(t *testing.T) {
	var g Graph
	g.Reset(HostVectors, 8, 0)
	g.NewBlock()
	x, y := g.NewPhi(ir.B32, true), g.NewPhi(ir.B32, true)
	even := g.Pick(x, y, func(i int) int { return 2 * i })
	odd := g.Pick(x, y, func(i int) int { return 2*i + 1 })
	if got, want := g.Picks[g.Nodes[odd].Imm], (Pick{1, 3, 5, 7, 9, 11, 13, 15}); got != want {
		t.Errorf("the odd lanes are %v, want %v", got, want)
	}
	for half, want := range []Ref{x, y} {
		if got := g.Pick(even, odd, func(i int) int { return 4*half + i/2 + i%2*8 }); got != want {
			t.Errorf("interleaving half %d gives %+v, want the vector that was split", half, g.Nodes[got])
		}
	}
}
