package net

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestMIOpensNetwork(t *testing.T) {
	text, err := os.ReadFile(testenv.Upstream(t, "miopen/gfx942.tn.model"))
	testenv.Check(t, err)
	n, tests, err := Parse(text)
	if err != nil || tests == 0 {
		t.Fatalf("got %d test vectors, %v", tests, err)
	}
	var f file
	testenv.Check(t, json.Unmarshal(text, &f))
	n.layers[slices.IndexFunc(n.layers, func(l layer) bool { return l.class == relu })].class = add
	if f.Tests[0].check(n) == nil {
		t.Error("its test vector holds without a ReLU too")
	}
}

func stored(values ...float32) string {
	text, _ := json.Marshal(array(values))
	return string(text)
}

// keras3 names its inputs as that version does. (1, 7) is normalised to (-0.6, 0.6) by a deviation of
// sqrt(9 + 16), and then becomes (-2, 7). The dense layer makes (0, 24) of that, and the input is added.
var keras3 = strings.NewReplacer(
	"<", `{"class_name": "__keras_tensor__", "config": {"shape": [null, 2], "dtype": "float32", "keras_history": ["`,
	">", `", 0, 0]}}`,
).Replace(fmt.Sprintf(`{"architecture": {"config": {
	"input_layers": ["x", 0, 0], "output_layers": ["sum", 0, 0], "layers": [
	{"class_name": "InputLayer", "name": "x", "config": {"batch_shape": [null, 2]}, "inbound_nodes": []},
	{"class_name": "LayerNormalization", "name": "norm", "config": {"epsilon": 16},
		"inbound_nodes": [{"args": [<x>], "kwargs": {}}]},
	{"class_name": "Dense", "name": "dense", "config": {"units": 2, "activation": "relu", "use_bias": false},
		"inbound_nodes": [{"args": [<norm>]}]},
	{"class_name": "Add", "name": "sum", "inbound_nodes": [{"args": [[<dense>, <x>]]}]}]}},
	"input_shapes": [[2]], "output_shapes": [[2]],
	"trainable_params": {"norm": {"gamma": %s, "beta": %s}, "dense": {"weights": %s}},
	"tests": [{"inputs": [{"values": %s}], "outputs": [{"values": %s}]}]}`,
	stored(5, 10), stored(1, 1), stored(1, 2, -3, 4), stored(1, 7), stored(1, 31)))

func TestWorkedExampleSurvivesBeingStored(t *testing.T) {
	n, tests, err := Parse([]byte(keras3))
	if err != nil || tests != 1 {
		t.Fatalf("got %d test vectors, %v", tests, err)
	}
	text, err := n.Format(Batch{2, []float32{1, 7, 3, -2}})
	testenv.Check(t, err)
	if again, tests, err := Parse(text); err != nil || tests != 2 || again.Digest() != n.Digest() {
		t.Errorf("got %d test vectors, %v, from %s", tests, err, text)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{stored(1, 31), stored(1, 31.1), "test vector 1: output 1 is 31, and should be 31.1"},
		{stored(1, 31), stored(1), "its shape is not the network's"},
		{stored(5, 10), stored(5), "it has 1 weights"},
		{stored(5, 10), stored(5, float32(math.NaN())), "an array holds NaN"},
		{stored(5, 10), `["?"]`, "not floats in base64"},
		{`"Add"`, `"Multiply"`, "a Multiply with 2 inputs"},
		{`"LayerNormalization"`, `"Softmax"`, `the class "Softmax" is not supported`},
		{`"relu"`, `"tanh"`, `the activation "tanh"`},
		{`"units": 2`, `"units": 1000000`, "must be from 1 to 2048"},
		{`["norm", 0, 0]`, `["sum", 0, 0]`, `it takes "sum", which is no earlier layer`},
		{`"output_shapes": [[2]]`, `"output_shapes": [[3]]`, `no layer "sum" of the shape`},
		{`"input_shapes": [[2]]`, `"input_shapes": [[2, 2]]`, "from one vector to another"},
		{`"layers": [`, `"layers": [` + strings.Repeat("{},", maxLayers), "more than 128 layers"},
		{keras3, strings.Repeat("[", 1e5), "exceeded max depth"},
	} {
		_, _, err := Parse([]byte(strings.Replace(keras3, c[0], c[1], 1)))
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %q", err, c[2])
		}
	}
}

func randomBatch(random *rand.Rand, rows, width int) Batch {
	b := Zeros(rows, width)
	for i := range b.Values {
		b.Values[i] = 2*random.Float32() - 1
	}
	return b
}

// A cached embedding would otherwise depend on what it was first encoded with.
func TestARowDoesNotDependOnItsBatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	n, x := NewTower(random, 10, 48, 2, 16), randomBatch(random, 300, 10)
	for i, all := 0, n.Apply(x); i < x.Len(); i++ {
		if alone := n.Apply(Batch{10, x.Row(i)}); !slices.Equal(alone.Values, all.Row(i)) {
			t.Fatalf("row %d is %v alone, and %v with the others", i, alone.Values, all.Row(i))
		}
	}
}

func TestGradientsAreFiniteDifferences(t *testing.T) {
	const step = 1e-3
	random := rand.New(rand.NewPCG(1, 0))
	n, x, slopes := NewTower(random, 3, 5, 2, 2), randomBatch(random, 4, 3), randomBatch(random, 4, 2)
	lossAt := func(parameter *float32, value float32) (loss float32) {
		defer func(was float32) { *parameter = was }(*parameter)
		*parameter = value
		for i, y := range n.Apply(x).Values {
			loss += y * slopes.Values[i]
		}
		return loss
	}
	for _, l := range n.layers {
		copy(l.bias.Values, randomBatch(random, 1, l.width).Values) // zeros would lie on the ReLUs' kinks
	}
	n.Forward(x)
	for i, g := range n.gradients(slopes) {
		for _, pair := range [][2]Batch{{n.layers[i].weights, g.weights}, {n.layers[i].bias, g.bias}} {
			for j, value := range pair[0].Values {
				p := &pair[0].Values[j]
				want := (lossAt(p, value+step) - lossAt(p, value-step)) / (2 * step)
				if math.Abs(float64(pair[1].Values[j]-want)) > 1e-3 {
					t.Errorf("layer %d, parameter %d: got %v, want %v", i, j, pair[1].Values[j], want)
				}
			}
		}
	}
}
