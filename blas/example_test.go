package blas_test

import (
	"context"
	"fmt"
	"log"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/blas"
)

func must[T any](x T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return x
}

func Example() {
	device := must(wavetank.Open(wavetank.Config{GPU: "gfx942"}))
	defer device.Close() //nolint:errcheck // nothing is left to save

	// A has the rows (1 2 3) and (4 5 6). Matrices are stored by column.
	a := must(wavetank.Upload(device, []float32{1, 4, 2, 5, 3, 6}))
	bias := must(wavetank.Upload(device, []float32{-20, 100}))
	d := must(wavetank.Alloc[float32](device, 4))

	err := blas.New(device, blas.Config{}).Multiply(context.Background(), blas.Problem{
		M: 2, N: 2, K: 3, Alpha: 1, Activation: blas.ReLU,
		A:    blas.Matrix{Data: a, Type: blas.F32},
		B:    blas.Matrix{Data: a, Type: blas.F32, Transposed: true},
		Bias: blas.Matrix{Data: bias, Type: blas.F32},
		D:    blas.Matrix{Data: d, Type: blas.F32},
	})
	fmt.Println(must(d.Read()), err)
	// Output: [0 132 12 177] <nil>
}
