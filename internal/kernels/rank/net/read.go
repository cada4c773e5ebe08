package net

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
)

// The limits for a stored network.
const (
	maxLayers = 128
	maxWidth  = 2048
	maxTests  = 100
)

// Parse reads a network, and checks it against the test vectors that come with it. It returns their number too.
func Parse(text []byte) (n *Network, tests int, err error) {
	var f file
	if err := json.Unmarshal(text, &f); err != nil {
		return nil, 0, fmt.Errorf("it is no network in frugally-deep's format: %w", err)
	}
	graph := f.Architecture.Config
	takesOneVector := len(graph.Inputs) == 1 && len(f.InputShapes) == 1 && len(f.InputShapes[0]) == 1
	switch {
	case len(graph.Layers) > maxLayers || len(f.Tests) > maxTests:
		return nil, 0, fmt.Errorf("it has more than %d layers or %d test vectors", maxLayers, maxTests)
	case len(graph.Layers) == 0 || !takesOneVector || len(graph.Outputs) != 1:
		return nil, 0, errors.New("it is no network from one vector to another, in frugally-deep's format")
	}
	r := reader{file: &f, places: map[string]int{}}
	for _, stored := range graph.Layers {
		if err := r.read(stored); err != nil {
			return nil, 0, fmt.Errorf("layer %q: %w", stored.Name, err)
		}
	}
	last, found := r.places[graph.Outputs[0]]
	n = &Network{r.layers[:last+1]}
	if !found || len(f.OutputShapes) != 1 || !slices.Equal(f.OutputShapes[0], []int{n.Outputs()}) {
		return nil, 0, fmt.Errorf("it has no layer %q of the shape %v", graph.Outputs[0], f.OutputShapes)
	}
	for i, test := range f.Tests {
		if err := test.check(n); err != nil {
			return nil, 0, fmt.Errorf("test vector %d: %w", i+1, err)
		}
	}
	return n, len(f.Tests), nil
}

type reader struct {
	*file
	layers []layer
	places map[string]int // of each stored layer's output
}

func (r *reader) read(stored storedLayer) error {
	l := layer{class: stored.Class, width: r.InputShapes[0][0]}
	config := stored.Config
	for i, name := range stored.Inbound {
		place, found := r.places[name]
		if !found || i > 0 && r.layers[place].width != l.width {
			return fmt.Errorf("it takes %q, which is no earlier layer or has another width", name)
		}
		l.inputs = append(l.inputs, place)
		l.width = r.layers[place].width
	}
	isFirst := r.layers == nil
	hasItsInputs := len(l.inputs) == 1 || l.class == add && len(l.inputs) > 1
	if isFirst != (l.class == input) || !isFirst && !hasItsInputs {
		return fmt.Errorf("a %s with %d inputs cannot stand here", l.class, len(l.inputs))
	}
	if err := l.configure(config, r.Parameters[stored.Name]); err != nil {
		return err
	}
	r.layers = append(r.layers, l)
	if config.Activation == "relu" {
		r.layers = append(r.layers, layer{class: relu, inputs: []int{len(r.layers) - 1}, width: l.width})
	}
	r.places[stored.Name] = len(r.layers) - 1
	return nil
}

// configure completes a layer that has the width of its input.
func (l *layer) configure(config layerConfig, p parameters) error {
	rows := l.width
	if l.class == dense {
		l.width = config.Units
	}
	switch {
	case l.width < 1 || l.width > maxWidth:
		return fmt.Errorf("its width is %d, and must be from 1 to %d", l.width, maxWidth)
	case !slices.Contains([]string{"", "linear", "relu"}, config.Activation):
		return fmt.Errorf("the activation %q is not supported: linear and relu are", config.Activation)
	case config.Ceiling != nil || config.Slope != 0 || config.Threshold != 0 || config.RMSScaling:
		return errors.New("max_value, negative_slope, threshold and rms_scaling are not supported")
	}
	switch l.class {
	case input, relu, add:
		return nil
	case dense:
		l.weights, l.bias = Batch{l.width, p.Weights}, Batch{l.width, p.Bias}
		if config.UseBias != nil && !*config.UseBias {
			l.bias = Zeros(1, l.width)
		}
	case normalize:
		rows = 1
		l.weights, l.bias = Batch{l.width, p.Gamma}, Batch{l.width, p.Beta}
		l.epsilon = config.Epsilon
	default:
		return fmt.Errorf("the class %q is not supported: %s, %s, %s and %s are", l.class, dense, relu, add, normalize)
	}
	if len(l.weights.Values) != rows*l.width || len(l.bias.Values) != l.width {
		return fmt.Errorf("it has %d weights and %d offsets, and needs %d and %d",
			len(l.weights.Values), len(l.bias.Values), rows*l.width, l.width)
	}
	return nil
}

func (t testVector) check(n *Network) error {
	const tolerance = 1e-4 // frugally-deep's
	hasOne := func(tensors []tensor, width int) bool { return len(tensors) == 1 && len(tensors[0].Values) == width }
	if !hasOne(t.Inputs, n.Inputs()) || !hasOne(t.Outputs, n.Outputs()) {
		return errors.New("its shape is not the network's")
	}
	for i, got := range n.Apply(Batch{n.Inputs(), t.Inputs[0].Values}).Values {
		if want := float64(t.Outputs[0].Values[i]); !(math.Abs(float64(got)-want) <= tolerance*max(1, math.Abs(want))) {
			return fmt.Errorf("output %d is %v, and should be %v", i, got, float32(want))
		}
	}
	return nil
}
