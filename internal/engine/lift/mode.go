package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// mode is the MODE register, which is a constant to a meaning.
type mode ir.Mode

// The flags of MODE.
const (
	dx10Clamp    mode = 1 << 8  // clamp turns a NaN into 0
	ieee         mode = 1 << 9  // signalling NaNs count, and output modifiers do not
	halfOverflow mode = 1 << 23 // a half that overflows becomes the largest finite one
	gprIndexing  mode = 1 << 27 // M0 is added to the numbers of VGPRs
	skipVector   mode = 1 << 28
)

// modeOf settles the flags that a generation no longer has.
func modeOf(gpu *target.GPU, m ir.Mode) mode {
	switch gpu.Generation {
	case target.GFX11:
		return mode(m) &^ (gprIndexing | skipVector)
	case target.GFX12:
		return mode(m)&^(gprIndexing|skipVector|ieee) | dx10Clamp
	}
	return mode(m)
}

func (m mode) has(flag mode) bool { return m&flag != 0 }

func (m mode) roundingToNearest() mode { return m &^ 0x0f }
func (m mode) keepingDenormals() mode  { return m | 0xf0 }

// precision picks one of the pairs of two-bit fields at the bottom of MODE.
// The first is for floats of 32 bits; those of 16 and 64 share the second.
func (m mode) precision(bits int) mode {
	if bits == 32 {
		return m
	}
	return m >> 2
}

func (m mode) rounding(bits int) ir.Rounding {
	return [...]ir.Rounding{ir.NearestEven, ir.Up, ir.Down, ir.TowardZero}[m.precision(bits)&3]
}

func (m mode) flushesSources(bits int) bool { return m.precision(bits)&(1<<4) == 0 }
func (m mode) flushesResults(bits int) bool { return m.precision(bits)&(1<<5) == 0 }
