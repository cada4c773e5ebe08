package graph

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/testenv"
)

// newGraph returns one whose entry is the current block.
func newGraph(level Level) *Graph {
	g := new(Graph)
	g.Reset(level, testLanes, 0)
	if level == Waves {
		g.Waves = testWaves
	}
	g.NewBlock()
	return g
}

// input returns a value of which nothing is known, and which is pinned to the current block.
func input(g *Graph, t ir.Type) Ref { return g.Pin(Node{Op: OpLoad, Type: t}) }

// use makes the current block need x.
func use(g *Graph, x Ref) { g.Pin(Node{Op: OpStore, Args: [4]Ref{x}}) }

func guard(g *Graph, condition Ref) Ref { return g.Pin(Node{Op: OpGuard, Args: [4]Ref{condition}}) }

func locate(g *Graph, address Ref, s Site) Ref {
	g.Sites = append(g.Sites, s)
	return g.Pin(Node{Op: OpLocate, Type: ir.B64, Args: [4]Ref{address}, Imm: uint64(len(g.Sites) - 1)})
}

func end(g *Graph) { g.Finish(EndWave, 0, 0) }

// wantText requires g to be valid, and compares its text without regard to indentation.
func wantText(t *testing.T, g *Graph, want string) {
	t.Helper()
	testenv.Check(t, g.Validate())
	lines := func(text string) []string {
		return strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\t", "")), "\n")
	}
	if diff := cmp.Diff(lines(want), lines(g.String())); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestOnlyFloatingNodesMerge(t *testing.T) {
	g := newGraph(Waves)
	x, y := input(g, ir.B32), input(g, ir.B32)
	sum, again := g.Add(x, y), g.Add(x, y)
	if x == y || sum != again {
		t.Errorf("two loads are nodes %d and %d, and two sums of them are %d and %d", x, y, sum, again)
	}
}

func TestNodesInheritHowOftenTheyChange(t *testing.T) {
	g := newGraph(Waves)
	launch := g.Scalar(OpLaunch, ir.B32, 0)
	for name, c := range map[string]struct {
		with                Ref
		invariant, perGroup bool
	}{
		"a constant":         {g.Dword(3), true, true},
		"the workgroup's ID": {g.Scalar(OpGroupID, ir.B32, 0), false, true},
		"the wave's number":  {waveNumber(g), false, false},
		"a load":             {input(g, ir.B32), false, false},
		"the lane's number":  {g.Table(g.Tabulate(func(lane int) uint32 { return uint32(lane) })), false, false},
	} {
		if x := g.Xor(launch, c.with); g.Invariant(x) != c.invariant || g.PerGroup(x) != c.perGroup {
			t.Errorf("with %s, Invariant is %v and PerGroup is %v", name, g.Invariant(x), g.PerGroup(x))
		}
	}
}

func waveNumber(g *Graph) Ref { return g.ByWave(ir.B32, func(w int) uint64 { return uint64(w) }) }

func TestMemorySurvivesBeingAnImm(t *testing.T) {
	for _, want := range []Memory{
		{Offset: -8, Class: Local, Size: 4, Shift: 3},
		{Offset: 1<<31 - 1, Class: TemporaryClass(5000), Size: 255, Part: 15},
	} {
		n := Node{Imm: want.Imm()}
		if got := n.Memory(); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
