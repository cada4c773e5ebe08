package jit_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/wavetank/wavetank/internal/interp"
	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/jit"
	"github.com/wavetank/wavetank/internal/vm"
	"github.com/wavetank/wavetank/internal/wave"
)

var (
	seeds     = flag.Int("seeds", 400, "random programs for each property")
	firstSeed = flag.Uint64("seed", 0, "the first seed")
)

// eachTarget runs a test on each target that the host has. A host with none
// uses the interpreter, which has tests of its own.
func eachTarget(t *testing.T, test func(*testing.T, *rig)) {
	for _, target := range []jit.Target{jit.AVX512, jit.AVX2} {
		if target.Available() {
			t.Run(target.String(), func(t *testing.T) { test(t, newRig(t, target)) })
		}
	}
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
type rig struct {
	target  jit.Target
	root    *vm.Root
	buffers [3]*vm.Mapping
	view    vm.View
	space   *vm.Snapshot

	machine   *jit.Machine
	reference interp.Machine

	translated func(pc uint64, code []byte) // sees the code of random programs
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func newRig(tb testing.TB, target jit.Target) *rig {
	r := &rig{target: target, root: vm.NewRoot(), machine: jit.NewMachine(0)}
	r.buffers[0] = must(r.root.Allocate(bufferBytes, vm.Device))
	r.buffers[1] = must(r.root.MapAlias(make([]byte, bufferBytes)))
	r.buffers[2] = must(r.root.Allocate(bufferBytes, vm.Device))
	if err := r.root.Protect(r.buffers[2], 0, bufferBytes); err != nil {
		tb.Fatal(err)
	}
	var registry vm.Registry
	r.space = must(registry.Snapshot(registry.Register(r.root)))
	tb.Cleanup(r.view.Close)
	return r
}

func (r *rig) program(tb testing.TB, source ir.Source) *jit.Program {
	p := jit.NewProgram(source, r.target)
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

func clone(w *wave.Wave) *wave.Wave {
	c := *w
	c.Vector, c.LDS, c.Scratch = new(*w.Vector), bytes.Clone(w.LDS), bytes.Clone(w.Scratch)
	return &c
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
	want, got := clone(start), clone(start)
	wantStop := finish(func() wave.Stop { return r.reference.Run(reference, want, &r.view, math.MaxInt) })
	for i, b := range r.buffers {
		after := bytes.Clone(b.Bytes)
		copy(b.Bytes, memory[i])
		memory[i] = after
	}
	gotStop := finish(func() wave.Stop { return r.machine.Run(p, got, &r.view, fuel) })

	if gotStop != wantStop || got.PC != want.PC || fmt.Sprint(got.Fault) != fmt.Sprint(want.Fault) {
		return fmt.Errorf("%v at %#x with %+v, want %v at %#x with %+v", gotStop, got.PC, got.Fault, wantStop, want.PC, want.Fault)
	}
	// The JIT may skip a write that nothing will read, but code outside the program may read any.
	if i := mismatch(got.Scalar[:], want.Scalar[:]); i >= 0 && wantStop == wave.Left {
		return fmt.Errorf("s%d is %#x, want %#x", i, got.Scalar[i], want.Scalar[i])
	}
	for v := range got.Vector {
		if got.Vector[v] != want.Vector[v] && wantStop == wave.Left {
			i := mismatch(got.Vector[v][:], want.Vector[v][:])
			return fmt.Errorf("lane %d of v%d is %#x, want %#x", i, v, got.Vector[v][i], want.Vector[v][i])
		}
	}
	for name, pair := range map[string][2][]byte{
		"LDS": {got.LDS, want.LDS}, "scratch": {got.Scratch, want.Scratch},
		"buffer 0": {r.buffers[0].Bytes, memory[0]}, "buffer 1": {r.buffers[1].Bytes, memory[1]}, "buffer 2": {r.buffers[2].Bytes, memory[2]},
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

// dice draws the values on which engines are most likely to differ.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

var edges = []uint32{
	0, 1, 2, 31, 32, 63, 64, 0xff, 0xffff, 0x7fffffff, 0x80000000, 0x80000001, 0xfffffffe, 0xffffffff,
	0x007fffff, 0x00800000, 0x3f000000, 0x3f800000, 0xbf800000, 0x3fc00000, 0x40200000, 0x4f000000, 0xcf000000, // singles
	0x7f7fffff, 0x7f800000, 0xff800000, 0x7f800001, 0x7fc00000, 0xffc12345, 0x33000000, 0x387fe000, 0x477ff000,
	0x3ff00000, 0x41e00000, 0xc1e00000, 0x7ff00000, 0xfff00000, 0x7ff40000, 0x7ff80001, 0x00100000, 0x36a00000, // doubles
	0x3c003c00, 0x7c00fc00, 0x7d017e00, 0x000103ff, 0x7bff8000, // halves
}

func (d dice) dword() uint32 {
	switch d.IntN(4) {
	case 0:
		return oneOf(d, edges...)
	case 1:
		return math.Float32bits(float32(d.NormFloat64() * 100))
	case 2:
		return d.Uint32() >> d.IntN(32)
	}
	return d.Uint32()
}

func (d dice) mask() uint64 {
	all := ^uint64(0)
	return oneOf(d, all, all, all, 0, 1<<d.IntN(64), all>>d.IntN(64), all<<d.IntN(64), d.Uint64(), d.Uint64()&d.Uint64())
}

func (d dice) fill(memory []byte) {
	words := unsafe.Slice((*uint64)(unsafe.Pointer(&memory[0])), len(memory)/8)
	for i := range words {
		words[i] = d.Uint64()
	}
}

// offsets returns one of the shapes that addresses take, mostly below limit.
func (d dice) offsets(limit int) (r wave.Register) {
	unit := oneOf(d, 8, 8, 8, 8, 4, 4, 1)
	base := d.IntN(limit/4/unit) * unit
	stride := oneOf(d, 0, 4, 4, 4, 8, 8, 16, 12, 32, 1, 2, -4) * min(1, limit/4096)
	columns, pitch := oneOf(d, 64, 64, 64, 32, 16, 8, 4, 1), oneOf(d, 0, 8, 16, 64, 72)*min(1, limit/4096)
	scattered := d.IntN(5) == 0
	for lane := range r {
		r[lane] = uint32(base + lane%columns*stride + lane/columns*pitch + max(0, -64*stride))
		if scattered {
			r[lane] = uint32(d.IntN(limit/2/unit) * unit)
		}
	}
	switch d.IntN(40) {
	case 0:
		r[d.IntN(len(r))] = d.dword()
	case 1: // the highest lane ends near the limit
		for lane, shift := 0, uint32(limit-d.IntN(48))-r[len(r)-1]; lane < len(r); lane++ {
			r[lane] += shift
		}
	}
	return r
}

// Random programs compute in the first registers of each file, and find
// addresses in the next.
const (
	dataRegisters = 16

	offsetRegisters  = dataRegisters       // four vectors of offsets in LDS or a buffer
	pointerRegisters = offsetRegisters + 4 // two pairs of vectors that point into buffers
	scratchRegisters = pointerRegisters + 4
	baseRegisters    = dataRegisters // two pairs of scalars that point to buffers
)

func (r *rig) randomWave(d dice, lanes int) *wave.Wave {
	w := newWave(lanes)
	d.fill(w.LDS)
	d.fill(w.Scratch)
	w.SetPair(wave.Exec, d.mask())
	w.SetPair(wave.VCC, d.mask())
	w.Scalar[wave.SCC], w.Scalar[wave.M0] = d.Uint32()&1, d.Uint32()&15
	for i := range dataRegisters {
		w.Scalar[i] = d.dword()
		for lane := range lanes {
			w.Vector[i][lane], w.Vector[wave.FirstAGPR+ir.Reg(i)][lane] = d.dword(), d.dword()
		}
	}
	buffer := func() uint64 { return uint64(r.buffers[oneOf(d, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2)].Addr) }
	for i := range 4 {
		w.Vector[offsetRegisters+i], w.Vector[scratchRegisters+i] = d.offsets(bufferBytes), d.offsets(scratchBytes)
	}
	for i := range 2 {
		w.SetPair(ir.Reg(baseRegisters+2*i), buffer())
		base, spanning := buffer(), d.IntN(20) == 0
		for lane, offset := range d.offsets(bufferBytes) {
			if spanning {
				base = buffer()
			}
			pointer := base + uint64(offset)
			w.Vector[pointerRegisters+2*i][lane], w.Vector[pointerRegisters+2*i+1][lane] = uint32(pointer), uint32(pointer>>32)
		}
	}
	return w
}

// agree checks that the engines give the same bits for seeded random programs.
// Several waves run each, so that they meet code made for other shapes.
func (r *rig) agree(t *testing.T, generate func(dice) (ir.Source, fmt.Stringer), prepare func(dice, *wave.Wave)) {
	for seed := *firstSeed; seed < *firstSeed+uint64(*seeds); seed++ {
		d := newDice(seed)
		source, text := generate(d)
		p, reference := jit.NewProgram(source, r.target), interp.NewProgram(source)
		p.Translated = r.translated
		p.Count(1)
		reference.Count()
		for _, b := range r.buffers {
			d.fill(b.Bytes)
		}
		for round := range 8 {
			w := r.randomWave(d, source.Lanes())
			prepare(d, w)
			if err := r.compare(p, reference, w, oneOf(d, 1, 20, 1000)); err != nil {
				t.Fatalf("-seed %d, wave %d with EXEC %#x: %v\n%v", seed, round, w.Pair(wave.Exec), err, text)
			}
		}
		if got, want := p.Executed(), reference.Executed(); !maps.Equal(got, want) {
			t.Fatalf("-seed %d: counted %v, want %v", seed, got, want)
		}
		p.Close()
	}
	// Agreement would mean little if the JIT had left most of it to the interpreter.
	if c := r.machine.Counts(); c.Native < 4*c.Interpreted {
		t.Errorf("%d instructions ran as generated code, and %d did not", c.Native, c.Interpreted)
	}
}
