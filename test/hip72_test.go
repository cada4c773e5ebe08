//go:build full

package test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
)

var (
	gfx950         = platform{"gfx950", 64, hip72}
	hip72Platforms = []platform{
		{"gfx90a", 64, hip72}, {"gfx942", 64, hip72}, gfx950, {"gfx1100", 32, hip72}, {"gfx1201", 32, hip72},
	}
)

func TestCasesOnHIP72(t *testing.T) {
	engines := engine.Available()
	onPlatforms(t, hip72Platforms, func(t *testing.T, p platform) {
		program := p.compile(t, casesSource, "-O3")
		names := listCases(t, program)
		for _, engine := range testenv.Extent(engines[:1], engines) {
			t.Run(engine.String(), func(t *testing.T) {
				if report, passed := runCases(t, names, "--engine", engine.String(), program); passed {
					checkRanOn(t, report, p, engine.String())
				}
			})
		}
	})
}

func TestRuntimeOnHIP72(t *testing.T) {
	t.Parallel()
	cases := []string{"uncached_host_memory", "virtual_memory", "one_hop_to_a_peer", "peer_copies", "peer_access"}
	runCases(t, cases, "--gpus", "3", gfx950.compile(t, runtimeSource, "-O3"))
}

func TestAllocatorsOnHIP72(t *testing.T) {
	t.Parallel()
	testAllocators(t, gfx950, "Captured", "Node", "AnyNode")
}

func TestFaultsOnHIP72(t *testing.T) {
	t.Parallel()
	testFaults(t, gfx950)
	program := gfx950.compile(t, faultsSource, "-O3")
	run(t, program, "deep_recursion").mustFail(t, "stack overflow", "hipDeviceSetLimit")
	run(t, program, "deep_recursion_with_a_limit").mustSucceed(t)

	// HIP 7.2 gives the program an error, where earlier releases abort.
	for fault, allowed := range map[string]int{"null": 0, "trap": 0, "illegal": 0, "unsupported": record.StatusFault} {
		plain, allowing := run(t, program, fault), run(t, "--allow-handled-faults", program, fault)
		if plain.state.ExitCode() != record.StatusFault || allowing.state.ExitCode() != allowed {
			t.Errorf("want status 66, and then %d:\n%v\n%v", allowed, plain, allowing)
		}
	}
}

// AMD's layout is made of links to Debian's files.
const amdLayout = `llvm=$(dirname "$(dirname "$(readlink -f "$(ls /usr/bin/clang-[0-9][0-9])")")") version=${llvm##*-}
	mkdir -p amd/lib/llvm/lib/clang/$version/lib amd/include
	ln -s lib/llvm amd/llvm
	ln -s $llvm/bin amd/lib/llvm/bin
	ln -s $llvm/lib/clang/$version/amdgcn amd/lib/llvm/lib/clang/$version/lib/amdgcn
	ln -s /usr/include/hip amd/include/hip
	ln -s /usr/lib/*/libamdhip64.so.7 amd/lib
	export ROCM_PATH=$PWD/amd WAVETANK_CFLAGS=-v`

func TestToolsOnHIP72(t *testing.T) {
	t.Parallel()
	wavetank(t)
	for name, c := range map[string]struct{ script, want string }{
		"source": {`wavetank run --gpu gfx950 "$1"`, "^1000 of 1000 are right on AMD Instinct MI350X"},
		"AMD's layout": {
			amdLayout + "\n" + `wavetank run --gpu gfx1201 "$1" 2>&1`,
			`(?s)/amd/lib/llvm/lib/clang/\d+/lib/amdgcn/bitcode/ocml.bc.*1000 of 1000`,
		},
		"cc": {
			`wavetank cc --gpu gfx942 "$1" -o k.co && wavetank isa k.co`,
			"on gfx942: 1 kernel.*all supported",
		},
		"COMGR 3": {
			`wavetank cc --compiler /usr/lib/*/libamd_comgr.so.3 --gpu gfx950 "$1" -o k.co && wavetank isa k.co`,
			"on gfx950: 1 kernel",
		},
		"check": {`wavetank check --leaks --gpu gfx942 "$1" 2>&1`, "found nothing"},
		"rocminfo": {
			`wavetank run --gpu gfx1100 --gpus 2 rocminfo`,
			`(?s)ROCk module .* is loaded(.*Name: +gfx1100 .*--gfx11-generic){2}.*\*\*\* Done`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := inModule("examples", "saxpy.hip")
			line := inTheRoot(t, "env", "WAVETANK_CACHE="+t.TempDir(), "sh", "-ec", c.script, "sh", source)
			o := execute(t, nil, line[0], line[1:]...)
			o.mustSucceed(t)
			if !regexp.MustCompile(c.want).MatchString(o.stdout) || o.stderr != "" {
				t.Errorf("want %#q, and no message: %v", c.want, o)
			}
		})
	}
}

func TestARootIsWholeOrMissing(t *testing.T) {
	t.Parallel()
	testenv.HIPRoot(t) // which shows that this host can make one
	for name, c := range map[string]struct{ tool, script, want string }{
		"no namespaces": {"bwrap", "echo 'No permissions to create new namespace' >&2; exit 1", "no user namespaces"},
		"no space":      {"df", "echo; echo disk 9G 8G 1G", "takes 3 GB, and .* has 1 GB free"},
		"cut short": {
			"mmdebstrap", "echo 'the mirror went away' >&2; exit 1", "(?s)the mirror went away.*could not be made",
		},
	} {
		t.Run(name, func(t *testing.T) {
			bin, roots := t.TempDir(), t.TempDir()
			testenv.Check(t, os.WriteFile(filepath.Join(bin, c.tool), []byte("#!/bin/sh\n"+c.script), 0o777))
			testenv.Check(t, os.MkdirAll(filepath.Join(roots, "hip", "usr"), 0o777)) // as if that had been killed
			script := func(args string) outcome {
				path := "PATH=" + bin + ":" + os.Getenv("PATH")
				env := []string{path, "WAVETANK_TEST_ROOTS=" + roots, testenv.RootScript()}
				return execute(t, nil, "env", append(env, strings.Fields(args)...)...)
			}
			script("make hip").mustFail(t, c.want)
			script("run hip true").mustFail(t, "is missing or out of date")
		})
	}
}
