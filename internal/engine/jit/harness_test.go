package jit_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

var (
	seeds     = flag.Int("seeds", 400, "random programs for each property")
	firstSeed = flag.Uint64("seed", 0, "the first seed")
)

// eachTarget runs a test on each target that the host has. A host with none
// uses the interpreter, which has tests of its own.
func eachTarget(t *testing.T, test func(*testing.T, *rig)) {
	for _, target := range availableTargets() {
		t.Run(target.String(), func(t *testing.T) { test(t, newRig(t, target)) })
	}
}

func availableTargets() []jit.Target {
	return slices.DeleteFunc([]jit.Target{jit.AVX512, jit.AVX2}, func(t jit.Target) bool { return !t.Available() })
}

// listing is a source whose instructions are 4 bytes long and start at 0.
type listing struct {
	lanes        int
	instructions []*ir.Instruction
}

func (l *listing) Lanes() int { return l.lanes }

func (l *listing) Fetch(pc uint64, _ ir.Mode) (*ir.Instruction, error) {
	if pc%4 != 0 || pc/4 >= uint64(len(l.instructions)) {
		return nil, ir.ErrOutside
	}
	return l.instructions[pc/4], nil
}

func (l *listing) add(meaning func(b *ir.Builder)) {
	b := ir.NewBuilder(4*uint64(len(l.instructions)), 4)
	meaning(b)
	l.instructions = append(l.instructions, b.Finish())
}

func exec(b *ir.Builder) ir.Bool {
	return ir.Lanes(ir.Pack(b.Scalar(wave.Exec), b.Scalar(wave.Exec+1)))
}

const (
	bufferBytes  = 16 << 10
	ldsBytes     = 16 << 10
	scratchBytes = 128 // for each lane
)

// rig has both engines and an address space of three buffers. The second is at
// another address than its host memory, and the third is read-only.
// All that a compared wave can reach is [fenced].
type rig struct {
	target  jit.Target
	root    *vm.Root
	buffers [3]*vm.Mapping
	view    vm.View
	space   *vm.Snapshot
	arenas  [2]arena // one for each engine

	machine   *jit.Machine
	reference interp.Machine

	stops      map[wave.Stop]int            // how the compared waves have ended
	translated func(pc uint64, code []byte) // sees the code of random programs
}

func newRig(tb testing.TB, target jit.Target) *rig {
	r := &rig{target: target, root: vm.NewRoot(), machine: jit.NewMachine(), stops: map[wave.Stop]int{}}
	r.buffers[0] = testenv.Must(r.root.MapHost(fenced(tb, bufferBytes)))
	r.buffers[1] = testenv.Must(r.root.MapAlias(fenced(tb, bufferBytes)))
	r.buffers[2] = testenv.Must(r.root.MapHost(fenced(tb, bufferBytes)))
	r.arenas = [...]arena{newArena(tb), newArena(tb)}
	if err := r.root.Protect(r.buffers[2], 0, bufferBytes); err != nil {
		tb.Fatal(err)
	}
	var registry vm.Registry
	r.space = testenv.Must(registry.Snapshot(registry.Register(r.root)))
	tb.Cleanup(r.view.Close)
	return r
}

// newProgram returns one that counts, and validates every graph.
func (r *rig) newProgram(source ir.Source) *jit.Program {
	validate := func(s jit.Stage) {
		if err := s.Validate(); err != nil {
			panic(fmt.Sprint(err, "\n", s))
		}
	}
	return jit.NewProgram(source, r.target, jit.Options{Counts: true, Translated: r.translated, Dump: validate})
}

func (r *rig) program(tb testing.TB, source ir.Source) *jit.Program {
	p := r.newProgram(source)
	tb.Cleanup(p.Close)
	return p
}

func (r *rig) run(p *jit.Program, w *wave.Wave) wave.Stop {
	r.view.Enter(r.space)
	defer r.view.Leave()
	return r.machine.Run(p, w, &r.view, 1<<20)
}

func newWave(lanes int) *wave.Wave {
	w := &wave.Wave{Vector: new(wave.VectorFile), LDS: make([]byte, ldsBytes), Scratch: make([]byte, scratchBytes*lanes)}
	w.SetPair(wave.Exec, 1<<lanes-1)
	return w
}

// finish runs a wave through every stop that only interrupts it.
func finish(run func() wave.Stop) wave.Stop {
	for {
		if stop := run(); stop == wave.Left || stop == wave.Faulted || stop == wave.Ended {
			return stop
		}
	}
}

// compare runs copies of a wave on both engines, from the same memory, and
// describes the first difference between the outcomes.
func (r *rig) compare(p *jit.Program, reference *interp.Program, start *wave.Wave, fuel int) error {
	r.view.Enter(r.space)
	defer r.view.Leave()
	var memory [len(r.buffers)][]byte
	for i, b := range r.buffers {
		memory[i] = bytes.Clone(b.Bytes)
	}
	want, got := r.arenas[0].take(start), r.arenas[1].take(start)
	wantStop := finish(func() wave.Stop { return r.reference.Run(reference, want, &r.view, math.MaxInt) })
	for i, b := range r.buffers {
		after := bytes.Clone(b.Bytes)
		copy(b.Bytes, memory[i])
		memory[i] = after
	}
	gotStop := finish(func() wave.Stop { return r.machine.Run(p, got, &r.view, fuel) })

	r.stops[wantStop]++
	if gotStop != wantStop || got.PC != want.PC || fmt.Sprint(got.Fault) != fmt.Sprint(want.Fault) {
		return fmt.Errorf("%v at %#x with %+v, want %v at %#x with %+v",
			gotStop, got.PC, got.Fault, wantStop, want.PC, want.Fault)
	}
	// The JIT may skip a write that nothing will read, but code outside the program may read any.
	if i := mismatch(got.Scalar[:], want.Scalar[:]); i >= 0 && wantStop == wave.Left {
		return fmt.Errorf("s%d is %#x, want %#x", i, got.Scalar[i], want.Scalar[i])
	}
	for v := range wave.NumVectors {
		if got.Vector[v] != want.Vector[v] && wantStop == wave.Left {
			i := mismatch(got.Vector[v][:], want.Vector[v][:])
			return fmt.Errorf("lane %d of v%d is %#x, want %#x", i, v, got.Vector[v][i], want.Vector[v][i])
		}
	}
	for name, pair := range map[string][2][]byte{
		"LDS": {got.LDS, want.LDS}, "scratch": {got.Scratch, want.Scratch},
		"buffer 0": {r.buffers[0].Bytes, memory[0]},
		"buffer 1": {r.buffers[1].Bytes, memory[1]},
		"buffer 2": {r.buffers[2].Bytes, memory[2]},
	} {
		if !bytes.Equal(pair[0], pair[1]) {
			i := mismatch(pair[0], pair[1])
			return fmt.Errorf("byte %d of %s is %#x, want %#x", i, name, pair[0][i], pair[1][i])
		}
	}
	return nil
}

func mismatch[T comparable](x, y []T) int {
	for i := range x {
		if x[i] != y[i] {
			return i
		}
	}
	return -1
}

// A generator makes a random program, and its listing.
type generator func(dice) (ir.Source, fmt.Stringer)

// agree checks that the engines give the same bits for seeded random programs.
func (r *rig) agree(t *testing.T, generate generator, prepare func(dice, *wave.Wave)) {
	r.agreeOnEach(t, generate, prepare)
	// Agreement would mean little if the JIT had left most of it to the interpreter.
	if c := r.machine.Counts(); c.Native < 4*c.Interpreted {
		t.Errorf("%d instructions ran as generated code, and %d did not", c.Native, c.Interpreted)
	}
}

func (r *rig) agreeOnEach(t *testing.T, generate generator, prepare func(dice, *wave.Wave)) {
	for seed := *firstSeed; seed < *firstSeed+uint64(*seeds); seed++ {
		d := newDice(seed)
		source, text := generate(d)
		if err := r.agreeOn(d, source, prepare); err != nil {
			t.Fatalf("-seed %d: %v\n%v", seed, err, text)
		}
	}
}

// agreeOn runs several waves, so that they meet code made for other shapes.
func (r *rig) agreeOn(d dice, source ir.Source, prepare func(dice, *wave.Wave)) error {
	p, reference := r.newProgram(source), interp.NewProgram(source)
	defer p.Close()
	reference.Count()
	for _, b := range r.buffers {
		d.fill(b.Bytes)
	}
	for round := range 8 {
		w := r.randomWave(d, source.Lanes())
		prepare(d, w)
		if err := r.compare(p, reference, w, oneOf(d, 1, 20, 1000)); err != nil {
			return fmt.Errorf("wave %d with EXEC %#x: %w", round, w.Pair(wave.Exec), err)
		}
	}
	if got, want := p.Executed(), reference.Executed(); !maps.Equal(got, want) {
		return fmt.Errorf("counted %v, want %v", got, want)
	}
	return nil
}
