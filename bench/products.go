package main

import "math"

// The problems of the matrix products.

// factors returns n by n matrices whose elements a half holds, and their product.
func factors(n int) (a, b, c []float32) {
	a, b, c = randomFloats(1, n*n), randomFloats(2, n*n), make([]float32, n*n)
	for i := range a {
		a[i], b[i] = float32(int(a[i]*1024)+1)/1024, float32(int(b[i]*1024)+1)/1024
	}
	for row := range n {
		sums := c[row*n:][:n]
		for k, x := range a[row*n:][:n] {
			for column, y := range b[k*n:][:n] {
				sums[column] += x * y
			}
		}
	}
	return a, b, c
}

func transposed(n int, matrix []float32) []float32 {
	result := make([]float32, len(matrix))
	for i, x := range matrix {
		result[i%n*n+i/n] = x
	}
	return result
}

// halves converts positive numbers that are normal halves.
func halves(numbers []float32) []uint16 {
	result := make([]uint16, len(numbers))
	for i, x := range numbers {
		result[i] = uint16(math.Float32bits(x*0x1p-112) >> 13)
	}
	return result
}

const (
	productTolerance = 1e-5
	productTile      = 128
)

func sgemm(n int) problem {
	a, b, c := factors(n)
	return onSquare(n, value(int32(n)), input(a), input(b), output(c, productTolerance))
}

func dgemm(n int) problem {
	a, b, c := factors(n)
	return onSquare(n, value(int32(n)), input(doubles(a)), input(doubles(b)), output(doubles(c), productTolerance))
}

func onTiles(n int, arguments ...argument) problem {
	return problem{extent{n / productTile * groupSize, n / productTile, 1}, extent{groupSize, 1, 1}, arguments}
}

func mfmaSingles(n int) problem { return onTiles(n, sgemm(n).arguments...) }

func mfmaHalves(n int) problem {
	a, b, c := factors(n)
	return onTiles(n, value(int32(n)), input(halves(a)), input(halves(transposed(n, b))), output(c, productTolerance))
}

func streamK(n int) problem {
	const groups = 104 // one for each compute unit, so that most shares end inside a tile
	a, b, c := factors(n)
	size := value(int32(n))
	return onLine(groups*groupSize, input(a), input(b), output(c, productTolerance),
		input(make([]float32, groups*productTile*productTile)), input(make([]uint32, groups)),
		size, size, size, size, size, size, value[float32](1), value[float32](0), value[int32](groups))
}
