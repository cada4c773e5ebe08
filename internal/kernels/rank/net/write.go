package net

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Format returns the file for a network, with a test vector for each row of a batch.
func (n *Network) Format(tests Batch) ([]byte, error) {
	f := file{
		ImageFormat: "channels_last", InputShapes: [][]int{{n.Inputs()}}, OutputShapes: [][]int{{n.Outputs()}},
		Parameters: map[string]parameters{}, Hash: n.Digest(),
	}
	name := func(i int) string { return fmt.Sprintf("%s_%d", strings.ToLower(string(n.layers[i].class)), i) }
	graph := &f.Architecture.Config
	f.Architecture.Class = "Functional"
	graph.Inputs, graph.Outputs = references{name(0)}, references{name(len(n.layers) - 1)}
	for i, l := range n.layers {
		stored := storedLayer{Class: l.class, Name: name(i), Config: layerConfig{Name: name(i), Epsilon: l.epsilon}}
		for _, from := range l.inputs {
			stored.Inbound = append(stored.Inbound, name(from))
		}
		switch config := &stored.Config; l.class {
		case input:
			config.Shape = []*int{nil, &l.width}
		case dense:
			config.Units = l.width
			config.Activation = "linear"
			config.UseBias = new(true)
			f.Parameters[name(i)] = parameters{Weights: l.weights.Values, Bias: l.bias.Values}
		case normalize:
			f.Parameters[name(i)] = parameters{Gamma: l.weights.Values, Beta: l.bias.Values}
		}
		graph.Layers = append(graph.Layers, stored)
	}
	outputs := n.Apply(tests)
	for i := range tests.Len() {
		f.Tests = append(f.Tests, testVector{
			Inputs:  []tensor{{f.InputShapes[0], tests.Row(i)}},
			Outputs: []tensor{{f.OutputShapes[0], outputs.Row(i)}},
		})
	}
	text, err := json.MarshalIndent(f, "", " ")
	return append(text, '\n'), err
}
