package net

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// These are the parts of frugally-deep's format that concern networks over vectors.
type (
	file struct {
		Architecture struct {
			Class  string `json:"class_name"`
			Config struct {
				Layers  []storedLayer `json:"layers"`
				Inputs  references    `json:"input_layers"`
				Outputs references    `json:"output_layers"`
			} `json:"config"`
		} `json:"architecture"`
		ImageFormat  string                `json:"image_data_format"`
		InputShapes  [][]int               `json:"input_shapes"`
		OutputShapes [][]int               `json:"output_shapes"`
		Tests        []testVector          `json:"tests"`
		Parameters   map[string]parameters `json:"trainable_params"`
		Hash         string                `json:"hash"`
	}
	storedLayer struct {
		Class   class       `json:"class_name"`
		Name    string      `json:"name"`
		Config  layerConfig `json:"config"`
		Inbound references  `json:"inbound_nodes"`
	}
	layerConfig struct {
		Name       string `json:"name"`
		Shape      []*int `json:"batch_input_shape,omitempty"`
		Units      int    `json:"units,omitempty"`
		Activation string `json:"activation,omitempty"`
		UseBias    *bool  `json:"use_bias,omitempty"`

		Epsilon    float32  `json:"epsilon,omitempty"`
		RMSScaling bool     `json:"rms_scaling,omitempty"`
		Ceiling    *float32 `json:"max_value,omitempty"`
		Slope      float32  `json:"negative_slope,omitempty"`
		Threshold  float32  `json:"threshold,omitempty"`
	}
	parameters struct {
		Weights array `json:"weights,omitempty"`
		Bias    array `json:"bias,omitempty"`
		Gamma   array `json:"gamma,omitempty"`
		Beta    array `json:"beta,omitempty"`
	}
	testVector struct {
		Inputs  []tensor `json:"inputs"`
		Outputs []tensor `json:"outputs"`
	}
	tensor struct {
		Shape  []int `json:"shape"`
		Values array `json:"values"`
	}
)

// An array is stored as little-endian floats in base64, cut into pieces.
type array []float32

func (a array) pieces() (pieces []string) {
	const pieceLength = 1024
	data, _ := binary.Append(nil, binary.LittleEndian, []float32(a)) // floats have a fixed size
	for piece := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, data), pieceLength) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

func (a array) MarshalJSON() ([]byte, error) { return json.Marshal(a.pieces()) }

func (a *array) UnmarshalJSON(text []byte) error {
	var pieces []string
	if err := json.Unmarshal(text, &pieces); err != nil {
		return err
	}
	data, err := base64.StdEncoding.DecodeString(strings.Join(pieces, ""))
	if err != nil || len(data)%4 != 0 {
		return errors.New("an array is not floats in base64")
	}
	for word := range slices.Chunk(data, 4) {
		x := math.Float32frombits(binary.LittleEndian.Uint32(word))
		*a = append(*a, x)
		if x-x != 0 {
			return fmt.Errorf("an array holds %v", x)
		}
	}
	return nil
}

// references are the names of the layers that something takes.
type references []string

// UnmarshalJSON finds them at any depth. Keras 2 nests lists of the form
// [NAME, 0, 0], and Keras 3 has those under args, config and keras_history.
func (r *references) UnmarshalJSON(text []byte) error {
	var tree any
	err := json.Unmarshal(text, &tree)
	r.collect(tree)
	return err
}

func (r *references) collect(tree any) {
	switch tree := tree.(type) {
	case string:
		*r = append(*r, tree)
	case []any:
		for _, branch := range tree {
			r.collect(branch)
		}
	case map[string]any:
		r.collect([]any{tree["args"], tree["config"], tree["keras_history"]})
	}
}

// MarshalJSON writes them as Keras 2 does.
func (r references) MarshalJSON() ([]byte, error) {
	tensors := [][]any{}
	for _, name := range r {
		tensors = append(tensors, []any{name, 0, 0})
	}
	return json.Marshal(tensors)
}

// MarshalJSON adds the level of lists that Keras has for layers that are called more than once.
func (l storedLayer) MarshalJSON() ([]byte, error) {
	type plain storedLayer
	calls := []references{}
	if l.Inbound != nil {
		calls = append(calls, l.Inbound)
	}
	return json.Marshal(struct {
		plain
		Inbound []references `json:"inbound_nodes"`
	}{plain(l), calls})
}
