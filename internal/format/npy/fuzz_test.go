package npy

import (
	"bytes"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func FuzzNPY(f *testing.F) {
	plain := Array{F16, Shape{2, 1, 3}, []byte("twelve bytes")}.Encode()
	f.Add(plain)
	f.Add(bytes.Replace(bytes.Replace(plain, []byte("False"), []byte("True "), 1), []byte("<f"), []byte(">i"), 1))
	f.Fuzz(func(t *testing.T, data []byte) {
		testenv.Frugally(t, func() {
			a, err := Decode(data)
			if err != nil {
				return
			}
			again, err := Decode(a.Encode())
			if err != nil || again.Type != a.Type || !slices.Equal(again.Shape, a.Shape) || !bytes.Equal(again.Data, a.Data) {
				t.Fatalf("%v comes back as %v, %v", a, again, err)
			}
			if exact, err := a.As(F64); err != nil || exact.Len() != a.Len() {
				t.Fatalf("%v as f64 is %v, %v", a, exact, err)
			}
			if count, first := a.Differences(again, Tolerance{}, 1); count != 0 {
				t.Fatalf("it differs from itself: %v", first)
			}
		})
	})
}
