package test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
)

// hangLimit is far longer than anything here takes, even on a busy machine.
const hangLimit = 3 * time.Minute

// inModule returns the absolute path of one of the module's files.
func inModule(elem ...string) string {
	root, err := filepath.Abs("..")
	if err != nil {
		panic(err)
	}
	return filepath.Join(append([]string{root}, elem...)...)
}

// dependOn makes go test forget a cached result when a file of the root package, or one
// below these folders, changes. It knows only of the files that the test process itself looks at.
func dependOn(folders ...string) error {
	if _, err := os.ReadDir(inModule()); err != nil {
		return err
	}
	look := func(_ string, _ fs.DirEntry, err error) error { return err }
	for _, folder := range folders {
		if err := filepath.WalkDir(inModule(folder), look); err != nil {
			return err
		}
	}
	return nil
}

var buildProduct = sync.OnceValue(func() error {
	if out, err := exec.Command("make", "-C", inModule(), "product").CombinedOutput(); err != nil {
		return fmt.Errorf("make product: %w\n%s", err, out)
	}
	return dependOn("cmd", "compile", "internal", "scripts")
})

// wavetank returns the path of the freshly built command.
func wavetank(t *testing.T) string {
	t.Helper()
	testenv.Tool(t, "make")
	testenv.Tool(t, "cc")
	testenv.Check(t, buildProduct())
	return inModule("build", "bin", "wavetank")
}

func onEachEngine(t *testing.T, test func(t *testing.T, engine string)) {
	t.Helper()
	for _, engine := range engine.Available() {
		t.Run(engine.String(), func(t *testing.T) { test(t, engine.String()) })
	}
}

// command prepares a program, free of the caller's settings. The end of ctx kills its children too.
func command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "WAVETANK_") })
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// An outcome is what a finished command left behind.
type outcome struct {
	command        string
	state          *os.ProcessState
	stdout, stderr string
}

func (o outcome) String() string {
	return fmt.Sprintf("%s\n%v\nstdout:\n%s\nstderr:\n%s", o.command, o.state, o.stdout, o.stderr)
}

var goTrace = regexp.MustCompile(`(?m)^(goroutine \d+ |panic: |fatal error: )|\.go:\d+`)

// execute runs a program to its end. Whatever the input, a hang or a crash fails the test.
func execute(t *testing.T, stdin []byte, program string, args ...string) outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), hangLimit)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := command(ctx, t.TempDir(), program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	o := outcome{cmd.String(), cmd.ProcessState, stdout.String(), stderr.String()}
	status := o.state.Sys().(syscall.WaitStatus)
	switch {
	case ctx.Err() != nil:
		t.Fatalf("no end after %v: %v", hangLimit, o)
	case status.Signaled() && status.Signal() != syscall.SIGABRT: // HIP aborts when a queue fails
		t.Fatalf("crashed: %v", o)
	case goTrace.MatchString(o.stderr):
		t.Fatalf("printed a Go stack trace: %v", o)
	}
	return o
}

// run is `wavetank run`.
func run(t *testing.T, args ...string) outcome {
	t.Helper()
	line := runLine(t, args...)
	return execute(t, nil, line[0], line[1:]...)
}

// runLine returns the command line of `wavetank run`, in the root if the program is for that.
func runLine(t *testing.T, args ...string) []string {
	t.Helper()
	return within(t, strings.Join(args, " "), append([]string{wavetank(t), "run"}, args...))
}

// runWithStats is [run] with --stats.
func runWithStats(t *testing.T, args ...string) (outcome, record.Report) {
	t.Helper()
	stats := filepath.Join(t.TempDir(), "stats.json")
	o := run(t, append([]string{"--stats", stats}, args...)...)
	return o, readReport(t, stats)
}

func readReport(t *testing.T, path string) (report record.Report) {
	t.Helper()
	testenv.Check(t, json.Unmarshal(readFile(t, path), &report))
	return report
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	testenv.Check(t, err)
	return data
}

func (o outcome) mustSucceed(t *testing.T) {
	t.Helper()
	if !o.state.Success() {
		t.Fatalf("failed: %v", o)
	}
}

// mustFail requires a status other than 0, and a match for each pattern on the standard error.
func (o outcome) mustFail(t *testing.T, patterns ...string) {
	t.Helper()
	if o.state.Success() {
		t.Fatalf("succeeded: %v", o)
	}
	said := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(o.stderr) }
	unsaid := slices.DeleteFunc(slices.Clone(patterns), said)
	if len(unsaid) > 0 {
		t.Fatalf("the message lacks %#q: %v", unsaid, o)
	}
}
