package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	magic     = "\x93NUMPY"
	maxHeader = 1 << 16
)

// Holds reports whether data starts as a file in NumPy's format does.
func Holds(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

// The header is a dictionary in Python's syntax.
var (
	descrPattern = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([a-zA-Z])([0-9]*)[^'"]*['"]|\[)`)
	orderPattern = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapePattern = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

// Decode reads a file of format 1 to 3, in either order of bytes and of dimensions. The array may share data's memory.
func Decode(data []byte) (a Array, err error) {
	header, elements, err := cutHeader(data)
	if err != nil {
		return a, err
	}
	descr := descrPattern.FindStringSubmatch(header)
	order := orderPattern.FindStringSubmatch(header)
	shape := shapePattern.FindStringSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return a, errors.New("its header is damaged")
	}
	size, _ := strconv.Atoi(descr[3])
	var known bool
	if kind := strings.Replace(descr[2], "b", "u", 1); kind != "" { // a Boolean is a byte
		a.Type, known = TypeOf(Kind(kind[0]), size)
	}
	if !known {
		return a, fmt.Errorf("its elements are not plain numbers (%+q): "+
			"save integers or floats, as with astype(numpy.float32)", descr[0])
	}
	a.Shape, err = ParseShape(shape[1])
	if err != nil {
		return a, err
	}
	if size, err := a.Shape.Bytes(a.Type); err != nil {
		return a, err
	} else if size != len(elements) {
		return a, fmt.Errorf("it holds %d bytes, where %v elements of %v take %d", len(elements), a.Shape, a.Type, size)
	}

	a.Data = elements
	if descr[1] == ">" {
		a.Data = slices.Clone(elements)
		for element := range slices.Chunk(a.Data, a.Type.Size) {
			slices.Reverse(element)
		}
	}
	if order[1] == "True" {
		a.Data = a.fromFortran()
	}
	return a, nil
}

func cutHeader(data []byte) (header string, rest []byte, err error) {
	const longestPreamble = len(magic) + 2 + 4
	if !Holds(data) {
		return "", nil, errors.New("it is not in NumPy's .npy format")
	} else if len(data) < longestPreamble {
		return "", nil, errors.New("it is truncated")
	}
	version, rest := data[len(magic)], data[len(magic)+2:]
	var size int
	switch version {
	case 1:
		size, rest = int(binary.LittleEndian.Uint16(rest)), rest[2:]
	case 2, 3:
		size, rest = int(binary.LittleEndian.Uint32(rest)), rest[4:]
	default:
		return "", nil, fmt.Errorf("it has format %d, and only 1 to 3 are known", version)
	}
	if size > maxHeader {
		return "", nil, fmt.Errorf("its header is past the limit of %d bytes", maxHeader)
	} else if size > len(rest) {
		return "", nil, errors.New("it is truncated")
	}
	return string(rest[:size]), rest[size:], nil
}

// fromFortran returns the elements of an array whose first dimension is the fastest.
func (a Array) fromFortran() []byte {
	data, size := make([]byte, 0, len(a.Data)), a.Type.Size
	for i := range a.Len() {
		from := 0
		for _, n := range slices.Backward(a.Shape) {
			from = from*n + i%n
			i /= n
		}
		data = append(data, a.Data[from*size:][:size]...)
	}
	return data
}

// Encode writes format 1. NumPy lacks bf16, so that becomes f32, which holds it exactly.
func (a Array) Encode() []byte {
	if a.Type == BF16 {
		a, _ = a.As(F32)
	}
	sizes := strings.ReplaceAll(a.Shape.String(), "x", ", ")
	if len(a.Shape) == 1 {
		sizes += ","
	}
	order := '<'
	if a.Type.Size == 1 {
		order = '|'
	}
	descr := fmt.Sprintf("%c%c%d", order, a.Type.Kind, a.Type.Size)
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, sizes)
	const preamble, align = len(magic) + 4, 64
	header += strings.Repeat(" ", align-1-(preamble+len(header))%align) + "\n"
	start := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header)))
	return slices.Concat(start, []byte(header), a.Data)
}
