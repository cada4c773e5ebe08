package net

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
)

// A Trainer fits a new network by gradient descent, with AdamW.
type Trainer struct {
	*Network
	moments map[*Batch][]moment // of each layer's weights and bias
	steps   int
	values  []Batch // of the last batch
}

type moment struct{ first, second float32 }

// NewTower starts a network of residual blocks, each relu(Dense(relu(Dense(x))) + Dense(x)), and a last dense layer.
func NewTower(random *rand.Rand, inputs, width, blocks, outputs int) *Trainer {
	n := &Network{[]layer{{class: input, width: inputs}}}
	join := func(c class, inputs ...int) int {
		n.layers = append(n.layers, layer{class: c, inputs: inputs, width: n.layers[inputs[0]].width})
		return len(n.layers) - 1
	}
	project := func(x, width int) int {
		y := join(dense, x)
		from := n.layers[x].width
		l := &n.layers[y]
		l.width = width
		l.weights, l.bias = Zeros(from, width), Zeros(1, width)
		for i := range l.weights.Values {
			l.weights.Values[i] = (2*random.Float32() - 1) / float32(math.Sqrt(float64(from)))
		}
		return y
	}
	x := 0
	for range blocks {
		x = join(relu, join(add, project(join(relu, project(x, width)), width), project(x, width)))
	}
	project(x, outputs)
	return &Trainer{Network: n, moments: map[*Batch][]moment{}}
}

// Forward is like [Network.Apply], and keeps what [Trainer.Descend] needs.
func (t *Trainer) Forward(x Batch) Batch {
	t.values = t.forward(x)
	return t.values[len(t.values)-1]
}

// Descend takes one step, given the gradient of the loss by the last output. Decay pulls the weights to zero.
func (t *Trainer) Descend(gradient Batch, rate, decay float32) {
	t.steps++
	for i, g := range t.gradients(gradient) {
		if l := &t.layers[i]; l.class == dense {
			t.update(&l.weights, g.weights, rate, decay)
			t.update(&l.bias, g.bias, rate, 0)
		}
	}
}

// gradients returns those of each layer's weights and bias, in their places.
func (t *Trainer) gradients(last Batch) []layer {
	byOutput, gradients := make([]Batch, len(t.layers)), make([]layer, len(t.layers))
	for i, v := range t.values {
		byOutput[i] = Zeros(v.Len(), v.Width)
	}
	byOutput[len(byOutput)-1] = last
	for i := len(t.layers) - 1; i > 0; i-- {
		l, dy := &t.layers[i], byOutput[i]
		switch x, dx := t.values[l.inputs[0]], byOutput[l.inputs[0]]; l.class {
		case dense:
			g := layer{weights: Zeros(x.Width, l.width), bias: Zeros(1, l.width)}
			g.weights.addProduct(blas.Trans, x, dy)
			for row := range dy.Len() {
				g.bias.add(Batch{l.width, dy.Row(row)})
			}
			gradients[i] = g
			if l.inputs[0] != 0 {
				dx.addProduct(blas.NoTrans, dy, transposed(l.weights))
			}
		case relu:
			for j, v := range x.Values {
				if v > 0 {
					dx.Values[j] += dy.Values[j]
				}
			}
		case add:
			for _, from := range l.inputs {
				byOutput[from].add(dy)
			}
		}
	}
	return gradients
}

func transposed(b Batch) Batch {
	t := Zeros(b.Width, b.Len())
	for i, v := range b.Values {
		t.Values[i%b.Width*t.Width+i/b.Width] = v
	}
	return t
}

func (t *Trainer) update(parameters *Batch, gradient Batch, rate, decay float32) {
	const first, second = 0.9, 0.99 // how much of each moment a step keeps
	if t.moments[parameters] == nil {
		t.moments[parameters] = make([]moment, len(gradient.Values))
	}
	// The moments start at zero, which this makes up for.
	warm := float32(math.Sqrt(1-math.Pow(second, float64(t.steps))) / (1 - math.Pow(first, float64(t.steps))))
	for i, g := range gradient.Values {
		m, p := &t.moments[parameters][i], &parameters.Values[i]
		m.first, m.second = flushed(first*m.first+(1-first)*g), flushed(second*m.second+(1-second)*g*g)
		*p = flushed(*p - rate*(warm*m.first/(float32(math.Sqrt(float64(m.second)))+1e-8)+decay**p))
	}
}

// flushed keeps the numbers of a dead unit from becoming denormal, and slow.
func flushed(x float32) float32 {
	if x > -1e-18 && x < 1e-18 {
		return 0
	}
	return x
}
