package jit_test

import (
	"os"
	"testing"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

const fenceBytes = 1 << 20

// fenced returns memory between canary pages. Those can be neither read nor written, so a stray access ends the test.
func fenced(tb testing.TB, size int) []byte {
	whole := (size + os.Getpagesize() - 1) &^ (os.Getpagesize() - 1)
	all := testenv.Must(vm.Reserve(fenceBytes + whole + fenceBytes))
	tb.Cleanup(all.Release)
	for _, fence := range []vm.Pages{all[:fenceBytes], all[fenceBytes+whole:]} {
		if err := fence.Decommit(); err != nil {
			tb.Fatal(err)
		}
	}
	return all[fenceBytes:][whole-size : whole : whole]
}

// An arena is fenced room for all that belongs to a wave.
type arena struct {
	vector  *wave.VectorFile
	lds     []byte
	scratch map[int][]byte // by size
}

func newArena(tb testing.TB) arena {
	vectors := fenced(tb, int(unsafe.Sizeof(wave.VectorFile{})))
	s := arena{(*wave.VectorFile)(unsafe.Pointer(&vectors[0])), fenced(tb, ldsBytes), map[int][]byte{}}
	for _, lanes := range []int{32, 64} {
		s.scratch[lanes*scratchBytes] = fenced(tb, lanes*scratchBytes)
	}
	return s
}

// take returns a copy of a wave, which lasts until the next call.
func (s arena) take(w *wave.Wave) *wave.Wave {
	c := *w
	c.Vector, c.LDS, c.Scratch = s.vector, s.lds, s.scratch[len(w.Scratch)]
	*c.Vector = *w.Vector
	copy(c.LDS, w.LDS)
	copy(c.Scratch, w.Scratch)
	return &c
}

// aimAtFences moves a wave's addresses so that they straddle an end of their memory, or lie beyond it. Some
// waves keep theirs, so that code is made on the assumption that all is well, and others then meet it.
func (r *rig) aimAtFences(d dice, w *wave.Wave) {
	if d.IntN(3) == 0 {
		return
	}
	// shift moves some offsets until one of them is at an end.
	shift := func(offsets *wave.Register, size int) uint32 {
		return uint32(oneOf(d, 0, size, size)+oneOf(d, 0, 4, 1)*(d.IntN(9)-4)) - offsets[oneOf(d, 0, 31, 63, d.IntN(64))]
	}
	move := func(offsets *wave.Register, by uint32) {
		for lane := range offsets {
			offsets[lane] += by
		}
	}
	for i := range ir.Reg(4) {
		offsets, private := &w.Vector[offsetRegisters+i], &w.Vector[scratchRegisters+i]
		move(offsets, shift(offsets, bufferBytes))
		move(private, shift(private, scratchBytes))
	}
	for i := ir.Reg(0); i < 4; i += 2 {
		// The GPU was not given this address.
		host := uint64(vm.AddrOf(oneOf(d, r.buffers[1].Bytes, r.arenas[0].lds, r.arenas[1].lds)))
		base := oneOf(d, uint64(r.buffers[0].Addr), uint64(r.buffers[1].Addr), uint64(r.buffers[2].Addr), host-bufferBytes)
		w.SetPair(baseRegisters+i, base-oneOf[uint64](d, 0, 0, 0, bufferBytes))
		for lane, offset := range w.Vector[offsetRegisters+i] {
			pointer := base + uint64(int32(offset))
			w.Vector[pointerRegisters+i][lane], w.Vector[pointerRegisters+i+1][lane] = uint32(pointer), uint32(pointer>>32)
		}
	}
}

func TestNoKernelReachesWhatItWasNotGiven(t *testing.T) {
	eachTarget(t, func(t *testing.T, r *rig) {
		r.agreeOnEach(t, randomIR, r.aimAtFences)
		r.agreeOnEach(t, randomInstructions, func(d dice, w *wave.Wave) {
			r.aimAtFences(d, w)
			prepareInstructions(d, w)
		})
		if least := *seeds; r.stops[wave.Faulted] < least || r.stops[wave.Left] < least {
			t.Errorf("one side of the fences is hardly tested: %v", r.stops)
		}
	})
}
