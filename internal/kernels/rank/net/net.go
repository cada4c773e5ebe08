// Package net evaluates, trains and stores small neural networks over vectors,
// in the format that MIOpen keeps its own in: frugally-deep's.
//
// A network that is read is within fixed limits, holds only finite weights, and has passed its test
// vectors. A row's result does not depend on its place in a batch.
package net

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
)

// A Batch holds vectors of one width, end to end.
type Batch struct {
	Width  int
	Values []float32
}

// Zeros returns a batch of some rows.
func Zeros(rows, width int) Batch { return Batch{width, make([]float32, rows*width)} }

// Len returns the number of rows.
func (b Batch) Len() int { return len(b.Values) / b.Width }

// Row returns one vector, in the batch's memory.
func (b Batch) Row(i int) []float32 { return b.Values[i*b.Width:][:b.Width:b.Width] }

func (b Batch) matrix() blas32.General {
	return blas32.General{Rows: b.Len(), Cols: b.Width, Stride: b.Width, Data: b.Values}
}

// addProduct adds op(x) times y. Without a transposed y, gonum sums each element
// in one order, so that a row's result does not depend on its place in the batch.
func (b Batch) addProduct(op blas.Transpose, x, y Batch) {
	blas32.Gemm(op, blas.NoTrans, 1, x.matrix(), y.matrix(), 1, b.matrix())
}

func (b Batch) add(other Batch) {
	for i, x := range other.Values {
		b.Values[i] += x
	}
}

// A class is a kind of layer, by Keras's name.
type class string

const (
	input     class = "InputLayer"
	dense     class = "Dense"
	relu      class = "ReLU"
	add       class = "Add"
	normalize class = "LayerNormalization"
)

type layer struct {
	class  class
	inputs []int // earlier layers
	width  int
	// A dense layer has a row of weights for each input. A normalizing one has one row.
	weights, bias Batch
	epsilon       float32
}

// A Network is a graph of layers, from its first to its last. Applying it is safe for concurrent use.
type Network struct{ layers []layer }

// Inputs returns the width of what the network takes.
func (n *Network) Inputs() int { return n.layers[0].width }

// Outputs returns the width of what it gives.
func (n *Network) Outputs() int { return n.layers[len(n.layers)-1].width }

// Digest identifies what the network computes, however its file is laid out.
func (n *Network) Digest() string {
	digest := sha256.New()
	for _, l := range n.layers {
		weights, bias := array(l.weights.Values).pieces(), array(l.bias.Values).pieces()
		fmt.Fprintln(digest, l.class, l.inputs, l.width, l.epsilon, weights, bias)
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// Apply returns the output for each row of a batch.
func (n *Network) Apply(x Batch) Batch { return n.forward(x)[len(n.layers)-1] }

// forward returns the output of every layer.
func (n *Network) forward(x Batch) []Batch {
	values := append(make([]Batch, 0, len(n.layers)), x)
	for _, l := range n.layers[1:] {
		values = append(values, l.apply(values))
	}
	return values
}

func (l *layer) apply(values []Batch) Batch {
	x := values[l.inputs[0]]
	if l.class == dense {
		y := Batch{l.width, slices.Repeat(l.bias.Values, x.Len())}
		y.addProduct(blas.NoTrans, x, l.weights)
		return y
	}
	y := Batch{l.width, slices.Clone(x.Values)}
	switch l.class {
	case relu:
		for i, v := range y.Values {
			y.Values[i] = max(v, 0)
		}
	case add:
		for _, other := range l.inputs[1:] {
			y.add(values[other])
		}
	case normalize:
		for i := range y.Len() {
			l.normalize(y.Row(i))
		}
	}
	return y
}

func (l *layer) normalize(row []float32) {
	var mean, variance float64
	for _, v := range row {
		mean += float64(v) / float64(len(row))
	}
	for _, v := range row {
		variance += (float64(v) - mean) * (float64(v) - mean) / float64(len(row))
	}
	for i, v := range row {
		row[i] = float32((float64(v)-mean)/math.Sqrt(variance+float64(l.epsilon)))*l.weights.Values[i] + l.bias.Values[i]
	}
}
