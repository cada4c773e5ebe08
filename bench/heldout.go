package main

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
)

// The problems of the HIP kernels that are held out from the JIT's tuning.

// bfs expands the widest level of a search through a random graph, whose nodes have six edges on average.
func bfs(n int) problem {
	random := rand.New(rand.NewPCG(1, 0))
	graph := make([][]int32, n)
	for node := range graph {
		for range 2 + random.IntN(3) {
			other := random.IntN(n)
			graph[node] = append(graph[node], int32(other))
			graph[other] = append(graph[other], int32(node))
		}
	}
	distances := distancesFromFirst(graph)
	widths := make([]int, n)
	for _, distance := range distances {
		if distance >= 0 {
			widths[distance]++
		}
	}
	level := int32(slices.Index(widths, slices.Max(widths)))

	starts := make([]int32, n+1)
	frontier, visited, next := make([]uint8, n), make([]uint8, n), make([]uint8, n)
	before, after := slices.Repeat([]int32{-1}, n), slices.Repeat([]int32{-1}, n)
	for node, distance := range distances {
		starts[node+1] = starts[node] + int32(len(graph[node]))
		if distance >= 0 && distance <= level {
			visited[node], before[node], after[node] = 1, distance, distance
		}
		switch distance {
		case level:
			frontier[node] = 1
		case level + 1:
			next[node], after[node] = 1, distance
		}
	}
	return covering(extent{n, 1, 1}, extent{groupSize, 1, 1},
		value(int32(n)), value(level), input(starts), input(slices.Concat(graph...)), input(frontier), input(visited),
		update(make([]uint8, n), next, 0), update(before, after, 0))
}

// distancesFromFirst returns how many edges lead from node 0 to each node, or -1 if none do.
func distancesFromFirst(graph [][]int32) []int32 {
	distances := slices.Repeat([]int32{-1}, len(graph))
	distances[0] = 0
	for queue := []int32{0}; len(queue) > 0; queue = queue[1:] {
		for _, neighbour := range graph[queue[0]] {
			if distances[neighbour] < 0 {
				distances[neighbour] = distances[queue[0]] + 1
				queue = append(queue, neighbour)
			}
		}
	}
	return distances
}

// fft is the fifth radix-2 stage of a transform, and so n must be a multiple of 32.
func fft(n int) problem {
	const span = 16
	var roots [2 * span]complex128
	var twiddles []float32
	for k := range roots {
		roots[k] = cmplx.Rect(1, -math.Pi*float64(k)/span)
		twiddles = append(twiddles, float32(real(roots[k])), float32(imag(roots[k])))
	}
	data := randomFloats(1, 2*n)
	point := func(i int) complex128 { return complex(float64(data[2*i]), float64(data[2*i+1])) }
	want := make([]float32, 2*n)
	for i := range n {
		sum := point(i&^span) + roots[i%len(roots)]*point(i|span)
		want[2*i], want[2*i+1] = float32(real(sum)), float32(imag(sum))
	}
	return covering(extent{n / 2, 1, 1}, extent{groupSize, 1, 1},
		value(int32(n)), value[int32](span), input(twiddles[:2*span]), update(data, want, 1e-6))
}

// lennardJones's atoms are near the sites of a cubic lattice, as dense as a liquid. The lists reach a little
// beyond the cutoff, and have up to 80 or so neighbours.
func lennardJones(n int) problem {
	const spacing, jitter, cutoff, reach, capacity = 1.06, 0.2, 2.5, 2.8, 100
	side := int(math.Ceil(math.Cbrt(float64(n))))
	positions := doubles(randomFloats(1, 3*n))
	for i := range n {
		for axis, site := range [3]int{i % side, i / side % side, i / (side * side)} {
			positions[3*i+axis] = spacing*float64(site) + jitter*positions[3*i+axis]
		}
	}

	counts, neighbours, want := make([]int32, n), make([]int32, n*capacity), make([]float64, 3*n)
	list := func(i, j int) {
		neighbours[i*capacity+int(counts[i])] = int32(j)
		counts[i]++
	}
	for i := range n {
		for j := i + 1; j < min(i+3*side*side, n); j++ { // later atoms are out of reach
			p, q := positions[3*i:], positions[3*j:]
			d := [3]float64{p[0] - q[0], p[1] - q[1], p[2] - q[2]}
			r := math.Sqrt(d[0]*d[0] + d[1]*d[1] + d[2]*d[2])
			if r < reach {
				list(i, j)
				list(j, i)
			}
			if r < cutoff {
				repulsion := 48*math.Pow(r, -13) - 24*math.Pow(r, -7)
				for axis, x := range d {
					want[3*i+axis] += repulsion * x / r
					want[3*j+axis] -= repulsion * x / r
				}
			}
		}
	}
	return covering(extent{n, 1, 1}, extent{128, 1, 1}, value(int32(n)), value[int32](capacity), value(cutoff),
		input(positions), input(counts), input(neighbours), output(want, 1e-12))
}

func pathfinder(columns int) problem {
	const rows = 20
	const strip = groupSize - 2*rows // the columns that a block finishes
	grid := randomWords((1 + rows) * columns)
	for i := range grid {
		grid[i] %= 10
	}
	start, weights := grid[:columns], grid[columns:]
	want := start
	for row := range slices.Chunk(weights, columns) {
		above := want
		want = slices.Clone(row)
		for x := range want {
			want[x] += slices.Min(above[max(x-1, 0):min(x+2, columns)])
		}
	}
	return onLine((columns+strip-1)/strip*groupSize,
		value[int32](rows), value(int32(columns)), input(weights), input(start), output(want, 0))
}

func srad(n int) problem {
	const speckle = 0.08 // of the exponential of a uniform deviate
	width, height := n, n-10
	image := randomFloats(1, width*height)
	for i, x := range image {
		image[i] = float32(math.Exp(float64(x)))
	}
	pixel := func(x, y int) float64 { return float64(image[min(max(y, 0), height-1)*width+min(max(x, 0), width-1)]) }
	want := make([]float32, len(image))
	for i := range want {
		x, y := i%width, i/width
		var sum, squares float64
		for _, neighbour := range [4]float64{pixel(x, y-1), pixel(x, y+1), pixel(x-1, y), pixel(x+1, y)} {
			sum += neighbour
			squares += (neighbour - pixel(x, y)) * (neighbour - pixel(x, y))
		}
		laplacian := sum - 4*pixel(x, y)
		q2 := (8*squares - laplacian*laplacian) / (sum * sum)
		want[i] = float32(min(speckle*(1+speckle)/(q2+speckle*speckle), 1))
	}
	return covering(extent{width, height, 1}, extent{16, 16, 1},
		value(int32(width)), value(int32(height)), value[float32](speckle), input(image), output(want, 1e-5))
}

// gaussian is an early step, when most of the matrix is left.
func gaussian(n int) problem {
	const pivot = 5
	a, b := randomFloats(1, n*n), randomFloats(2, n)
	a[pivot*n+pivot] = 1 // the largest in its column
	multipliers, wantA, wantB := make([]float32, n), slices.Clone(a), slices.Clone(b)
	for row := pivot + 1; row < n; row++ {
		multipliers[row] = a[row*n+pivot] / a[pivot*n+pivot]
		wantA[row*n+pivot] = 0
		for column := pivot + 1; column < n; column++ {
			wantA[row*n+column] -= multipliers[row] * a[pivot*n+column]
		}
		wantB[row] -= multipliers[row] * b[pivot]
	}
	return covering(extent{n - pivot, n - pivot - 1, 1}, extent{16, 16, 1},
		value(int32(n)), value[int32](pivot), input(multipliers), update(a, wantA, 1e-6), update(b, wantB, 1e-6))
}
