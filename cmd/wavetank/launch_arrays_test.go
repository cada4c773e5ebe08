package main

import (
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

const (
	copyKernel = `echo 'kernel void k(global float *x, global float *y) { for (int i = 0; i < 4; i++) y[i] = x[i]; }' >k.cl; `
	launchCopy = copyKernel + `launch() { wavetank launch k.cl "$@" -- -nogpulib; }; `
)

func TestLaunchExpectsSmallValues(t *testing.T) {
	testenv.Tool(t, "clang-22")
	const small = launchCopy + `printf '\275\067\006\065%.0s' 1 2 3 4 >want; ` // 5e-7 in f32
	checkAll(t, []script{
		{small + "launch --arg in:want --arg out:f32:4 --expect want", exited(0), "argument 2 agrees with want\n", ""},
		{small + "launch --arg out:f32:4 --arg out:f32:4 --expect 2:want >o; echo $?; grep -c 'in 4 of 4' o", exited(0), "1\n1\n", ""},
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
