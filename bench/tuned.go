package main

import (
	"math"
	"math/rand/v2"
	"slices"
)

// The problems of the HIP kernels that the JIT is tuned on.

// spmv's rows have 15 or so elements on average, but some have none and some ten times as many.
// Their columns are scattered over a band, as those of a mesh are.
func spmv(n int) problem {
	const meanLength, band = 16, 10_000
	random := rand.New(rand.NewPCG(3, 0))
	starts := []int32{0}
	var columns []int32
	for row := range n {
		first, end := max(row-band/2, 0), min(row+band/2, n)
		own := make([]int32, int(meanLength*random.ExpFloat64()))
		for j := range own {
			own[j] = int32(first + random.IntN(end-first))
		}
		slices.Sort(own)
		columns = append(columns, slices.Compact(own)...)
		starts = append(starts, int32(len(columns)))
	}

	values, x := randomFloats(1, len(columns)), randomFloats(2, n)
	want := make([]float32, n)
	for row := range want {
		for j := starts[row]; j < starts[row+1]; j++ {
			want[row] += values[j] * x[columns[j]]
		}
	}
	return covering(extent{n, 1, 1}, extent{groupSize, 1, 1},
		value(int32(n)), input(starts), input(columns), input(values), input(x), output(want, 1e-5))
}

func stencil3d(n int) problem {
	const c0, c1 = 0.4, 0.1
	nx, ny, nz := n, n-4, n-10 // unequal, so that a confusion of axes shows
	in, start := randomFloats(1, nx*ny*nz), randomFloats(2, nx*ny*nz)
	want := slices.Clone(start)
	for i := range want {
		x, y, z := i%nx, i/nx%ny, i/(nx*ny)
		if min(x, y, z) > 0 && x < nx-1 && y < ny-1 && z < nz-1 {
			want[i] = c0*in[i] + c1*(in[i-1]+in[i+1]+in[i-nx]+in[i+nx]+in[i-nx*ny]+in[i+nx*ny])
		}
	}
	return covering(extent{nx, ny, nz}, extent{32, 4, 2}, value(int32(nx)), value(int32(ny)), value(int32(nz)),
		value[float32](c0), value[float32](c1), input(in), update(start, want, 1e-6))
}

func layerNorm(rows int) problem {
	const width, epsilon = 1000, 1e-5
	in, gamma, beta := randomFloats(1, rows*width), randomFloats(2, width), randomFloats(3, width)
	var want []float32
	for row := range slices.Chunk(in, width) {
		var mean, meanSquare float64
		for _, x := range doubles(row) {
			mean += x / width
			meanSquare += x * x / width
		}
		deviation := math.Sqrt(meanSquare - mean*mean + epsilon)
		for i, x := range row {
			want = append(want, float32((float64(x)-mean)/deviation)*gamma[i]+beta[i])
		}
	}
	return onLine(rows*groupSize, value(int32(rows)), value[int32](width), value[float32](epsilon),
		input(in), input(gamma), input(beta), output(want, 1e-5))
}

func triad(n int) problem {
	const scale, blocks = 3, 1024
	b, c := randomFloats(1, n), randomFloats(2, n)
	want := make([]float32, n)
	for i := range want {
		want[i] = b[i] + scale*c[i]
	}
	return onLine(blocks*groupSize, value(int32(n)), value[float32](scale), input(b), input(c), output(want, 1e-6))
}

func kMeans(n int) problem {
	const clusters, features = 10, 20
	// With eight bits to a coordinate, distances are exact, and so rounding cannot change a label.
	points := randomFloats(1, n*features)
	for i, x := range points {
		points[i] = float32(int(x*256)) / 256
	}
	centres := points[:clusters*features]
	var want []int32
	for point := range slices.Chunk(points, features) {
		distances := make([]float32, clusters)
		for i, x := range centres {
			d := point[i%features] - x
			distances[i/features] += d * d
		}
		want = append(want, int32(slices.Index(distances, slices.Min(distances))))
	}
	return covering(extent{n, 1, 1}, extent{groupSize, 1, 1},
		value(int32(n)), value[int32](clusters), value[int32](features), input(points), input(centres), output(want, 0))
}

func fdtd(n int) problem {
	const courant = 0.7
	nx, ny := n, n-10
	ex, ey, hz := doubles(randomFloats(1, nx*ny)), doubles(randomFloats(2, nx*ny)), doubles(randomFloats(3, nx*ny))
	want := slices.Clone(hz)
	for i := range want {
		if i%nx < nx-1 && i/nx < ny-1 {
			want[i] += courant * (ex[i+nx] - ex[i] - ey[i+1] + ey[i])
		}
	}
	return covering(extent{nx, ny, 1}, extent{16, 16, 1},
		value(int32(nx)), value(int32(ny)), value(courant), input(ex), input(ey), update(hz, want, 1e-14))
}
