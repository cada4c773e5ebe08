// Package number converts between float64 and the formats in which GPUs store numbers.
//
// A float64 holds every number of every format, so reading is exact. Writing rounds to nearest even,
// and keeps no NaN's sign or payload. Integers and floats of 8 bits saturate, and the others overflow
// to infinity.
package number

import (
	"encoding/binary"
	"math"
	"sync"
)

// Format is a little-endian format. Values are shared and never modified.
type Format struct {
	Size     int // in bytes
	Fraction int // the bits of a float's; 0 for a signed integer

	least    int    // the exponent of the least normal number
	greatest uint64 // the bits of the greatest finite one
	infinity bool   // the next bits are infinity's
	fnuz     bool   // there is no -0, whose bits are the only NaN
	table    func() []float32
}

// The formats. Those of 8 bits saturate where others overflow, as matrix libraries have them do.
var (
	F64  = float(Format{Size: 8, Fraction: 52, least: -1022, greatest: 0x7fefffffffffffff, infinity: true})
	F32  = float(Format{Size: 4, Fraction: 23, least: -126, greatest: 0x7f7fffff, infinity: true})
	F16  = float(Format{Size: 2, Fraction: 10, least: -14, greatest: 0x7bff, infinity: true})
	BF16 = float(Format{Size: 2, Fraction: 7, least: -126, greatest: 0x7f7f, infinity: true})

	E4M3     = float(Format{Size: 1, Fraction: 3, least: -6, greatest: 0x7e})
	E5M2     = float(Format{Size: 1, Fraction: 2, least: -14, greatest: 0x7b, infinity: true})
	E4M3FNUZ = float(Format{Size: 1, Fraction: 3, least: -7, greatest: 0x7f, fnuz: true})
	E5M2FNUZ = float(Format{Size: 1, Fraction: 2, least: -15, greatest: 0x7f, fnuz: true})

	I8  = &Format{Size: 1}
	I32 = &Format{Size: 4}
)

func float(f Format) *Format {
	f.table = sync.OnceValue(func() []float32 {
		values := make([]float32, 1<<(8*f.Size))
		for bits := range values {
			values[bits] = float32(f.Value(uint64(bits)))
		}
		return values
	})
	return &f
}

// IsInteger reports whether the format is no float.
func (f *Format) IsInteger() bool { return f.Fraction == 0 }

// Least returns the least number above 0.
func (f *Format) Least() float64 { return f.Value(1) }

func (f *Format) sign() uint64 { return 1 << (8*f.Size - 1) }

// Value returns the number that some bits stand for.
func (f *Format) Value(bits uint64) float64 {
	rest := bits &^ f.sign()
	x := math.NaN()
	switch {
	case f.IsInteger():
		return float64(rest) - float64(bits&f.sign())
	case f.fnuz && bits == f.sign():
	case rest <= f.greatest:
		exponent := max(int(rest>>f.Fraction)-1, 0)
		x = math.Ldexp(float64(rest-uint64(exponent)<<f.Fraction), f.least+exponent-f.Fraction)
	case rest == f.greatest+1 && f.infinity:
		x = math.Inf(1)
	}
	if bits&f.sign() != 0 {
		return -x
	}
	return x
}

// Bits returns those of the number nearest to x, or of the even one of two. An integer's NaN is its least value.
func (f *Format) Bits(x float64) uint64 {
	sign := f.sign()
	switch {
	case math.IsNaN(x) && (f.fnuz || f.IsInteger()):
		return sign
	case math.IsNaN(x):
		return (f.greatest + 1) | 1<<(f.Fraction-1)
	case f.IsInteger():
		return uint64(int64(min(max(math.RoundToEven(x), -float64(sign)), float64(sign-1)))) & (2*sign - 1)
	case f == F64:
		return math.Float64bits(x)
	}
	const fraction, bias = 52, 1023 // of a float64
	exponent := max(int(math.Float64bits(math.Abs(x))>>fraction)-bias, f.least)
	scale := math.Float64frombits(uint64(max(bias+f.Fraction-exponent, 1)) << fraction)
	// A significand that rounds up to the next power of two carries into the exponent.
	bits := uint64(exponent-f.least)<<f.Fraction + uint64(math.RoundToEven(min(math.Abs(x)*scale, 1<<32)))
	bits = min(bits, f.greatest+1)
	if f.Size == 1 {
		bits = min(bits, f.greatest)
	}
	if math.Signbit(x) && (bits != 0 || !f.fnuz) {
		bits |= sign
	}
	return bits
}

// Round returns the format's number that is nearest to x.
func (f *Format) Round(x float64) float64 { return f.Value(f.Bits(x)) }

var little = binary.LittleEndian

// Decode fills values from the start of data.
func (f *Format) Decode(values []float64, data []byte) { f.Gather(values, data, 1) }

// Gather is like Decode, for numbers whose starts are stride numbers apart.
func (f *Format) Gather(values []float64, data []byte, stride int) {
	switch step := stride * f.Size; {
	case f == F64:
		for i := range values {
			values[i] = math.Float64frombits(little.Uint64(data[step*i:]))
		}
	case f == F32:
		for i := range values {
			values[i] = float64(math.Float32frombits(little.Uint32(data[step*i:])))
		}
	case f == I32:
		for i := range values {
			values[i] = float64(int32(little.Uint32(data[step*i:])))
		}
	case f == I8:
		for i := range values {
			values[i] = float64(int8(data[step*i]))
		}
	case f.Size == 2:
		table := f.table()
		for i := range values {
			values[i] = float64(table[little.Uint16(data[step*i:])])
		}
	default:
		table := f.table()
		for i := range values {
			values[i] = float64(table[data[step*i]])
		}
	}
}

// Encode stores values at the start of data.
func (f *Format) Encode(data []byte, values []float64) {
	for i, x := range values {
		f.Put(data[i*f.Size:], f.Bits(x))
	}
}

// Put stores the bits of one number at the start of data.
func (f *Format) Put(data []byte, bits uint64) {
	switch f.Size {
	case 1:
		data[0] = byte(bits)
	case 2:
		little.PutUint16(data, uint16(bits))
	case 4:
		little.PutUint32(data, uint32(bits))
	default:
		little.PutUint64(data, bits)
	}
}
