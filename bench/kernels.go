package main

import "math"

// A kernel is the function of its name in kernels/NAME.cl.
type kernel struct {
	name        string
	size, small int // of the problem: for measuring, and for -small
	problem     func(n int) problem
}

var kernels = []kernel{
	{"saxpy", 16 << 20, 1 << 16, saxpy},
	{"sgemm", 512, 64, sgemm},
	{"nbody", 4096, 256, nbody},
}

func saxpy(n int) problem {
	const a = 2.5
	x, y := randomFloats(1, n), randomFloats(2, n)
	want := make([]float32, n)
	for i := range want {
		want[i] = a*x[i] + y[i]
	}
	return problem{
		grid: extent{n, 1, 1}, group: extent{256, 1, 1},
		arguments: []argument{value[float32](a), input(x), update(y, want, 1e-6)},
	}
}

func sgemm(n int) problem {
	a, b := randomFloats(1, n*n), randomFloats(2, n*n)
	want := make([]float32, n*n)
	for row := range n {
		for k := range n {
			for column := range n {
				want[row*n+column] += a[row*n+k] * b[k*n+column]
			}
		}
	}
	return problem{
		grid: extent{n, n, 1}, group: extent{16, 16, 1},
		arguments: []argument{value(int32(n)), input(a), input(b), output(want, 1e-5)},
	}
}

func nbody(n int) problem {
	const softening = 0.01
	bodies := randomFloats(1, 4*n)
	want := make([]float32, 4*n)
	for i := 0; i < len(bodies); i += 4 {
		var ax, ay, az float64
		for j := 0; j < len(bodies); j += 4 {
			dx, dy, dz := float64(bodies[j]-bodies[i]), float64(bodies[j+1]-bodies[i+1]), float64(bodies[j+2]-bodies[i+2])
			squared := dx*dx + dy*dy + dz*dz + softening
			pull := float64(bodies[j+3]) / (squared * math.Sqrt(squared))
			ax, ay, az = ax+dx*pull, ay+dy*pull, az+dz*pull
		}
		want[i], want[i+1], want[i+2] = float32(ax), float32(ay), float32(az)
	}
	return problem{
		grid: extent{n, 1, 1}, group: extent{256, 1, 1},
		arguments: []argument{value(int32(n)), value[float32](softening), input(bodies), output(want, 1e-5)},
	}
}
