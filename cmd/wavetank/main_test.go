package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/run/hsalib"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/tool/stats"
)

// These tests start the real command, beside a mock of the HSA library. The
// test binary, given a role, stands in for a process that used the device.
const roleVariable = "WAVETANK_TEST_ROLE"

var scratch string // for all tests

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		os.Exit(act(role))
	}
	var err error
	scratch, err = os.MkdirTemp("", "wavetank-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // it is in the temporary folder anyway
	m.Run()
}

// act leaves a record of one dispatch, and of a failure if role names a kind.
func act(role string) (status int) {
	r := record.Record{Kernels: []stats.Kernel{{Name: "k", Counts: gpu.Counts{Dispatches: 1}}}}
	s, _ := settings.FromEnv(os.Getenv) // the command has checked them
	r.Launched = 1
	r.Checks = s.Check
	if role != "fine" {
		r.Failures = []record.Failure{{Kind: record.FailureKind(role), Message: "summary of the " + role + "\ndetails"}}
	}
	if err := record.NewKeeper(os.Getenv(record.DirVariable), "").Save(r); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// mockLibrary builds an HSA library whose hsa_init returns a number.
func mockLibrary(t *testing.T, dir string, result int) {
	t.Helper()
	testenv.Check(t, os.MkdirAll(dir, 0o777))
	testenv.Run(t, fmt.Appendf(nil, "int hsa_init(void) { return %d; }", result), "cc", "-xc", "-", "-shared", "-fPIC",
		"-Wl,-soname,"+hsalib.Front, "-o", filepath.Join(dir, hsalib.Front))
	testenv.Run(t, nil, "cc", "-xc", "/dev/null", "-shared", "-o", filepath.Join(dir, hsalib.Alias))
}

const ourLibrarysResult = 42

var buildOnce sync.Once

// installation returns the folder that holds bin and lib. Its name is as awkward as names get.
func installation(t *testing.T) string {
	t.Helper()
	testenv.Tool(t, "cc")
	prefix := filepath.Join(scratch, "my tools: $LIB")
	buildOnce.Do(func() {
		lib := filepath.Join(prefix, "lib", "wavetank")
		mockLibrary(t, lib, ourLibrarysResult)
		testenv.Check(t, os.WriteFile(filepath.Join(lib, hsalib.Core), nil, 0o666))
		testenv.Run(t, nil, "cc", "-xc", "/dev/null", "-shared", "-o", filepath.Join(lib, hsalib.Driver))
		testenv.Run(t, nil, "go", "build", "-o", filepath.Join(prefix, "bin", "wavetank"), ".")
	})
	return prefix
}

// shell prepares a script in an empty folder, with wavetank on PATH. In the
// script, `act ROLE` plays a role.
func shell(t *testing.T, script string) *exec.Cmd {
	t.Helper()
	bin, temporary := t.TempDir(), t.TempDir()
	testenv.Check(t, os.Symlink(filepath.Join(installation(t), "bin", "wavetank"), filepath.Join(bin, "wavetank")))
	self, err := os.Executable()
	testenv.Check(t, err)
	actor := fmt.Sprintf("#!/bin/sh\n%s=$1 exec \"$PROCESS\"\n", roleVariable)
	testenv.Check(t, os.WriteFile(filepath.Join(bin, "act"), []byte(actor), 0o777))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", "-c", script)
	cmd.Dir = t.TempDir()
	cmd.WaitDelay = time.Second
	cmd.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "TMPDIR=" + temporary, "PROCESS=" + self}
	cmd.Env = append(cmd.Env, "WAVETANK_ALLOW_NO_KERNELS=1") // the mock runs none
	return cmd
}

// script is a shell command, and what is expected of it.
type script struct {
	text   string
	ending string // as [os.ProcessState] prints it
	stdout string
	stderr string // a part of it; if this is empty, it must be too
}

func exited(status int) string { return fmt.Sprint("exit status ", status) }

func (s script) check(t *testing.T, env ...string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := shell(t, s.text+"\n")
	cmd.Env = append(cmd.Env, env...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	got := script{s.text, cmd.ProcessState.String(), stdout.String(), stderr.String()}
	if s.stderr != "" && strings.Contains(got.stderr, s.stderr) {
		got.stderr = s.stderr
	}
	if got != s {
		t.Errorf("got  %q\nwant %q", got, s)
	}
}

func checkAll(t *testing.T, scripts []script, env ...string) {
	t.Helper()
	for _, s := range scripts {
		s.check(t, env...)
	}
}

func TestMistakesOnTheCommandLine(t *testing.T) {
	checkAll(t, []script{
		{"wavetank rnu", exited(125), "", "Did you mean 'wavetank run'?"},
		{"wavetank ./app -x", exited(125), "", "put 'wavetank run' before it"},
		{"wavetank run", exited(125), "", "name the program to run"},
		{"wavetank run --fast true", exited(125), "", "unknown flag: --fast\nSee 'wavetank run --help'"},
		{"wavetank run --memory 8 true", exited(125), "", `--memory: "8" is out of range`},
		{"WAVETANK_CUS=many wavetank run true", exited(125), "", `WAVETANK_CUS: "many" is not a whole number`},
		{"wavetank check --only races,typos true", exited(125), "", `--only: "typos" is no kind of check`},
		{"echo my_kernel >s; wavetank check --suppressions s true",
			exited(125), "", "s:1: write a kind, a colon and a pattern"},
		{"wavetank check --report no/r.json true", exited(125), "", "cannot write no/r.json"},
		{"wavetank gemm --check --stats s",
			exited(125), "", "--stats would count the instructions that checks and profiles add"},
		{"wavetank profile --trace no/t true", exited(125), "", "cannot write no/t"},
		{"wavetank run --shuffle -1 true", exited(125), "", `--shuffle: "-1" is not a whole number`},
		{"wavetank completion bsh", exited(125), "", `unexpected argument "bsh"`},
		{"wavetank completion bash | grep -c '^__start_wavetank'", exited(0), "1\n", ""},
		{"echo kept >a.hip; wavetank run --stats a.hip true; cat a.hip", exited(0), "kept\n", "is the name of source"},
		{"echo 'Tests: [M: 1]' >t; wavetank suite t --stats t", exited(125), "", "which is also an input"},
		{"wavetank run --stats s true; wavetank run --stats s cat s", exited(125), "", "which is also an input"},
		{"wavetank check --kernel a --kernel b true", exited(125), "", "give it once"},
		{"wavetank check --allow-no-kernels=no --kernel typo act fine", exited(125), "", `that ran matches "typo"`},
		{"wavetank check --stats s true", exited(125), "", "run the program twice"},
		{"wavetank check --only race --only leak printenv WAVETANK_CHECK 2>&-", exited(0), "race,leak\n", ""},
		{"wavetank version 2", exited(125), "", `unexpected argument "2"`},
	})
}

func TestVersionAndHelp(t *testing.T) {
	checkAll(t, []script{
		{`[ "$(wavetank version)" = "$(wavetank --version)" ] && wavetank version | grep -c '^wavetank .* go1'`,
			exited(0), "1\n", ""},
		{"wavetank | grep -c '^  run '", exited(0), "1\n", ""},
		{"wavetank run --help | grep -o '^ *--[a-z]* [A-Z]*' | xargs", exited(0),
			"--gpu NAME --gpus N --cus N --memory SIZE --threads N --engine ENGINE --mfma ROUNDING " +
				"--timeout DURATION --inject FAULT --stats FILE --shuffle SEED --wait DURATION --compiler PATH\n", ""},
	})
}

// programFor builds a program, never to be started, with one kernel for the given targets.
func programFor(t *testing.T, targets string) string {
	t.Helper()
	const source = `struct dim3 { unsigned x, y, z; };
		extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
		__attribute__((global)) void k() {}
		int main() {}`
	program := filepath.Join(t.TempDir(), "app")
	testenv.Check(t, os.WriteFile(program+".hip", []byte(source), 0o666))
	testenv.Run(t, nil, "clang-22", program+".hip", "-c", "-nogpuinc", "-nogpulib",
		"--offload-arch="+targets, "-o", program+".o")
	testenv.Run(t, nil, "cc", program+".o", "-Wl,--unresolved-symbols=ignore-all", "-o", program)
	return program
}

func TestEachCommandHasAnExample(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		path := cmd.CommandPath()
		isCobras := path == "wavetank completion "+cmd.Name()
		if !cmd.Hidden && !isCobras && !strings.Contains(cmd.Example, path) {
			t.Errorf("the help of %s has no example", path)
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(newRootCommand())
}
