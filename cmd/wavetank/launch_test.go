package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/format/npy"
	"github.com/wavetank/wavetank/internal/testenv"
)

const launchKernels = `#include <hip/hip_runtime.h>
	__global__ void saxpy(int n, float a, const float *x, float *y) {
		int i = blockIdx.x * blockDim.x + threadIdx.x;
		if (i < n) y[i] += a * x[i];
	}
	extern "C" __global__ void greet(int n, int *p) { printf("%d of %d\n", n, *p); }
	__managed__ int five = 5;
	__global__ void pairs(bool on, float2 *p) { p->y = on * five; }
	__global__ void chatter() { for (;;) printf("more\n"); }
	__global__ void runaway() { for (;;) __builtin_amdgcn_s_sleep(1); }`

func TestLaunch(t *testing.T) {
	testenv.Tool(t, "hipcc") // it comes with HIP's headers
	dir := t.TempDir()
	t.Setenv("WAVETANK_CACHE", t.TempDir())
	write := func(name string, data []byte) { testenv.Check(t, os.WriteFile(filepath.Join(dir, name), data, 0o644)) }
	array := func(typ npy.Type, shape npy.Shape, values ...byte) npy.Array {
		a, err := npy.Array{Type: npy.U8, Shape: shape, Data: values}.As(typ)
		testenv.Check(t, err)
		return a
	}
	write("k.hip", []byte(launchKernels))
	write("bad.cl", []byte("kernel void k(void) { oops; }"))
	write("two.cl", []byte(`kernel void quiet(global int *y) { *y = 1; } kernel void loud(void) { printf("%d", 1); }`))
	write("bytes.npy", array(npy.U8, npy.Shape{4}, 1, 2, 3, 4).Encode())
	write("x.npy", array(npy.F32, npy.Shape{2, 2}, 1, 2, 3, 4).Encode())
	write("x.bin", array(npy.F32, npy.Shape{4}, 1, 2, 3, 4).Data)
	write("doubles.npy", array(npy.F64, npy.Shape{2, 2}, 1, 2, 3, 4).Encode())
	write("want.npy", array(npy.F64, npy.Shape{2, 2}, 3, 6, 9, 12).Encode())
	write("column.npy", array(npy.F32, npy.Shape{4, 1}, 3, 6, 9, 12).Encode())

	write("linked", nil)
	testenv.Run(t, nil, "sh", "-c", `cd "$0" && mkfifo pipe full && ln -s linked link`, dir)

	const here, saxpy = `cd "$DIR"; `, `cd "$DIR"; wavetank launch k.hip saxpy --grid 2 --block 2 --arg 4 `
	env := []string{"DIR=" + dir, "HOME=" + os.Getenv("HOME"), "XDG_CACHE_HOME=" + os.Getenv("XDG_CACHE_HOME")}
	t.Run("with ROCm 6", func(t *testing.T) {
		checkAll(t, []script{
			{here + "wavetank cc k.hip --gpu gfx942 -o k.co; " +
				"wavetank launch k.co greet --arg i32:-3 --arg out:i32:1 --stats s; grep -m1 -o gfx942 s",
				exited(0), "-3 of 0\nargument 2: 0\ngfx942\n", ""},
			{here + "wavetank launch two.cl loud", exited(125), "", "what loud printed is lost"},
		}, append(env, "ROCM_PATH="+testenv.ROCm(t))...)
	})
	checkAll(t, []script{
		{saxpy + "--arg 2.5 --arg in:x.npy --arg out:f32:4", exited(0), "argument 4: 2.5 5 7.5 10\n", ""},
		{saxpy + "--arg f32:2 --arg in:x.bin --arg in:f32:doubles.npy --expect 4:want.npy",
			exited(0), "argument 4 agrees with want.npy\n", ""},
		{saxpy + "--arg 1 --arg in:x.npy --arg out:f32:2x2:y.npy --save y.bin; cmp y.npy x.npy; cmp y.bin x.bin",
			exited(0), "", ""},
		{saxpy + "--arg 3.25 --arg in:x.npy --arg out:f32:2x2 --expect want.npy --atol 0.5 --rtol 0", exited(1),
			"argument 4 differs from want.npy in 2 of 4 elements, beyond --atol 0.5 --rtol 0\n" +
				"  [1, 0] is 9.75, expected 9\n  [1, 1] is 13, expected 12\n", ""},
		{here + "wavetank launch k.hip pairs --arg true --arg out:f32:2", exited(0), "argument 2: 0 5\n", ""},
		{here + "wavetank launch two.cl quiet --arg out:i32:1", exited(0), "argument 1: 1\n", ""},
		{saxpy + "--arg 1 --arg in:x.npy --arg out:f32:4:pipe --save link & cmp pipe x.bin; wait; " +
			"test -p pipe -a -L link && cmp linked x.bin",
			exited(0), "", ""},
		{here + "wavetank launch k.hip greet --arg i32:1 --arg in:x.npy",
			exited(0), "1 of 1065353216\n", "does not tell what it takes"},
		{here + "wavetank launch k.hip greet --arg i32:1 --arg in:doubles.npy", exited(125), "", "as in in:f64:doubles.npy"},
		{here + "wavetank launch k.hip chatter --block 64 --timeout 0.5 1<>full", exited(124), "", "time limit"},

		{here + "wavetank launch k.hip pairs --arg 1 --arg out:i32:2",
			exited(125), "", "it has the type i32, and the kernel takes f32"},
		{saxpy + "--arg 1 --arg in:bytes.npy --arg null", exited(125), "", "it has the type u8, and the kernel takes f32"},
		{saxpy + "--arg 1 --arg null --arg out:f32:4:absent/y", exited(125), "", "cannot write absent/y"},
		{saxpy + "--arg 1 --arg in:x.npy --arg out:f32:2x2 --save want.npy --expect want.npy",
			exited(125), "", "which is also an input"},
		{saxpy + "--arg 1 --arg null --arg out:f32:0x10", exited(125), "", "write out:TYPE:SHAPE"},
		{saxpy + "--arg 1 --arg in:x.npy --save 3:y", exited(125), "", "it takes 4 arguments"},
		{saxpy + "--arg 1 --arg null --arg out:f32:4", exited(66), "", "null pointer"},
		{here + "wavetank launch k.hip runaway --timeout 0.1", exited(124), "", "1 wave at"},
		{saxpy + "--arg 1",
			exited(125), "", "it takes 4 arguments " +
				"(a value of type i32, a value of type f32, a buffer of f32, a buffer of f32), and was given 2"},
		{saxpy + "--arg f64:1 --arg null --arg null", exited(125), "", "it has the type f64, and the kernel takes f32"},
		{saxpy + "--arg 1 --arg in:doubles.npy --arg null", exited(125), "", "write in:f32:FILE to convert it"},
		{saxpy + "--arg 1 --arg 2 --arg null", exited(125), "", "argument 3 must be a buffer of f32, not a value of 4 bytes"},
		{saxpy + "--arg 1 --arg in:absent --arg null", exited(125), "", "no such file"},
		{saxpy + "--arg 3 --arg in:x.npy --arg out:f32:2x2 --expect column.npy",
			exited(125), "", "it has the shape 4x1, and argument 4 has 2x2"},
		{saxpy + "--arg 3 --arg in:x.npy --arg in:x.npy --expect want.npy", exited(125), "", "say which argument"},
		{saxpy + "--arg 3 --arg in:x.npy --arg out:f32:99999x99999x99999", exited(125), "", "past the limit"},
		{here + "wavetank launch k.hip greet --arg 3 --arg null", exited(125), "", "write it like i32:3"},
		{here + "wavetank launch k.hip greet --arg i64:3 --arg null",
			exited(125), "", "must be a value of 4 bytes, not a value of 8 bytes"},
		{here + "wavetank launch k.hip sxapy",
			exited(125), "", "choose from\n  saxpy(int, float, float const*, float*)\n  greet\n"},
		{here + "wavetank launch k.hip", exited(125), "", "several kernels: name one after it\n  saxpy("},
		{here + "wavetank launch bad.cl", exited(125), "", "undeclared identifier 'oops'"},
		{here + "wavetank launch k.hip --grid 1,000", exited(125), "", "not one to three sizes"},
	}, env...)
}

const (
	copyKernel = `echo 'kernel void k(global float *x, global float *y) ` +
		`{ for (int i = 0; i < 4; i++) y[i] = x[i]; }' >k.cl; `
	launchCopy = copyKernel + `launch() { wavetank launch k.cl "$@" -- -nogpulib; }; `
)

func TestLaunchExpectsSmallValues(t *testing.T) {
	testenv.Tool(t, "clang-22")
	const small = launchCopy + `printf '\275\067\006\065%.0s' 1 2 3 4 >want; ` // 5e-7 in f32
	checkAll(t, []script{
		{small + "launch --arg in:want --arg out:f32:4 --expect want", exited(0), "argument 2 agrees with want\n", ""},
		{small + "launch --arg out:f32:4 --arg out:f32:4 --expect 2:want >o; echo $?; grep -c 'in 4 of 4' o",
			exited(0), "1\n1\n", ""},
		{small + "launch --arg out:f32:4 --arg out:f32:4 --expect 2:want --atol 1e-6 >o", exited(0), "", ""},
	}, "WAVETANK_CACHE="+t.TempDir())
}

func TestLaunchReadsAndWritesText(t *testing.T) {
	testenv.Tool(t, "clang-22")
	const table = launchCopy + `printf '1.5,2\n3,-4.000\n' | tee t.csv >t.dat; gzip <t.csv >t.npy.gz; cp t.npy.gz t; `
	checkAll(t, []script{
		{table + "launch --arg in:f32:t.csv --arg out:f32:4", exited(0), "argument 2: 1.5 2 3 -4\n", ""},
		{table + "launch --arg in:t.csv --arg out:f32:2x2:y.csv --save y.txt --expect t.csv; cat y.*", exited(0),
			"argument 2 agrees with t.csv\n1.5,2\n3,-4\n1.5 2\n3 -4\n", ""},
		{table + "launch --arg in:f32:t.dat --arg out:f32:4", exited(125), "", "t.dat: it is text with numbers"},
		{table + "launch --arg in:f32:t.npy.gz --arg out:f32:4", exited(125), "", "t.npy.gz: it is compressed data"},
		{table + "launch --arg in:t.csv --arg out:f32:4 --expect t", exited(125), "", "t: it is compressed data"},
		{table + "launch --arg bytes:t.csv --arg null", exited(125), "", "t.csv is text with numbers"},
		{table + "launch --arg in:t.csv --arg out:f32:4:y.npy.gz", exited(125), "", "that format is not written"},
	}, "WAVETANK_CACHE="+t.TempDir())
}
