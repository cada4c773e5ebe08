package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
)

// A problem is one launch of a kernel, with the results that it must give.
type problem struct {
	grid, group extent // in work-items
	arguments   []argument
}

const groupSize = 256

// onLine and onSquare return a problem with n work-items in one dimension, or in each of two.
func onLine(n int, arguments ...argument) problem {
	return problem{extent{n, 1, 1}, extent{groupSize, 1, 1}, arguments}
}

func onSquare(n int, arguments ...argument) problem {
	return problem{extent{n, n, 1}, extent{16, 16, 1}, arguments}
}

// covering returns a problem with as many whole workgroups as it takes to cover a size, as HIP programs launch.
func covering(size, group extent, arguments ...argument) problem {
	var grid extent
	for i := range grid {
		grid[i] = (size[i] + group[i] - 1) / group[i] * group[i]
	}
	return problem{grid, group, arguments}
}

type extent [3]int

func (e extent) String() string { return fmt.Sprintf("%d,%d,%d", e[0], e[1], e[2]) }

type argument struct {
	kind  string // as launcher/main.c spells it
	data  []byte
	check func(result []byte) error // nil unless the kernel writes it
}

type element interface {
	uint8 | uint16 | int32 | uint32 | uint64 | float32 | float64
}

func value[T element](x T) argument { return argument{kind: "value", data: encode([]T{x})} }

func input[T element](data []T) argument { return argument{kind: "in", data: encode(data)} }

// output is a buffer that the kernel must fill with want. It starts as junk.
func output[T element](want []T, tolerance float64) argument {
	a := update(nil, want, tolerance)
	a.data = bytes.Repeat([]byte{0xff}, binary.Size(want))
	return a
}

// update is a buffer that the kernel must turn from start into want. An element
// may be off by tolerance times the largest magnitude in want.
func update[T element](start, want []T, tolerance float64) argument {
	var largest float64
	for _, x := range want {
		largest = max(largest, math.Abs(float64(x)))
	}
	check := func(result []byte) error {
		got := make([]T, len(want))
		if _, err := binary.Decode(result, binary.NativeEndian, got); err != nil {
			return err
		}
		for i := range want {
			near := math.Abs(float64(got[i])-float64(want[i])) < tolerance*largest // false for a NaN
			if got[i] != want[i] && !near {
				return fmt.Errorf("element %d is %v, want %v", i, got[i], want[i])
			}
		}
		return nil
	}
	return argument{"out", encode(start), check}
}

func encode[T element](data []T) []byte {
	encoded, _ := binary.Append(nil, binary.NativeEndian, data) // every element type has a fixed size
	return encoded
}

// randomFloats returns the same n numbers, from 0 to 1, for the same seed.
func randomFloats(seed uint64, n int) []float32 {
	random := rand.New(rand.NewPCG(seed, 0))
	numbers := make([]float32, n)
	for i := range numbers {
		numbers[i] = random.Float32()
	}
	return numbers
}

func doubles(numbers []float32) []float64 {
	result := make([]float64, len(numbers))
	for i, x := range numbers {
		result[i] = float64(x)
	}
	return result
}

func randomWords(n int) []uint32 {
	random := rand.New(rand.NewPCG(1, 0))
	words := make([]uint32, n)
	for i := range words {
		words[i] = random.Uint32()
	}
	return words
}
