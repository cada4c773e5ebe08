package trace

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unique"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/lift"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

const (
	start       = 0x1000
	width       = 8
	memoryBytes = 1 << 16
	everyLane   = 1<<64 - 1
)

// traceOf traces instructions, which semicolons separate. The wave has the address of a buffer in s[0:1], that of
// another in s[2:3], and some offsets in v0.
func traceOf(t *testing.T, text string, exec uint64, offset func(lane int) int) *Block {
	t.Helper()
	testenv.Tool(t, llvmmc.Tool)
	codes, err := llvmmc.Assemble(target.GFX90A, strings.Split(text, ";"))
	testenv.Check(t, err)
	if i := slices.IndexFunc(codes, func(code []byte) bool { return len(code) == 0 }); i >= 0 {
		t.Fatalf("instruction %d of %q is not valid", i, text)
	}

	root := vm.NewRoot()
	defer root.Close()
	w := &wave.Wave{PC: start, Vector: new(wave.VectorFile), LDS: make([]byte, memoryBytes)}
	w.SetPair(0, uint64(testenv.Must(root.Allocate(memoryBytes, vm.Device)).Addr))
	w.SetPair(2, uint64(testenv.Must(root.Allocate(memoryBytes, vm.Device)).Addr))
	w.SetPair(wave.Exec, exec)
	for lane := range w.Vector[0] {
		w.Vector[0][lane] = uint32(offset(lane))
	}
	var spaces vm.Registry
	var view vm.View
	defer view.Close()
	view.Enter(testenv.Must(spaces.Snapshot(spaces.Register(root))))
	defer view.Leave()
	return new(Tracer).Trace(lift.NewSource(target.GFX90A, start, bytes.Join(codes, nil)), w, &view, width)
}

func contiguous(lane int) int { return 4 * lane }

const (
	load  = "global_load_dword v1, v0, s[0:1];"
	store = "global_store_dword v0, v0, s[0:1];"
	// chase loads from where the last load says.
	chase = "global_load_dword v2, v1, s[0:1];"
	// spread loads from both buffers, since every second lane has the address of the other.
	spread = "v_and_b32 v1, 4, v0; v_cmp_eq_u32 vcc, 0, v1; v_mov_b32 v2, s0; v_mov_b32 v3, s1; v_mov_b32 v4, s2;" +
		"v_mov_b32 v5, s3; v_cndmask_b32 v2, v2, v4, vcc; v_cndmask_b32 v3, v3, v5, vcc; global_load_dword v1, v[2:3], off;"
)

func TestWhereABlockEnds(t *testing.T) {
	for _, c := range []struct {
		name, code   string
		instructions int
	}{
		{"with the wave", load + store, 3},
		{"with a branch", "s_nop 0; s_cbranch_scc0 0;", 2},
		{"with a barrier", "s_barrier;", 1},
		{"where lanes return", "s_or_b64 exec, exec, vcc;", 1},
		{"not where a branch within it ends", "s_and_saveexec_b64 s[4:5], vcc; s_or_b64 exec, exec, s[4:5];", 3},
		{"not at a load that needs a load", load + chase, 3},
		{"before an address that a store may change", store + load + chase, 2},
		{"likewise through arithmetic", store + load + "v_add_u32 v1, 4, v1;" + chase, 3},
		{"not if the store is to another space", "ds_write_b32 v0, v0;" + load + chase, 4},
		{"before a coherent load that follows an access", store + "global_load_dword v1, v0, s[0:1] glc;", 1},
		{"before an access that follows a coherent load", "global_load_dword v1, v0, s[0:1] glc;" + store, 1},
		{"before lanes in two buffers", spread, 8},
		{"before a fault", "v_mov_b32 v1, -16;" + chase, 1},
		{"before the clock is read", "s_nop 0; s_memtime s[4:5];", 1},
		{"at once for the interpreter's instruction", "s_movrels_b32 s4, s5;", 0},
		{"at the limit", strings.Repeat("s_nop 0;", 300), 256},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := len(traceOf(t, c.code+"s_endpgm", everyLane, contiguous).Instructions); got != c.instructions {
				t.Errorf("%s\nhas a block of %d instructions, want %d", c.code, got, c.instructions)
			}
		})
	}
}

func TestAFaultAtTheStartHasNoBlock(t *testing.T) {
	if b := traceOf(t, load+"s_endpgm", everyLane, func(int) int { return -16 }); b != nil {
		t.Errorf("got %+v", b)
	}
}

func tableOf(offset func(lane int) int) unique.Handle[ir.Table] {
	var table ir.Table
	for lane := range table {
		table[lane] = uint32(offset(lane))
	}
	return unique.Make(table)
}

func tiled(lane int) int { return lane/width*1000 + lane%width*4 }

var (
	dwords = Pattern{0, 4, 8, 12, 16, 20, 24, 28}

	fullAndContiguous = Prediction{
		Mask: AllLanes, OnceFull: true, Linear: true, Stride: 4, Rows: true, Pattern: dwords,
	}
	fullAndTiled          = Prediction{Mask: AllLanes, OnceFull: true, Rows: true, Pattern: dwords, Fixed: tableOf(tiled)}
	fullAndUniform        = Prediction{Mask: AllLanes, OnceFull: true, Linear: true, Rows: true}
	onceFullAndContiguous = Prediction{Mask: SomeLanes, OnceFull: true, Linear: true, Stride: 4}
	someAndContiguous     = Prediction{Mask: SomeLanes, Linear: true, Stride: 4}
	oneLane               = Prediction{Mask: SomeLanes, Linear: true, Stride: anyStride}
)

func TestPredictionsDescribeTheLanes(t *testing.T) {
	for _, c := range []struct {
		name   string
		exec   uint64
		offset func(lane int) int
		want   Prediction
	}{
		{"contiguous", everyLane, contiguous, fullAndContiguous},
		{"uniform", everyLane, func(int) int { return 64 }, fullAndUniform},
		{"tiled", everyLane, tiled, fullAndTiled},
		{"scattered", everyLane, func(lane int) int { return 4 * lane * lane }, Prediction{Mask: AllLanes, OnceFull: true}},
		{"contiguous in the active lanes", 0b10110, tiled, someAndContiguous},
		{"falling", 0b11, func(lane int) int { return 400 - 4*lane }, Prediction{Mask: SomeLanes}},
		{"one lane", 1 << 40, tiled, oneLane},
		{"no lane", 0, tiled, Prediction{Mask: NoLanes}},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := traceOf(t, load+"s_endpgm", c.exec, c.offset)
			if !slices.Equal(b.Predictions, []Prediction{c.want}) || b.Full != (c.exec == everyLane) {
				t.Errorf("at %v, got %+v, want %+v", b.Key, b.Predictions, c.want)
			}
		})
	}
}

func TestPredictionsMeetInWhatBothSay(t *testing.T) {
	for _, c := range []struct{ p, q, want Prediction }{
		{fullAndTiled, fullAndTiled, fullAndTiled},
		{fullAndContiguous, fullAndTiled, Prediction{Mask: AllLanes, OnceFull: true, Rows: true, Pattern: dwords}},
		{fullAndContiguous, oneLane, onceFullAndContiguous},
		{someAndContiguous, Prediction{Mask: SomeLanes, Linear: true, Stride: 8}, Prediction{Mask: SomeLanes}},
		{fullAndContiguous, Prediction{Mask: NoLanes}, Prediction{OnceFull: true}},
		{Prediction{Mask: NoLanes, Veto: 3}, Prediction{Mask: NoLanes, Veto: 5}, Prediction{Mask: NoLanes}},
	} {
		if got := c.p.meet(c.q); got != c.want || got != c.q.meet(c.p) {
			t.Errorf("%+v and\n%+v meet in\n%+v, want\n%+v", c.p, c.q, got, c.want)
		}
	}
}

func TestHistoryAssumesLessEachTimeUntilNothingIsLeft(t *testing.T) {
	traced := func(p Prediction) *Block {
		return &Block{Instructions: make([]*ir.Instruction, 1), Predictions: []Prediction{p}}
	}
	var h History
	for i, step := range []struct{ seen, want Prediction }{
		{fullAndContiguous, fullAndContiguous},
		{oneLane, oneLane},
		{oneLane, onceFullAndContiguous},
		{oneLane, Prediction{}},
	} {
		h.Choose(traced(step.seen), true) // whose translation never arrives
		b := h.Choose(traced(step.seen), true)
		if b == nil || b.Predictions[0] != step.want {
			t.Fatalf("choice %d is %+v, want %+v", i, b, step.want)
		}
		h.Add(b)
	}
	if b := h.Choose(traced(oneLane), true); b != nil {
		t.Errorf("the last choice is %+v, want none", b)
	}
}

func TestAHistoryIsReadAsItWasWritten(t *testing.T) {
	var written, read History
	two := make([]*ir.Instruction, 2)
	written.Add(written.Choose(&Block{Instructions: two, Predictions: []Prediction{fullAndTiled, oneLane}}, true))
	predictions := []Prediction{fullAndContiguous, {Mask: NoLanes, Veto: 9}}
	written.Add(written.Choose(&Block{Instructions: two, Predictions: predictions, Unusual: true}, true))
	data := testenv.Must(written.MarshalBinary())
	testenv.Check(t, read.UnmarshalBinary(data))
	sameTried := slices.EqualFunc(read.tried, written.tried, outline.equal)
	if !read.common.equal(written.common) || !sameTried || len(read.tried) != 2 {
		t.Errorf("got %+v, want %+v", read, written)
	}
	if err := read.UnmarshalBinary(data[:len(data)-1]); err == nil {
		t.Error("a history that is cut short was read")
	}
}
