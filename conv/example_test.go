package conv_test

import (
	"context"
	"fmt"
	"log"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/conv"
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

	x := must(wavetank.Upload(device, []float32{1, 2, 3, 4, 5, 6, 7, 8, 9}))
	w := must(wavetank.Upload(device, []float32{1, 0, 0, 10}))
	y := must(wavetank.Alloc[float32](device, 4))

	err := conv.New(device, conv.Config{}).Convolve(context.Background(), conv.Problem{
		Type: conv.F32, Batch: 1, Channels: 1, Filters: 1,
		Axes: []conv.Axis{{Input: 3, Filter: 2}, {Input: 3, Filter: 2}},
		X:    conv.Tensor{Data: x}, W: conv.Tensor{Data: w}, Y: conv.Tensor{Data: y},
	})
	fmt.Println(must(y.Read()), err)
	// Output: [51 62 84 95] <nil>
}
