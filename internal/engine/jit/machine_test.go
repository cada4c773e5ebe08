package jit_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

// loop returns a program that runs body 2³² times, and counts the rounds in s0.
func loop(body func(b *ir.Builder)) *listing {
	l := &listing{lanes: 64}
	l.add(body)
	l.add(func(b *ir.Builder) {
		rounds := b.Scalar(0).Add(b.U32(1))
		b.SetScalar(0, rounds)
		b.Branch(b.U32(0).Less(rounds), b.Address(0)) // or else nothing would need the count
	})
	return l
}

// increment returns a program that adds one to the dwords at s[2:3] + v0.
func increment() *listing {
	l := &listing{lanes: 64}
	address := func(b *ir.Builder) ir.U64 {
		return b.Vector(0, exec(b)).Extend().Add(ir.Pack(b.Scalar(2), b.Scalar(3)))
	}
	l.add(func(b *ir.Builder) { b.SetVector(1, b.Load(ir.Place{}, address(b), 4, exec(b))[0], exec(b)) })
	l.add(func(b *ir.Builder) { b.Store(ir.Place{}, address(b), 4, exec(b), b.Vector(1, exec(b)).Add(b.U32(1))) })
	return l
}

func waveAt(base vm.Addr, offset func(lane int) int) *wave.Wave {
	w := newWave(64)
	w.SetPair(2, uint64(base))
	for lane := range w.Vector[0] {
		w.Vector[0][lane] = uint32(offset(lane))
	}
	return w
}

var shapes = map[string]func(lane int) int{
	"uniform":    func(int) int { return 0 },
	"contiguous": func(lane int) int { return 4 * lane },
	"strided":    func(lane int) int { return 12 * lane },
	"rows":       func(lane int) int { return lane/16*1000 + lane%16*4 },
	"scattered":  func(lane int) int { return lane * lane * 4 % 4000 },
}

func TestFuelEndsAnEndlessLoop(t *testing.T) {
	eachTarget(t, func(t *testing.T, r *rig) {
		w := newWave(64)
		stop := r.run(r.program(t, loop(func(*ir.Builder) {})), w)
		counts := r.machine.Counts()
		if stop != wave.OutOfFuel || w.Scalar[0] != 1<<19 || counts != (wave.Counts{Native: 1 << 20}) {
			t.Errorf("%v after %d rounds and %+v", stop, w.Scalar[0], counts)
		}
	})
}

func TestSpinningOnMemoryStops(t *testing.T) {
	eachTarget(t, func(t *testing.T, r *rig) {
		w := newWave(64)
		stop := r.run(r.program(t, loop(func(b *ir.Builder) {
			b.SetScalar(1, b.Load(ir.Place{Scope: ir.DeviceScope}, b.U64(uint64(r.buffers[0].Addr)), 4, b.Bool(true))[0])
		})), w)
		if stop != wave.Polling || w.Scalar[0] != wave.PollLimit {
			t.Errorf("%v after %d rounds", stop, w.Scalar[0])
		}
	})
}

func TestCachedRangeDiesWithItsMapping(t *testing.T) {
	eachTarget(t, func(t *testing.T, r *rig) {
		for name, shape := range shapes {
			p, buffer := r.program(t, increment()), testenv.Must(r.root.Allocate(4096, vm.Device))
			if stop := r.run(p, waveAt(buffer.Addr, shape)); stop != wave.Left || buffer.Bytes[0] != 1 {
				t.Fatalf("%s: %v, and stored %d", name, stop, buffer.Bytes[0])
			}
			if err := r.root.Free(buffer); err != nil {
				t.Fatal(err)
			}
			if w := waveAt(buffer.Addr, shape); r.run(p, w) != wave.Faulted || w.Fault.Kind != wave.Unmapped {
				t.Errorf("%s: after the free, %+v", name, w.Fault)
			}
		}
	})
}

// Code made for a wave in the middle of a buffer must hold at both its ends, to the byte.
func TestRangeChecksAreExact(t *testing.T) {
	eachTarget(t, func(t *testing.T, r *rig) {
		source, buffer := increment(), r.buffers[0]
		for name, shape := range shapes {
			for _, mask := range []uint64{^uint64(0), 0x00ffffffffffff00} {
				p, reference := r.program(t, source), interp.NewProgram(source)
				for _, from := range []int{1024, -1100, bufferBytes - 4100} {
					for at := from; at < from+4110 && (from != 1024 || at == from); at += 1 + 36*(at&1) {
						w := waveAt(buffer.Addr+vm.Addr(at), shape)
						w.SetPair(wave.Exec, mask)
						if err := r.compare(p, reference, w, 100); err != nil {
							t.Fatalf("%s at %d under %#x: %v", name, at, mask, err)
						}
					}
				}
			}
		}
	})
}

func TestChangingShapesSettleInGeneratedCode(t *testing.T) {
	eachTarget(t, func(t *testing.T, r *rig) {
		p := r.program(t, increment())
		round := func() {
			for _, shape := range shapes {
				for _, buffer := range r.buffers[:2] {
					r.run(p, waveAt(buffer.Addr, shape))
				}
			}
		}
		round()
		settled := r.machine.Counts().Native
		round()
		if counts := r.machine.Counts(); counts != (wave.Counts{Native: 2 * settled}) || settled != uint64(2*2*len(shapes)) {
			t.Errorf("%+v after two rounds", counts)
		}
	})
}

func TestHugeBufferRunsAsGeneratedCode(t *testing.T) {
	eachTarget(t, func(t *testing.T, r *rig) {
		p, buffer := r.program(t, increment()), testenv.Must(r.root.Allocate(9<<30, vm.Device))
		defer r.root.Free(buffer) //nolint:errcheck // It was just allocated.
		for _, name := range []string{"contiguous", "scattered"} {
			for _, at := range []int{0, 9<<30 - 4096, 3 << 30, 5<<30 + 4096} {
				before := buffer.Bytes[at+4]
				stop := r.run(p, waveAt(buffer.Addr+vm.Addr(at), shapes[name]))
				if stop != wave.Left || buffer.Bytes[at+4] != before+1 {
					t.Errorf("%s at %#x: %v, and stored %d", name, at, stop, buffer.Bytes[at+4])
				}
			}
		}
		if counts := r.machine.Counts(); counts.Interpreted != 0 {
			t.Errorf("%+v", counts)
		}
	})
}

func TestNoCodeIsWritable(t *testing.T) {
	eachTarget(t, func(t *testing.T, r *rig) {
		r.run(r.program(t, increment()), waveAt(r.buffers[0].Addr, shapes["contiguous"]))
		maps := string(testenv.Must(os.ReadFile("/proc/self/maps")))
		if !strings.Contains(maps, "r-xs") || strings.Contains(maps, " rwx") {
			t.Errorf("the process maps:\n%s", maps)
		}
	})
}

func TestIrregularWaveDoesNotSlowTheOthers(t *testing.T) {
	eachTarget(t, func(t *testing.T, r *rig) {
		source := &listing{lanes: 64}
		source.add(func(b *ir.Builder) {
			b.SetVector(1, b.Load(ir.Place{Space: ir.Local}, b.Vector(0, exec(b)), 4, exec(b))[0], exec(b))
		})
		p := r.program(t, source)
		r.run(p, waveAt(0, func(lane int) int { return lane * ldsBytes }))
		before := r.machine.Counts().Interpreted
		r.run(p, waveAt(0, shapes["contiguous"]))
		if counts := r.machine.Counts(); counts.Interpreted != before {
			t.Errorf("%+v, after %d were interpreted for the first wave", counts, before)
		}
	})
}

// Taken for a tree, each of these sums has 2⁶⁰ terms.
func TestSharedTermsOfAnAddressAreNotUnfolded(t *testing.T) {
	eachTarget(t, func(t *testing.T, r *rig) {
		l := &listing{lanes: 64}
		for range 60 {
			l.add(func(b *ir.Builder) { b.SetVector(1, b.Vector(1, exec(b)).Add(b.Vector(2, exec(b))), exec(b)) })
			l.add(func(b *ir.Builder) { b.SetVector(2, b.Vector(1, exec(b)).Add(b.Vector(2, exec(b))), exec(b)) })
		}
		l.add(func(b *ir.Builder) {
			zero := b.Vector(2, exec(b))
			b.SetVector(3, b.Load(ir.Place{Space: ir.Local}, zero, 4, exec(b))[0], exec(b))
			address := ir.Pack(b.U32(0), zero).Add(b.U64(uint64(r.buffers[0].Addr)))
			b.SetVector(4, b.Load(ir.Place{}, address, 4, exec(b))[0], exec(b))
		})
		w := newWave(64)
		w.LDS[0], r.buffers[0].Bytes[0] = 5, 7
		if stop := r.run(r.program(t, l), w); stop != wave.Left || w.Vector[3][63] != 5 || w.Vector[4][63] != 7 {
			t.Errorf("%v with %d and %d", stop, w.Vector[3][63], w.Vector[4][63])
		}
	})
}

func TestNarrowElementsAtEveryStride(t *testing.T) {
	eachTarget(t, func(t *testing.T, r *rig) {
		for _, size := range []int{1, 2} {
			for stride := size; stride <= 9; stride++ {
				// Each lane doubles its element.
				l := &listing{lanes: 64}
				address := func(b *ir.Builder) ir.U64 {
					return b.Vector(0, exec(b)).Extend().Add(ir.Pack(b.Scalar(2), b.Scalar(3)))
				}
				l.add(func(b *ir.Builder) { b.SetVector(1, b.Load(ir.Place{}, address(b), size, exec(b))[0], exec(b)) })
				l.add(func(b *ir.Builder) {
					b.Store(ir.Place{}, address(b), size, exec(b), b.Vector(1, exec(b)).Mul(b.U32(2)))
				})

				buffer := testenv.Must(r.root.Allocate(4096, vm.Device))
				newDice(uint64(stride)).fill(buffer.Bytes)
				want := slices.Clone(buffer.Bytes)
				for lane := range 64 {
					element := want[lane*stride:]
					doubled := binary.LittleEndian.AppendUint16(nil, 2*binary.LittleEndian.Uint16(element))
					copy(element, doubled[:size])
				}
				r.run(r.program(t, l), waveAt(buffer.Addr, func(lane int) int { return lane * stride }))
				if !bytes.Equal(buffer.Bytes, want) {
					t.Errorf("elements of %d bytes, %d apart, are wrong", size, stride)
				}
			}
		}
	})
}
