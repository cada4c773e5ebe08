package npy

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/internal/format/number"
)

// Type is that of an array's elements.
type Type struct {
	Name  string
	Size  int
	Kind  Kind
	float *number.Format // nil for an integer
}

// Kind is a kind of number, by NumPy's letter for it.
type Kind byte

// The kinds.
const (
	Signed   Kind = 'i'
	Unsigned Kind = 'u'
	Float    Kind = 'f'
)

// Types that have a part of their own.
var (
	U8   = Type{"u8", 1, Unsigned, nil}
	F16  = Type{"f16", 2, Float, number.F16}
	BF16 = Type{"bf16", 2, Float, number.BF16} // which NumPy lacks
	F32  = Type{"f32", 4, Float, number.F32}
	F64  = Type{"f64", 8, Float, number.F64}
)

var types = []Type{
	{"i8", 1, Signed, nil}, {"i16", 2, Signed, nil}, {"i32", 4, Signed, nil}, {"i64", 8, Signed, nil},
	U8, {"u16", 2, Unsigned, nil}, {"u32", 4, Unsigned, nil}, {"u64", 8, Unsigned, nil}, F16, BF16, F32, F64,
}

func (t Type) String() string { return t.Name }

// IsNumPysDefault reports whether NumPy gives this type to arrays unless it is told otherwise.
func (t Type) IsNumPysDefault() bool { return t.Size == 8 && t.Kind != Unsigned }

// TypeOf finds a type by its kind and size. Of two, it takes NumPy's.
func TypeOf(kind Kind, size int) (Type, bool) {
	return findType(func(t Type) bool { return t.Kind == kind && t.Size == size })
}

// TypeNamed finds a type by a name such as f32, or by NumPy's, such as float32.
func TypeNamed(name string) (Type, bool) {
	name = strings.NewReplacer("bfloat", "bf", "float", "f", "uint", "u", "int", "i").Replace(strings.ToLower(name))
	return findType(func(t Type) bool { return t.Name == name })
}

func findType(wanted func(Type) bool) (Type, bool) {
	if i := slices.IndexFunc(types, wanted); i >= 0 {
		return types[i], true
	}
	return Type{}, false
}

// TypeNames lists all, for a message.
func TypeNames() string { return strings.Trim(fmt.Sprint(types), "[]") }

// Number is an element of any type. An integer keeps all its bits.
type Number struct {
	Float     float64
	whole     bool
	magnitude uint64 // if it is whole
}

func (n Number) String() string {
	switch {
	case !n.whole:
		return strconv.FormatFloat(n.Float, 'g', -1, 64)
	case n.Float < 0:
		return fmt.Sprint("-", n.magnitude)
	}
	return fmt.Sprint(n.magnitude)
}

func floatNumber(x float64) Number {
	if x == math.Trunc(x) && math.Abs(x) < 1<<64 {
		return Number{x, true, uint64(math.Abs(x))}
	}
	return Number{Float: x}
}

// ParseNumber reads an integer, in decimal or after 0x, or a float.
func ParseNumber(text string) (Number, error) {
	digits, base := strings.TrimLeft(text, "+-"), 10
	if hex, ok := strings.CutPrefix(strings.ToLower(digits), "0x"); ok {
		digits, base = hex, 16
	}
	if n, err := strconv.ParseUint(digits, base, 64); err == nil && len(text)-len(strings.TrimLeft(text, "+-")) < 2 {
		if text[0] == '-' {
			return Number{-float64(n), true, n}, nil
		}
		return Number{float64(n), true, n}, nil
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return Number{}, fmt.Errorf("%q is not a number", text)
	}
	return floatNumber(x), nil
}

// Decode reads a little-endian element.
func (t Type) Decode(element []byte) Number {
	var word [8]byte
	copy(word[:], element[:t.Size])
	bits, unused := binary.LittleEndian.Uint64(word[:]), 64-8*t.Size
	switch signed := int64(bits<<unused) >> unused; {
	case t.Kind == Float:
		return floatNumber(t.float.Value(bits))
	case t.Kind == Signed && signed < 0:
		return Number{float64(signed), true, uint64(-signed)}
	}
	return Number{float64(bits), true, bits}
}

// Append adds n as a little-endian element. A float is rounded to the nearest.
// It fails if n is out of range, or is no integer and must be.
func (t Type) Append(data []byte, n Number) ([]byte, error) {
	bits, fits := n.magnitude, n.whole
	most := uint64(math.MaxUint64) >> (64 - 8*t.Size)
	switch {
	case t.Kind == Float:
		bits = t.float.Bits(n.Float)
		fits = math.IsInf(t.float.Value(bits), 0) == math.IsInf(n.Float, 0)
	case n.Float < 0:
		fits = fits && t.Kind == Signed && bits <= most/2+1
		bits = -bits
	case t.Kind == Signed:
		fits = fits && bits <= most/2
	default:
		fits = fits && bits <= most
	}
	if !fits {
		return nil, fmt.Errorf("%v does not fit the type %v", n, t)
	}
	return binary.LittleEndian.AppendUint64(data, bits)[:len(data)+t.Size], nil
}
