package filekind

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestKinds(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte("\x93NUMPY"))
	_ = w.Close()
	for data, want := range map[string]Kind{
		"":                                  Empty,
		packed.String():                     Compressed,
		"\x1f\x8b\x08\x00\x01\x00\x00\x00":  Raw, // the integers 559903 and 1
		"PK\x03\x04\x14\x00":                Archive,
		"#!/bin/sh\n":                       Program,
		"1.000e+00\n-2.5e-01\n":             Numbers,
		"# x y\r\n1,nan\r\n-Inf,2":          Numbers,
		"\xff\xfe1\x00 \x002\x00":           Numbers,
		"x,y\n1,2\n":                        Text,
		"L\xe4nge,Breite\n1,2\n3,4\n":       Text,
		"Tests: [M: 1]":                     Text,
		`{"name": "app", "version": "1.0"}`: Text,
		"<project></project>\n":             Text,
		"<?xml?>\n<testsuites>":             JUnit,
		"\ufeffversion,solver,gpu\n":        Measurements,
		strings.Repeat("f:", 100):           Raw, // 0.8 in f16
		"\xff\xfe\x80\x3f\x00\x00\x80\x3f":  Raw, // floats that start as UTF-16 does
	} {
		if got := Of([]byte(data)); got != want {
			t.Errorf("%.40q is %s, want %s", data, got, want)
		}
	}
}

func TestRandomFloatsAreRaw(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		floats := make([]float32, 4+random.IntN(4))
		for i := range floats {
			floats[i] = float32(random.NormFloat64())
		}
		data, _ := binary.Append(nil, binary.LittleEndian, floats)
		if got := Of(data); got != Raw {
			t.Errorf("%v is %s", floats, got)
		}
	}
}
