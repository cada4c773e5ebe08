package main

import (
	"path/filepath"
	"strings"
)

// A kernel is the function or the program in one file of the folder kernels.
type kernel struct {
	file        string
	size, small int // of the problem: for measuring, and for -small
	problem     func(n int) problem
	group       group
	traits      traits
}

// A group is kernels that are compared with the same peer, and summed up together.
type group uint8

const (
	portable  group = iota // PoCL runs the same source
	tuned                  // is in HIP, and the file NAME.c has the same loop in C; the JIT is tuned on it
	heldOut                // likewise, but it was written after the tuning
	product                // OpenBLAS computes a product of the same size
	library                // a whole program, with no peer
	launching              // does nothing, as PoCL does too
	sweeping               // has no file: it is a [sweep]
)

func (g group) hasLoopInC() bool { return g == tuned || g == heldOut }

type traits uint8

const (
	computeBound traits = 1 << iota // is timed on two threads too
	scalable                        // is timed at ten times the size too
)

var kernels = []kernel{
	{"saxpy.cl", 16 << 20, 1 << 16, saxpy, portable, 0},
	{"stencil.cl", 2048, 256, stencil, portable, 0},
	{"transpose.cl", 2048, 256, transpose, portable, 0},
	{"gather.cl", 4 << 20, 1 << 16, gather, portable, 0},
	{"histogram.cl", 16 << 20, 1 << 18, histogram, portable, 0},
	{"reduce.cl", 4 << 20, 1 << 16, reduce, portable, scalable},
	{"scan.cl", 4 << 20, 1 << 16, scan, portable, 0},
	{"softmax.cl", 2048, 256, softmax, portable, 0},
	{"nbody.cl", 4096, 256, nbody, portable, computeBound},
	{"mandelbrot.cl", 1024, 64, mandelbrot, portable, computeBound},
	{"sgemm.cl", 512, 64, sgemm, portable, computeBound},
	{"hash.cl", 2 << 20, 1 << 14, hash, portable, computeBound | scalable},
	{"spmv.hip", 300_007, 3001, spmv, tuned, 0},
	{"stencil3d.hip", 211, 45, stencil3d, tuned, 0},
	{"layernorm.hip", 4001, 67, layerNorm, tuned, 0},
	{"triad.hip", 10_000_019, 600_011, triad, tuned, 0},
	{"kmeans.hip", 100_003, 2003, kMeans, tuned, 0},
	{"fdtd.hip", 2001, 211, fdtd, tuned, 0},
	{"bfs.hip", 500_009, 3001, bfs, heldOut, 0},
	{"fft.hip", 12_000_032, 20_000, fft, heldOut, 0},
	{"lennard_jones.hip", 30_011, 701, lennardJones, heldOut, 0},
	{"pathfinder.hip", 1_000_003, 2003, pathfinder, heldOut, 0},
	{"srad.hip", 1201, 131, srad, heldOut, 0},
	{"gaussian.hip", 5001, 151, gaussian, heldOut, 0},
	{"mfma_f32.cl", 1024, 128, mfmaSingles, product, computeBound},
	{"mfma_f16.cl", 1024, 128, mfmaHalves, product, computeBound},
	{"streamk.s", 1024, 128, streamK, product, computeBound},
	{"radix_sort.hip", 4 << 20, 1 << 16, radixSort, library, 0},
	{"rocrand.hip", 16 << 20, 1 << 16, normalDeviates, library, 0},
	{"empty.cl", 1, 1, func(int) problem { return problem{grid: extent{1, 1, 1}, group: extent{1, 1, 1}} }, launching, 0},
	{"solutions", 513, 65, sgemm, sweeping, 0},
}

func (k kernel) name() string { return strings.TrimSuffix(k.file, filepath.Ext(k.file)) }
