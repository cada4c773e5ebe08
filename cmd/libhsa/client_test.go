//go:build linux && amd64

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
)

const frontName = "libhsa-runtime64.so.1"

// build makes a file of the library in dir, and returns its path.
func build(t *testing.T, dir, name string) string {
	t.Helper()
	testenv.Tool(t, "cc")
	part := "core"
	if name == frontName {
		part = "front"
	}
	testenv.Run(t, nil, "sh", "build.sh", dir, part)
	return filepath.Join(dir, name)
}

// endurance names the slow cases, with their dispatches. Only a full run has any.
var endurance map[string]uint64

func TestClient(t *testing.T) {
	headers, dir := hsatest.System(t), t.TempDir()
	client, code := filepath.Join(dir, "client"), filepath.Join(dir, "kernels.co")
	testenv.Check(t, os.WriteFile(code, hsatest.Kernels(t, "gfx90a"), 0o644))
	front := build(t, dir, frontName)
	testenv.Run(t, nil, "cc", "-I"+headers.Include, "testdata/client.c", front, "-Wl,-rpath,"+dir, "-o", client)

	type outcome struct {
		ending, stdout string
		stderr         string // a part of it; if empty, so must it be
		failures       int
		dispatches     uint64
	}
	run := func(t *testing.T, name string, want outcome, variables ...string) {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
		defer cancel()
		var stdout, stderr strings.Builder
		records := t.TempDir()
		cmd := exec.CommandContext(ctx, client, name, code)
		cmd.Env = append([]string{record.DirVariable + "=" + records}, variables...)
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		_ = cmd.Run() // judged by its state

		ending := strings.TrimSuffix(cmd.ProcessState.String(), " (core dumped)")
		got := outcome{ending: ending, stdout: stdout.String(), stderr: stderr.String()}
		if want.stderr != "" && strings.Contains(got.stderr, want.stderr) && !strings.Contains(got.stderr, "goroutine") {
			got.stderr = want.stderr
		}
		saved, err := record.Collect(records)
		testenv.Check(t, err)
		for _, r := range saved {
			got.failures += len(r.Failures)
			for _, k := range r.Kernels {
				got.dispatches += k.Dispatches
			}
		}
		if got != want {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}

	t.Run("without the core", func(t *testing.T) {
		want := outcome{ending: "exit status 1", stdout: "failed: hsa_init()\n", stderr: "libwavetank-core.so", failures: 1}
		run(t, "signals", want)
	})
	build(t, dir, "libwavetank-core.so")
	t.Run("hipModuleLoad", func(t *testing.T) { testModuleLoad(t, dir, code) })
	const passed, aborted = "exit status 0", "signal: aborted"
	const forked = "forked after its parent first used the GPU"
	for name, want := range map[string]outcome{
		"dispatch":          {ending: passed, stdout: "ok\n", dispatches: 1}, // saved without hsa_shut_down
		"pointer_info":      {ending: passed, stdout: "ok\n"},
		"signals":           {ending: passed, stdout: "ok\n"},
		"errors":            {ending: passed, stdout: "ok\n", stderr: "hsa_amd_spm_acquire is not supported"},
		"manners":           {ending: passed, stdout: "ok\n"},
		"forks":             {ending: passed, stdout: "ok\n", stderr: forked, failures: 1},
		"descriptions":      {ending: passed, stdout: "ok\n"},
		"trap":              {ending: aborted, stdout: "buffered\n", stderr: "s_trap 2", failures: 1, dispatches: 1},
		"wild_pointer":      {ending: aborted, stdout: "buffered\n", stderr: "null pointer", failures: 1, dispatches: 1},
		"bad_signal":        {ending: aborted, stderr: "cannot use the signal 0x40", failures: 1},
		"crashing_callback": {ending: "signal: segmentation fault"},
	} {
		t.Run(name, func(t *testing.T) { run(t, name, want) })
	}

	for name, dispatches := range endurance {
		t.Run(name, func(t *testing.T) { run(t, name, outcome{ending: passed, stdout: "ok\n", dispatches: dispatches}) })
	}

	t.Run("few addresses", func(t *testing.T) {
		want := outcome{ending: passed, stdout: "ok\n", dispatches: 16}
		run(t, "few_addresses", want, "WAVETANK_GPUS=8", "WAVETANK_MEMORY=8G")
	})
	completed := outcome{ending: passed, stdout: "completed\nok\n", dispatches: 1}
	violated := outcome{passed, "violation\nok\n", "after the address space was revoked", 1, 2}
	for _, engine := range engine.Available() {
		for stage, c := range map[string]struct {
			name, inject string
			want         outcome
		}{
			"queued": {"revoked_data", "revoke:1:queued", completed},
			"set-up": {"revoked_data", "revoke:1:setup", completed},
			"fetch":  {"revoked_fetch", "revoke:1", completed},
			"data":   {"revoked_data", "revoke:1", violated},
			"later":  {"revoked_data", "revoke:2", completed},
		} {
			t.Run(fmt.Sprintf("revoked/%s/%v", stage, engine), func(t *testing.T) {
				run(t, c.name, c.want, "WAVETANK_INJECT="+c.inject, "WAVETANK_ENGINE="+engine.String())
			})
		}
	}
}
