package rank

import (
	"encoding/binary"
	"math"
	"slices"
	"unique"
)

// Kernel is what the ranker knows of one.
type Kernel struct {
	Features []float32
	Splits   []int // the values that its split-K may have; none if it has just 1
}

// A Choice is a kernel, by its place in a [List], with a split-K.
type Choice struct {
	Kernel, SplitK int
	Score          float32 // higher for the faster; a difference estimates the logarithm of the ratio of two times
}

// A List holds kernels to choose from. It never changes, so one serves many
// requests, and none of them has to read it through to find its result.
type List struct {
	identity     unique.Handle[string] // equal only for lists with equal contents
	split, whole []candidate           // with the split-K switch on, and off
}

type candidate struct {
	Choice
	row  []float32 // the kernel's features, and the logarithm of the split
	bits string    // of the row
}

// NewList copies some kernels.
func NewList(kernels []Kernel) *List {
	l := new(List)
	var contents []byte
	for i, k := range kernels {
		with := func(split int) candidate {
			row := append(slices.Clone(k.Features), float32(math.Log2(float64(split))))
			return candidate{Choice{Kernel: i, SplitK: split}, row, bitsOf(row)}
		}
		l.whole = append(l.whole, with(1))
		if len(k.Splits) == 0 {
			l.split = append(l.split, l.whole[i])
		}
		contents = append(binary.AppendUvarint(contents, uint64(len(k.Features))), bitsOf(k.Features)...)
		contents = binary.AppendUvarint(contents, uint64(len(k.Splits)))
		for _, split := range k.Splits {
			l.split = append(l.split, with(split))
			contents = binary.AppendVarint(contents, int64(split))
		}
	}
	l.identity = unique.Make(string(contents))
	return l
}

// bitsOf tells apart what == would not: the zeros, and NaNs.
func bitsOf(row []float32) string {
	bits := make([]byte, 0, 256)
	for _, x := range row {
		bits = binary.LittleEndian.AppendUint32(bits, math.Float32bits(x))
	}
	return string(bits)
}

// A Request asks for the order of some kernels on one problem.
type Request struct {
	GPU, Solver string
	Precision   string // of the problem; a model ranks only those that it was trained on
	Problem     []float32
	Kernels     *List
	SplitK      bool // without it, every split is 1
}

func (r Request) candidates() []candidate {
	if r.SplitK {
		return r.Kernels.split
	}
	return r.Kernels.whole
}

// Candidates returns what is to be ranked, in the list's order and without scores.
func (r Request) Candidates() []Choice {
	choices := make([]Choice, len(r.candidates()))
	for i, c := range r.candidates() {
		choices[i] = c.Choice
	}
	return choices
}
