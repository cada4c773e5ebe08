package main

import (
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

const (
	emptyKernel = `echo 'kernel void k(global float *x) {}' >k.cl; `
	oneCase     = `echo 'Tests: [{M: 1, N: 1, K: 1}]' >t.yaml; `
)

// outputFlags has a command for each, that writes the file f. The models' have a test of their own.
var outputFlags = []string{
	"run --stats f true",
	"check --report f act fine",
	"profile --trace= --pprof f true",
	"profile --pprof= --trace f true",
	"cc k.cl -o f -- -nogpulib",
	"suite --junit f t.yaml",
	"gemm -m 1 -n 1 -k 1 --stats f",
	"conv -F 1 --check --report f" + smallConv,
	"rank measure conv -F 1 --rounds 1 --output f" + smallConv,
	"launch k.cl --arg out:f32:1:f -- -nogpulib",
	"launch k.cl --arg out:f32:1 --save f -- -nogpulib",
}

func TestOutputsReplaceOnlyTheirOwnKind(t *testing.T) {
	testenv.Tool(t, "clang-22")
	for _, command := range outputFlags {
		command = "wavetank " + command
		checkAll(t, []script{
			{emptyKernel + oneCase + "cp t.yaml f; " + command + "; echo $?; cmp f t.yaml", exited(0), "125\n", "would be lost"},
			{emptyKernel + oneCase + ": >f; for i in 1 2; do " + command + " >log 2>&1 || cat log; done; test -s f",
				exited(0), "", ""},
		})
	}
}

func TestOutputsLoseNothing(t *testing.T) {
	testenv.Tool(t, "clang-22")
	const launch, bare = emptyKernel + "echo 1 >x.csv; wavetank launch k.cl ", " -- -nogpulib"
	checkAll(t, []script{
		{oneCase + "wavetank suite t.yaml --junit f --stats ./f", exited(125), "", "both --stats and --junit"},
		{"wavetank profile --pprof f --trace f true", exited(125), "", "both --pprof and --trace"},
		{"wavetank rank measure conv --output f --stats f" + smallConv, exited(125), "", "both --stats and --output"},
		{launch + "--arg out:f32:1:f --stats f" + bare, exited(125), "", "both --stats and argument 1"},
		{launch + "--arg in:x.csv --save 1:x.csv" + bare, exited(125), "", "also an input"},
		{"wavetank run --stats f echo result >f", exited(125), "", "to which /dev/stdout goes too"},
		{"wavetank run --stats f true; wavetank check --report f act fine", exited(125), "", "it is a report of statistics"},
		{emptyKernel + "cp /bin/sh app; wavetank cc k.cl -o app" + bare, exited(125), "", "it is a program"},
		{"echo 1 | gzip >f; wavetank profile --pprof f true", exited(125), "", "it is compressed data"},
		{`echo '{"version": 1}' >f; wavetank options measure --table f 2>log; echo $?; cat f`,
			exited(0), "125\n{\"version\": 1}\n", ""},
		{oneCase + "wavetank suite t.yaml --junit /dev/stderr --stats /dev/stderr 2>&1 | grep -c '^{$\\|^<testsuites'",
			exited(0), "2\n", ""},
	})
}

func TestTrainingReplacesOnlyModels(t *testing.T) {
	const train = "wavetank rank train --output m --steps 1 a.csv >o"
	script{"wavetank rank measure conv --random 4 --types f32 --max-flops 2e5 --rounds 1 --output a.csv && " +
		train + " && " + train + " && echo notes | tee m/* && " + train,
		exited(125), "notes\n", "it is text and not a model"}.check(t)
}

func TestAReportNeedsTheChecks(t *testing.T) {
	commands := []string{
		"launch k.cl", "suite t.yaml", "gemm", "conv", "rank show gemm", "rank measure gemm --output f",
	}
	for _, command := range commands {
		line := emptyKernel + oneCase + "wavetank " + command + " --report r.json"
		checkAll(t, []script{{line, exited(125), "", "--report does nothing unless the kernels are checked"}})
	}
}
