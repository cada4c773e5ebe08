package main

import (
	"math"
	"math/bits"
	"slices"
)

// The problems of the kernels that PoCL runs too.

func saxpy(n int) problem {
	const a = 2.5
	x, y := randomFloats(1, n), randomFloats(2, n)
	want := make([]float32, n)
	for i := range want {
		want[i] = a*x[i] + y[i]
	}
	return onLine(n, value[float32](a), input(x), update(y, want, 1e-6))
}

func stencil(n int) problem {
	in := randomFloats(1, n*n)
	want := slices.Clone(in)
	for i := range want {
		if x, y := i%n, i/n; min(x, y) > 0 && max(x, y) < n-1 {
			want[i] = 0.2 * (in[i] + in[i-1] + in[i+1] + in[i-n] + in[i+n])
		}
	}
	return onSquare(n, value(int32(n)), input(in), output(want, 1e-6))
}

func transpose(n int) problem {
	in := randomFloats(1, n*n)
	return onSquare(n, value(int32(n)), input(in), output(transposed(n, in), 0))
}

func gather(n int) problem {
	indices := randomWords(n)
	table := randomFloats(2, n)
	want := make([]float32, n)
	for i := range indices {
		indices[i] %= uint32(n)
		want[i] = table[indices[i]]
	}
	return onLine(n, input(indices), input(table), output(want, 0))
}

func histogram(n int) problem {
	const each = 64 // bytes for a work-item
	bytes := encode(randomWords(n / 4))
	want := make([]uint32, 256)
	for _, b := range bytes {
		want[b]++
	}
	return onLine(n/each, value(int32(n)), input(bytes), update(make([]uint32, 256), want, 0))
}

func reduce(n int) problem {
	in := randomFloats(1, n)
	want := make([]float32, n/groupSize)
	for i, x := range in {
		want[i/groupSize] += x
	}
	return onLine(n, input(in), output(want, 1e-5))
}

func scan(n int) problem {
	in := randomWords(n)
	want := slices.Clone(in)
	for i := range want {
		if i%groupSize > 0 {
			want[i] += want[i-1]
		}
	}
	return onLine(n, input(in), output(want, 0))
}

func softmax(n int) problem {
	in := randomFloats(1, n*n)
	want := []float32{}
	for row := range slices.Chunk(in, n) {
		var sum float64
		for _, x := range row {
			sum += math.Exp(float64(x))
		}
		for _, x := range row {
			want = append(want, float32(math.Exp(float64(x))/sum))
		}
	}
	return onLine(n*groupSize, value(int32(n)), input(in), output(want, 1e-5))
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
	return onLine(n, value(int32(n)), value[float32](softening), input(bodies), output(want, 1e-5))
}

// The conversions keep Go from fusing a product with a sum.
func mandelbrot(n int) problem {
	const limit = 256
	pitch := 2.5 / float32(n)
	want := make([]int32, n*n)
	for i := range want {
		cx, cy := float32(float32(i%n)*pitch)-2, float32(float32(i/n)*pitch)-1.25
		for x, y := float32(0), float32(0); want[i] < limit && float32(x*x)+float32(y*y) <= 4; want[i]++ {
			x, y = float32(x*x)-float32(y*y)+cx, float32(2*x*y)+cy
		}
	}
	return onSquare(n, value(int32(n)), value(pitch), value[int32](limit), output(want, 0))
}

func hash(n int) problem {
	const rounds = 16
	want := make([]uint32, n)
	for id := range want {
		x := uint32(id)
		for i := range uint32(rounds) {
			x = (x ^ x>>16) * 0x85ebca6b
			x = bits.RotateLeft32((x^x>>13)*0xc2b2ae35+i, 5)
		}
		want[id] = x
	}
	return onLine(n, value[int32](rounds), output(want, 0))
}
