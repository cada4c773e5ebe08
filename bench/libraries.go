package main

import (
	"math"
	"math/bits"
	"slices"
)

// The problems of the whole programs, which choose their own grids.

func radixSort(n int) problem {
	keys := randomWords(n)
	return onLine(0, input(keys), output(slices.Sorted(slices.Values(keys)), 0))
}

// normalDeviates applies Box and Muller's transform to pairs of words.
func normalDeviates(n int) problem {
	var want []float32
	for block := range uint32(n / 4) {
		words := philox([4]uint32{block}, [2]uint32{1})
		for pair := range slices.Chunk(words[:], 2) {
			radius := math.Sqrt(-2 * math.Log(float64((float32(pair[0])+1)*0x1p-32)))
			sin, cos := math.Sincos(2 * math.Pi * float64(pair[1]) * 0x1p-32)
			want = append(want, float32(radius*sin), float32(radius*cos))
		}
	}
	return onLine(0, output(want, 1e-4))
}

// philox is Philox4x32-10, of Salmon and others.
func philox(x [4]uint32, key [2]uint32) [4]uint32 {
	for range 10 {
		high0, low0 := bits.Mul32(0xd2511f53, x[0])
		high1, low1 := bits.Mul32(0xcd9e8d57, x[2])
		x = [4]uint32{high1 ^ x[1] ^ key[0], low1, high0 ^ x[3] ^ key[1], low0}
		key = [2]uint32{key[0] + 0x9e3779b9, key[1] + 0xbb67ae85}
	}
	return x
}
