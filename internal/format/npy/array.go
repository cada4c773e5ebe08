// Package npy holds arrays of numbers whose type is known only at run time, and
// reads and writes them in NumPy's format, as text or as raw elements.
//
// An array's data is little-endian and in C's order, whatever its file had. A header is not trusted:
// the file must hold just the bytes that it claims.
package npy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Limits on an array.
const (
	MaxDimensions = 64
	MaxBytes      = 1 << 40
)

// Shape is an array's size in each dimension, the slowest first.
type Shape []int

func (s Shape) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(s)), "[]"), " ", "x")
}

// ParseShape reads sizes between separators, as in 2x3 or 2,3.
func ParseShape(text string) (s Shape, err error) {
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("xX×, ", r) }) {
		n, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // as Python 2 wrote it
		if err != nil || n < 0 || len(s) == MaxDimensions {
			return nil, fmt.Errorf("%q is not a shape of up to %d sizes, such as 1024 or 32x32", text, MaxDimensions)
		}
		s = append(s, n)
	}
	return s, nil
}

// Bytes returns the size of an array of this shape.
func (s Shape) Bytes(t Type) (int, error) {
	size := t.Size
	for _, n := range s {
		if n > 0 && size > MaxBytes/n {
			return 0, fmt.Errorf("an array of %v %v is past the limit of 1 TiB", s, t)
		}
		size *= n
	}
	return size, nil
}

// position spells the index of element i in each dimension.
func (s Shape) position(i int) string {
	parts := make([]string, len(s))
	for d, size := range slices.Backward(s) {
		parts[d] = strconv.Itoa(i % size)
		i /= size
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// Array has its elements little-endian, and in C's order.
type Array struct {
	Type  Type
	Shape Shape
	Data  []byte
}

// Raw returns the array of one dimension that fills data.
func Raw(t Type, data []byte) (Array, error) {
	if len(data)%t.Size != 0 {
		return Array{}, fmt.Errorf("its %d bytes are no whole number of %v elements", len(data), t)
	}
	return Array{t, Shape{len(data) / t.Size}, data}, nil
}

// Len returns the number of elements.
func (a Array) Len() int { return len(a.Data) / a.Type.Size }

// At returns an element.
func (a Array) At(i int) Number { return a.Type.Decode(a.Data[i*a.Type.Size:]) }

// Text spells an element in the fewest digits that tell it from others of its type.
func (a Array) Text(i int) string {
	if a.Type.Kind == Float {
		return strconv.FormatFloat(a.At(i).Float, 'g', -1, max(8*a.Type.Size, 32))
	}
	return a.At(i).String()
}

// As converts the elements, as [Type.Append] does.
func (a Array) As(t Type) (converted Array, err error) {
	if t == a.Type {
		return a, nil
	}
	converted = Array{t, a.Shape, make([]byte, 0, a.Len()*t.Size+8)}
	for i := range a.Len() {
		converted.Data, err = t.Append(converted.Data, a.At(i))
		if err != nil {
			return Array{}, fmt.Errorf("element %s: %w", a.Shape.position(i), err)
		}
	}
	return converted, nil
}
