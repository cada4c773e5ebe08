package wavetank_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/compile"
)

const saxpy = `
	kernel void saxpy(float a, global const float *x, global float *y) {
		size_t i = get_global_id(0);
		y[i] += a * x[i];
	}`

// orExit keeps the examples short.
func orExit[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func loadSaxpy(ctx context.Context, gpu *wavetank.Device) *wavetank.Kernel {
	source := compile.Source{Name: "saxpy.cl", Text: []byte(saxpy)}
	object := orExit(compile.Build(ctx, compile.Config{GPU: gpu.GPU()}, source))
	return orExit(orExit(gpu.Load(object)).Kernel("saxpy"))
}

func Example() {
	ctx, gpu := context.Background(), orExit(wavetank.Open(wavetank.Config{GPU: "gfx90a"}))
	defer gpu.Close() //nolint:errcheck // it fails only to write statistics

	x, y := orExit(wavetank.Upload(gpu, []float32{1, 2, 3})), orExit(wavetank.Upload(gpu, []float32{10, 20, 30}))
	if err := loadSaxpy(ctx, gpu).Launch(ctx, wavetank.Cover(3, 1), wavetank.Value[float32](2), x, y); err != nil {
		fmt.Println(err)
	}
	fmt.Println(orExit(y.Read()))
	// Output: [12 24 36]
}

func ExampleStream() {
	ctx, gpu := context.Background(), orExit(wavetank.Open(wavetank.Config{}))
	defer gpu.Close() //nolint:errcheck // it fails only to write statistics

	kernel, y := loadSaxpy(ctx, gpu), orExit(wavetank.AllocPinned[float32](gpu, 1))
	y.Data[0] = 1
	stream := wavetank.NewStream(ctx)
	for range 10 {
		stream.Launch(kernel, wavetank.Cover(1, 1), wavetank.Value[float32](1), y, y)
	}
	fmt.Println(stream.Wait(), y.Data)
	// Output: <nil> [1024]
}

func ExampleFaultError() {
	ctx, gpu := context.Background(), orExit(wavetank.Open(wavetank.Config{Threads: 1}))
	defer gpu.Close() //nolint:errcheck // it fails only to write statistics

	short := orExit(wavetank.Alloc[float32](gpu, 1024))
	err := loadSaxpy(ctx, gpu).Launch(ctx, wavetank.Cover(2048, 256), wavetank.Value[float32](2), short, short)
	if fault, ok := errors.AsType[*wavetank.FaultError](err); ok {
		fmt.Println(fault.Kind, "in workgroup", fault.Workgroup.X, "at byte", fault.Address-short.Addr())
	}
	// Output: bad address in workgroup 4 at byte 4096
}
