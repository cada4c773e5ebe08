package jit_test

import (
	"math"
	"math/rand/v2"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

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
