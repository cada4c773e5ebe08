package test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
)

// A runner drives a program built on testdata/harness.h. One process serves
// case after case, since HIP is slow to start. A case that kills it fails alone.
type runner struct {
	t       *testing.T // the cases' parent
	args    []string   // of `wavetank run`, the program last
	stats   string
	process *process // nil until a case needs one
}

type process struct {
	cmd    *exec.Cmd
	kill   context.CancelFunc
	input  io.WriteCloser
	output *bufio.Scanner // both the standard output and the standard error
}

// listCases asks a program for the names of its cases.
func listCases(t *testing.T, program string) []string {
	t.Helper()
	o := run(t, program, "--list")
	o.mustSucceed(t)
	names := strings.Fields(o.stdout)
	if len(names) == 0 {
		t.Fatalf("no cases: %v", o)
	}
	return names
}

// runCases runs the named cases as subtests, and returns the statistics if all that ran passed.
func runCases(t *testing.T, names []string, args ...string) (report record.Report, passed bool) {
	t.Helper()
	r := &runner{t: t, args: args, stats: filepath.Join(t.TempDir(), "stats.json")}
	for _, name := range names {
		t.Run(name, func(t *testing.T) { r.run(t, name) })
	}
	if r.process == nil {
		return report, false
	}
	if output, err := r.stop(); !t.Failed() && (err != nil || output != "") {
		t.Errorf("after the last case: %v\n%s", err, output)
	}
	if t.Failed() {
		return report, false
	}
	return readReport(t, r.stats), true
}

func (r *runner) run(t *testing.T, name string) {
	if r.process == nil {
		r.start(t)
	}
	fmt.Fprintln(r.process.input, name)
	output, verdict := r.process.readUntil("PASS "+name, "FAIL "+name)
	if verdict == "" {
		_, err := r.stop()
		output += fmt.Sprintf("the process ended: %v\n", err)
	}
	if verdict != "PASS "+name || output != "" {
		t.Errorf("%s %s\n%s", strings.Join(runLine(t, r.args...), " "), name, output)
	}
}

func (r *runner) start(t *testing.T) {
	ctx, kill := context.WithCancel(r.t.Context())
	r.t.Cleanup(kill)
	line := runLine(t, append([]string{"--stats", r.stats}, r.args...)...)
	cmd := command(ctx, filepath.Dir(r.stats), line[0], line[1:]...)
	input, err := cmd.StdinPipe()
	testenv.Check(t, err)
	output, err := cmd.StdoutPipe()
	testenv.Check(t, err)
	cmd.Stderr = cmd.Stdout
	testenv.Check(t, cmd.Start())
	r.process = &process{cmd, kill, input, bufio.NewScanner(output)}
}

// stop lets the process end, and returns what else it printed.
func (r *runner) stop() (string, error) {
	p := r.process
	r.process = nil
	_ = p.input.Close() // it fails only if the process is gone, and Wait tells of that
	output, _ := p.readUntil()
	return output, p.cmd.Wait()
}

// readUntil returns the output before one of the given lines, and that line, or "" if the output ended.
func (p *process) readUntil(lines ...string) (before, line string) {
	watchdog := time.AfterFunc(hangLimit, p.kill)
	defer watchdog.Stop()
	var text strings.Builder
	for p.output.Scan() {
		if slices.Contains(lines, p.output.Text()) {
			return text.String(), p.output.Text()
		}
		fmt.Fprintln(&text, p.output.Text())
	}
	if !watchdog.Stop() {
		fmt.Fprintln(&text, "no end after", hangLimit)
	}
	return text.String(), ""
}
